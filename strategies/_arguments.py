"""Checking the strategies' options."""

from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument


def require_at_least(name: str, value: object, least: int) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or value < least:
        raise InvalidArgument(f"{name}={value!r} must be an integer of at least {least}")


def require_range(name: str, low: int, high: int, least: int) -> None:
    require_at_least(f"min_{name}", low, least)
    require_at_least(f"max_{name}", high, low)


def class_counts(low: int, high: int, least: int = 2) -> st.SearchStrategy[int]:
    require_range("classes", low, high, least)
    return st.integers(low, high)
