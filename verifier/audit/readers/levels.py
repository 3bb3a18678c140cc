"""The levels of a model's quantiles, from the text of its settings."""

import re

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def read_levels(setting: object) -> list[float]:
    return [float(text) for text in re.findall(_NUMBER, str(setting))]
