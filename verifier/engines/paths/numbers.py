"""Unknown numbers that behave as fractions do, or else say that they cannot."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import reduce
from numbers import Rational
from typing import NamedTuple, NoReturn, Self

import numpy as np

from verifier.core.errors import UndecidedError
from verifier.core.terms import Term
from verifier.core.unknowns import Unknown
from verifier.engines.paths import polynomials
from verifier.engines.paths.polynomials import Condition, Polynomial, Relation, Sign
from verifier.engines.paths.tree import NotFollowedError, Tree

# A result that depends on no variable is a plain fraction.
type Exact = Fraction | int

_FLOATS = "it turns an unknown number into a float"
_LARGEST_ROUNDED = 1 << 10
_HELPER = "a least value"


class _Quotient(NamedTuple):
    top: Polynomial
    # Factors, each positive on the path. So the sign of the top is that of the whole.
    bottom: tuple[Polynomial, ...] = ()

    @classmethod
    def of(cls, number: Rational | int) -> _Quotient:
        if isinstance(number, Symbolic):
            return number.quotient
        return cls(polynomials.constant(int(number.numerator), int(number.denominator)))

    def negated(self) -> _Quotient:
        return _Quotient(polynomials.negated(self.top), self.bottom)

    def plus(self, other: _Quotient) -> _Quotient:
        if self.bottom == other.bottom:
            return _Quotient(polynomials.added(self.top, other.top), self.bottom)
        own_lack = _without(other.bottom, self.bottom)
        other_lack = _without(self.bottom, other.bottom)
        top = polynomials.added(_product(self.top, own_lack), _product(other.top, other_lack))
        return _Quotient(top, self.bottom + own_lack)

    def minus(self, other: _Quotient) -> _Quotient:
        return self.plus(other.negated())

    def times(self, other: _Quotient) -> _Quotient:
        return _Quotient(polynomials.multiplied(self.top, other.top), self.bottom + other.bottom)

    def over_positive(self, other: _Quotient) -> _Quotient:
        # Scaled so that multiples of one factor are known to be the same.
        size = polynomials.leading_size(other.top)
        scale = polynomials.constant(size.denominator, size.numerator)
        top = _product(self.top, (scale, *_without(other.bottom, self.bottom)))
        bottom = _without(self.bottom, other.bottom)
        if polynomials.degree(other.top) == 0:
            return _Quotient(top, bottom)
        return _Quotient(top, (*bottom, polynomials.multiplied(other.top, scale)))


def _without(factors: Iterable[Polynomial], others: Iterable[Polynomial]) -> tuple[Polynomial, ...]:
    return tuple((Counter(factors) - Counter(others)).elements())


def _product(first: Polynomial, others: Iterable[Polynomial]) -> Polynomial:
    return reduce(polynomials.multiplied, others, first)


type _Rule = Callable[[Symbolic, _Quotient, _Quotient], object]
type _Method = Callable[[Symbolic, object], Term]


def _operator(rule: _Rule, *, is_reflected: bool = False, compares: bool = False) -> _Method:
    def method(self: Symbolic, other: object) -> object:
        left = self.quotient
        if isinstance(other, float | np.floating):
            if not compares:
                self.refuse("it mixes an unknown number with a float")
            if math.isinf(other):  # which compares with any number as its sign does with 0
                left = _Quotient.of(0)
                other = np.sign(other)
            other = self.exact_float(other)
        if isinstance(other, np.bool_):
            other = bool(other)
        if isinstance(other, complex):
            self.refuse("it mixes an unknown number with a complex one")
        if not isinstance(other, Rational):
            return NotImplemented
        right = _Quotient.of(other)
        try:
            return rule(self, right, left) if is_reflected else rule(self, left, right)
        except UndecidedError as error:
            self.tree.stop(error)

    return method


def _both_ways(rule: _Rule) -> tuple[_Method, _Method]:
    return _operator(rule), _operator(rule, is_reflected=True)


def _comparison(relation: Relation, *, is_reflected: bool = False) -> _Method:
    def rule(self: Symbolic, left: _Quotient, right: _Quotient) -> bool:
        return self.tree.holds(Sign(left.minus(right).top, relation))

    return _operator(rule, is_reflected=is_reflected, compares=True)


def _refusal(reason: str) -> Callable[..., NoReturn]:
    return lambda self, *arguments: self.refuse(reason)


class Symbolic(Unknown):
    """A quotient of polynomials. Every method of `Fraction` that is not replaced here asks for the
    numerator or the denominator, and so is refused."""

    __slots__ = ("quotient", "tree")
    quotient: _Quotient
    tree: Tree

    def __new__(cls, tree: Tree, top: Polynomial, bottom: tuple[Polynomial, ...] = ()) -> Self:
        self = object.__new__(cls)
        self.tree = tree
        self.quotient = _Quotient(top, bottom)
        return self

    def refuse(self, reason: str) -> NoReturn:
        self.tree.stop(NotFollowedError(reason))

    def exact_float(self, number: float | np.floating) -> Fraction:
        """One such as 0.5. Of 0.1 it is not clear whether it stands for itself."""
        if math.isnan(number) or Fraction(float(number)) != Fraction(str(number)):
            self.refuse(f"it compares an unknown number with the float {number}")
        return Fraction(float(number))

    def _number(self, quotient: _Quotient) -> Fraction:
        top, bottom = quotient
        if not top or not (bottom or polynomials.degree(top)):
            return polynomials.value_of_constant(top)
        return Symbolic(self.tree, top, bottom)

    def _sum(self, left: _Quotient, right: _Quotient) -> Fraction:
        return self._number(left.plus(right))

    def _difference(self, left: _Quotient, right: _Quotient) -> Fraction:
        return self._number(left.minus(right))

    def _times(self, left: _Quotient, right: _Quotient) -> Fraction:
        return self._number(left.times(right))

    def _divided(self, left: _Quotient, right: _Quotient) -> Fraction:
        if self.tree.holds(Sign(right.top, Relation.GREATER)):
            return self._number(left.over_positive(right))
        if self.tree.holds(Sign(right.top, Relation.EQUAL)):
            raise ZeroDivisionError("division by zero")
        return self._number(left.negated().over_positive(right.negated()))

    def _floor_divided(self, left: _Quotient, right: _Quotient) -> int:
        return math.floor(self._divided(left, right))

    def _remainder(self, left: _Quotient, right: _Quotient) -> Fraction:
        return self._number(left) - self._number(right) * self._floor_divided(left, right)

    def _with_remainder(self, left: _Quotient, right: _Quotient) -> tuple[int, Fraction]:
        return self._floor_divided(left, right), self._remainder(left, right)

    def _power(self, base: _Quotient, exponent: _Quotient) -> Fraction:
        power = self._number(exponent)
        if isinstance(power, Symbolic) or power.denominator != 1:
            self.refuse("it takes a power that may be irrational")
        product = _Quotient.of(1)
        for _ in range(abs(power.numerator)):
            product = product.times(base)
        return self._number(product) if power >= 0 else self._divided(_Quotient.of(1), product)

    __add__, __radd__ = _both_ways(_sum)
    __sub__, __rsub__ = _both_ways(_difference)
    __mul__, __rmul__ = _both_ways(_times)
    __truediv__, __rtruediv__ = _both_ways(_divided)
    __floordiv__, __rfloordiv__ = _both_ways(_floor_divided)
    __mod__, __rmod__ = _both_ways(_remainder)
    __divmod__, __rdivmod__ = _both_ways(_with_remainder)  # type: ignore[assignment]
    __pow__, __rpow__ = _both_ways(_power)  # type: ignore[assignment]

    __gt__ = _comparison(Relation.GREATER)
    __ge__ = _comparison(Relation.AT_LEAST)
    __lt__ = _comparison(Relation.GREATER, is_reflected=True)
    __le__ = _comparison(Relation.AT_LEAST, is_reflected=True)
    __eq__ = _comparison(Relation.EQUAL)

    __float__ = __complex__ = _refusal(_FLOATS)
    __hash__ = _refusal("it puts an unknown number in a set, a dict or a cache")  # type: ignore[assignment]
    __str__ = __repr__ = __format__ = _refusal("it turns an unknown number into text")
    _parts = property(_refusal("it needs the numerator or denominator of an unknown number"))
    numerator = denominator = _numerator = _denominator = _parts

    def __bool__(self) -> bool:
        return self != 0

    def __pos__(self) -> Self:
        return self

    def __neg__(self) -> Fraction:
        return self._number(self.quotient.negated())

    def __abs__(self) -> Fraction:
        return -self.least([self, -self])

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __floor__(self) -> int:
        """By halving, so that there is a path for each possible value."""
        low, high = -_LARGEST_ROUNDED, _LARGEST_ROUNDED
        if self < low or self >= high:
            self.refuse(f"it rounds an unknown number that may be past {_LARGEST_ROUNDED:,}")
        while high - low > 1:
            middle = (low + high) // 2
            if self < middle:
                high = middle
            else:
                low = middle
        return low

    def __ceil__(self) -> int:
        return -math.floor(-self)

    def __trunc__(self) -> int:
        return math.ceil(self) if self < 0 else math.floor(self)

    __int__ = __trunc__  # type: ignore[assignment]

    def __round__(self, digits: int | None = None) -> Exact:  # type: ignore[override]
        """Halves go to the even neighbour, as for fractions."""
        if digits is not None:
            shift = Fraction(10) ** digits
            return Fraction(round(self * shift)) / shift
        raised = self + Fraction(1, 2)
        nearest: int = math.floor(raised)
        return nearest - 1 if nearest % 2 and raised == nearest else nearest

    def place_of_least(self, values: Sequence[Exact]) -> int:
        try:
            quotients = [_Quotient.of(value) for value in values]
            ways = {at: _is_first_least(quotients, at) for at in range(len(values))}
        except UndecidedError as error:
            self.tree.stop(error)
        possible = {at: way for at, way in ways.items() if way is not None}
        return list(possible)[self.tree.choose(list(possible.values()))]

    def least(self, values: Sequence[Exact]) -> Fraction:
        """Where it can be, as a new variable, which does not split the path."""
        quotients = [_Quotient.of(value) for value in values]
        if any(quotient.bottom for quotient in quotients):
            return self._number(quotients[self.place_of_least(values)])
        least = _Quotient(self.tree.constraints.variable(tuple(quotients), _HELPER))
        gaps = [quotient.minus(least).top for quotient in quotients]
        is_under_all = tuple((Sign(gap, Relation.AT_LEAST),) for gap in gaps)
        is_one_of_them = tuple(Sign(polynomials.negated(gap), Relation.AT_LEAST) for gap in gaps)
        self.tree.choose([(*is_under_all, is_one_of_them)])
        return self._number(least)


def _is_first_least(values: Sequence[_Quotient], at: int) -> Condition | None:
    """`None` if it plainly is not."""
    signs = [
        Sign(other.minus(values[at]).top, Relation.GREATER if place < at else Relation.AT_LEAST)
        for place, other in enumerate(values)
    ]
    if any(sign.plain_truth() is False for sign in signs):
        return None
    return tuple((sign,) for sign in signs if sign.plain_truth() is None)
