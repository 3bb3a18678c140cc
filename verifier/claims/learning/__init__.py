"""The claims of Bousquet, Daniely, Kaplan, Mansour, Moran and Stemmer's "Monotone Learning"."""

SHIFTS = (
    "Take a hypothesis h with k labels. G draws uniformly from those of its k cyclic shifts that "
    "make the fewest errors on n examples, and LG_n is its expected 0-1 loss."
)
BOTH_CONSTANTS = "with the paper's constants and with the sharper ones"


def source(place: str) -> str:
    return f"Bousquet et al., {place}"
