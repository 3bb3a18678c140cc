"""Does a finite class have a monotone ERM on a range of sizes? See docs/monotone-erm.md.

Floats steer the search. The verdict comes from the exact checker, or from z3 on an exact rule.
"""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from verifier.certificates import erm as checker
from verifier.certificates.dominance import require
from verifier.core.counts import count_vectors, orderings
from verifier.core.distribution import Distribution
from verifier.core.errors import CertificateError, UndecidedError
from verifier.core.exact import Array, listed, whole
from verifier.core.json_values import entry, to_json
from verifier.core.result import Expected, Result, Verdict
from verifier.core.time_limit import deadline_after, seconds_until
from verifier.engines.isolation import run_isolated
from verifier.learning.polynomials import positive_point, rise_polynomial

ERM_ID = "erm.exists"
STATEMENT = (
    "Some rule that always returns an empirical minimiser from this class, perhaps at random, has "
    "an expected 0-1 risk that never rises over these sizes, under any distribution."
)
_DENOMINATORS = (12, 45, 120, 1_000)
_POOL_CELLS = 3_000_000
_NEW_CUTS = 40
_TOLERANCE = 1e-9
_RECHECK_SECONDS = 120

# For each count vector of the merged atoms, the probability of each hypothesis.
Rule: TypeAlias = dict[tuple[int, ...], Sequence[Fraction]]


class Question:
    """Atoms on which all hypotheses' losses differ alike are merged, and the first stands for
    all."""

    def __init__(self, hypotheses: Any, first: int, last: int) -> None:
        self.hypotheses = checker.read_hypotheses(hypotheses)
        self.sizes = range(
            whole(first, "the first size", 0), whole(last, "the last size", first + 1) + 1
        )
        table = np.array(checker.loss_table(self.hypotheses))
        self.all_atoms, patterns = table.shape[1], (table - table.min(axis=0)).T.tolist()
        self.atoms = [at for at, pattern in enumerate(patterns) if patterns.index(pattern) == at]
        self.losses = np.array(patterns)[self.atoms].T
        checker.require_listable(last, len(self.atoms))
        self.counts = np.concatenate([count_vectors(size, len(self.atoms)) for size in self.sizes])
        errors = self.counts @ self.losses.T
        self.allowed = errors == errors.min(axis=1, keepdims=True)

    def rule_from(self, shares: Array) -> Rule:
        rows = (Distribution.from_counts(row) for row in (shares * self.allowed).tolist())
        return {
            tuple(c): row.probabilities for c, row in zip(self.counts.tolist(), rows, strict=True)
        }

    def rising_point(self, rule: Rule, seconds: float) -> list[Fraction] | None:
        """A distribution under which the rule's curve rises; `None` if z3 shows there is none."""
        tables = [
            {
                c: list(orderings(c) * (np.array(p) @ self.losses))
                for c, p in rule.items()
                if sum(c) == size
            }
            for size in self.sizes
        ]
        steps = (rise_polynomial(*pair) for pair in pairwise(tables))
        return next(filter(None, (positive_point(step, seconds) for step in steps)), None)


