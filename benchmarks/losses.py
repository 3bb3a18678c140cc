"""Time of the verdict on a loss, in Python and from the command line."""

import tempfile
from pathlib import Path

from measuring import command_seconds, header, row, seconds

from verifier import check_loss

EXPRESSIONS = (
    "(y-k)**2",
    "min(abs(y-k), 3) / 7",
    "abs(y-k) > 1",
    "log(1 + (y-k)**2)",
    "abs(y-k)**1.5",
)
SIZES = (5, 20, 500)

if __name__ == "__main__":
    check_loss("sqrt(abs(y-k))", 3)
    header("`check_loss`, seconds", *(f"K = {size}" for size in SIZES))
    for text in EXPRESSIONS:
        timed = [seconds(lambda text=text, size=size: check_loss(text, size)) for size in SIZES]
        row(f"`{text}`", *(f"{took:.3f}, {result.verdict}" for took, result in timed))
    with tempfile.TemporaryDirectory() as folder:
        for name, power in (("monotone", 2), ("refuted", 0.5)):
            lines = (",".join(f"{abs(y - k) ** power:.2f}" for k in range(5)) for y in range(5))
            (file := Path(folder, "costs.csv")).write_text("\n".join(lines))
            took, _ = command_seconds("loss", file, "--repair", exits=(0, 1), repeats=3)
            row(f"`monocheck loss --repair`, a {name} file", f"{took:.2f}", "", "")
