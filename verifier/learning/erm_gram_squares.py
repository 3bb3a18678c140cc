"""A monotone ERM whose falls are made of monomials times any squares: a semidefinite program.

Rounding keeps a Gram matrix semidefinite only if it is definite, and falls have many zeros. So the
directions in which every solution vanishes are taken out first, until a definite one is left.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
from scipy.linalg import qr

from verifier.core.exact import Array, Ratios
from verifier.learning.erm_identity import Block, Identity, monomials, times
from verifier.learning.erm_question import ProvedRule
from verifier.learning.erm_symmetry import permuted
from verifier.learning.rational_algebra import Column, Equations
from verifier.learning.semidefinite import Centre, most_definite

_MOST_CELLS = 12_000_000
# An eigenvalue under this counts as 0.
_ZERO = 1e-8
_CLEAR_MARGIN = 1e-6
# A basis is read as fractions up to each denominator, if it is within that distance of them.
_BASIS_READINGS = ((12, 3e-3), (60, 1e-4))
_DENOMINATORS = (24, 720, 720 * 10**2, 720 * 10**4, 720 * 10**7)


def prove_by_gram_squares(identity: Identity) -> ProvedRule | None:
    blocks = _blocks(identity)
    # The chances that may be positive.
    used = list(range(len(identity.chance_columns)))
    unknowns = len(used) + sum(len(block.basis) ** 2 for block in blocks)
    if unknowns * identity.equations > _MOST_CELLS:
        return None
    while True:
        groups: list[list[Column]] = [[identity.chance_columns[at]] for at in used]
        groups += map(identity.gram_columns, blocks)
        centre = _centre(identity, groups)
        if centre is None or centre.margin < -_CLEAR_MARGIN:
            return None
        if centre.margin > _CLEAR_MARGIN:
            return _rounded(identity, used, blocks, groups, centre)
        chances = centre.matrices[: len(used)]
        narrowed = list(map(_narrowed, blocks, centre.matrices[len(used) :], strict=False))
        still_used = [at for at, chance in zip(used, chances, strict=True) if chance > _ZERO]
        if still_used == used and _rank(narrowed) == _rank(blocks):
            return None
        used = still_used
        blocks = [block for block in narrowed if len(block.basis)]


def _rank(blocks: Sequence[Block]) -> int:
    return sum(len(block.basis) for block in blocks)


def _blocks(identity: Identity) -> list[Block]:
    """Every fall is 0 where all hypotheses have one risk, so each square is built from their
    differences. A factor needs no power over 1, since the square can take the rest."""
    question = identity.question
    atoms = len(question.atoms)
    differences = question.losses - question.losses[0]
    factors = list(product((0, 1), repeat=atoms))
    orbits = identity.symmetries.orbit_numbers(factors, permuted)
    blocks = []
    for n, at in product(question.sizes[:-1], np.unique(orbits, return_index=True)[1]):
        degree, is_odd = divmod(identity.degree(n) - 2 - sum(factors[at]), 2)
        if degree < 0 or is_odd:
            continue
        listed = monomials(degree + 1, atoms)
        multiples = []
        for powers in monomials(degree, atoms):
            multiple = np.zeros((len(differences), len(listed)), dtype=int)
            multiple[:, [listed.index(times(powers, unit)) for unit in identity.units]] = (
                differences
            )
            multiples.append(multiple)
        spanning = np.vstack(multiples)
        independent = _leading_columns(spanning.T)[: np.linalg.matrix_rank(spanning)]
        blocks.append(Block(n, factors[at], listed, spanning[independent].astype(object)))
    return blocks


def _leading_columns(matrix: Array) -> list[int]:
    """All columns, each as far as can be from the span of those before it."""
    return list(qr(matrix, mode="r", pivoting=True)[1].tolist())


def _centre(identity: Identity, groups: Sequence[Sequence[Column]]) -> Centre | None:
    """Each group holds the columns of one matrix's upper triangle."""
    equations = []
    for columns in groups:
        size = int(np.sqrt(2 * len(columns)))
        triangle = np.zeros((identity.equations, size, size))
        triangle[:, *np.triu_indices(size)] = identity.in_floats(columns).toarray()
        equations.append((triangle + triangle.mT) / 2)
    return most_definite(equations, identity.in_floats([identity.targets]).toarray()[:, 0])


def _narrowed(block: Block, gram: Array) -> Block:
    """With a basis for the range of `gram` alone, if that has one in simple fractions."""
    eigenvalues, vectors = np.linalg.eigh(gram)
    kept = vectors[:, eigenvalues > _ZERO].T
    if len(kept) in (0, len(gram)):
        return replace(block, basis=block.basis[: len(kept)])
    echelon = np.linalg.solve(kept[:, _leading_columns(kept)[: len(kept)]], kept)
    for denominator, distance in _BASIS_READINGS:
        simple = [[Fraction(x).limit_denominator(denominator) for x in row] for row in echelon]
        if np.abs(np.array(simple, dtype=float) - echelon).max() < distance:
            whole = np.array([Ratios.of(row).numerators.tolist() for row in simple], dtype=object)
            return replace(block, basis=whole @ block.basis)
    return block


def _rounded(
    identity: Identity,
    used: Sequence[int],
    blocks: Sequence[Block],
    groups: Sequence[Sequence[Column]],
    centre: Centre,
) -> ProvedRule | None:
    """Round the free unknowns, as coarsely as still passes, and solve exactly for the others."""
    columns = [column for group in groups for column in group]
    floats = np.concatenate([matrix[np.triu_indices(len(matrix))] for matrix in centre.matrices])
    # Solving for well-separated columns keeps the effect of the rounding small.
    order = _leading_columns(identity.in_floats(columns).toarray())
    equations = Equations([columns[at] for at in order], identity.targets)
    if not equations.is_solvable:
        return None
    for denominator in _DENOMINATORS:
        guess = [Fraction(round(floats[at] * denominator), denominator) for at in order]
        solution = equations.solution(guess)
        values = [solution[place] for place in np.argsort(order)]
        chances = [Fraction(0)] * len(identity.chance_columns)
        for at, chance in zip(used, values, strict=False):
            chances[at] = chance
        if proved := identity.proved_rule(chances, blocks, values[len(used) :]):
            return proved
    return None
