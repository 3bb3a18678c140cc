"""Consequences that let a linear solver reason about products.

If f ≥ 0 and g ≥ 0, then fg ≥ 0. With the products of all its linear constraints, a linear solver
settles most statements about expected losses, on which a nonlinear one gives up.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from verifier.engines.paths.polynomials import Clause, Relation, Sign, degree, multiplied

# The parameters that some variables belong to.
type Owners = frozenset[str]

_INEQUALITIES = (Relation.GREATER, Relation.AT_LEAST)
_MOST_PRODUCTS = 3_000


@dataclass(frozen=True)
class Factors:
    """What the constraints so far have to multiply, and which products would be of use."""

    # Linear inequalities.
    signs: tuple[tuple[Sign, Owners], ...] = ()
    # For each product of two variables in some constraint.
    wanted: frozenset[Owners] = frozenset()

    def after(self, clauses: Iterable[Clause], owners: Sequence[str]) -> Self:
        """`owners` names the parameter of each variable."""
        signs = list(self.signs)
        wanted = set(self.wanted)
        for clause in clauses:
            for sign in clause:
                monomials = [monomial for monomial, _ in sign.polynomial]
                if degree(sign.polynomial) > 1:
                    pairs = (monomial for monomial in monomials if len(monomial) == 2)
                    wanted.update(frozenset(owners[at] for at in pair) for pair in pairs)
                elif len(clause) == 1 and sign.relation in _INEQUALITIES:
                    signs.append((sign, frozenset(owners[at] for own in monomials for at in own)))
        return type(self)(tuple(signs), frozenset(wanted))

    def products_since(self, earlier: Self) -> Iterator[Sign]:
        """Those that `earlier`, from which this one grew, did not have."""
        if not self.wanted or len(self.signs) ** 2 > 4 * _MOST_PRODUCTS:
            return
        known = len(earlier.signs)
        start = known if self.wanted == earlier.wanted else 0
        for at, (sign, owners) in enumerate(self.signs[start:], start):
            for other, other_owners in self.signs[: at + 1]:
                pairs = {frozenset((one, two)) for one in owners for two in other_owners}
                is_known = at < known and not pairs.isdisjoint(earlier.wanted)
                if not is_known and not pairs.isdisjoint(self.wanted):
                    yield _product(sign, other)


def _product(first: Sign, second: Sign) -> Sign:
    is_strict = first.relation is second.relation is Relation.GREATER
    relation = Relation.GREATER if is_strict else Relation.AT_LEAST
    return Sign(multiplied(first.polynomial, second.polynomial), relation)
