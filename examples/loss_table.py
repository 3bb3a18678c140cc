"""Print the table of common losses in docs/losses.md."""

from verifier import check_loss

CLASSES = 5
LOSSES = {
    "0-1": "y != k",
    "absolute": "abs(y-k)",
    "squared": "(y-k)**2",
    "pinball, at 0.9": "max(0.9*(y-k), 0.1*(k-y))",
    "Huber, δ = 2": "(y-k)**2/2 if abs(y-k) <= 2 else 2*abs(y-k) - 2",
    "quadratic weighted kappa": "(y-k)**2 / (K-1)**2",
    "ε-insensitive, ε = 1": "max(0, abs(y-k) - 1)",
    "truncated absolute": "min(abs(y-k), 2)",
    "off-by-one": "abs(y-k) > 1",
    "Cauchy": "log(1 + (y-k)**2)",
    "exponential": "exp(abs(y-k)) - 1",
    "asymmetric (LINEX)": "exp(y-k) - (y-k) - 1",
    "square root": "sqrt(abs(y-k))",
    "relative error": "abs(y-k) / y",
}


def table():
    yield "| loss | expression | meets the assumptions | meets (7) | monotone Bayes classifier |"
    yield "|---|---|---|---|---|"
    for name, expression in LOSSES.items():
        result = check_loss(expression, CLASSES)
        found = result.values["diagnosis"]
        assumed = found["zero_diagonal"] and found["positive_off_diagonal"] and found["v_shaped"]
        answers = " | ".join(
            "yes" if answer else "no" for answer in (assumed, found["condition_7"])
        )
        yield f"| {name} | `{expression}` | {answers} | {result.verdict} |"


if __name__ == "__main__":
    print("\n".join(table()))
