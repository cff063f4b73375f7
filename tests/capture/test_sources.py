import cv2
import footage
import numpy as np
import pytest
from running import free_port, refusal

from gazeflow.capture import cameras
from gazeflow.capture.stored import open_stored
from gazeflow.errors import UserError


def greys(count):
    return [np.full((48, 64, 3), 20 * n, np.uint8) for n in range(count)]


def test_a_variable_frame_rate_keeps_its_times(tmp_path):
    times_ms = [0, 20, 90, 100, 400, 433]
    frames = list(open_stored(footage.write_video(tmp_path / "v.mp4", greys(6), times_ms)).frames)
    assert [1000 * tick.t for tick, _ in frames] == pytest.approx(times_ms, abs=1)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_phones_video_comes_out_upright(tmp_path, turns):
    upright = footage.scene(footage.placing())
    path = footage.write_video(
        tmp_path / "v.mp4", [np.rot90(upright, -turns)] * 2, None, 90 * turns
    )
    _, pixels = next(open_stored(path).frames)
    assert cv2.absdiff(pixels, upright).mean() < 4


def test_a_folder_is_read_in_the_order_of_its_numbers(tmp_path):
    for name, image in zip(["a1.png", "A2.PNG", "a10.png"], greys(3), strict=True):
        cv2.imwrite(tmp_path / name, image[..., 0])
    (tmp_path / "._a1.png").write_text("left by macOS")
    frames = list(open_stored(tmp_path).frames)
    assert [(tick.cut, pixels[0, 0].tolist()) for tick, pixels in frames] == [
        (True, [level] * 3) for level in (0, 20, 40)
    ]


def test_a_list_may_name_frames_in_any_order(tmp_path):
    footage.write_video(tmp_path / "v.mp4", greys(10))
    (tmp_path / "list.csv").write_text("File;Frame\nv.mp4;7\nv.mp4;2\n\nv.mp4;7\n")
    frames = open_stored(tmp_path / "list.csv").frames
    assert {tick.frame: round(pixels.mean() / 20) for tick, pixels in frames} == {0: 7, 1: 2, 2: 7}


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("v.mp4,10", "no frame 10: its last is 9"),
        ("v.mp4,", "needs a `frame`"),
        ("w.mp4,1", "There is no file"),
        ("bad.png,", "not an image"),
    ],
)
def test_a_wrong_list_is_explained(tmp_path, rows, words):
    footage.write_video(tmp_path / "v.mp4", greys(10))
    (tmp_path / "bad.png").write_text("")
    (tmp_path / "list.csv").write_text(f"file,frame\n{rows}\n")
    with pytest.raises(UserError, match=words):
        list(open_stored(tmp_path / "list.csv").frames)


@pytest.fixture
def capture_only(toy_graph):
    return toy_graph("nodes: {capture: {type: capture}}")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("97", "Cannot open camera 97"),
        ("clip.mp5", "no file or camera named 'clip.mp5'"),
        ("notes.txt", "notes.txt is not a video"),
        (".", "is a folder"),
    ],
)
def test_a_wrong_source_is_explained(capture_only, tmp_path, source, words):
    (tmp_path / "notes.txt").write_text("Not a video.\n" * 500)
    arguments = "run", capture_only, "--port", free_port(), "--source", source
    assert words in refusal(*arguments, cwd=tmp_path)


def test_a_stream_of_too_large_frames_is_refused(capture_only):
    jpeg = cv2.imencode(".jpg", np.zeros((4112, 4096), np.uint8))[1].tobytes()
    with footage.streaming(jpeg) as camera:
        arguments = "run", capture_only, "--port", free_port(), "--source", camera.url
        assert "4096x4112, over the limit" in refusal(*arguments)


def test_a_camera_is_found_again_under_another_number(monkeypatch):
    plugged = {0: "Built-in", 2: "Brio", 4: "Brio"}
    monkeypatch.setattr(cameras, "names", lambda: dict(plugged))
    number_now = cameras.follower(2, cameras.names())
    del plugged[2]
    assert number_now() is None
    plugged |= {2: "Someone else's", 6: "Brio"}
    assert number_now() == 6


def test_a_streams_password_is_never_shown(capture_only):
    place = f"127.0.0.1:{free_port()}/video"
    source = f"http://me:secret@{place}?key=secret"
    message = refusal("run", capture_only, "--port", free_port(), "--source", source)
    assert f"Cannot open the stream http://{place}." in message
