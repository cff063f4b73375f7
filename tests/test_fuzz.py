import random

import fuzzing
import pytest
from fuzzing import GAZE, MANIFEST, TARGETS

from gazeflow.errors import UserError

PROFILE, LENS = TARGETS["stored_profile"][1], TARGETS["lens"][1]


@pytest.mark.parametrize("name", TARGETS)
def test_any_damage_gives_a_result_or_a_message(name, tmp_path):
    parse, sound = TARGETS[name]
    parse(sound, tmp_path)
    rng = random.Random(0)
    for _ in range(8 if name == "setting" else 40):
        fuzzing.attempt(name, fuzzing.mutated(sound, rng), tmp_path)


def _method_of_compression(number):
    at = PROFILE.index(b"PK\1\2") + 10
    return PROFILE[:at] + bytes([number]) + PROFILE[at + 1 :]


FINDINGS = {
    "deep manifest": ("manifest", b'{"a": ' + b"[" * 100_000, "is damaged"),
    "no distance": ("manifest", MANIFEST.replace(b": 60", b": 0"), "above zero"),
    "no time": ("recorded_gaze", GAZE.replace(b"1.6", b"NaN"), "line 3: the row is damaged"),
    "vast time": ("recorded_gaze", GAZE.replace(b"1.6", b"9" * 400), "line 3: the row is damaged"),
    "odd zip": ("stored_profile", _method_of_compression(99), "is damaged"),
    "text for a width": ("lens", LENS.replace(b"640", b"wide"), "no OpenCV camera"),
    "long name": ("labels", b"file,x,y\n" + b"a" * 5000 + b",1,2\n", "There is no file"),
}


@pytest.mark.parametrize(("name", "content", "words"), FINDINGS.values(), ids=FINDINGS)
def test_what_fuzzing_found_is_explained(name, content, words, tmp_path):
    with pytest.raises(UserError, match=words):
        TARGETS[name][0](content, tmp_path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("graph", b"nodes: {capture: {type: capture, params: {source: ~nobody-at-all.mp4}}}"),
        ("lens", LENS.replace(b"cols", b"*ols")),
    ],
    ids=["a tilde that is no home", "a matrix without cols"],
)
def test_what_fuzzing_found_is_read(name, content, tmp_path):
    TARGETS[name][0](content, tmp_path)
