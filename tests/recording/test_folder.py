import csv
from contextlib import closing
from datetime import datetime

import numpy as np
import pytest

from gazeflow.errors import UserError
from gazeflow.recording import folder
from gazeflow.recording.writer import Table, new_folder

TEXTS = ["", "12", "true", "null", "NaN", " 1", "=1+1", "-x", 'a,"b"', "two\nlines", "é 李", "[1"]


def write(root, topic, messages):
    with closing(Table(folder.table_path(root, topic), messages[0])) as table:
        for message in messages:
            table.add(message)


def test_messages_come_back_as_they_were(tmp_path):
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(TEXTS, 2)) for _ in range(200)]
    values = [None, True, 0, 1.0, 0.1 + 0.2, -3, [1, "a"], {"a": {"b": None}}, *TEXTS, *texts]
    messages = [{"t": float(n), "value": value} for n, value in enumerate(values)]
    messages.append({"t": 999.0, "value": 1, "new": "field", "extra": 2})
    write(tmp_path, "../my topic", messages)
    assert folder.topics(tmp_path) == ["../my topic"]
    assert repr(list(folder.read_messages(tmp_path, "../my topic"))) == repr(messages)


def test_text_is_no_formula_in_a_spreadsheet(tmp_path):
    write(tmp_path, "marker", [{"t": 0.0, "label": text} for text in ("go", "=1+1", "@a")])
    with (tmp_path / "marker.csv").open() as file:
        assert [row["label"] for row in csv.DictReader(file)] == ["go", '"=1+1"', '"@a"']


def test_a_torn_last_line_is_left_out_and_a_damaged_one_is_named(tmp_path):
    (tmp_path / "gaze.csv").write_text("t,x,extra\n1.0,0.25,\n2.0,0.")
    assert list(folder.read_messages(tmp_path, "gaze")) == [{"t": 1, "x": 0.25}]
    (tmp_path / "gaze.csv").write_text("t,x,extra\n1.0,0.25,\nsoon,0.5,\n")
    with pytest.raises(UserError, match="line 3: the row is damaged"):
        list(folder.read_messages(tmp_path, "gaze"))


def test_two_recordings_of_one_second_get_a_folder_each(tmp_path):
    moment = datetime(2030, 1, 2, 3, 4, 5)
    names = [new_folder(tmp_path, moment).name for _ in range(2)]
    assert names == ["2030-01-02_03-04-05", "2030-01-02_03-04-05_2"]


@pytest.mark.parametrize(("text", "message"), [('{"version": 2}', "Upgrade"), ("{", "damaged")])
def test_a_newer_or_damaged_manifest_is_refused(tmp_path, text, message):
    (tmp_path / "recording.json").write_text(text)
    with pytest.raises(UserError, match=message):
        folder.read_manifest(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "t,text,extra\n1.5,a,\n  \n2.5,b c,",
        "t,text,extra\n1.5,a,\n2.5,b c,\n3.5,tor",
        "T;Text;Extra\r\n1,5;a;\r\n2,5;b c;\r\n",
        "Notes\ntext,t\na,1.5\nb c,2.5",
    ],
)
def test_markers_that_were_edited_or_torn_are_still_read(tmp_path, text):
    (tmp_path / "marker.csv").write_bytes(text.encode())
    assert folder.read_markers(tmp_path) == [(1.5, "a"), (2.5, "b c")]
