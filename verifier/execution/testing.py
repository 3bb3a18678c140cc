"""Checking a claim as one pytest test, under the plugin's options."""

import json
from collections.abc import Sequence

import pytest

from verifier.core.errors import InputError
from verifier.core.time_limit import within
from verifier.engines.check import Check
from verifier.engines.claim import Claim
from verifier.engines.settings import choose_settings
from verifier.execution.runner import run_claim
from verifier.results.result import Result, Results

# Results are reported in this order: the test's file, and a number within it.
type Place = tuple[str, int]

PROPERTY = "monocheck"


def record(item: pytest.Item, place: Place, results: Sequence[Result]) -> None:
    """As JSON, since the report may be written by another process."""
    others = [(name, value) for name, value in item.user_properties if name != PROPERTY]
    recorded = json.dumps([place, [vars(result) for result in results]])
    item.user_properties[:] = [*others, (PROPERTY, recorded)]


def run_as_test(item: pytest.Item, place: Place, claim: Claim, checks: Sequence[Check]) -> None:
    option = item.config.getoption
    try:
        settings = choose_settings(
            option("monocheck_profile"), option("monocheck_seed"), option("monocheck_max_points")
        )
        budget = within(option("monocheck_time_limit"))
    except InputError as error:
        pytest.exit(str(error), returncode=2)
    with budget:
        results = Results(run_claim(claim, settings, checks))
    record(item, place, results)
    if not results:
        pytest.fail(results.describe_failures(), pytrace=False)
