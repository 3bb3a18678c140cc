"""What a formula may do with exact numbers. Each step refuses what has no real value or is huge."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import cache

import sympy

from verifier.core.errors import InputError
from verifier.core.exact import whole
from verifier.core.terms import Term
from verifier.losses.reals import Real, Region

MAX_BITS = 4_000
MAX_DEGREE = 100
_LARGEST_FACTORIAL = 500

type Function = Callable[..., Term]
# A value that is worked out only if it is needed, since it may have none.
type Delayed = Callable[[], Term]
type Comparison = Callable[[Term, Term], Term]


class Operations:
    # Whether a product with a factor of 0 is 0 even if the other has no value, as in 0 · log 0.
    zero_absorbs = False

    def __init__(self, region: Region) -> None:
        self.region = region
        # By name, each with its number of arguments.
        self.functions: dict[str, tuple[Function, int]] = {
            "abs": (self.absolute, 1),
            "sign": (self.sign, 1),
            "sqrt": (lambda x: self.power(x, Fraction(1, 2)), 1),
            "exp": (self.exp, 1),
            "log": (self.log, 1),
            "log2": (lambda x: self.divide(self.log(x), self.log(2)), 1),
            "log10": (lambda x: self.divide(self.log(x), self.log(10)), 1),
            "sigmoid": (self.sigmoid, 1),
            "softplus": (lambda x: self.log(self.add(1, self.exp(x))), 1),
            "floor": (self.floor, 1),
            "ceil": (lambda x: -self.floor(-x), 1),
            "factorial": (lambda n: math.factorial(self._small_whole(n)), 1),
            "comb": (lambda n, r: math.comb(self._small_whole(n), self._small_whole(r)), 2),
        }

    def remembered(self, function: Function) -> Function:
        """Most losses depend on y - k, so the same few arguments come up again and again."""
        return cache(function)

    def rational_only(self, x: Term) -> int | Fraction:
        if not isinstance(x, int | Fraction):
            raise InputError("this needs a rational number that no parameter range affects")
        return x

    def _small_whole(self, x: Term) -> int:
        return whole(self.rational_only(x), "the argument", 0, _LARGEST_FACTORIAL)

    def add(self, left: Term, right: Term) -> Term:
        return left + right

    def subtract(self, left: Term, right: Term) -> Term:
        return left - right

    def total(self, *terms: Term) -> Term:
        if any(isinstance(term, Real) for term in terms):
            return self.region.apply(sympy.Add, *terms)
        return sum(terms)

    def multiply(self, left: Term, right: Term) -> Term:
        product = left * right
        if _bits(product) > MAX_BITS:
            raise InputError(f"the value needs more than {MAX_BITS:,} bits")
        return product

    def divide(self, top: Term, bottom: Term) -> Term:
        if bottom == 0:
            raise InputError("division by zero")
        return self.multiply(top, 1 / bottom if isinstance(bottom, Real) else Fraction(1, bottom))

    def absolute(self, x: Term) -> Term:
        return abs(x)

    def floor(self, x: Term) -> Term:
        return math.floor(self.rational_only(x))

    def sign(self, x: Term) -> Term:
        return self.subtract(self.compare(operator.gt, x, 0), self.compare(operator.lt, x, 0))

    def greatest(self, *terms: Term) -> Term:
        return max(terms)

    def least(self, *terms: Term) -> Term:
        return min(terms)

    def compare(self, comparison: Comparison, left: Term, right: Term) -> Term:
        return int(comparison(left, right))

    def choose(self, condition: Term, then: Delayed, otherwise: Delayed) -> Term:
        return then() if condition else otherwise()

    def exp(self, x: Term) -> Term:
        return self.power(self.region.number(sympy.E), x)

    def sigmoid(self, x: Term) -> Term:
        return self.divide(1, self.add(1, self.exp(-x)))

    def log(self, x: Term) -> Term:
        if x <= 0:
            raise InputError("the logarithm of a number that is not positive")
        return self.region.apply(_expanded_log, x)

    def power(self, base: Term, exponent: Term) -> Term:
        is_whole = not isinstance(exponent, Real) and exponent.denominator == 1
        if not (is_whole and exponent > 0):
            if base == 0:
                return self.divide(1, 0) if exponent < 0 else 0
            if base < 0 and not is_whole:
                raise InputError("a negative number to a power that is not whole; use abs()")
        if isinstance(exponent, Real):
            if exponent > MAX_BITS or exponent < -MAX_BITS:
                raise InputError(f"the exponent is larger than {MAX_BITS:,}")
            if not exponent.expression.free_symbols:
                _check_size(base, math.ceil(abs(exponent.approximation())))
        else:
            _check_size(base, exponent)
        if is_whole and not isinstance(base, Real):
            return base ** int(exponent) if exponent >= 0 else Fraction(base) ** int(exponent)
        return self.region.apply(operator.pow, base, exponent)


def check_degree(base: sympy.Expr, exponent: Term, what: str) -> None:
    powers = (power.exp for power in base.atoms(sympy.Pow) if power.exp.is_Rational)
    if abs(exponent) * max(map(abs, powers), default=1) > MAX_DEGREE:
        raise InputError(f"{what} is raised to a power over {MAX_DEGREE}")


def _check_size(base: Term, exponent: Term) -> None:
    if isinstance(base, Real) and base.expression.free_symbols:
        check_degree(base.expression, exponent, "a parameter")
    elif abs(exponent) * _size(base) > MAX_BITS or exponent.denominator > 10**50:
        raise InputError(f"the value needs more than {MAX_BITS:,} bits")


def _expanded_log(x: sympy.Expr) -> sympy.Expr:
    return sympy.expand_log(sympy.log(x))


def _bits(number: int | Fraction | Real) -> int:
    if isinstance(number, Real):
        return 0
    return int(max(abs(number.numerator), number.denominator).bit_length())


def _size(base: int | Fraction | Real) -> float:
    """About how many bits each unit of an exponent adds."""
    if isinstance(base, Real):
        inner = (max(abs(n.p), n.q).bit_length() for n in base.expression.atoms(sympy.Rational))
        return max(1.0, abs(float(sympy.log(abs(base.expression), 2).evalf(5))), *inner)
    return math.log2(max(abs(base.numerator), base.denominator))
