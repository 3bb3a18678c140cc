import copy
import json
import shutil

import pytest
from conftest import ROOT

from verifier import isotonic_regression
from verifier.certificates import certificate_to_json


@pytest.fixture
def recheck(monocheck, tmp_path):
    def run(content, *options):
        if isinstance(content, list):
            content = {"schema": 1, "command": "", "seed": 0, "versions": {}, "results": content}
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / "results.json").write_text(text, encoding="utf-8")
        return monocheck("recheck", "results.json", *options)

    return run


@pytest.fixture
def stored(quick_run):
    return lambda claim_id: copy.deepcopy(next(r for r in quick_run[1] if r["id"] == claim_id))


def test_everything_that_a_run_stores_passes(quick_run, recheck):
    evidence = sum(bool(r["witness"] or r["certificate"]) for r in quick_run[1])
    done = recheck(quick_run[1])
    assert done.code == 0
    assert f"Rechecked {evidence}; {len(quick_run[1]) - evidence} carry nothing" in done.out


@pytest.mark.parametrize(
    "file", sorted((ROOT / "tests/stored").glob("*.json")), ids=lambda f: f.name
)
def test_files_in_released_formats_still_pass(monocheck, file):
    # An audit's witness is checked against the model file that it names.
    shutil.copytree(ROOT / "examples", "examples")
    assert monocheck("recheck", file).code == 0


@pytest.mark.parametrize(
    "tamper",
    [
        lambda r: r["witness"]["sample"].update(labels=[0, 1]),
        lambda r: r["witness"]["sample"].update(edges=[]),
        lambda r: r["witness"]["sample"].update(labels=[7, 0]),
        lambda r: r["witness"]["sample"].update(points=10**7),
        lambda r: r["witness"].update(alpha="1/4"),
        lambda r: r["witness"].update(optima=[[0, 1]]),
        lambda r: r["witness"].update(note="believe me"),
        lambda r: r["witness"].pop("sample"),
        lambda r: r.update(witness=None),
        lambda r: r.update(verdict="proved"),
        lambda r: r.update(expected="holds"),
        lambda r: r.update(id="ordinal.theorem-9", expected="holds"),
    ],
)
def test_a_tampered_witness_fails(stored, recheck, tamper):
    result = stored("ordinal.theorem-9.as-printed")
    tamper(result)
    assert recheck([result]).code == 1


def test_a_witness_must_meet_the_premises(stored, recheck):
    result = stored("ordinal.theorem-1.without-condition-7") | {"id": "ordinal.theorem-1"}
    done = recheck([result | {"expected": "holds"}])
    assert done.code == 1
    assert "premises" in done.out


@pytest.mark.parametrize(
    ("name", "tamper"),
    [
        ("regression", lambda c: c["flow"]["amounts"].__setitem__(0, "1000")),
        ("regression", lambda c: c["sums"].__setitem__(0, "0")),
        (
            "regression",
            lambda c: c.update(certificate_to_json(isotonic_regression([1], [1]).certificate)),
        ),
        ("regression", lambda c: c.pop("flow")),
        ("classification", lambda c: c.update(total_loss="0")),
        ("classification", lambda c: c.update(least=c["greatest"], least_flow=c["greatest_flow"])),
    ],
)
def test_a_tampered_certificate_fails(stored, recheck, name, tamper):
    result = stored(f"solver.{name}.certificate")
    tamper(result["certificate"])
    assert recheck([result]).code == 1


def test_a_bare_certificate(recheck):
    document = certificate_to_json(isotonic_regression([1, 2], [3, 1]).certificate)
    assert recheck(document).code == 0
    assert recheck(document | {"sums": ["5"]}).code == 1


def test_the_statement_comes_from_the_id(stored, recheck):
    done = recheck([stored("ordinal.theorem-8.between") | {"statement": "Pigs fly."}], "--json")
    assert done.code == 0
    assert "Pigs" not in done.out


def test_nothing_to_recheck_is_not_a_pass(stored, recheck):
    assert recheck([stored("ordinal.theorem-3")]).code == 3


def test_the_input_is_never_overwritten(stored, recheck):
    assert recheck([stored("ordinal.theorem-8.between")], "--out", ".").is_refusal("overwritten")


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        ("", "not valid JSON"),
        ('{"results": [', "not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        ("[1]", "neither"),
        ({"schema": 2, "results": []}, "schema 2"),
        ([{"id": 3}], "$.results[0].id"),
        ({"schema": 1, "kind": "other"}, "unknown kind"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files(recheck, content, phrase):
    assert recheck(content).is_refusal(phrase)


def test_an_unknown_id(stored, recheck):
    assert recheck([stored("ordinal.theorem-3") | {"id": "x"}]).is_refusal("no claim has the id")
