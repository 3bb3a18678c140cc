"""The catalogue as tests, one for each check: `pytest --pyargs verifier`."""

import json

import pytest

from verifier.claims.catalogue import select
from verifier.claims.runner import run_check
from verifier.core.errors import InputError
from verifier.core.result import Status
from verifier.core.wording import describe
from verifier.engines.settings import choose_settings

_CHECKS = [(claim, check) for claim in select() for check in claim.checks]


@pytest.mark.parametrize(
    "place", range(len(_CHECKS)), ids=[f"{claim.id}-{check.method}" for claim, check in _CHECKS]
)
def test_claim(place: int, request: pytest.FixtureRequest) -> None:
    options = ("profile", "seed", "max_points", "time_limit")
    try:
        settings = choose_settings(*(request.config.getoption(f"monocheck_{o}") for o in options))
    except InputError as error:
        pytest.exit(str(error), returncode=2)
    result = run_check(*_CHECKS[place], settings)
    request.node.user_properties.append(("monocheck", json.dumps([place, vars(result)])))
    if result.status is not Status.AS_EXPECTED:
        pytest.fail(describe(result), pytrace=False)
