"""Tables as people save them: each row is used or reported, and each cell comes back."""

import csv
import datetime
import json
import zipfile

import openpyxl
import pandas as pd
import pytest
from conftest import CASES, ROOT
from hypothesis import given, settings
from hypothesis import strategies as st

from verifier.files.grid import ReadOptions
from verifier.files.records import Records
from verifier.relabelling.relabel import is_earlier_output

TABLES = CASES / "tables"


@pytest.fixture
def relabel(monocheck, tmp_path):
    """Takes the name of a stored case, or a table's text."""

    def run(table, *options, target="y"):
        path = TABLES / table if "\n" not in table else tmp_path / "in.csv"
        if "\n" in table:
            path.write_bytes(table.encode())
        return monocheck("relabel", path, "--target", target, "--json", *options)

    return run


def values(done):
    assert done.code == 0, done.err
    return done.results[0]["values"]


def figures(done):
    return tuple(values(done)[key] for key in ("rows", "inconsistent", "total_loss"))


def written(tmp_path):
    return (tmp_path / "reports/latest/relabelled.csv").read_bytes()


CELLS = st.text("ab Z09#,;|\t\"'\\=-éß€ł\n", max_size=8)


@st.composite
def tables(draw):
    """A header, and rows of free text with one label among it."""
    texts = draw(st.integers(1, 4))
    place = draw(st.integers(0, texts))
    rows = [[f"name {at}" for at in range(texts)]]
    rows += draw(st.lists(st.lists(CELLS, min_size=texts, max_size=texts), min_size=1, max_size=8))
    labels = ["label", *(str(draw(st.integers(1, 5))) for _ in rows[1:])]
    return [[*row[:place], label, *row[place:]] for row, label in zip(rows, labels, strict=True)]


def by_csv(rows, path, draw):
    options = {
        "delimiter": draw(st.sampled_from(",;\t|")),
        "quoting": draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    }
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
    with path.open("w", encoding=encoding, newline="") as stream:
        csv.writer(stream, **options).writerows(rows)


def by_pandas(rows, path, draw):
    frame = pd.DataFrame(rows[1:], columns=rows[0])
    if path.suffix == ".json":
        frame.to_json(path, orient=draw(st.sampled_from(["records", "split", "columns", "index"])))
    else:
        frame.to_csv(path, sep=draw(st.sampled_from(",;\t|")), index=draw(st.booleans()))


def by_openpyxl(rows, path, draw):
    book = openpyxl.Workbook()
    for number, row in enumerate(rows, 1):
        for column, text in enumerate(row, 1):
            book.active.cell(number, column, text).data_type = "s"
    book.save(path)


@pytest.mark.parametrize(
    ("write", "name"),
    [(by_csv, "t.csv"), (by_pandas, "t.csv"), (by_pandas, "t.json"), (by_openpyxl, "t.xlsx")],
)
@settings(max_examples=150)
@given(rows=tables(), data=st.data())
def test_every_cell_is_read_back(tmp_path_factory, write, name, rows, data):
    path = tmp_path_factory.getbasetemp() / name
    write(rows, path, data.draw)
    records = Records.read(path, ReadOptions(), ["label"])
    for title, *cells in zip(*rows, strict=True):
        assert records.cells(records.find(title)) == cells
    assert records.table.remarks() == {}


