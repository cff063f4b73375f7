import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from scanpaths import GEOMETRY, SCREEN, events_of, lose, scanpath, with_blink

from gazeflow import tables
from gazeflow.cli import main
from gazeflow.events.angles import to_degrees

T, X, Y = pl.col("t"), pl.col("x"), pl.col("y")
SAMPLES = lose(scanpath(rate_hz=250), 1, 1.1)
ANGLES = to_degrees(SCREEN, SAMPLES["x"], SAMPLES["y"])


@pytest.fixture
def events(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(table, *options):
        text = table if isinstance(table, str) else table.fill_nan(None).write_csv()
        (tmp_path / "gaze.csv").write_text(text)
        result = CliRunner().invoke(main, ["events", "gaze.csv", *GEOMETRY, "-o", "out", *options])
        return result.stderr if result.exit_code else pl.read_csv("out")

    return run


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (SAMPLES, ""),
        (SAMPLES.select(T, x_px=X * 1600, y_px=Y * 1000).fill_nan(0), ""),
        (SAMPLES.with_columns(valid=X.is_not_nan()).fill_nan(-1), ""),
        (SAMPLES.select(T, x=0.5, y=0.5, raw_x=X, raw_y=Y), ""),
        (SAMPLES.with_columns(y=1 - Y), "--y-up"),
        (SAMPLES.with_columns(x=ANGLES[0], y=ANGLES[1]), "--unit deg"),
        (
            SAMPLES.select(Time=T * 1000, GX=(X - 0.5) * 1600, GY=(Y - 0.5) * 1000),
            "--t-column Time --time-unit ms --x-column GX --y-column GY --unit px --origin centre",
        ),
    ],
)
def test_any_layout_gives_the_same_events(events, table, options, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_CHARS", 2000)
    found, expected = events(table, *options.split()), events_of(SAMPLES)
    assert found.columns[:3] == ["kind", "start", "end"]
    assert found["kind"].equals(expected["kind"])
    np.testing.assert_allclose(found.drop("kind"), expected.drop("kind"), atol=1e-5)


def test_the_network_gives_the_same_table(events):
    samples = with_blink(scanpath(dwell_s=0.8, noise_deg=0.02), 1.1)
    ours, theirs = events(samples, "--method", "cnn"), events(samples)
    assert not ours.equals(theirs)
    assert (ours.schema, ours["kind"].to_list()) == (theirs.schema, theirs["kind"].to_list())
    np.testing.assert_allclose(ours["start", "end"], theirs["start", "end"], atol=0.05)


def test_a_blink_is_reported_and_filled_in_on_request(events):
    samples = with_blink(lose(scanpath([(0, 0)], 30, dwell_s=3), 2, 2.8), 1)
    assert events(samples, "--filled", "filled")["kind"].to_list()[:2] == ["fixation", "blink"]
    filled = pl.read_csv("filled")
    marked = filled.filter(interpolated=1)
    assert marked["t"].is_between(0.99, 1.34).all()
    assert marked["x"].to_list() == [0.5] * len(marked) != []
    assert filled["x"].is_null().equals(samples["x"].is_nan())


@pytest.mark.parametrize("table", ["t,x,y\n", "t,x,y,ear\n0,,,\n0.03,,,\n", "t,x,y\n0,0.5,0.5\n"])
@pytest.mark.parametrize("method", ["ivt", "cnn"])
def test_no_gaze_gives_no_events(events, table, method):
    assert events(table, "--filled", "filled", "--method", method).is_empty()


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("t,a,b\n0,1,2\n", "", "no columns x,y or x_px,y_px"),
        ("t,x,y\n0,.5,.5\n,.5,.5\n", "", "line 3: t is empty"),
        ("t,x,y\n0,.5,.5\n.2,.5,.5\n.1,.5,.5\n", "", "line 4: the time goes back"),
        (SAMPLES.with_columns(T * 1000), "", "--time-unit"),
        (SAMPLES.with_columns(X * 1600), "", "x_px and y_px"),
        (SAMPLES, "--median-s 9", "--median-s cannot be 9"),
        (SAMPLES, "--merge-s nan", "--merge-s cannot be nan"),
        (SAMPLES, "-o gaze.csv", "also an input"),
        (SAMPLES, "--filled gaze.csv", "already the input"),
    ],
)
def test_bad_input_is_explained_and_nothing_is_written(events, tmp_path, table, options, message):
    assert message in events(table, *options.split())
    assert [path.name for path in tmp_path.iterdir()] == ["gaze.csv"]
