"""The search for a certificate that no ERM is monotone, by cutting planes."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, islice

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csr_array

from verifier.certificates.erm import RisingSum, Term, least_total_rise
from verifier.core.counts import orderings
from verifier.core.exact import Array
from verifier.core.time_limit import seconds_left
from verifier.learning.erm_pools import around, grids, near_zeros
from verifier.learning.erm_question import Question
from verifier.learning.erm_symmetry import Symmetries, permuted

_LOCAL_POOLS = 30
_NEW_CUTS = 40
_TOLERANCE = 1e-9
# The solver's own tolerances are far above ours, so its rows are magnified.
_MAGNIFICATION = 1e3

# "The risk does not rise from n to n + 1 under these masses."
type _Cut = tuple[int, tuple[int, ...]]


class CuttingPlanes:
    """Minimise the largest rise over a growing set of cuts, among the symmetric rules."""

    def __init__(self, question: Question, symmetries: Symmetries) -> None:
        self.question = question
        self.symmetries = symmetries
        self.cuts: list[_Cut] = []
        # The masses of the cuts that the rule only just meets.
        self.tight: Array = np.zeros((0, len(question.atoms)))
        self.shares = question.allowed / question.allowed.sum(axis=1, keepdims=True)
        self.samples, self.hypotheses = np.nonzero(question.allowed)
        self.unknowns = symmetries.choice_orbits()
        self.sizes = question.counts.sum(axis=1)
        self.orderings = np.array([float(orderings(counts)) for counts in question.counts.tolist()])

    def search(self, pools: Iterable[Array], most_rounds: int | None = None) -> RisingSum | None:
        return next(filter(None, islice(self._rounds(pools), most_rounds)), None)

    def search_widely(self) -> RisingSum | None:
        return self.search(chain(islice(grids(self.question), 1), near_zeros(self.question)))

    def search_locally(self) -> RisingSum | None:
        """Around the cuts that the rule only just meets, for as long as that gives new ones."""
        rng = np.random.default_rng(0)
        for _ in range(_LOCAL_POOLS):
            if not len(self.tight):
                break
            known = len(self.cuts)
            proof = self.search([around(self.question, self.tight, rng)])
            if proof or len(self.cuts) == known:
                return proof
        return None

    def _rounds(self, pools: Iterable[Array]) -> Iterator[RisingSum | None]:
        """Each adds cuts and solves again, until the rule rises nowhere in any pool."""
        for pool in pools:
            chances = self._chances(pool)
            risks = self._relative_risks(pool)
            while self._add_worst(pool, chances, risks):
                weights = self._solve()
                yield None if weights is None else self._certificate(weights)

    def _chances(self, masses: Array) -> Array:
        """Of each count vector, under each distribution."""
        p = masses / masses.sum(axis=1, keepdims=True)
        logs = np.log(np.maximum(p, 1e-300)) @ self.question.counts.T
        return np.asarray(np.exp(logs) * self.orderings)

    def _relative_risks(self, masses: Array) -> Array:
        """From 0 for the best hypothesis to 1 for the worst, so that a rise near a tie shows."""
        errors = masses @ self.question.losses.T
        excess = errors - errors.min(axis=1, keepdims=True)
        return np.asarray(excess / np.maximum(excess.max(axis=1, keepdims=True), 1))

    def _add_worst(self, pool: Array, chances: Array, risks: Array) -> bool:
        """Add the cuts of the pool that the rule breaks most; say whether any was new."""
        seconds_left()
        ends = np.flatnonzero(np.diff(self.sizes)) + 1
        by_size = zip(np.hsplit(chances, ends), np.vsplit(self.shares, ends), strict=True)
        curve = [(samples @ shares * risks).sum(axis=1) for samples, shares in by_size]
        cuts = dict.fromkeys(self.cuts)
        for n, rises in zip(self.question.sizes, np.diff(curve, axis=0), strict=False):
            rising = np.flatnonzero(rises > _TOLERANCE)
            ranked = rising[np.argsort(-rises[rising])]
            # The worst ones are all neighbours, so a spread of the others comes too.
            for row in (*ranked[:5], *ranked[:: len(ranked) // _NEW_CUTS + 1]):
                cuts[n, tuple(pool[row].tolist())] = None
        has_grown = len(cuts) > len(self.cuts)
        self.cuts = list(cuts)
        return has_grown

    def _solve(self) -> Array | None:
        """Take the best rule's shares. Returns the weights of the cuts, if even that rule rises."""
        steps, masses = map(np.array, zip(*self.cuts, strict=True))
        signs = (self.sizes == steps[:, None] + 1) * 1.0 - (self.sizes == steps[:, None])
        chances = (self._chances(masses) * signs)[:, self.samples]
        by_choice = chances * self._relative_risks(masses)[:, self.hypotheses]
        ones = np.ones(len(self.unknowns))
        # The last unknown is the largest rise.
        count = self.unknowns.max() + 2
        gather = csr_array((ones, (np.arange(len(ones)), self.unknowns)), (len(ones), count))
        rises = _MAGNIFICATION * by_choice @ gather
        rises[:, -1] = -1
        answer = linprog(
            np.arange(count) == count - 1,
            rises,
            np.zeros(len(rises)),
            csr_array((ones, (self.samples, self.unknowns)), (len(self.sizes), count)),
            np.ones(len(self.sizes)),
            options={"time_limit": min(seconds_left(), 1e6)},
        )
        if answer.status != 0:
            return None
        self.shares[self.samples, self.hypotheses] = answer.x[self.unknowns]
        self.tight = masses[answer.ineqlin.residual < _MAGNIFICATION * _TOLERANCE]
        if answer.x[-1] < _MAGNIFICATION * _TOLERANCE:
            return None
        # Back from relative risks to true ones.
        spreads = np.ptp(masses @ self.question.losses.T, axis=1) / masses.sum(axis=1)
        return np.asarray(-answer.ineqlin.marginals / spreads)

    def _certificate(self, weights: Array) -> RisingSum | None:
        """Each weight is spread over its cut's orbit, and rounded as coarsely as still passes."""
        weighted = []
        for (n, masses), weight in zip(self.cuts, (weights / weights.sum()).tolist(), strict=True):
            if weight > 0:
                orbit = self.symmetries.orbit(masses, permuted)
                weighted += [(n, image, weight / len(orbit)) for image in orbit]
        question = self.question
        for scale in (10**3, 10**5, 10**7, 10**10, 10**14):
            terms = [
                Term(n, question.distribution(masses), Fraction(round(weight * scale), scale))
                for n, masses, weight in sorted(weighted)
                if round(weight * scale) > 0
            ]
            proof = RisingSum(question.hypotheses, question.atom_names, terms)
            if least_total_rise(proof) > 0:
                return proof
        return None


def search_certificate(question: Question, most_rounds: int | None = None) -> RisingSum | None:
    """On simple distributions and with no use of symmetry, which keeps the terms few."""
    planes = CuttingPlanes(question, Symmetries(question, generators=[]))
    return planes.search(grids(question), most_rounds)
