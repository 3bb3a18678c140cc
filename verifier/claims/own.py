"""Claims that users state in a file of their own."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, Self

import numpy as np

from verifier import strategies
from verifier.claims.claim import Claim, Role
from verifier.core.errors import InputError
from verifier.core.exact import whole
from verifier.core.sample import Batch, Sample
from verifier.engines.exhaustive import OrderSweep, labellings
from verifier.engines.predicate import Finding
from verifier.engines.random import Random
from verifier.engines.settings import Settings

_RANDOM_POINTS = 9


def conjecture(
    statement: str, *, classes: int = 2, ties: bool = True, holds: bool = True
) -> Callable[[Callable[[Sample], Any]], Claim]:
    """Turn a function of a `Sample`, with labels from 1 to `classes`, into a claim.

    The function returns whether the statement is true of the sample, or `None` if its premises are
    not met. `ties` includes preorders. With `holds=False` a counterexample is expected.
    """
    whole(classes, "the number of classes", 2, 5)

    def decorate(function: Callable[[Sample], Any]) -> Claim:
        def predicate(sample: Batch) -> Finding:
            answers = [function(sample[row]) for row in range(len(sample))]
            if not all(answer is None or isinstance(answer, bool | np.bool_) for answer in answers):
                raise TypeError(f"{function.__name__} must return True, False or None")
            fits = sample.label_range == range(1, classes + 1)
            return Finding(
                np.array(list(map(bool, answers))),
                np.array([a is not None for a in answers]) & fits,
            )

        def points(settings: Settings) -> int:
            if settings.max_points is not None:
                return settings.max_points
            if classes == 2:
                return settings.two_label_points
            return max(2, settings.three_label_points + 3 - classes)

        sweep = OrderSweep(
            points,
            lambda order: ({"sample": batch} for batch in labellings(order, classes)),
            f"every labelling with {classes} classes",
            ties,
        )
        samples = strategies.labelled_samples(
            max_size=_RANDOM_POINTS, min_classes=classes, max_classes=classes, ties=ties
        )
        random = Random(
            samples.map(lambda sample: {"sample": sample}),
            f"a labelled order of up to {_RANDOM_POINTS} points",
        )
        name, role = (
            function.__name__.replace("_", "-"),
            Role.STATEMENT if holds else Role.NEIGHBOUR,
        )
        return Claim(f"own.{name}", "", statement, predicate, [sweep, random], role=role)

    return decorate


@dataclass(frozen=True)
class OwnClaims:
    """A file's text, which is sent to each worker and run there."""

    path: Path
    source: bytes

    @classmethod
    def read(cls, path: Path | None) -> Self | None:
        return None if path is None else cls(path.resolve(), path.read_bytes())

    def load(self) -> dict[str, Claim]:
        return _load(self)


@cache
def _load(own: OwnClaims) -> dict[str, Claim]:
    module = sys.modules["own_claims"] = ModuleType("own_claims")
    module.__file__ = str(own.path)
    sys.path.append(str(own.path.parent))
    try:
        exec(compile(own.source, own.path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{own.path.name} raised {type(error).__name__}: {error}") from None
    claims = {value.id: value for value in vars(module).values() if isinstance(value, Claim)}
    if not claims:
        raise InputError(
            f"{own.path.name} has no claims; decorate a function with @conjecture(...)"
        )
    return claims
