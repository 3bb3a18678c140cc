from fractions import Fraction as F

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifier import InputError, Loss
from verifier.files import grid
from verifier.files.formats import delimited
from verifier.files.grid import Grid, ReadOptions, Row
from verifier.files.matrix import read_loss
from verifier.files.numbers import NumberReader, plain_decimals
from verifier.files.records import Records
from verifier.files.tables import Table, read_table

EXPECTED = Loss([[0, 1.5, 3], [2, 0, 1], [4, 2, 0]])


def loss_in(path, true_class=None, **options):
    return read_loss(path, ReadOptions(**options), true_class)[0]


def saved(tmp_path, content, name="costs.csv"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    "content",
    [
        "0,1.5,3\n2,0,1\n4,2,0",
        "0;1,5;3\r\n2;0;1\r\n4;2;0\r\n",
        "sep=;\n0,0;1,5;3,0\n2,0;0,0;1,0\n4,0;2,0;0,0\n",
        "0\t3/2\t3\n\n2\t0\t1\n4\t2\t0\n\t\t\n",
        "0  1.5  3\n2  0    1\n4  2    0\n",
        '0,"1,5",3\n2,0,1\n4,2,0\n',
        "Costs, by class\n\n,a,b,c\na,0,1.5,3\nb,2,0,1\nc,4,2,0\n\nSource: the ledger\n",
        "low,mid,high\n0,1.5,3\n2,0,1\n4,2,0\n",
        "low,0,1.5,3\nmid,2,0,1\nhigh,4,2,0\n",
        "a,b,,c,truth,note\n0,1.5,,3,a,new\n2,0,,1,b,old\n4,2,,0,c,old\n",
        "A,B,C\na,0,1.5,3\nb,2,0,1\nc,4,2,0\n",
        ",1,2,3\n1,0,1.5,3\n2,2,0,1\n3,4,2,0\n",
        "0,1,2\n0,1.5,3\n2,0,1\n4,2,0\n",
        ",0,$1.50,$3,\n,2,0,1,\n,4,2,0,\n",
        "\ufeffé,è,ê\n0,1.5,3\n2,0,1\n4,2,0\n",
        "é\tè\tê\n0\t1.5\t3\n2\t0\t1\n4\t2\t0\n".encode("utf-16"),
        "é,è,ê\n0,1.5,3\n2,0,1\n4,2,0\n".encode("cp1252"),
    ],
)
def test_ordinary_forms(tmp_path, content):
    assert loss_in(saved(tmp_path, content)) == EXPECTED


@pytest.mark.parametrize(
    "content",
    [
        '[[0, 1.5, 3], [2, 0, "1"], [4, 2, 0]]',
        '{"classes": ["a", "b", "c"], "matrix": [[0, "3/2", 3], [2, 0, 1], [4, 2, 0]]}',
        '{"a": {"a": 0, "b": 1.5, "c": 3}, "b": {"c": 1, "b": 0, "a": 2},'
        ' "c": {"a": 4, "b": 2, "c": 0}}',
    ],
)
def test_json_forms(tmp_path, content):
    assert loss_in(saved(tmp_path, content, "costs.json"), "rows") == EXPECTED


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Costs"], [], [None, "a", "b"], ["a", 0, 0.1 * 3], ["b", 1, 0]):
        book.active.append(row)
    book.save(path := tmp_path / "costs.xlsx")
    assert (loss_in(path), loss_in(path).names) == (Loss([[0, 0.3], [1, 0]]), ("a", "b"))
    book.create_sheet("Read me", 0).append(["Costs of", 2020])
    book.save(path)
    assert loss_in(path).classes == 2
    book.create_sheet("Other").append([1, 2])
    book.save(path)
    with pytest.raises(InputError, match="choose one with --sheet"):
        loss_in(path)
    assert loss_in(path, sheet="sheet").classes == 2


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        ("0,1,2\n1,,1\n2,1,0\n", "row 2, column 2: the cell is empty"),
        ("0,1,2\n1,0,\n2,1,0\n", "row 2, column 3: the cell is empty"),
        (",1,3\n1,0,1\n2,1,0\n", "row 1, column 1: the cell is empty"),
        ("0,1,2\n1,0,NaN\n2,1,0\n", "row 2, column 3: 'NaN' is not a number"),
        ("0;1,200\n1;0\n", "could have decimals or grouped thousands"),
        (",a,b,c\nb,0,1,1\na,1,0,1\nc,1,1,0\n", "different orders"),
        ("", "is empty"),
        (b"\x80\x04\x95\x00\x00", "is not text"),
    ],
)
def test_refusals_name_the_place(monocheck, tmp_path, content, phrase):
    assert monocheck("loss", saved(tmp_path, content)).is_refusal(phrase)


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        (["1.234"], F(1234, 1000)),
        (["1.234", "0,5"], 1234),
        (["1,234", "0.5"], 1234),
        (["1 234,5"], F(2469, 2)),
        (["−2,5e1"], -25),
        (["(3)"], -3),
        (["12.5%"], F(1, 8)),
    ],
)
def test_numbers(cells, value):
    assert NumberReader(cells, ",").read(cells[0]) == value


CLOSE_DECIMALS = st.sampled_from(
    [
        *("0.1", "0.10", "1e-1", "0.10000000000000000001", "0.09999999999999999999", " 0.1 "),
        *("0", "-0.0", "1e-400", "-1e-400", "1e400", "2e400", "1.234", "-12.345", "1234", "7"),
        *("9007199254740992", "9007199254740993"),
    ]
)


@given(st.lists(CLOSE_DECIMALS, min_size=1, max_size=8), st.sampled_from(".,"))
def test_the_quick_way_to_read_a_column_agrees_with_the_careful_one(texts, mark):
    cells = [text.replace(".", mark) for text in texts]
    rows = [Row(at, [cell]) for at, cell in enumerate(cells)]
    records = Records(Table(Grid("table", "text", rows, ";"), rows, [1]), None)
    try:
        values = list(map(NumberReader(cells, ";").read, cells))
    except InputError:
        for read in (records.ranks, records.floats):
            with pytest.raises(InputError, match="decimals or grouped thousands"):
                read(0)
        return
    assert plain_decimals(cells) is not None
    assert records.ranks(0).tolist() == list(map(sorted(set(values)).index, values))
    assert records.floats(0).tolist() == list(map(float, values))


@pytest.mark.parametrize(
    "cells", [["1\n2"], ["1.5", "2,5"], ["1,234", "5"], ["1_0"], ["inf"], [""]]
)
def test_only_plain_columns_take_the_quick_way(cells):
    assert plain_decimals(cells) is None


@pytest.mark.parametrize("line", ['1,"a,\nb",3\n', "1;2;3\r\n", "1   2 3\r"])
def test_too_many_cells_are_refused_before_they_are_parsed(monkeypatch, tmp_path, line):
    for module in (grid, delimited):
        monkeypatch.setattr(module, "MAX_CELLS", 12)
    assert len(read_table(saved(tmp_path, line * 4), ReadOptions()).rows) == 4
    monkeypatch.delattr(delimited, "filled_rows")
    with pytest.raises(InputError, match="limit of 12 cells"):
        read_table(saved(tmp_path, line * 5), ReadOptions())