@pytest.mark.parametrize(
    ("table", "options", "expected"),
    [
        ("hash_row.csv", ["--ignore=address"], (3, 3, "1")),
        ("bars_in_cells.csv", ["--ignore=title,genres"], (4, 2, "1")),
        ("id_column.csv", ["--ignore=id"], (5, 5, "6")),
        ("id_column.csv", ["--increasing=id"], (5, 0, "0")),
        ("ignored_commas.csv", ["--ignore=codes"], (3, 0, "0")),
        ("months.csv", [], (4, 0, "0")),
        ("day,y\n2019-12-31,1\n2020-01-02,2\n2020-01-01T10:00,3\n", [], (3, 2, "1")),
        ("day,y\n31.12.2019,1\n02.01.2020,2\n", [], (2, 0, "0")),
        ("day,y\n12/31/19,1\n1/2/20,2\n", [], (2, 0, "0")),
        ("month,y\nDec 2019,1\nFeb 2020,2\n", [], (2, 0, "0")),
        ("month;y\n12.2019;1\n01.2020;2\n", [], (2, 0, "0")),
        ("share,y\n1/3,1\n1/2,2\n3/4,3\n", [], (3, 0, "0")),
        ("owner,y\nTRUE,1\nfalse,2\n", [], (2, 2, "1")),
        ("x,y\n0.1,2\n0.10000000000000000001,1\n0.10,2\n", [], (3, 3, "1")),
        (",x,y\n0,2,1\n1,1,2\n", [], (2, 2, "1")),
        ('"x" "y"\n"1" 2 1\n"2" 1 2\n', [], (2, 2, "1")),
        ("# x y\n1 2\n2 1\n", [], (2, 2, "1")),
        ('name, x, y\n"b, c", 1, 2\nd, 2, 1\n', ["--ignore=name"], (2, 2, "1")),
        ("x:y\n1:2\n2:1\n", ["--delimiter=:"], (2, 2, "1")),
        ("name,x,y\nTotal,9,1\nb,1,2\nc,2,2\n", ["--ignore=name"], (3, 3, "1")),
        ("x,y\npoor,1\ngood,3\naverage,2\n", ["--order=x=poor,average,good"], (3, 0, "0")),
        ("name,x,y\nall,1,1\nb,3,3\nall,2,2\n", ["--ignore=name"], (3, 0, "0")),
        ("x,y\nnone,1\nsome,2\n", ["--order=x=none,some"], (2, 0, "0")),
    ],
)
def test_every_row_is_used(relabel, table, options, expected):
    done = relabel(table, *options)
    assert figures(done) == expected
    assert "left_out" not in values(done)


@pytest.mark.parametrize(
    ("table", "left_out"),
    [
        ("totals_row.csv", [5]),
        ("name,x,y\na,1,2\nb,2,1\nc,3,3\n,6,6\n", [5]),
        ("name,x,y\na,1,2\nb,2,1\nc,3,3\nAverage,2,2\n", [5]),
        ("name,x,y\na,1,2\nb,2,1\nSubtotal,3,3\nc,3,3\nGrand total,6,\n", [4, 6]),
        ("name,x,y\na,1,2\nb,2,1\nc,3,3\nTotal (n=3),6,6\n", [5]),
        ("name,x,y\na,1,2\nb,2,1\nc,3,3\nTotal,6,2.1\n", [5]),
        ("name,x,y\na,1,2\nb,2,1\nc,3,3\n\nMean,2,2\nSD,1,1\n", [6, 7]),
        ("Exported:,today\nname,x,y\na,1,2\nb,2,1\nc,3,3\n\nSource: us\n", [1, 7]),
        ("# one, two, three\nname,x,y\na,1,2\n# a note\nb,2,1\nc,3,3\n", [1, 4]),
        ("name,x,y\na,1,2\nname,x,y\nb,2,1\nc,3,3\n", [3]),
    ],
)
def test_what_is_no_row_is_reported(relabel, table, left_out):
    done = relabel(table, "--ignore=name")
    assert figures(done) == (3, 2, "1")
    assert [line.split(",")[0] for line in values(done)["left_out"]] == [
        f"row {n}" for n in left_out
    ]


def test_an_audit_leaves_out_a_row_of_totals(monocheck, tmp_path):
    (tmp_path / "rows.csv").write_text("name,income,age\na,1,\nb,2,30\nTotal,3,30\n")
    done = monocheck("audit", ROOT / "examples/credit_model.txt", "--data=rows.csv", "--json")
    found = done.results[0]["values"]
    assert (found["rows_in_data"], found["left_out"][0][:14]) == (2, "row 4, a total")


