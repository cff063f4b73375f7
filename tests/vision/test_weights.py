import os
import shutil
from zipfile import ZipFile

import pytest
from running import gazeflow, refusal

from gazeflow.errors import UserError
from gazeflow.vision import weights


def test_a_folder_of_models_serves_an_offline_machine_and_is_checked(tmp_path, clip):
    folder = shutil.copytree(weights.folder(), tmp_path / "models")
    env = os.environ | {"GAZEFLOW_MODELS": str(folder), "PIP_NO_INDEX": "1"}
    track = "track", clip, "-o", tmp_path / "gaze.csv"
    gazeflow(*track, env=env)
    (folder / weights.IRIS).write_bytes(b"cut short")
    assert "fails its SHA-256 hash" in refusal(*track, env=env)
    (folder / weights.IRIS).unlink()
    assert "Copy the models there" in refusal(*track, env=env)


@pytest.mark.parametrize(("offered", "words"), [(False, "could not download"), (True, "SHA-256")])
def test_a_failed_download_says_what_to_do(tmp_path, monkeypatch, offered, words):
    if offered:
        with ZipFile(tmp_path / "mediapipe-0.10.21-py3-none-any.whl", "w") as wheel:
            about = "mediapipe-0.10.21.dist-info"
            wheel.writestr(f"{about}/METADATA", "Name: mediapipe\nVersion: 0.10.21\n")
            wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\n")
    monkeypatch.setattr(weights, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.delenv(weights.FOLDER_VARIABLE, raising=False)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    with pytest.raises(UserError, match=f"{words}.*GAZEFLOW_MODELS"):
        weights.ensure()
    assert not (tmp_path / "cache").exists()
