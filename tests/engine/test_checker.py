import random

import pytest

from gazeflow.engine import checker, draft
from gazeflow.errors import UserError

SOUND = """\
nodes:
  source:
    type: toys:Counter
    params: {fps: 10}
  one:
    type: toys:Reader
    inputs: {picture: source}
  compare:
    type: toys:Compare
    inputs:
      one: one
      other: one
publish:
  same: compare.same
"""


@pytest.fixture
def check(tmp_path):
    def check(content, *settings):
        path = tmp_path / "graph.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        sketch = draft.read(str(path))
        for setting in settings:
            sketch.set(setting)
        return checker.check(sketch)

    return check


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("toys:Reader", "landmark", 6, "Did you mean 'landmarks'?"),
        ("toys:Reader", "toys:Reeder", 6, "Did you mean 'Reader'?"),
        ("toys:Reader", "gone.py:Reader", 6, "There is no file"),
        ("fps:", "FPS:", 4, "Did you mean 'fps'?"),
        ("fps: 10", "fps: fast", 4, "'fps' cannot be 'fast'"),
        ("fps: 10", "fps:10", 4, "Put a space after the colon."),
        ("params", "parms", 4, "Did you mean 'params'?"),
        ("picture:", "pictur:", 7, "Did you mean 'picture'?"),
        ("picture: source", "picture: sorce", 7, "Did you mean 'source'?"),
        ("other: one", "other: source", 12, "takes Reading, but 'source' gives Picture"),
        ("      other: one\n", "", 8, "needs the input 'other'"),
        ("picture: source", "picture: compare", 11, "cycle"),
        ("compare.same", "compare.sane", 14, "Did you mean 'same'?"),
        ("  same:", "  status:", 14, "is the engine's"),
        ("  compare:", "  one:", 8, "'one' stands twice"),
        ("    inputs: {", "\tinputs: {", 7, "Indent with spaces"),
        ("fps: 10", "fps: !!python/name:os.getcwd ''", 4, "Cannot read this value"),
        ("publish:", "include: webcan\npublish:", 13, "Did you mean 'webcam'?"),
        ("publish:", "  second: {type: toys:Counter}\npublish:", 13, "one source"),
    ],
)
def test_a_mistake_is_named_with_its_line(check, old, new, line, words):
    with pytest.raises(UserError) as error:
        check(SOUND.replace(old, new))
    assert f"graph.yaml, line {line}: " in str(error.value)
    assert words in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_graph_as_windows_saves_it(check, encoding):
    assert check(f"# café\n{SOUND}".replace("\n", "\r\n").encode(encoding)) == check(SOUND)


def test_settings_take_the_parameters_types(check, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path.parent)
    graph = check(SOUND, "source.count=7", "one.label=007", "one.log=a.txt")
    assert graph.nodes["source"].params == {"fps": 10.0, "count": 7}
    assert graph.nodes["one"].params == {"label": "007", "log": str(tmp_path.parent / "a.txt")}
    with pytest.raises(UserError, match=r"--set one\.lable: .* Did you mean 'label'"):
        check(SOUND, "one.lable=x")


def test_a_graph_amends_the_one_that_it_includes(check):
    graph = check("include: webcam\nnodes: {capture: {params: {fps: 60}}}\nport: 6000")
    assert graph.nodes["capture"].params["fps"] == 60
    assert graph.nodes["capture"].params["size"] == "1280x720"
    assert (graph.port, graph.publish["gaze"]) == (6000, ("blink", "gaze"))
    with pytest.raises(UserError, match="includes itself"):
        check("include: graph.yaml")


@pytest.mark.parametrize(
    "text",
    [
        "#" * 200_000,
        "nodes: " + "[" * 5000 + "]" * 5000,
        "nodes: &a [*a]",
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(15)),
    ],
    ids=["long", "deep", "recursive", "aliases"],
)
def test_a_graph_past_the_limits_is_refused(check, text):
    with pytest.raises(UserError, match=r"too large|nests over"):
        check(text)


def test_any_damage_gives_a_graph_or_a_message(check):
    rng, refused = random.Random(0), 0
    for _ in range(400):
        at = rng.randrange(len(SOUND))
        insert = "".join(rng.choices(":{}[],&*!|>-?'\" \n\x00~.1a", k=rng.randrange(3)))
        try:
            assert check(SOUND[:at] + insert + SOUND[at + rng.randrange(4) :]).source
        except UserError as error:
            assert "graph.yaml" in str(error)
            refused += 1
    assert 200 < refused < 400
