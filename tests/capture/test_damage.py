"""Videos and images as cameras, phones and broken copies leave them."""

import cv2
import footage
import numpy as np
import polars as pl
import pytest
from PIL import Image
from running import free_port, refusal

from gazeflow.capture.stored import open_stored, read_image
from gazeflow.errors import UserError

PICTURE = cv2.resize(footage.scene(footage.placing()), (80, 60))
FRAMES = list(np.random.default_rng(0).integers(256, size=(30, 48, 64, 3), dtype=np.uint8))
CONTAINERS = {
    "a.mp4": {"movflags": "faststart"},
    "b.mp4": {"movflags": "frag_keyframe+empty_moov"},
    "a.mkv": {},
    "a.avi": {},
    "a.asf": {},
}


def read(path):
    stored = open_stored(path)
    return len(list(stored.frames)), stored.fault()


def video(folder, name, change):
    path = footage.write_video(folder / f"é {name}", FRAMES, **CONTAINERS[name])
    assert read(path) == (30, None)
    path.write_bytes(change(path.read_bytes()))
    return path


def cut(content):
    return content[: len(content) * 2 // 3]


def blank(content):
    return cut(content).ljust(len(content), b"\0")


@pytest.mark.parametrize(
    ("name", "change"), [*((name, cut) for name in CONTAINERS), ("a.mp4", blank), ("a.avi", blank)]
)
def test_a_video_that_is_cut_short_gives_its_frames_and_says_so(tmp_path, name, change):
    count, fault = read(video(tmp_path, name, change))
    assert 10 < count < 30
    assert f"is cut short, after {count} frames" in fault


def test_frames_after_a_damaged_stretch_are_read(tmp_path):
    def hole(whole):
        tenth = len(whole) // 10
        return whole[: 3 * tenth] + bytes(tenth) + whole[4 * tenth :]

    count, fault = read(video(tmp_path, "a.mp4", hole))
    assert 20 < count < 30
    assert "is damaged" in fault


def test_a_wrong_count_a_trailer_and_an_open_end_are_no_faults(tmp_path):
    uneven = footage.write_video(tmp_path / "v.mkv", FRAMES[:3], [0, 33, 5000])
    assert open_stored(uneven).count_hint > 3
    assert read(uneven) == (3, None)
    assert read(video(tmp_path, "a.mp4", lambda whole: whole + b"SEFH" * 99)) == (30, None)
    assert read(footage.write_video(tmp_path / "live.mkv", FRAMES, live="1")) == (30, None)


def test_commands_keep_what_a_cut_video_has_and_then_fail(tmp_path, toy_graph):
    count, _ = read(path := video(tmp_path, "a.mp4", cut))
    message = refusal("track", path, "--graph=pupil", "-o", tmp_path / "é out.csv")
    assert "cut short" in message
    assert pl.read_csv(tmp_path / "é out.csv")["frame"].to_list() == list(range(count))
    graph = toy_graph("nodes: {capture: {type: capture}}")
    assert "cut short" in refusal("run", graph, "--source", path, "--port", free_port())


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("16 bits.png", PICTURE.astype(np.uint16) * 257),
        ("12 bits.tif", PICTURE.astype(np.uint16) * 16),
        ("alpha é.png", np.dstack([PICTURE, np.full((60, 80), 200, np.uint8)])),
    ],
    ids=["16", "12", "alpha"],
)
def test_depth_and_alpha_do_not_change_an_image(tmp_path, name, pixels):
    cv2.imencode(name[-4:], pixels)[1].tofile(tmp_path / name)
    np.testing.assert_array_equal(read_image(tmp_path / name), PICTURE)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_an_image_is_turned_by_its_exif_tag_and_refused_if_cut_short(tmp_path, suffix):
    path, exif = tmp_path / f"a.{suffix}", Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PICTURE[..., ::-1])).save(path, exif=exif)
    assert cv2.absdiff(read_image(path), PICTURE).mean() < 5
    path.write_bytes(cut(path.read_bytes()))
    with pytest.raises(UserError, match="may be cut short"):
        read_image(path)


@pytest.mark.parametrize(("stored", "listed"), [("\u00e9", "e\u0301"), ("e\u0301", "\u00e9")])
def test_a_list_finds_a_name_however_its_accents_are_encoded(tmp_path, stored, listed):
    cv2.imencode(".png", PICTURE)[1].tofile(tmp_path / f"{stored}.png")
    (tmp_path / "list.csv").write_text(f"file\n{listed}.png\n", encoding="utf-8")
    assert read(tmp_path / "list.csv") == (1, None)
