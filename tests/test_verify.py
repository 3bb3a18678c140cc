import json
import pickle
import re
from dataclasses import asdict, dataclass
from typing import get_args
from xml.etree import ElementTree

import pytest
from conftest import ROOT, python, untimed

from verifier import InputError, Result, Results, check_loss
from verifier.claims.catalogue import catalogue, select
from verifier.report.files import write_reports
from verifier.results import blocks
from verifier.results.evidence import Evidence, Heading
from verifier.results.record import Contents, Record
from verifier.results.run import record_run
from verifier.results.verdicts import Expected, Role, Verdict

NUMBERED = [
    f"ordinal.{kind}-{number}"
    for kind, count in (("theorem", 13), ("lemma", 3), ("corollary", 2))
    for number in range(1, count + 1)
]
FALLING_PAIR = {"points": 2, "edges": [[0, 1]], "labels": [1, 0], "classes": [0, 1]}


def witness(results, claim_id):
    return next(r["witness"] for r in results if (r["id"], r["method"]) == (claim_id, "exhaustive"))


@pytest.mark.parametrize("claim_id", NUMBERED)
def test_each_engine_of_a_numbered_statement_can_fail(quick_run, claim_id):
    family = [r for r in quick_run[1] if f"{r['id']}.".startswith(f"{claim_id}.")]
    methods = {r["method"] for r in family if r["id"] == claim_id}
    guards = [
        r for r in family if r["verdict"] == "refuted" or r["values"]["role"] == "negative control"
    ]
    assert methods
    assert methods <= {result["method"] for result in guards}


def test_limits_are_only_sampled(quick_run):
    limits = ("ordinal.theorem-12", "ordinal.lemma-2", "ordinal.theorem-13")
    assert [r["verdict"] for r in quick_run[1] if r["id"] in limits] == ["sampled"] * 3


def test_the_errata_have_the_known_minimal_witnesses(quick_run):
    printed, step, between, sign = (
        witness(quick_run[1], f"ordinal.theorem-{name}")
        for name in ("9.as-printed", "9.step-size", "8.between", "1.proof-sign")
    )
    assert printed["sample"] == step["sample"] == between["sample"] == FALLING_PAIR
    assert (printed["alpha"], printed["optima_after_move"]) == ("1/2", [[0, 0]])
    assert (step["alpha"], step["epsilon"], step["optima"]) == ("1/3", "1/4", [[1, 1]])
    assert (between["between"], between["its_loss"], between["optimal_loss"]) == (
        [0, 1],
        "1",
        "1/2",
    )
    assert sign["loss"] == [["0", "1"], ["1", "0"]]


def test_the_limits_of_theorem_10_need_four_and_five_points(quick_run):
    names = ("squared-loss", "squared-loss-any-ties")
    found = [witness(quick_run[1], f"ordinal.theorem-10.{name}") for name in names]
    assert [w["sample"]["points"] for w in found] == [4, 5]


def test_a_run_leaves_only_its_reports(quick_run):
    folder, results = quick_run
    files = {
        str(path.relative_to(folder).as_posix()) for path in folder.rglob("*") if path.is_file()
    }
    names = ("results.json", "report.md", "report.html", "junit.xml")
    files = {name for name in files if not name.startswith("reports/latest/proofs/")}
    assert files == {f"reports/latest/{name}" for name in names}
    cases = ElementTree.parse(folder / "reports/latest/junit.xml").findall(".//testcase")
    assert len(cases) == len(results)
    page = (folder / "reports/latest/report.html").read_text(encoding="utf-8")
    assert page.index("Summary</h2>") < page.index("Errata</h2>") < page.index("Claims</h2>")
    assert 'class="hasse"' in page
    assert all(
        link.startswith(("#", "data:")) for link in re.findall(r'(?:href|src)="([^"]*)', page)
    )


