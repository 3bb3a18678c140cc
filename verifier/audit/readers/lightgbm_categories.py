"""The categories of a data frame, which LightGBM lists in order without naming their columns.

It marks an unordered one as categorical. An ordered one becomes the numbers 0, 1, ..., and then
looks like any column of small whole numbers.
"""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace

from verifier.audit.data import Column, Data
from verifier.audit.model import Categories, Model
from verifier.core.names import Places, in_words

# How well a list fits a feature. A better fit outweighs any number of worse ones.
_MARKED, _SPANNED, _POSSIBLE = 1 << 40, 1 << 20, 1
_MOST_ALTERNATIVES = 50

Matching = tuple[int, ...]


def with_pandas_categories(
    model: Model, lists: Sequence[Sequence[Hashable]], infos: Sequence[str], data: Data | None
) -> Model:
    """`infos` has what the model saw of each feature: "[0:3]", "2:0:1" or "none"."""
    columns = data.columns(model.names) if data and (data.is_frame or data.is_file) else None
    fits = [[_fit(values, info) for info in infos] for values in lists]
    matchings = _matchings(fits)
    if columns is not None and len(matchings) > 1:
        for values, row in zip(lists, fits, strict=True):
            row[:] = [
                fit and _fit_to_data(fit, values, c) for fit, c in zip(row, columns, strict=True)
            ]
        matchings = _matchings(fits) or matchings
    if not matchings:
        raise ValueError("its pandas categories fit none of its features")
    (score, best), *others = matchings

    # A feature that the model marks as categorical is beyond doubt.
    rivals = [rival for other, rival in others if other // _MARKED == score // _MARKED]
    guessed = {at for rival in rivals for at in _disputed(best, rival) if infos[at] != "none"}
    categories = {
        at: Categories(
            values, is_ordered=infos[at] == "none" or infos[at].startswith("["), needs_dtype=True
        )
        for at, values in zip(best, lists, strict=True)
    }
    model = replace(model, categories=categories, takes_frame=True, guessed_categories=guessed)
    if not guessed:
        return model
    names = in_words([model.names[at] for at in sorted(guessed)])
    note = (
        f"The model does not say which of {names} has categories; the domain shows our guess, and "
        "data would settle it"
    )
    return replace(model, assumptions=[note])


def _disputed(first: Matching, second: Matching) -> set[int]:
    return {at for pair in zip(first, second, strict=True) if pair[0] != pair[1] for at in pair}


def _fit(values: Sequence[Hashable], info: str) -> int:
    """0 if the feature cannot have these categories."""
    if info == "none":
        return _POSSIBLE
    seen = [float(number) for number in re.findall(r"[^\[\]:]+", info)]
    if not info.startswith("["):
        return _MARKED if max(seen) < len(values) else 0
    if not all(number in range(len(values)) for number in seen):
        return 0
    return _SPANNED if seen == [0, len(values) - 1] else _POSSIBLE


def _fit_to_data(fit: int, values: Sequence[Hashable], column: Column) -> int:
    places = Places(values)
    seen = [places.of(value) is not None for value in set(column.values()) - {None}]
    if not any(seen):
        return 0
    if column.found_categories() is not None:
        return _MARKED
    return fit if all(seen) else 0


def _matchings(fits: Sequence[Sequence[int]]) -> list[tuple[int, Matching]]:
    """The best ways to give the lists to features in their order, with their scores."""
    features = len(fits[0])
    # For the lists placed so far: the best ways that use only the features before each one.
    ways: list[list[tuple[int, Matching]]] = [[(0, ())]] * (features + 1)
    for row in fits:
        extended: list[list[tuple[int, Matching]]] = [[]]
        for at, fit in enumerate(row):
            here = [(score + fit, (*places, at)) for score, places in ways[at]] if fit else []
            merged = sorted([*extended[-1], *here], key=lambda way: -way[0])
            extended.append(merged[:_MOST_ALTERNATIVES])
        ways = extended
    return ways[-1]