class _Program:
    """Minimise the largest rise over a growing set of terms (n, distribution)."""

    def __init__(self, question: Question) -> None:
        self.question, self.terms = question, list[tuple[int, tuple[int, ...]]]()
        self.rows, self.hypotheses = np.nonzero(question.allowed)
        self.sizes = question.counts.sum(axis=1)
        self.orderings = np.array([float(orderings(counts)) for counts in question.counts.tolist()])

    def chances(self, masses: Array) -> tuple[Array, Array]:
        """For each distribution: the chance of each count vector, and each hypothesis's risk."""
        p = masses / masses.sum(axis=1, keepdims=True)
        logs = np.log(np.maximum(p, 1e-300)) @ self.question.counts.T
        return np.exp(logs) * self.orderings, p @ self.question.losses.T

    def solve(self, seconds: float) -> tuple[float, Array, Array]:
        """The least largest rise, the rule's shares, and the terms' weights."""
        from scipy.optimize import linprog  # slow to import
        from scipy.sparse import coo_array

        steps, masses = map(np.array, zip(*self.terms, strict=True))
        chances, risks = self.chances(masses)
        signs = (self.sizes == steps[:, None] + 1) * 1.0 - (self.sizes == steps[:, None])
        rises = (chances * signs)[:, self.rows] * risks[:, self.hypotheses]
        count = len(self.rows)
        sums = coo_array(
            (np.ones(count), (self.rows, np.arange(count))), (len(self.sizes), count + 1)
        )
        answer = linprog(
            np.append(np.zeros(count), 1),
            np.column_stack([1e3 * rises, -np.ones(len(rises))]),
            np.zeros(len(rises)),
            sums,
            np.ones(len(self.sizes)),
            options={"time_limit": min(seconds, 1e6)},
        )
        if answer.status != 0:
            raise UndecidedError("the linear program was not solved in time")
        shares = np.zeros(self.question.allowed.shape)
        shares[self.rows, self.hypotheses] = answer.x[:-1]
        return answer.x[-1] / 1e3, shares, -answer.ineqlin.marginals

    def add_worst(self, pool: Array, known: tuple[Array, Array], shares: Array) -> bool:
        """Add the terms of the pool under which the rule rises most; say whether any was new."""
        chances, risks = known
        curve = [
            ((chances[:, self.sizes == n] @ shares[self.sizes == n]) * risks).sum(axis=1)
            for n in self.question.sizes
        ]
        before = len(self.terms)
        for step, rises in zip(self.question.sizes, np.diff(curve, axis=0), strict=False):
            rising = np.flatnonzero(rises > _TOLERANCE)
            ranked = rising[np.argsort(-rises[rising])]
            # The worst ones are all neighbours, so a spread of the others comes too.
            for row in (*ranked[:5], *ranked[:: len(ranked) // _NEW_CUTS + 1]):
                if (term := (step, tuple(pool[row].tolist()))) not in self.terms:
                    self.terms.append(term)
        return len(self.terms) > before

    def certificate(self, weights: Array) -> dict[str, Any] | None:
        question = self.question
        for scale in (10**3, 10**5, 10**7, 10**10):
            terms = []
            for (step, masses), weight in sorted(zip(self.terms, weights.tolist(), strict=True)):
                if (rounded := round(weight * scale)) > 0:
                    by_atom = dict(zip(question.atoms, masses, strict=True))
                    p = Distribution.from_counts(
                        [by_atom.get(at, 0) for at in range(question.all_atoms)]
                    )
                    terms.append(
                        {
                            "n": step,
                            "distribution": to_json(p),
                            "weight": str(Fraction(rounded, scale)),
                        }
                    )
            atoms = checker.atom_names(question.all_atoms // 2)
            document = {"hypotheses": question.hypotheses, "atoms": atoms, "terms": terms}
            if checker.least_total_rise(document) > 0:
                return document
        return None


def _pool(question: Question, denominator: int) -> Array:
    atoms, most = len(question.atoms), min(40_000, _POOL_CELLS // len(question.counts))
    if math.comb(denominator + atoms - 1, atoms - 1) <= most:
        return count_vectors(denominator, atoms)
    rng = np.random.default_rng(denominator)
    spreads = (rng.dirichlet([focus] * atoms, most // 3) for focus in (0.2, 0.7, 2))
    return rng.multinomial(denominator, np.concatenate(list(spreads)))


def search_certificate(question: Question, tick: Callable[[], float]) -> dict[str, Any] | Array:
    """A certificate that no ERM is monotone, or the shares of a rule that passed every test."""
    program, shares = (
        _Program(question),
        question.allowed / question.allowed.sum(axis=1, keepdims=True),
    )
    for denominator in _DENOMINATORS:
        pool = _pool(question, denominator)
        known = program.chances(pool)
        while program.add_worst(pool, known, shares):
            rise, shares, weights = program.solve(tick())
            if rise > _TOLERANCE and (document := program.certificate(weights)):
                return document
    return np.asarray(shares)


def _proved_rule(question: Question, shares: Array, seconds: float) -> Rule | None:
    rule = question.rule_from(np.rint(shares * math.lcm(*range(1, 9))).astype(np.int64))
    return rule if question.rising_point(rule, seconds) is None else None


def check_erm(hypotheses: Sequence[str], first: int, last: int, time_limit: float = 60) -> Result:
    """Decide whether some ERM over the class is monotone from `first` to `last` examples."""
    started, question = time.perf_counter(), Question(hypotheses, first, last)
    deadline = deadline_after(time_limit)
    tick = partial(seconds_until, deadline)
    scope = (
        f"the class {{{', '.join(question.hypotheses)}}}; n = {first} to {last}; all distributions"
    )
    values = {"hypotheses": question.hypotheses, "sizes": [first, last]}

    def result(
        verdict: Verdict, scope: str, certificate: dict[str, Any] | None = None, **more: Any
    ) -> Result:
        seconds, cases = round(time.perf_counter() - started, 3), len(question.counts)
        return Result(
            ERM_ID,
            STATEMENT,
            Expected.HOLDS,
            "certificate",
            verdict,
            scope,
            cases,
            seconds,
            None,
            certificate,
            values | more,
        )

    try:
        found = search_certificate(question, tick)
        if isinstance(found, dict):
            terms = [[term["n"], term["weight"], *term["distribution"]] for term in found["terms"]]
            rise = f"{float(checker.least_total_rise(found)):.3g}"
            return result(
                Verdict.REFUTED,
                scope,
                found,
                least_total_rise=rise,
                terms=[["n", "weight", *found["atoms"]], *terms],
            )
        rule = run_isolated(partial(_proved_rule, question, found, tick()), deadline)
    except UndecidedError as error:
        return result(Verdict.UNDECIDED, f"nothing shown, because {error}. The aim was: {scope}")
    if rule is None:
        return result(
            Verdict.UNDECIDED,
            f"no certificate was found, and the best rule found rises. The aim was: {scope}",
        )
    names = checker.atom_names(question.all_atoms // 2)
    choices = [{"counts": list(c), "chances": to_json(list(p))} for c, p in rule.items()]
    document = {
        "hypotheses": question.hypotheses,
        "atoms": [names[at] for at in question.atoms],
        "rule": choices,
    }
    is_uniform = rule == question.rule_from(question.allowed * 1)
    return result(
        Verdict.PROVED,
        scope,
        document,
        rule="uniform ties" if is_uniform else "see the certificate",
    )


def check_stored(document: Mapping[str, Any], stored: Result) -> None:
    first, last = (*listed(entry(stored.values, "sizes"), "the sizes"), 0, 0)[:2]
    question = Question(entry(stored.values, "hypotheses"), whole(first, "a size"), last)
    require(
        entry(document, "hypotheses") == question.hypotheses, "the certificate is for another class"
    )
    if stored.verdict is Verdict.REFUTED:
        checker.check_no_monotone_erm(document, question.sizes)
        return
    require(stored.verdict is Verdict.PROVED, f"a certificate cannot support `{stored.verdict}`")
    choices = listed(entry(document, "rule"), "the rule")
    require(
        [entry(c, "counts") for c in choices] == question.counts.tolist(),
        "the rule misses a sample",
    )
    rule: Rule = {
        tuple(c["counts"]): Distribution(entry(c, "chances")).probabilities for c in choices
    }
    for chances, allowed in zip(rule.values(), question.allowed.tolist(), strict=True):
        is_erm = len(chances) == len(allowed) and all(
            ok or not p for p, ok in zip(chances, allowed, strict=True)
        )
        require(is_erm, "the rule may return a hypothesis that is no empirical minimiser")
    find_rise = partial(question.rising_point, rule, _RECHECK_SECONDS)
    if run_isolated(find_rise, deadline_after(_RECHECK_SECONDS)):
        raise CertificateError("the rule's curve rises")
