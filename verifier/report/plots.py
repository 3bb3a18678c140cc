"""Curves, drawn by matplotlib as SVG images that the page embeds."""

import base64
import io
from collections.abc import Mapping
from typing import Any

_COLOURS = ("#1f5fa8", "#c2571a", "#2e7d4f", "#7a4ea3")


def curves_image(values: Mapping[str, Any]) -> str:
    """A data URL for `values.curves`: series of `n`, `value`, `low` and `high`."""
    import matplotlib  # slow to import
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.6, 2.9))
    axes = figure.add_axes((0.13, 0.17, 0.84, 0.79))
    for curve, colour in zip(values["curves"], _COLOURS, strict=False):
        axes.plot(curve["n"], curve["value"], "o-", color=colour, label=curve["name"], markersize=4)
        axes.fill_between(curve["n"], curve["low"], curve["high"], color=colour, alpha=0.15, lw=0)
    sizes = values["curves"][0]["n"]
    axes.set(xscale="log", xlabel="training rows, n", ylabel=values["quantity"])
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.minorticks_off()
    axes.set_ylim(0, 1.35 * max(max(curve["high"]) for curve in values["curves"]) or 1)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right", ncols=2)
    image = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "monocheck", "svg.fonttype": "none"}):
        figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
