"""optbinning's scorecards: binned features, and an estimator behind them."""

from types import SimpleNamespace
from typing import TYPE_CHECKING

from verifier.audit.model import Model
from verifier.audit.pipelines.chain import read_chain
from verifier.audit.readers import black_box
from verifier.audit.readers.formats import Format, Objects
from verifier.audit.readers.options import ModelOptions

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


def _from_object(live: BaseEstimator, options: ModelOptions) -> Model:
    if type(live).__name__ != "Scorecard":
        return black_box.from_object(live, options)
    # It does not name its features or its classes as scikit-learn's models do.
    face = SimpleNamespace(
        feature_names_in_=live.binning_process_.variable_names, predict=live.predict
    )
    if hasattr(live.estimator_, "classes_"):
        face.classes_ = live.estimator_.classes_
        face.predict_proba = live.predict_proba
    return read_chain(live, options, face)


FORMAT = Format("optbinning", objects=Objects("optbinning", _from_object))
