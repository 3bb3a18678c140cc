"""Three names that a function gets other versions of while it runs on unknown numbers.

Python's `max` and `min` would split the path at each comparison, and `Fraction` would ask for a
numerator. On anything but unknown numbers the stand-ins do just what the originals do.
"""

from abc import ABCMeta
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from numbers import Rational

from verifier.core.terms import Term
from verifier.engines.paths.numbers import Symbolic

type Namespace = dict[str, object]


def _extreme(original: Callable[..., object], sign: int) -> Callable[..., object]:
    def stand_in(*arguments: Term, **options: Term) -> object:
        key = options.get("key")
        if not arguments or options.keys() - {"key"}:
            return original(*arguments, **options)
        items = list(arguments[0] if len(arguments) == 1 else arguments)
        values = items if key is None else [key(item) for item in items]
        unknown = next((value for value in values if isinstance(value, Symbolic)), None)
        if unknown is None or not all(isinstance(value, Rational) for value in values):
            place: Term = original(range(len(items)), key=values.__getitem__)
            return items[place]
        signed = [sign * value for value in values]
        # A whole number must stay one, since `/` makes a float of two of them.
        if key is None and all(isinstance(value, Fraction) for value in values):
            return sign * unknown.least(signed)
        return items[unknown.place_of_least(signed)]

    return stand_in


class _LikeFraction(ABCMeta):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Fraction)

    def __call__(cls, *arguments: Term, **options: Term) -> Term:
        has_unknowns = any(isinstance(argument, Symbolic) for argument in arguments)
        if not has_unknowns or not all(isinstance(argument, Rational) for argument in arguments):
            return Fraction(*arguments, **options)
        top, bottom = arguments if len(arguments) > 1 else (*arguments, 1)
        return top / bottom

    def __getattr__(cls, name: str) -> object:
        return getattr(Fraction, name)


class _Fraction(metaclass=_LikeFraction):
    pass


_EXTREMES = {"min": _extreme(min, 1), "max": _extreme(max, -1)}


@contextmanager
def standing_in(namespaces: Iterable[Namespace]) -> Iterator[None]:
    """In these modules' globals."""
    added = []
    replaced = []
    for namespace in namespaces:
        added += [(namespace, name) for name in _EXTREMES if name not in namespace]
        replaced += [(namespace, name) for name, value in namespace.items() if value is Fraction]
    for namespace, name in added:
        namespace[name] = _EXTREMES[name]
    for namespace, name in replaced:
        namespace[name] = _Fraction
    try:
        yield
    finally:
        for namespace, name in added:
            del namespace[name]
        for namespace, name in replaced:
            namespace[name] = Fraction
