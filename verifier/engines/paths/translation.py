"""Conditions on polynomials as z3 formulas."""

from functools import reduce
from operator import mul

import z3

from verifier.core.exact import ratio_text
from verifier.engines.paths.polynomials import (
    Clause,
    Condition,
    Monomial,
    Polynomial,
    Relation,
    Sign,
)


class Translation:
    """With `is_linear`, each product of variables becomes a variable of its own. Conditions that
    cannot be met even so cannot be met at all."""

    def __init__(self, context: z3.Context, *, is_linear: bool) -> None:
        self._context = context
        self._is_linear = is_linear
        self._monomials: dict[Monomial, z3.ArithRef] = {}
        self._terms: dict[tuple[Monomial, int, int], z3.ArithRef] = {}
        self._conditions: dict[Condition, z3.BoolRef] = {}
        self._clauses: dict[Clause, z3.BoolRef] = {}

    def monomial(self, monomial: Monomial) -> z3.ArithRef:
        if monomial not in self._monomials:
            if self._is_linear or len(monomial) == 1:
                term = z3.Real("*".join(f"x{number}" for number in monomial), self._context)
            else:
                term = reduce(mul, (self.monomial((number,)) for number in monomial))
            self._monomials[monomial] = term
        return self._monomials[monomial]

    def condition(self, condition: Condition) -> z3.BoolRef:
        if condition not in self._conditions:
            clauses = [self._clause(clause) for clause in condition]
            self._conditions[condition] = z3.And(*clauses, self._context)
        return self._conditions[condition]

    def _clause(self, clause: Clause) -> z3.BoolRef:
        if clause not in self._clauses:
            signs = [self._sign(sign) for sign in clause]
            self._clauses[clause] = signs[0] if len(signs) == 1 else z3.Or(signs)
        return self._clauses[clause]

    def _sum(self, polynomial: Polynomial) -> z3.ArithRef:
        terms = []
        for monomial, coefficient in sorted(polynomial):
            key = (monomial, coefficient.numerator, coefficient.denominator)
            if key not in self._terms:
                factor = z3.RealVal(ratio_text(coefficient), self._context)
                self._terms[key] = factor * self.monomial(monomial) if monomial else factor
            terms.append(self._terms[key])
        return z3.Sum(terms) if terms else z3.RealVal(0, self._context)

    def _sign(self, sign: Sign) -> z3.BoolRef:
        total = self._sum(sign.polynomial)
        match sign.relation:
            case Relation.GREATER:
                return total > 0
            case Relation.AT_LEAST:
                return total >= 0
            case Relation.EQUAL:
                return total == 0
            case Relation.UNEQUAL:
                return total != 0
