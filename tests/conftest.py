import shutil

import footage
import pytest
import toys
from running import DEMO, gazeflow

from gazeflow.vision import weights


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A folder's tests share graphs and LSL's fixed ports, so one worker runs them all."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.parent.name))


@pytest.fixture(scope="session", autouse=True)
def _own_profile_is_left_alone(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GAZEFLOW_PROFILE", str(tmp_path_factory.mktemp("home") / "own.profile"))
        weights.ensure()
        yield


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Two seconds of a face that sways."""
    folder = tmp_path_factory.mktemp("vidéo clips")
    return footage.write_video(folder / "take 1.mp4", footage.swaying(60))


@pytest.fixture(scope="session")
def demo_profile(tmp_path_factory):
    path = tmp_path_factory.mktemp("profiles") / "demo.profile"
    gazeflow("calibrate", "--from", DEMO / "calibration.csv", "--screen=1920x1080", "-o", path)
    return path


@pytest.fixture
def toy_graph(tmp_path):
    """Write a graph, with toys.py beside it."""
    shutil.copy(toys.__file__, tmp_path)

    def write(text):
        (tmp_path / "graph.yaml").write_text(text)
        return tmp_path / "graph.yaml"

    return write
