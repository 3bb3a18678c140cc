"""The claims of Kotłowski and Słowiński's paper on ordinal classification."""

ASSUMPTIONS = "Take a V-shaped loss that is zero on the diagonal and positive off it."
MONOTONE_LOSS = (
    "Take a monotone loss: zero on the diagonal, positive off it, V-shaped, meeting (7)."
)
BINARY = "Take any finite preorder with the labels 0 and 1."
MULTICLASS = "Take any finite preorder with labels from 1 to K."


def source(place: str) -> str:
    return f"Kotłowski and Słowiński, {place}"
