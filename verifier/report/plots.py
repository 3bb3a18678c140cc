"""Curves, drawn by matplotlib as SVG images that the page embeds."""

import base64
import io
from collections.abc import Mapping
from typing import Any

from verifier.core.wording import printable

_COLOURS = ("#1f5fa8", "#c2571a", "#2e7d4f", "#7a4ea3")
_FEW_POINTS = 60


def curves_image(values: Mapping[str, Any]) -> str:
    """A data URL for `values.curves`: series of `n` and `value`, and `low` and `high` if
    sampled."""
    import matplotlib  # slow to import
    from matplotlib.figure import Figure

    curves, figure = values["curves"], Figure(figsize=(6, 3))
    axes = figure.add_axes((0.14, 0.17, 0.83, 0.79))
    for curve, colour in zip(curves, _COLOURS, strict=False):
        style: dict[str, Any] = {
            "marker": "o" if len(curve["n"]) <= _FEW_POINTS and "axis" not in values else "",
            "markersize": 3,
        }
        axes.plot(
            curve["n"],
            curve["value"],
            color=colour,
            label=curve["name"],
            **style,
        )
        if "low" in curve:
            axes.fill_between(
                curve["n"], curve["low"], curve["high"], color=colour, alpha=0.15, lw=0
            )
    sizes, heights = curves[0]["n"], dict(zip(curves[0]["n"], curves[0]["value"], strict=True))
    for size in values.get("rises_at", ()):
        axes.plot([size, size + 1], [heights[size], heights[size + 1]], color="#b3261e", lw=2.5)
    if "marked" in values:
        axes.plot(values["marked"], [heights[x] for x in values["marked"]], "o--", color="#b3261e")
    if "ticks" in curves[0]:
        axes.set_xticks(sizes, list(map(printable, curves[0]["ticks"])), parse_math=False)
    axes.set_xlabel(printable(values.get("axis", "training examples, n")), parse_math=False)
    axes.set_ylabel(printable(values["quantity"]), parse_math=False)
    if (
        "axis" not in values
        and sizes[0] > 0
        and sizes[-1] >= 50 * sizes[0]
        and len(sizes) < sizes[-1]
    ):
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.minorticks_off()
    if len(curves) > 1:
        axes.set_ylim(0, 1.4 * max(max(c.get("high", c["value"])) for c in curves) or 1)
        axes.legend(frameon=False, loc="upper right", ncols=2)
    axes.spines[["top", "right"]].set_visible(False)
    image = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "monocheck", "svg.fonttype": "none"}):
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
