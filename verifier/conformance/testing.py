"""The checks as pytest parameters."""

import atexit
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from verifier.conformance.checks import NamedCheck
from verifier.conformance.run import CALL_SECONDS, Session
from verifier.conformance.supports import Supports
from verifier.core.result import Status
from verifier.core.wording import describe


def _run(session: Session, check: NamedCheck, implementation: Any) -> None:
    import pytest

    if implementation is not session.worker.implementation:
        raise TypeError("call the check with the implementation that came with it")
    result = session.run(check)
    if result is None:
        pytest.skip("the implementation declares that it lacks what this check needs")
    if result.status is not Status.AS_EXPECTED:
        pytest.fail(describe(result), pytrace=False)
    if check.name in session.known:
        pytest.xfail(session.known[check.name])


def parametrize_with_checks(
    implementations: Any,
    contract: str,
    *,
    supports: Supports | None = None,
    known_failures: Mapping[str, str] | None = None,
    seed: int = 0,
    call_seconds: float = CALL_SECONDS,
) -> Callable[[Any], Any]:
    """Decorate a test that takes `implementation` and `check`, and calls
    `check(implementation)`."""
    import pytest

    parameters = []
    for implementation in (
        implementations if isinstance(implementations, Sequence) else [implementations]
    ):
        session = Session(implementation, contract, supports, known_failures, seed, call_seconds)
        atexit.register(session.worker.close)
        name = getattr(implementation, "__name__", type(implementation).__name__)
        parameters += [
            pytest.param(implementation, partial(_run, session, check), id=f"{name}-{check.name}")
            for check in session.checks
        ]
    return pytest.mark.parametrize(("implementation", "check"), parameters)
