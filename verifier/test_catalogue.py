"""The catalogue as tests, one for each check: `pytest --pyargs verifier`."""

import pytest

from verifier.claims.catalogue import select
from verifier.execution.testing import run_as_test

_CHECKS = [(claim, check) for claim in select() for check in claim.checks]


@pytest.mark.parametrize(
    "place", range(len(_CHECKS)), ids=[f"{claim.id}-{check.method}" for claim, check in _CHECKS]
)
def test_claim(place: int, request: pytest.FixtureRequest) -> None:
    claim, check = _CHECKS[place]
    run_as_test(request.node, ("", place), claim, [check])
