"""Wall time of the profiles, of the proofs, of the 8-point sweep, and of the pytest plugin."""

import json
import os
import tempfile
from pathlib import Path

from measuring import command_seconds, header, nothing_compiled, row, seconds

from verifier.claims.catalogue import catalogue
from verifier.engines.settings import PROFILES
from verifier.execution.runner import run_check


def plugin_cost():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_one.py").write_text("def test_one():\n    assert 1 + 1 == 2\n")
        times = {(): [], ("-p", "no:monocheck"): []}
        for _ in range(15):
            for options, taken in times.items():
                taken.append(command_seconds("-q", *options, module="pytest", cwd=folder)[0])
    with_plugin, without = map(min, times.values())
    return with_plugin - without


def proof_row():
    """The ordinal paper's, in one process, so that they share their lemmas."""
    claims = [claim for claim in catalogue().values() if claim.id.startswith("ordinal.")]
    proved = [claim for claim in claims if claim.has_proof]
    took, results = seconds(
        lambda: [run_check(claim, claim.check("proof"), PROFILES["standard"]) for claim in proved]
    )
    assert all(result.verdict == "proved" for result in results)
    steps = sum(result.cases for result in results)
    row(f"{len(results)} proofs, with their guards", f"{took:.1f}", f"{steps:,} solver steps")


def main():
    command_seconds("verify")  # compiles the kernels
    header(f"command, on {os.cpu_count()} cores", "seconds", "note")
    row("`--help`", f"{command_seconds('--help', repeats=5)[0]:.2f}", "")
    for profile in ("quick", "standard"):
        took, out = command_seconds("verify", f"--profile={profile}", "--json")
        row(
            f"`verify --profile {profile}`",
            f"{took:.1f}",
            f"{len(json.loads(out)['results'])} results",
        )
    with nothing_compiled():
        row("`verify`, with nothing compiled", f"{command_seconds('verify')[0]:.1f}", "")
    stored = Path(__file__).parents[1] / "reports/results.json"
    row("`recheck` of the standard report", f"{command_seconds('recheck', stored)[0]:.1f}", "")
    took, _ = command_seconds("recheck", stored, "--solver=cvc5")
    row("… with `--solver cvc5`", f"{took:.1f}", "")
    proof_row()
    theorems = [f"ordinal.theorem-{number}" for number in (3, 4, 7, 8)]
    took, out = command_seconds("verify", *theorems, "--max-points=8", "--json")
    swept = [r["values"] for r in json.loads(out)["results"] if r["verdict"] == "exhausted"]
    counts = ", ".join(f"{values['cases_on_posets'][7]:,}" for values in swept)
    row("Theorems 3, 4, 7 and 8, `--max-points 8`", f"{took:.1f}", f"cases on 8 points: {counts}")
    took, _ = command_seconds(
        "--pyargs", "verifier", "-n2", "--monocheck-report=out", module="pytest"
    )
    row("`pytest --pyargs verifier -n2`", f"{took:.1f}", "standard profile")
    row(
        "the plugin, in an unrelated pytest run",
        f"{plugin_cost():.3f}",
        "least of 15 runs each way",
    )


if __name__ == "__main__":
    main()
