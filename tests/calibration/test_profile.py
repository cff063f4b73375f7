import numpy as np
import pytest
import sitting
from msgspec.structs import astuple

from gazeflow.calibration.notes import strip
from gazeflow.calibration.profile import VERSION, load, load_samples, save
from gazeflow.errors import UserError


@pytest.fixture
def path(tmp_path):
    save(tmp_path / "own.profile", sitting.profile(), sitting.calibration())
    return tmp_path / "own.profile"


def rewrite(path, **changes):
    with np.load(path) as arrays:
        changed = {**arrays, **changes}
    with path.open("wb") as file:
        np.savez(file, **changed)


def test_a_profile_comes_back_as_it_was(path):
    loaded, saved = load(path), sitting.profile()
    assert loaded.screen == saved.screen
    np.testing.assert_equal(loaded[1:], saved[1:])


def test_its_samples_come_back_as_they_were(path):
    for loaded, saved in zip(load_samples(path), sitting.calibration(), strict=True):
        assert (loaded.head, loaded.target) == (saved.head, saved.target)
        np.testing.assert_equal(astuple(loaded.face), astuple(saved.face))
        np.testing.assert_equal(astuple(loaded.eyes)[:-2], astuple(saved.eyes)[:-2])


def test_a_profile_of_another_network_is_fitted_anew(path):
    rewrite(path, network_crc32=1, weights=np.zeros((4, 3)))
    np.testing.assert_allclose(
        load(path).mapping.weights, sitting.profile().mapping.weights, atol=1e-5
    )


def test_a_profile_without_pictures_works_until_the_network_changes(path):
    strip(path, path)
    assert load_samples(path) == []
    np.testing.assert_equal(load(path).mapping, sitting.profile().mapping)
    rewrite(path, network_crc32=1)
    with pytest.raises(UserError, match="no samples"):
        load(path)


def test_a_newer_profile_asks_for_an_upgrade(path):
    rewrite(path, gazeflow_profile_version=VERSION + 1)
    with pytest.raises(UserError, match="Upgrade"):
        load(path)


@pytest.mark.parametrize("read", [load, load_samples])
@pytest.mark.parametrize("kept_bytes", [0, 10, 50_000])
def test_a_file_that_is_cut_short_gets_a_clear_message(path, read, kept_bytes):
    path.write_bytes(path.read_bytes()[:kept_bytes])
    with pytest.raises(UserError, match="damaged"):
        read(path)


@pytest.mark.parametrize(
    "change",
    [{"weights": np.zeros((4, 3))}, {"offsets": np.full(4, np.nan)}, {"postures": np.zeros(6)}],
)
def test_a_fit_that_cannot_work_gets_a_clear_message(path, change):
    rewrite(path, **change)
    with pytest.raises(UserError, match="damaged"):
        load(path)


def test_a_missing_file_gets_a_clear_message(tmp_path):
    with pytest.raises(UserError, match="Cannot read"):
        load(tmp_path / "none")
