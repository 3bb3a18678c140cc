"""optbinning's `BinningProcess`, which gives each bin a number such as its weight of evidence."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from verifier.audit.model import Categories
from verifier.audit.pipelines.columns import NotModelledError, of_numbers, under
from verifier.audit.pipelines.encoding import Lookup
from verifier.audit.pipelines.tables import Columns, Findings
from verifier.core.exact import Array

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

_STEPWISE = ("OptimalBinning", "ContinuousOptimalBinning", "MulticlassOptimalBinning")


def binning_process(
    stage: BaseEstimator, given: Columns, findings: Findings, **metrics: object
) -> Columns:
    """`metrics` are the options of its `transform`."""
    made = []
    for at in stage.get_support(indices=True).tolist():
        name = stage.variable_names[at]
        binning = stage.get_binned_variable(name)
        if type(binning).__name__ not in _STEPWISE:
            raise NotModelledError(f"we do not know its {type(binning).__name__} of {name}")
        options = {**metrics, **(stage.binning_transform_params or {}).get(name, {})}
        transform = partial(binning.transform, **options)
        column = given.each[at]
        if getattr(binning, "dtype", "numerical") == "numerical":
            special = [end for code in _special_codes(binning) for end in (under(code), code)]
            breaks = [*map(under, binning.splits), *special]
            made.append(column.then(of_numbers(transform, breaks, is_discrete=True)))
        else:
            known = Categories([value for group in binning.splits for value in list(group)])
            made += Lookup(partial(_asked, transform), 1).columns(column, known, findings)
    return Columns(made)


def _asked(transform: partial[Array], values: Sequence[Hashable]) -> Array:
    return np.asarray(transform(np.array(values, dtype=object)), dtype=float)[:, None]


def _special_codes(binning: BaseEstimator) -> list[float]:
    codes = binning.special_codes
    if codes is None:
        return []
    groups = codes.values() if isinstance(codes, Mapping) else [codes]
    listed = [code for group in groups for code in np.ravel(np.array(group, dtype=object))]
    return [float(code) for code in listed if not isinstance(code, str)]
