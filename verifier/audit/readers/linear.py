"""scikit-learn's linear and generalised linear models."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from verifier.audit import links
from verifier.audit.linear import Linear, Term
from verifier.audit.model import Call, Model, Outputs

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

_ELSEWHERE = ("LinearSVC", "LinearSVR", "LinearDiscriminantAnalysis")
_LOGISTIC = ("LogisticRegression", "LogisticRegressionCV", "LinearDiscriminantAnalysis")


def is_linear(live: BaseEstimator) -> bool:
    kind = type(live)
    is_known = kind.__module__.startswith("sklearn.linear_model") or kind.__name__ in _ELSEWHERE
    return is_known and hasattr(live, "coef_")


def _has_log_link(live: BaseEstimator) -> bool:
    if type(live).__name__ == "TweedieRegressor":
        return bool(live.link == "log" or (live.link == "auto" and live.power > 0))
    return type(live).__name__ in ("PoissonRegressor", "GammaRegressor")


def _is_logistic(live: BaseEstimator) -> bool:
    return type(live).__name__ in _LOGISTIC or getattr(live, "loss", "") == "log_loss"


def _is_softmax(live: BaseEstimator) -> bool:
    """Older releases could also fit each class against the rest."""
    if type(live).__name__ not in _LOGISTIC:
        return False
    against_the_rest = getattr(live, "multi_class", "") == "ovr"
    return not against_the_rest and getattr(live, "solver", "") != "liblinear"


def read_linear(live: BaseEstimator, box: Model) -> Model:
    """`box` is the same model, as the search would take it."""
    given = live.coef_
    weights = np.atleast_2d(given.toarray() if hasattr(given, "toarray") else given).astype(float)
    intercepts = np.broadcast_to(live.intercept_, len(weights)).astype(float).tolist()
    terms = [Term(feature, own) for feature, own in enumerate(weights.T)]
    model = replace(
        box,
        linear=Linear(terms, len(weights)),
        intercepts=intercepts,
        output_name="raw score",
        chances=None,
    )
    if not hasattr(live, "classes_"):
        if not _has_log_link(live):
            return replace(model, output_name="prediction")
        call = Call("np.log(model.predict(rows))", lambda rows: np.log(live.predict(rows)))
        return replace(model, call=call, link=links.exponential())
    model = replace(model, call=Call("model.decision_function(rows)", live.decision_function))
    if len(box.classes) == 2:
        return replace(model, link=links.logistic() if _is_logistic(live) else None)
    if _is_softmax(live):
        return replace(model, outputs=Outputs.SOFTMAX, classify=None)
    return replace(box, not_modelled="its classes are not a softmax")
