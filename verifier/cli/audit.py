"""`monocheck audit`."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

from verifier.cli import output
from verifier.core.errors import InputError
from verifier.core.result import ExitCode

_HUGE = Fraction(10**308)


@click.command()
@click.argument("model", type=output.INPUT_FILE)
@click.option(
    "--increasing", multiple=True, metavar="A,B", help="In place of the stored constraints."
)
@click.option(
    "--decreasing", multiple=True, metavar="A,B", help="In place of the stored constraints."
)
@click.option(
    "--data", type=output.INPUT_FILE, help="A table, to count the rows that a fall affects."
)
@click.option(
    "--range", "ranges", multiple=True, metavar="A=LOW:HIGH", help="Either end may be empty."
)
@click.option("--integer", multiple=True, metavar="A,B", help="Features that are whole numbers.")
@click.option(
    "--never-missing", multiple=True, metavar="A,B", help="Features that always have a value."
)
@output.sheet_option
@output.seed_option
@click.option("--time-limit", type=float, default=30, metavar="SECONDS", help="For each feature.")
@output.json_option
@output.out_option
def audit(
    model: Path,
    increasing: tuple[str, ...],
    decreasing: tuple[str, ...],
    data: Path | None,
    ranges: tuple[str, ...],
    integer: tuple[str, ...],
    never_missing: tuple[str, ...],
    sheet: str | None,
    seed: int,
    time_limit: float,
    as_json: bool,
    out: Path,
) -> ExitCode:
    """Prove or refute that a trained model is monotone.

    MODEL is LightGBM text, XGBoost JSON or UBJ, or CatBoost JSON or cbm.
    """
    from verifier.audit import Domain, audit_model
    from verifier.core.exact import rational

    changes: list[tuple[str, dict[str, Any]]] = [
        (name, {"integer": True}) for name in output.names(*integer)
    ]
    changes += [(name, {"missing": False}) for name in output.names(*never_missing)]
    for name, text in output.assignments("--range", ranges).items():
        if text.count(":") != 1:
            raise InputError("--range takes NAME=LOW:HIGH")
        ends = zip(("low", "high"), text.split(":"), strict=True)
        changes.append(
            (
                name,
                {
                    end: float(max(-_HUGE, min(rational(value, name), _HUGE)))
                    for end, value in ends
                    if value.strip()
                },
            )
        )
    domain: dict[str, Domain] = {}
    for name, change in changes:
        domain[name] = replace(domain.get(name, Domain()), **change)
    output.prepare_reports(out, model, data)
    with output.user_prints_to_stderr():
        directions = output.names(*increasing), output.names(*decreasing)
        results = audit_model(
            model,
            *directions,
            data=data,
            domain=domain,
            sheet=sheet,
            seed=seed,
            time_limit=time_limit,
        )
    return output.publish(results, out, as_json, seed)
