import re

import cv2
import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from scanpaths import GEOMETRY, SCREEN, scanpath

from gazeflow.analysis.summary import read_areas
from gazeflow.cli import main
from gazeflow.errors import UserError

# Saccades of 10 degrees along each axis, whose scales differ; then of 4 and 6.
TRIALS = [
    ("ann", "easy", scanpath([(0, 0), (10, 0), (10, 10)], dwell_s=0.3)),
    ("ann", "hard", scanpath([(0, 0), (-4, 0), (-4, -6)], dwell_s=0.5)),
    ("bo", "easy", scanpath([(-8, -6), (0, 0)], dwell_s=0.2, noise_deg=0.02)),
]
TABLE = pl.concat(s.with_columns(subject=pl.lit(a), condition=pl.lit(b)) for a, b, s in TRIALS)
RAGGED = "".join(
    ",".join([a, b, *map(str, ((s["x", "y"].to_numpy() - 0.5) * (1600, 1000)).ravel())]) + "\n"
    for a, b, s in TRIALS
)
AS_RAGGED = ["--ragged-hz", "500", "--origin", "centre"]


@pytest.fixture
def analyze(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(table, *options):
        text = table if isinstance(table, str) else table.write_csv()
        (tmp_path / "study.csv").write_text(text, encoding="utf-8")
        arguments = ["analyze", "study.csv", *GEOMETRY, "-o", "out", "--show", "0", *options]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        return result.stderr if result.exit_code else pl.read_csv("out/summary.csv")

    return run


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (TABLE, []),
        (TABLE.sort("t").rename({"subject": "Who"}), ["--subject-column", "who"]),
        (RAGGED, AS_RAGGED),
        (
            "Study 2\n\n" + RAGGED.replace(",", ";").replace(".", ",").replace("\n", ";;\n"),
            AS_RAGGED,
        ),
        ("sep=,\nRate: 500 Hz\n" + TABLE.write_csv(), []),
    ],
    ids=["table", "interleaved", "ragged", "ragged from a spreadsheet", "under a title"],
)
def test_the_summary_has_the_known_answers(analyze, table, options):
    rows = {row[1:3]: row[3:] for row in analyze(table, *options).rows()}
    assert len(rows) == 8
    for group, trials, durations_s, amplitudes_deg in [
        (("ann", "hard"), 1, [0.5] * 3, [4, 6]),
        (("ann", None), 2, [0.3] * 3 + [0.5] * 3, [10, 10, 4, 6]),
        ((None, "easy"), 2, [0.3] * 3 + [0.2] * 2, [10, 10, 10]),
        ((None, None), 3, [0.3] * 3 + [0.5] * 3 + [0.2] * 2, [10, 10, 4, 6, 10]),
    ]:
        assert rows[group][:2] == (trials, 1)
        for found, true, tolerance in [(2, durations_s, 0.02), (5, amplitudes_deg, 0.05)]:
            expected = len(true), np.mean(true), np.std(true, ddof=1)
            assert rows[group][found : found + 3] == pytest.approx(expected, abs=tolerance)


def test_no_subjects_figures_include_anothers(analyze):
    together, alone = analyze(TABLE), analyze(TABLE.filter(subject="bo"))
    assert together.filter(subject="bo").rows() == alone.filter(subject="bo").rows()


def test_files_of_one_name_are_different_subjects(analyze, tmp_path):
    (tmp_path / "b").mkdir()
    TRIALS[0][2].write_csv("b/study.csv")
    summary = analyze(TRIALS[1][2], "b/study.csv").filter(level="subject")
    assert summary["subject"].to_list() == ["b/study.csv", "study.csv"]


def test_dwell_sums_the_fixations_in_each_area(analyze, tmp_path):
    (tmp_path / "areas.csv").write_text(
        "name,left,top,right,bottom\nmiddle,750,450,850,550\n"
        "sides,0,0,750,1000\nsides,850,0,1600,1000\nnowhere,0,0,9,9\n"
    )
    analyze(TABLE, "--areas", "areas.csv")
    dwell = pl.read_csv("out/dwell.csv").filter(level="subject", subject="ann")
    assert dwell["area", "fixations"].rows() == [("middle", 2), ("sides", 4), ("nowhere", 0)]
    assert dwell["dwell_s"].to_list() == pytest.approx([0.8, 1.6, 0], abs=0.08)
    assert dwell["dwell_share"].sum() == pytest.approx(1)


