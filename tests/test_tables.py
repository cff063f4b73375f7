import numpy as np
import pytest

from gazeflow import tables
from gazeflow.errors import UserError

CLEAN = "file,x,y\na.png,10.5,20\nb c.png,,-3.25\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tables.read_table(
            path, text=["file", "subject"], numbers=["x", "y", "x_px"], required=["file"]
        )

    return read


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (CLEAN, [2, 3]),
        (CLEAN.rstrip(), [2, 3]),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), [2, 3]),
        (CLEAN.replace("\n", "\r"), [2, 3]),
        (CLEAN.replace(",", "\t"), [2, 3]),
        (CLEAN.replace(",", " , "), [2, 3]),
        (CLEAN.replace("\n", ",,\n"), [2, 3]),
        (CLEAN.replace(",,", ",N/A,").replace("-", "\N{MINUS SIGN}"), [2, 3]),
        ("File;X;Y\na.png;10,5;20\nb c.png;;-3,25\n", [2, 3]),
        ('"file","x","y"\n"a.png","10,5","20"\n"b c.png","","-3,25"\n', [2, 3]),
        ("Study 3, file\n\n" + CLEAN, [4, 5]),
        ("file,x,y\n\na.png,10.5,20\n,,\n  \nb c.png,,-3.25\n\n\n", [3, 6]),
        ('y,note,x,file\n20,"two\nlines",10.5,a.png\n-3.25,,,b c.png\n', [2, 4]),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, content, lines):
    table = read(content)
    assert table.text == {"file": ["a.png", "b c.png"]}
    np.testing.assert_equal(table.numbers, {"x": [10.5, np.nan], "y": [20, -3.25]})
    assert table.lines.tolist() == lines


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("name,x,y\na,1,2\n", "line 1: there is no column 'file' in the header 'name,x,y'"),
        ("file,x,X\na,1,2\n", "line 1: two columns are named 'x'"),
        ("file,x\na,1\n\nb,12 px\n", "line 4: x is '12 px', which is not a number"),
        ("file,x\na,inf\n", "line 2: x is 'inf'"),
        ("file;x\na;1.23,5\n", "line 2: x is '1.23,5'"),
        ('file,x\na,"1,200.5"\nb,"1,300"\n', "line 3: x is '1,300'"),
        ("file,x,y\na,1,2\nb,10,5,20,5\n", "line 3: the row has more cells"),
        ('file,x\na,960\nb,"1,234"\n', "line 3: x is '1,234'.*Write 1234 or 1,2340"),
        ("file;x\na;960\nb;1.234\n", "line 3: x is '1.234'"),
        ("file;x\na;0.5\nb;1,234\n", "line 3: x is '1,234'"),
        ('file,x\na,1\n"b,2\nc,3\n', "line 3: a quote"),
    ],
)
def test_a_bad_or_ambiguous_table_gets_its_line_and_cause(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


@pytest.mark.parametrize("content", ["file;x\na;1,234\n", "file;x\na;1.234\nb;0.5\n"])
def test_the_rest_of_the_file_settles_a_doubtful_mark(read, content):
    assert read(content).numbers["x"][0] == 1.234


@pytest.mark.parametrize("cell", ["1,234.5", "1.234,5", "1 234,5", "1\u202f234,5", "1'234.5"])
def test_thousands_may_be_grouped_where_that_leaves_no_doubt(read, cell):
    assert read(f"file;x\na;-{cell}\nb;7\n").numbers["x"].tolist() == [-1234.5, 7]


def test_spaces_in_a_name_stand_for_underscores(read):
    assert read("file, X px\na,3\n").numbers["x_px"].tolist() == [3]


def test_a_header_alone_is_a_table_without_rows(read):
    assert len(read("file,x\n")) == 0


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"Cannot read .*absent\.csv"):
        tables.read_table(tmp_path / "absent.csv", text=["file"])


def test_rows_and_lines_carry_across_blocks(read, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_CHARS", 50)
    table = read("file,x\n" + "".join(f'"a\n{n}",{n}\n' for n in range(200)))
    assert table.numbers["x"].tolist() == list(range(200))
    assert table.lines.tolist() == list(range(2, 402, 2))
    assert "line 400: too far" in str(table.error(199, "too far"))