@pytest.mark.parametrize(
    ("table", "options", "phrase"),
    [
        ("open_quote.csv", ["--ignore=note"], "row 3: a quote opens here"),
        ('x,y,note\n1,1,"big\n2,2,ok\n3,1,5 inch"\n4,4,ok\n', ["--ignore=note"], "row 2: a quote"),
        ('y,note\n1,"big\n2,ok\n', ["--ignore=note"], "row 2: a quote opens here and is never"),
        ("id_column.csv", [], "'id' numbers the rows"),
        ("Unnamed: 0,x,y\n0,2,1\n1,1,2\n", [], "'Unnamed: 0' numbers the rows"),
        ("CustomerID,x,y\n17,2,1\n23,1,2\n", [], "'CustomerID' numbers the rows"),
        ("Obs,x,y\n1,2,1\n2,1,2\n", [], "'Obs' numbers the rows"),
        ("x,,y\n1,5,1\n2,4,2\n", [], "'column 2' has no name"),
        ("twin_headers.csv", ["-o", "out.json"], "two columns are named 'x'"),
        ("day,y\n01/02/2020,1\n02/01/2020,2\n", [], "day or the month first"),
        ("born,y\n31/12/55,1\n31/12/85,2\n", [], "century"),
        ("season,y\n2019/20,1\n2020/21,2\n", [], "numbers or dates"),
        ("month,y\n12/19,1\n1/20,2\n", [], "numbers or dates"),
        (
            "n,x,z,y\na,1,5,1\nb,2,9,1\nTotal,30,70,2\nc,50,75,1\n",
            ["--ignore=n"],
            "does not add up",
        ),
        ("n,x,y\na,1,2\nb,2,1\nc,4,3\nTotal,800,6\n", ["--ignore=n"], "does not add up"),
        ("name,x,y\na,1,2\nb,2,1\nTotal,7,9\n", ["--ignore=name"], "does not add up"),
        ("name,x,y\nAl,1,2\nBo,2,1\nMin,7,1\nMax,3,3\n", ["--ignore=name"], "does not add up"),
        ("x,y\n1,2\n", ["--encoding=klingon"], "not the name of a text encoding"),
        ("x,y\n1,2\n", ["--delimiter=ab"], "one character"),
    ],
)
def test_what_is_ambiguous_is_refused(relabel, table, options, phrase):
    assert relabel(table, *options).is_refusal(phrase)


def test_a_table_without_a_header(relabel):
    assert relabel("no_header.txt", target="1").is_refusal("--no-header")
    for _ in range(2):  # the second run replaces the first one's output
        assert figures(relabel("no_header.txt", "--no-header", target="4")) == (3, 3, "2")
    assert figures(relabel("0,1\n1,2\n2,1\n", "--header", target="1")) == (2, 2, "1")


def test_encodings(relabel, tmp_path):
    assert "encoding" not in values(relabel("short_utf8.csv", "--ignore=name"))
    assert "Acme™".encode() in written(tmp_path)
    assert "1252" in values(relabel("cp1250.csv", "--ignore=town"))["encoding"]
    assert "Łódź;1;2".encode("cp1250") in written(tmp_path)
    assert "encoding" not in values(relabel("cp1250.csv", "--ignore=town", "--encoding=cp1250"))
    assert "Łódź;1;2".encode() in written(tmp_path)


def test_rows_with_missing_values_can_be_skipped(relabel, tmp_path):
    assert relabel("missing_value.csv", target="price").is_refusal("row 3", "--skip-missing")
    found = values(relabel("missing_value.csv", "--skip-missing", target="price"))
    assert (found["rows"], found["skipped"]) == (2, 1)
    assert written(tmp_path).splitlines()[1:] == [b"1,30,2,2,2", b"2,?,1,,", b"3,80,3,3,3"]


def test_arff(relabel, monocheck, tmp_path):
    done = relabel("flats.arff", target="price")
    assert figures(done) == (4, 2, "1")
    assert "price: low < mid < high" in values(done)["orders"]
    (tmp_path / "odd.arff").write_text(
        "@RELATION odd\n@ATTRIBUTE 'full name' STRING\n@attribute x REAL % size\n"
        "@attribute y {'très bas', \"a, b\"}\n@DATA\n"
        "'O\\'Neil, Jo', 1.125, \"a, b\" % first\n{0 Al, 1 2}\n",
        encoding="utf-8",
    )
    done = monocheck("relabel", "odd.arff", "--target=y", "--ignore=full name", "--json")
    assert figures(done) == (2, 2, "1")
    assert (
        written(tmp_path).decode().splitlines()[1] == '"O\'Neil, Jo",1.125,"a, b",très bas,"a, b"'
    )