@dataclass(frozen=True)
class EveryBlock(Evidence):
    """Evidence that no renderer has heard of, with one text wherever a block takes any."""

    text: str
    read = check = None

    @property
    def methods(self):
        return {}

    def write(self):
        return Contents()

    @property
    def heading(self):
        return Heading(Role.ERRATUM, self.text, self.text, self.text, caveat=self.text)

    def blocks(self):
        text = self.text
        three = [text] * 3
        costs = [[0, 1, 1], [1, 0, 1], [1, 1, 0]]
        series = blocks.Series(text, [1, 2], [1, 2], [0, 1], [2, 3], ticks=[text, text])
        return [
            blocks.Witness([blocks.Order(text, 2, [[0, 1]], [text, text], [1, 0])]),
            blocks.Fields([blocks.Field(text, three)]),
            blocks.Sentence(text),
            blocks.Table(three, [three]),
            blocks.Code(text, text),
            blocks.Curves([series], text, text, [(1, 2)], text),
            blocks.HeatMap(text, three, three, [three] * 3, costs, [(0, 0)], text),
            blocks.SimplexMap([text] * 3, ["2", "123"], [(text, [1, 0, 0])], text),
            blocks.Simplex(three, costs, [(text, [1, 0, 0]), (text, [0, 1, 0])], text),
        ]


def test_every_kind_of_block_is_drawn(tmp_path):
    evidence = EveryBlock("text")
    assert {type(block) for block in evidence.blocks()} | {blocks.Order} == set(
        get_args(blocks.Block.__value__) + get_args(blocks.Picture.__value__)
    ) - {blocks.Picture}
    record = Record("id", "", Expected.HOLDS, "", Verdict.SAMPLED, "", 1, 0)
    Result.of(record, evidence).write_report(tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for mark in ('class="hasse"', 'class="plain"', "<img", 'class="heat"', 'class="simplex"'):
        assert mark in page
    assert page.count('class="simplex"') == 2


def test_text_stays_text_in_every_report(tmp_path):
    hostile = "<script>x</script> | [a](b) \x1b[31m &"
    record = Record(hostile, hostile, Expected.HOLDS, hostile, Verdict.SAMPLED, hostile, 1, 0)
    write_reports(record_run(hostile, 0, [Result.of(record, EveryBlock(hostile))]), tmp_path)
    assert "<script>" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    lines = (tmp_path / "report.md").read_text(encoding="utf-8").splitlines()
    assert not [line for line in lines if "[a](b)" in line and not line.startswith("    ")]
    assert "\x1b" not in "".join(lines)
    assert "<script>" in ElementTree.parse(tmp_path / "junit.xml").find(".//system-out").text


@pytest.mark.parametrize(
    ("expected", "codes"),
    [(Expected.HOLDS, [0, 0, 0, 1, 3, 3]), (Expected.FAILS, [1, 1, 3, 0, 3, 3])],
)
def test_exit_codes(expected, codes):
    results = [Result("id", "", expected, "", verdict, "", 1, 0) for verdict in Verdict]
    assert [Results([result]).exit_code for result in results] == codes
    assert [bool(result) for result in results] == [code == 0 for code in codes]
    assert Results(results).exit_code == 1


def test_a_prefix_matches_whole_parts():
    assert {claim.id.split(".")[1] for claim in select(["ordinal.theorem-1"])} == {"theorem-1"}


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["verify", "ordinal.theorem-99"], "did you mean ordinal.theorem-9?"),
        (["list", "ordinal.theo"], "no claim has the id"),
        (["verify", "--profile", "fast"], "unknown profile"),
        (["verify", "--max-points", "11"], "at most 10"),
        (["verify", "--jobs", "0"], "--jobs"),
        (["verify", "--time-limit", "nan"], "positive number"),
        (["verify", "--seed", "-1"], "at least 0"),
        (["verify", "--out", ROOT / "README.md" / "x"], "README.md"),
        (["recheck", "absent.json"], "does not exist"),
        (["prove"], "No such command"),
    ],
)
def test_bad_arguments(monocheck, arguments, phrase):
    assert monocheck(*arguments).is_refusal(phrase)


