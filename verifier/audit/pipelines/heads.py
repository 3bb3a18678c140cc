"""Walking through wrappers and pipelines to the estimators at their ends."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from verifier.audit.model import Call, Table
from verifier.audit.pipelines.columns import NotModelledError
from verifier.audit.pipelines.optbinning import binning_process
from verifier.audit.pipelines.stages import is_skipped, kind_of, read_stage
from verifier.audit.pipelines.tables import Columns, Findings, Passage
from verifier.core.exact import Array

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

_SEARCHES = ("GridSearchCV", "RandomizedSearchCV", "HalvingGridSearchCV", "HalvingRandomSearchCV")
# Each passes rows and scores through, to and from the estimator in this attribute.
_WRAPPERS = {
    **{f"sklearn.{name}": "best_estimator_" for name in _SEARCHES},
    "sklearn.FrozenEstimator": "estimator",
    "sklearn.TunedThresholdClassifierCV": "estimator_",
}


def is_chain(live: object) -> bool:
    return kind_of(live) in (*_WRAPPERS, "sklearn.Pipeline", "sklearn.CalibratedClassifierCV")


@dataclass(frozen=True)
class Route:
    """How the library gets from the user's model and rows to an estimator and its input."""

    # As Python source.
    model: str = "model"
    rows: str = "rows"
    transforms: tuple[Callable[[Table], Table], ...] = ()

    def to(self, part: str) -> Self:
        return replace(self, model=f"{self.model}{part}")

    def transformed(self, rows: Table) -> Table:
        for transform in self.transforms:
            rows = transform(rows)
        return rows

    def wrapped(self, call: Call) -> Call:
        """A call to the estimator, as one to the whole."""
        source = f"(lambda model, rows: {call.source})({self.model}, {self.rows})"
        function = call.function
        if function is None:
            return Call(source)
        return Call(source, lambda rows: function(self.transformed(rows)))


@dataclass(frozen=True)
class Head:
    """An estimator that is no wrapper, and the columns that it is given."""

    estimator: BaseEstimator
    given: Columns
    route: Route
    calibrator: BaseEstimator | None = None

    @property
    def sign(self) -> int:
        """-1 if its calibrated probability falls as its score rises."""
        calibrator = self.calibrator
        if calibrator is None:
            return 1
        if hasattr(calibrator, "a_"):  # 1 / (1 + exp(a × score + b))
            return -1 if calibrator.a_ > 0 else 1
        return 1 if calibrator.increasing_ else -1

    def response(self, rows: Table) -> Array:
        """What its calibrator is given: the probability, or for a sigmoid its logit."""
        own = self.route.transformed(rows)
        if not hasattr(self.estimator, "predict_proba"):
            return np.ravel(self.estimator.decision_function(own))
        chances = np.asarray(self.estimator.predict_proba(own))[:, 1]
        if not hasattr(self.calibrator, "a_"):
            return chances
        margin = np.finfo(chances.dtype).eps
        chances = chances.clip(margin, 1 - margin)
        return np.asarray(np.log(chances / (1 - chances)))


def heads_of(head: Head, findings: Findings) -> list[Head]:
    """One, or one for each fold of a calibration."""
    live = head.estimator
    kind = kind_of(live)
    if kind in _WRAPPERS:
        findings.wrappers.append(live)
        part = _WRAPPERS[kind]
        inner = replace(head, estimator=getattr(live, part), route=head.route.to(f".{part}"))
        return heads_of(inner, findings)
    if kind == "sklearn.Pipeline":
        return heads_of(_last_step(head, findings), findings)
    if kind == "optbinning.Scorecard":
        return heads_of(_behind_bins(head, findings), findings)
    if kind == "sklearn.CalibratedClassifierCV":
        findings.wrappers.append(live)
        return [own for fold in _folds(head) for own in heads_of(fold, findings)]
    return [head]


def _last_step(head: Head, findings: Findings) -> Head:
    *stages, last = [stage for _, stage in head.estimator.steps]
    given = head.given
    route = head.route
    for stage in stages:
        given = read_stage(stage, given, findings)
    transforms = [stage.transform for stage in stages if not is_skipped(stage)]
    if transforms:
        rows = f"{route.model}[:-1].transform({route.rows})"
        route = Route(route.model, rows, (*route.transforms, *transforms))
    return replace(head, estimator=last, given=given, route=route.to("[-1]"))


def _behind_bins(head: Head, findings: Findings) -> Head:
    card = head.estimator
    route = head.route
    process = card.binning_process_
    metrics = {"metric_special": card._metric_special, "metric_missing": card._metric_missing}
    made = binning_process(process, head.given, findings, **metrics)
    findings.passages.append(Passage(process, head.given, made, metrics))
    rows = f"{route.model}.binning_process_.transform({route.rows}, **{metrics!r})"
    route = Route(route.model, rows, (lambda table: process.transform(table, **metrics),))
    return replace(head, estimator=card.estimator_, given=made, route=route.to(".estimator_"))


def _folds(head: Head) -> list[Head]:
    live = head.estimator
    is_known = len(live.classes_) == 2 and live.method in ("sigmoid", "isotonic")
    if not is_known or head.calibrator is not None:
        raise NotModelledError(
            "its stage CalibratedClassifierCV is not one sigmoid or isotonic map of two classes"
        )
    return [
        Head(
            fold.estimator,
            head.given,
            head.route.to(f".calibrated_classifiers_[{at}].estimator"),
            fold.calibrators[0],
        )
        for at, fold in enumerate(live.calibrated_classifiers_)
    ]