def test_parquet(relabel, monocheck, tmp_path):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame(
        {
            "day": pd.to_datetime(["2020-01-01", "2020-02-01", "2020-03-01"]),
            "x": [1.125, 2.5, 3.0],
            "y": pd.Categorical(["mid", "low", "high"], ["low", "mid", "high"], ordered=True),
        },
        index=[9, 2, 4],
    )
    frame.to_parquet(tmp_path / "in.parquet")
    done = monocheck("relabel", "in.parquet", "--target=y", "-o", "out.parquet", "--json")
    assert figures(done) == (3, 2, "1")
    back = pd.read_parquet(tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(back[["day", "x", "y"]], frame)
    assert back.y_least.tolist() == ["low", "low", "high"]
    assert relabel("two_rows.csv", "-o", "x.parquet").code == 0
    assert pd.read_parquet(tmp_path / "x.parquet").values.tolist() == [[1, 2, 1, 2], [2, 1, 1, 2]]


@pytest.fixture
def with_formulas(tmp_path):
    """A workbook whose formulas have values if `calculated`, as a spreadsheet would save it."""

    def save(calculated):
        book = openpyxl.Workbook()
        day = datetime.date(2020, 1, 1)
        for row in (["x", "y", "note", "day"], ["=1+0", 2, '="a"&"b"', day], [2, 1, "c", day]):
            book.active.append(row)
        book.save(tmp_path / "plain.xlsx")
        with (
            zipfile.ZipFile(tmp_path / "plain.xlsx") as plain,
            zipfile.ZipFile(tmp_path / "in.xlsx", "w") as saved,
        ):
            for name in plain.namelist():
                part = plain.read(name).replace(b"<v />", b"<v></v>").replace(b"<v/>", b"<v></v>")
                if calculated:
                    part = part.replace(b"1+0</f><v>", b"1+0</f><v>1")
                    part = part.replace(b'"b"</f><v>', b'"b"</f><v>ab')
                    part = part.replace(b'<c r="C2"', b'<c r="C2" t="str"')
                saved.writestr(name, part)
        return ("relabel", "in.xlsx", "--target=y", "--ignore=note", "-o", "out.xlsx")

    return save


def test_formulas_and_their_values_survive(with_formulas, monocheck, tmp_path):
    assert monocheck(*with_formulas(calculated=True)).code == 0
    back = pd.read_excel(tmp_path / "out.xlsx")
    assert back.drop(columns="day").values.tolist() == [[1, 2, "ab", 1, 2], [2, 1, "c", 1, 2]]
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"].value == "=1+0"


def test_a_formula_without_a_value_is_not_a_missing_value(with_formulas, monocheck):
    done = monocheck(*with_formulas(calculated=False), "--skip-missing")
    assert done.is_refusal("row 2, column 1", "formula")


def test_stored_numbers_have_no_local_spelling(monocheck, tmp_path):
    rows = [{"x": 1.125, "y": 1}, {"x": "1,5", "y": 2}]
    (tmp_path / "in.json").write_text(json.dumps(rows))
    assert figures(monocheck("relabel", "in.json", "--target=y", "--json")) == (2, 0, "0")


@pytest.mark.parametrize("note", ["short", '"one\ntwo\nthree\n"'])
def test_a_long_earlier_output_is_known_wherever_its_top_ends(tmp_path, monkeypatch, note):
    path = tmp_path / "out.csv"
    for last, is_ours in [("y_least,y_greatest", True), ("a,b", False)]:
        path.write_text(f"note,y,{last}\n" + f"{note},1,1,1\n" * 20)
        for characters in range(60, 90, 3):
            monkeypatch.setattr("verifier.files.tables._TOP_CHARACTERS", characters)
            assert is_earlier_output(path, ReadOptions(), "y") == is_ours


def test_a_mean_passes_over_missing_values(relabel):
    done = relabel("n,x,y\na,1,2\nb,NA,1\nc,3,3\nMean,2,2\n", "--ignore=n", "--skip-missing")
    assert figures(done) == (2, 0, "0")


def test_times_are_ordered_to_their_last_digit(relabel):
    fractions = ["000000001", "00000001", "0000000100", "000001"]
    rows = (
        f"2024-10-27 02:30:00.{digits},{y}\n" for digits, y in zip(fractions, "1223", strict=True)
    )
    assert figures(relabel("d,y\n" + "".join(rows))) == (4, 0, "0")