def test_running_out_of_time_is_undecided(monocheck):
    done = monocheck("verify", "ordinal.theorem-3", "--time-limit", "1e-9", "--jobs", 1, "--json")
    assert done.code == 3
    assert {result["verdict"] for result in done.results} == {"undecided"}


def test_a_time_limit_that_ends_while_the_catalogue_loads_still_gives_a_report(tmp_path):
    command = ("verify", "ordinal.theorem-3", "--time-limit=1e-9", "--jobs=1", "--json")
    done = python("-m", "verifier", *command, cwd=tmp_path)
    assert done.code == 3
    assert {result["verdict"] for result in done.results} == {"undecided"}


def test_one_process_and_two_agree(tmp_path):
    command = ("-m", "verifier", "verify", "ordinal.theorem-4", "--profile=quick", "--max-points=6")
    one, two = (python(*command, "--json", f"--jobs={jobs}", cwd=tmp_path) for jobs in (1, 2))
    assert untimed(one.results) == untimed(two.results)
    assert one.results[0]["values"]["cases_on_posets"][-1] == 318 * 2**6


def test_the_list_of_claims_in_the_docs_is_current(monocheck, tmp_path):
    done = monocheck("list", "--json", "--out", "listing")
    assert [claim["id"] for claim in json.loads(done.out)["claims"]] == list(catalogue())
    assert (tmp_path / "listing/claims.md").read_bytes() == (ROOT / "docs/claims.md").read_bytes()


def test_the_committed_report_covers_the_catalogue():
    stored = json.loads((ROOT / "reports/results.json").read_bytes())["results"]
    current = [(c.id, check.method, c.full_statement) for c in select() for check in c.checks]
    assert [(r["id"], r["method"], r["statement"]) for r in stored] == current


@pytest.mark.parametrize("workers", [0, 2])
def test_pytest_writes_the_same_report(quick_run, tmp_path, workers):
    options = ("--monocheck-profile=quick", "--monocheck-report", "out", f"-n{workers}")
    done = python("-m", "pytest", "--pyargs", "verifier", "-k", "theorem-7", *options, cwd=tmp_path)
    assert done.code == 0, done.out
    written = json.loads((tmp_path / "out/results.json").read_bytes())["results"]
    assert untimed(written) == untimed(r for r in quick_run[1] if "theorem-7" in r["id"])
    script = "proofs/ordinal.theorem-7.smt2"
    from_the_command = quick_run[0] / "reports/latest" / script
    assert (tmp_path / "out" / script).read_bytes() == from_the_command.read_bytes()
    assert (tmp_path / "out/report.html").exists()


def test_an_unrelated_project_is_undisturbed(tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/strategies.py").write_text("MINE = True\n")
    (tmp_path / "tests/test_own.py").write_text(
        "import sys, strategies\n"
        "def test_own():\n"
        "    assert strategies.MINE\n"
        "    ours = {name for name in sys.modules if name.startswith('verifier')}\n"
        "    assert ours == {'verifier', 'verifier.pytest_plugin'}\n"
        "    assert not {'numpy', 'z3', 'sympy'} & set(sys.modules)\n"
    )
    done = python("-m", "pytest", cwd=tmp_path)
    assert done.code == 0, done.out
    assert not (tmp_path / "reports").exists()


def test_a_result_is_plain_data_that_keeps_its_evidence(tmp_path):
    result = check_loss([[0, 1, 1], [1, 0, 1], [1, 1, 0]], repair=True)
    assert json.loads(json.dumps(asdict(result))) == vars(result)
    copied = pickle.loads(pickle.dumps(result))
    assert (copied, copied.describe()) == (result, result.describe())
    (tmp_path / "report.md").write_text("mine")
    with pytest.raises(InputError, match="not written by monocheck"):
        result.write_report(tmp_path)
    result.write_report(tmp_path, force=True)
    assert json.loads((tmp_path / "results.json").read_bytes())["results"] == [vars(result)]