def test_the_report_holds_its_figures_and_names_stay_text(analyze, tmp_path):
    cv2.imwrite("face.png", np.full((30, 40, 3), 200, np.uint8))
    names = {"ann": "<script>$^$ 李", "bo": "=1+1"}
    table = TABLE.with_columns(pl.col("subject").replace(names))
    assert "'=1+1" in analyze(table, "--show", "2", "--stimulus", "face.png")["subject"]
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;$^$ 李" in page
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data"] * (2 + 3 + 2)


def test_two_methods_stand_side_by_side(analyze, tmp_path):
    summary = analyze(TABLE, "--method", "cnn", "--method", "ivt", "--show", "1")
    overall = summary.filter(level="overall")["method", "trials", "fixations", "saccades"]
    assert overall.rows() == [("cnn", 3, 8, 5), ("ivt", 3, 8, 5)]
    by_method = pl.read_csv("out/events.csv").partition_by("method", include_key=False)
    assert not by_method[0].equals(by_method[1])
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert all(f"5 saccades, by {method}" in page for method in ("cnn", "ivt"))


def test_a_name_is_one_subject_however_its_accents_are_encoded(analyze):
    summary = analyze('Zo\u00eb,"a\nb",1,2\nZoe\u0308,"a\nb",3,4\n', *AS_RAGGED)
    assert summary["subject", "condition", "trials"].row(0) == ("Zo\u00eb", "a\nb", 2)


def test_a_sum_is_no_area_but_an_area_may_be_called_total(tmp_path):
    path, rows = tmp_path / "areas.csv", "name,left,top,right,bottom\na,1,1,5,5\nb,2,2,9,9\n"
    path.write_text(rows + "Total,0,0,1600,1000\n")
    assert read_areas(path, [SCREEN])[-1] == ("Total", 0, 0, 1, 1)
    path.write_text(rows + "Total,3,3,14,14\n")
    with pytest.raises(UserError, match="line 4: 'Total' looks like"):
        read_areas(path, [SCREEN])


def test_a_trial_without_gaze_still_counts(analyze):
    summary = analyze("t,x,y\n0,,\n0.1,,\n", "--show", "1").filter(level="overall")
    assert summary["trials", "valid_share", "fixations", "mean_fixation_duration_s"].rows() == [
        (1, 0, 0, None)
    ]


def test_a_pupil_table_needs_no_screen(tmp_path):
    (tmp_path / "eye.csv").write_text("t,radius_px,mean_radius_px\n0,9,9\n1,,9\n2,10,9.5\n3,,9.5\n")
    result = CliRunner().invoke(main, ["analyze", str(tmp_path / "eye.csv"), "-o", str(tmp_path)])
    assert result.exit_code == 0
    assert 'alt="eye"' in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("t,x,y\n", [], "no samples"),
        (TABLE.drop("condition"), [], "column `trial`"),
        (TABLE, ["--subject-column", "who"], "no column 'who'"),
        (TABLE, ["study.csv"], "given twice"),
        ("t,x,y,subject\n0,.5,.5,a\n.1,.5,.5,\n", [], "line 3: the subject is empty"),
        ("a,b,1,2\na,b,1,2,3\n", AS_RAGGED, "line 2: an x has no y"),
        ("a,b,1,2,oops,4\n", AS_RAGGED, "line 1: a point is 'oops'"),
        (TABLE, ["--areas", "study.csv"], "no column 'name'"),
        ("a,b,1,2\nc,d,3,4\nTotal,,4,6\n", AS_RAGGED, "line 3: 'Total' looks like"),
        ("a,b,1,2\n,b,3,4\n", AS_RAGGED, "line 2: the subject is empty"),
        ("subject,t,x,y\na,0,.1,.1\na,.1,.2,.2\nTOTAL,.1,.3,.3\n", [], "line 4: 'TOTAL' looks"),
        ("t,radius_px,mean_radius_px\n,1,1\n", [], "line 2: t is empty"),
        ("a,easy,1,2\nb,EASY,3,4\n", AS_RAGGED, "conditions 'easy' and 'EASY'"),
    ],
    ids=range(13),
)
def test_bad_input_is_explained(analyze, tmp_path, table, options, message):
    assert message in analyze(table, *options)
    assert not (tmp_path / "out").exists()
