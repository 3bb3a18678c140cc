"""Curves, drawn by matplotlib as SVG images that the page embeds."""

import base64
import io
from typing import TYPE_CHECKING

from verifier.results.blocks import Curves, Series
from verifier.results.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOURS = ("#1f5fa8", "#c2571a", "#2e7d4f", "#7a4ea3")
_RED = "#b3261e"
_FEW_POINTS = 60


def curves_image(curves: Curves) -> str:
    """As a data URL."""
    import matplotlib  # slow to import
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3))
    axes = figure.add_axes((0.14, 0.17, 0.83, 0.79))
    for series, colour in zip(curves.series, _COLOURS, strict=False):
        has_dots = curves.axis is None and len(series.n) <= _FEW_POINTS
        _draw_series(axes, series, colour, has_dots)
    heights = dict(zip(curves.series[0].n, curves.series[0].value, strict=True))
    for ends in curves.marks:
        axes.plot(ends, [heights[end] for end in ends], "o--", color=_RED, markersize=4)
    _draw_axes(axes, curves)
    image = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "monocheck", "svg.fonttype": "none"}):
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"


def _draw_series(axes: Axes, series: Series, colour: str, has_dots: bool) -> None:
    marker = "o" if has_dots else ""
    axes.plot(series.n, series.value, color=colour, label=series.name, marker=marker, markersize=3)
    if series.low and series.high:
        axes.fill_between(series.n, series.low, series.high, color=colour, alpha=0.15, lw=0)


def _draw_axes(axes: Axes, curves: Curves) -> None:
    first = curves.series[0]
    if first.ticks:
        axes.set_xticks(first.n, list(map(printable, first.ticks)), parse_math=False)
    axes.set_xlabel(printable(curves.axis or "training examples, n"), parse_math=False)
    axes.set_ylabel(printable(curves.quantity), parse_math=False)
    spans_decades = 0 < 50 * first.n[0] <= first.n[-1] and len(first.n) < first.n[-1]
    if curves.axis is None and spans_decades:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.minorticks_off()
    if len(curves.series) > 1:
        top = max(max(series.high or series.value) for series in curves.series)
        axes.set_ylim(0, 1.4 * top or 1)
        axes.legend(frameon=False, loc="upper right", ncols=2)
    axes.spines[["top", "right"]].set_visible(False)
