import shutil
import sys
from contextlib import ExitStack

import psutil
import pytest
from running import COMMAND, ended, free_port, gazeflow, refusal, wait_for


@pytest.fixture
def study(tmp_path, clip):
    for name in ("anna/one.mp4", "anna/two.MOV", "ben/one.mp4"):
        (tmp_path / "study" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(clip, tmp_path / "study" / name)
    return tmp_path / "study"


def tables(folder):
    return {path.relative_to(folder).as_posix(): path for path in folder.rglob("*.csv")}


def test_a_study_goes_past_a_bad_file_and_resumes(study, tmp_path, demo_profile):
    shutil.copy(demo_profile, study / "anna")
    (study / "ben/bad.mp4").write_text("no video")
    output = tmp_path / "out"
    first = gazeflow("track", study, "-o", output, check=False)
    assert first.returncode and "bad.mp4 is not a video" in first.stderr
    made = tables(output)
    calibrated = {
        name: path.read_text().split("\n")[1].split(",")[7] for name, path in made.items()
    }
    assert calibrated == {
        "anna/one.gaze.csv": "1",
        "anna/two.gaze.csv": "1",
        "ben/one.gaze.csv": "0",
    }

    (study / "ben/bad.mp4").unlink()
    shutil.copy(demo_profile, study / "ben")
    assert "(2 were already)" in gazeflow("track", study, "-o", output).stderr
    assert made["ben/one.gaze.csv"].read_bytes() == made["anna/one.gaze.csv"].read_bytes()
    assert "folder after -o" in refusal("track", study, "-o", tmp_path / "all.csv")


def test_a_cluster_finishes_when_a_worker_is_killed(study, tmp_path):
    address, dask = f"tcp://127.0.0.1:{free_port()}", [sys.executable, "-P", "-m", "dask"]
    quiet = "--no-dashboard", "--dashboard-address=127.0.0.1:0"
    worker = [*dask, "worker", address, "--host=127.0.0.1", "--nthreads=1", "--no-nanny", *quiet]
    scheduler = [*dask, "scheduler", "--host=127.0.0.1", f"--port={address.split(':')[-1]}", *quiet]
    track = [*COMMAND, "track", study, "-o", tmp_path / "out", "--scheduler", address]
    with ExitStack() as stack:
        started = []
        for command in (scheduler, worker, worker, track):
            started.append(stack.enter_context(psutil.Popen(command, cwd=tmp_path)))
            stack.callback(lambda process: ended(process) or process.kill(), started[-1])
        busy = wait_for(lambda: next((each for each in started[1:3] if each.children()), None))
        for process in (busy, *busy.children()):
            process.kill()
        assert started[-1].wait(120) == 0
    made = tables(tmp_path / "out")
    assert [len(path.read_text().splitlines()) for path in made.values()] == [61] * 3
