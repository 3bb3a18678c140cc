"""The Bayes regions of a three-class loss, as polygons in the triangle of distributions."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

_CORNERS = np.array([[40, 290], [190, 30], [340, 290]])


def _clipped(polygon: list[Any], excess: Any) -> list[Any]:
    """The part of a polygon of distributions on which `excess` has no positive mean."""
    kept = []
    for this, following in zip(polygon, polygon[1:] + polygon[:1], strict=True):
        here, there = this @ excess, following @ excess
        kept += [this] * int(here <= 0)
        if here * there < 0:
            kept.append(this + (following - this) * here / (here - there))
    return kept


def bayes_regions(shades: Sequence[Sequence[float]]) -> list[str]:
    """For each prediction, the `points` of an SVG polygon. Lower labels are to be drawn last."""
    costs, regions = np.array(shades).T, []
    for own in costs:
        polygon = list(np.eye(3))
        for other in costs:
            polygon = _clipped(polygon, own - other)
        regions.append(" ".join("{:.1f},{:.1f}".format(*point @ _CORNERS) for point in polygon))
    return regions


def witness_points(witness: Mapping[str, Any]) -> list[list[float]]:
    sides = [[float(Fraction(p)) for p in witness[side]] for side in ("lower", "upper")]
    points: list[list[float]] = (np.array(sides) @ _CORNERS).round(1).tolist()
    return points
