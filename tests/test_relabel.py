import csv
import json

import openpyxl
import pytest
from conftest import ROOT

APPLICANTS = (ROOT / "examples/applicants.csv").read_text()
OPTIONS = (
    *("--target", "rating", "--ignore", "name", "--decreasing", "debt"),
    *("--order", "history=poor,fair,good", "--order", "rating=low,medium,high"),
)
CAR_ORDERS = (
    "buying=vhigh,high,med,low maint=vhigh,high,med,low doors=2,3,4,5more persons=2,4,more "
    "lug_boot=small,med,big safety=low,med,high rating=unacc,acc,good,vgood"
)


@pytest.fixture
def relabel(monocheck, tmp_path):
    def run(text, *options):
        (tmp_path / "in.csv").write_text(text, encoding="utf-8")
        return monocheck("relabel", "in.csv", *options)

    return run


def figures(done):
    values = done.results[0]["values"]
    return values["inconsistent"], values["total_loss"], values["ambiguous"]


def test_other_columns_come_back_untouched(relabel, monocheck, tmp_path):
    text = APPLICANTS.replace("A-01", '" 007, ""x"" "')
    done = relabel(text, *OPTIONS, "-o", "out.csv", "--json")
    with (tmp_path / "out.csv").open(newline="") as stream:
        written = list(csv.reader(stream))
    assert (done.code, figures(done)) == (0, (4, "3", 4))
    assert [row[:-2] for row in written] == list(csv.reader(text.splitlines()))
    assert [row[-2:] for row in written[:3]] == [
        ["rating_least", "rating_greatest"],
        ["medium", "high"],
        ["medium", "high"],
    ]
    assert monocheck("recheck", "reports/latest/results.json").code == 0
    document = json.loads(done.out)
    document["results"][0]["values"]["total_loss"] = "2"
    (tmp_path / "edited.json").write_text(json.dumps(document))
    assert monocheck("recheck", "edited.json").code == 1


def test_a_european_export_gives_the_same(relabel):
    text = "Applicants\n\n" + APPLICANTS.upper().replace(",", ";").replace(".", ",")
    assert figures(relabel(text, *OPTIONS, "--json")) == figures(
        relabel(APPLICANTS, *OPTIONS, "--json")
    )


def test_weights_losses_and_absent_classes(relabel, tmp_path):
    done = relabel(
        "x,y,w\n1,5,0.1\n2,1,0.1\n", "--target=y", "--weight=w", "--loss=squared", "--json"
    )
    assert figures(done) == (2, "4/5", 0)
    assert (tmp_path / "reports/latest/relabelled.csv").read_text().endswith("2,1,0.1,3,3\n")


def test_text_stays_text_in_spreadsheets(relabel, monocheck, tmp_path):
    relabel(APPLICANTS.replace("A-01", "=1+1"), *OPTIONS, "-o", "out.xlsx")
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert (book.active["A2"].value, book.active["A2"].data_type) == ("=1+1", "s")
    book.active.delete_cols(6, 2)
    book.save(tmp_path / "in.xlsx")
    assert monocheck("relabel", "in.xlsx", *OPTIONS, "-o", "back.csv").code == 0
    assert "\n'=1+1," in (tmp_path / "back.csv").read_text()
    assert monocheck("relabel", "in.xlsx", *OPTIONS, "-o", "again.xlsx").code == 0
    assert openpyxl.load_workbook(tmp_path / "again.xlsx").active["G2"].value == "high"


@pytest.mark.parametrize(
    ("edit", "options", "phrase"),
    [
        (("", ""), ["-o", "in.csv"], "never overwritten"),
        (("", ""), ["--target", "ratting"], "there is 'rating'"),
        (("", ""), ["--decreasing", "name"], "only features"),
        (("0.20", ""), [], "row 3, column 3 ('debt'): the value is missing"),
        (
            ("0.20", "some"),
            [],
            "row 3, column 3 ('debt'): 'some' is not a number; give its column an --order",
        ),
        (
            ("0.20,good", "0.20,great"),
            [],
            "row 3, column 4 ('history'): 'great' is not in the order",
        ),
        (("good,low", "good,low,extra"), [], "row 3, column 6: the row is longer"),
    ],
)
def test_refusals_name_the_place_and_write_nothing(relabel, tmp_path, edit, options, phrase):
    text = APPLICANTS.replace(*edit)
    assert relabel(text, *OPTIONS, *options).is_refusal(phrase)
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("esl", (399, "104", 36)),
        ("swd", (982, "375", 52)),
        ("housing", (229, "46", 18)),
        ("car_levels", (36, "21", 36)),
    ],
)
def test_real_data(shared, monocheck, name, expected):
    options = (
        ["--target=rating", *(f"--order={o}" for o in CAR_ORDERS.split())]
        if "levels" in name
        else ["--target=label"]
    )
    assert (
        figures(monocheck("relabel", shared / "data" / f"{name}.csv", *options, "--json"))
        == expected
    )


@pytest.mark.parametrize("table", ["table1", "table2"])
def test_short_reproductions(monocheck, table):
    done = monocheck("reproduce", table, "--short", "--json")
    assert (done.code, len(done.results[0]["values"]["table"])) == (0, 5)


def test_table_4(shared, monocheck):
    done = monocheck("reproduce", "table4", "--data", shared / "data", "--short", "--json")
    assert (done.code, len(done.results)) == (0, 8)
