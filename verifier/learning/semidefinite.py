"""A small interior-point solver for semidefinite programs, in floats. It only steers a search."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from verifier.core.exact import Array
from verifier.core.time_limit import seconds_left

_MOST_STEPS = 80
_LEAST_GAP = 1e-13
# How far a step goes towards the boundary of the cone.
_STEP_SHARE = 0.9


@dataclass(frozen=True)
class Centre:
    """Symmetric matrices that meet the equations, with the largest least eigenvalue, `margin`."""

    matrices: list[Array]
    margin: float


def most_definite(blocks: Sequence[Array], targets: Array) -> Centre | None:
    """Solve Σ_b <blocks[b][i], X_b> = targets[i] for each i; `None` if no matrices do.

    The path ends inside the set of best solutions, so an eigenvalue at the margin is there in all.
    """
    flat = np.hstack([block.reshape(len(targets), -1) for block in blocks])
    squares, vectors = np.linalg.eigh(flat @ flat.T)
    is_spanned = squares > 1e-12 * squares[-1]
    if np.abs(targets @ vectors[:, ~is_spanned]).max(initial=0) > 1e-6:
        return None
    orthonormal = (vectors[:, is_spanned] / np.sqrt(squares[is_spanned])).T
    blocks = [np.tensordot(orthonormal, block, 1) for block in blocks]
    # X_b = Y_b + (1 - t) I, where each Y_b is semidefinite and t ≥ 0 is least.
    traces = np.sum([np.trace(block, axis1=1, axis2=2) for block in blocks], axis=0)
    *shifted, shortfall = _least_last(
        [*blocks, -traces.reshape(-1, 1, 1)], orthonormal @ targets - traces
    )
    margin = 1 - shortfall.item()
    return Centre([matrix + margin * np.eye(len(matrix)) for matrix in shifted], margin)


class _Stack:
    """The blocks of one size, with their primal and dual matrices, in Nesterov-Todd scaling."""

    def __init__(self, blocks: Sequence[Array], places: list[int]) -> None:
        self.places = places
        self.equations = np.stack([blocks[at] for at in places], axis=1)
        self.identity = np.eye(self.equations.shape[-1])
        self.costs = np.array([self.identity * (at == len(blocks) - 1) for at in places])
        self.upper = np.triu_indices(len(self.identity))
        self.lengths = np.where(self.upper[0] == self.upper[1], 1, np.sqrt(2))
        # The primal matrix is G diag(spectrum) Gᵀ and the dual G⁻ᵀ diag(spectrum) G⁻¹.
        self.scaling = np.array([self.identity] * len(places))
        self.spectrum = np.ones(self.scaling.shape[:2])

    def packed(self, matrices: Array) -> Array:
        """As vectors with the same inner products."""
        entries: Array = matrices[..., self.upper[0], self.upper[1]] * self.lengths
        return entries.reshape(*matrices.shape[:-3], -1)

    def unpacked(self, vector: Array) -> Array:
        entries = vector.reshape(len(self.places), -1) / self.lengths
        matrices = np.zeros(self.scaling.shape)
        matrices[:, self.upper[0], self.upper[1]] = entries
        matrices[:, self.upper[1], self.upper[0]] = entries
        return matrices

    def scaled(self, matrices: Array) -> Array:
        return self.packed(self.scaling.mT @ matrices @ self.scaling)

    def diagonal(self, values: Array) -> Array:
        return np.asarray(values[:, :, None] * self.identity)

    def shrinkage(self, direction: Array) -> float:
        """One over the longest step that stays in the cone."""
        roots = np.sqrt(self.spectrum)
        relative = self.unpacked(direction) / roots[:, :, None] / roots[:, None, :]
        return float(-np.linalg.eigvalsh(relative).min())

    def move(self, primal_step: Array, dual_step: Array) -> None:
        point = self.diagonal(self.spectrum)
        primal_root = np.linalg.cholesky(point + self.unpacked(primal_step))
        dual_root = np.linalg.cholesky(point + self.unpacked(dual_step))
        _, self.spectrum, right = np.linalg.svd(dual_root.mT @ primal_root)
        self.scaling = self.scaling @ primal_root @ right.mT / np.sqrt(self.spectrum)[:, None, :]

    def primal(self) -> Array:
        return np.asarray(self.scaling @ self.diagonal(self.spectrum) @ self.scaling.mT)


def _least_last(blocks: Sequence[Array], targets: Array) -> list[Array]:
    """Semidefinite matrices that meet independent equations, of which the last has least trace."""
    sizes = np.array([block.shape[1] for block in blocks])
    stacks = [_Stack(blocks, np.flatnonzero(sizes == size).tolist()) for size in np.unique(sizes)]
    multipliers = np.zeros(len(targets))
    centring = 0.5
    for _ in range(_MOST_STEPS):
        seconds_left()
        gap = sum((stack.spectrum**2).sum() for stack in stacks) / sizes.sum()
        if gap < _LEAST_GAP:
            break
        try:
            length = _newton_step(stacks, targets, multipliers, centring * gap)
        except np.linalg.LinAlgError:  # floats can get no closer
            break
        centring = max(0.1, (1 - length) ** 2)
    by_place = {
        at: matrix
        for stack in stacks
        for at, matrix in zip(stack.places, stack.primal(), strict=True)
    }
    return [by_place[at] for at in range(len(blocks))]


def _newton_step(stacks: Sequence[_Stack], targets: Array, multipliers: Array, gap: float) -> float:
    """Move the stacks and the multipliers towards this gap. Returns the shorter step's length."""
    equations = np.hstack([stack.scaled(stack.equations) for stack in stacks])
    costs = np.hstack([stack.scaled(stack.costs) for stack in stacks])
    points = [stack.packed(stack.diagonal(stack.spectrum)) for stack in stacks]
    point = np.hstack(points)
    aim = np.hstack([stack.packed(stack.diagonal(gap / stack.spectrum)) for stack in stacks])
    dual_residual = costs - point - multipliers @ equations
    unconstrained = aim - point - dual_residual
    # The normal equations would square the condition number, and blur the zero eigenvalues.
    orthogonal, triangle = np.linalg.qr(equations.T)
    residual = targets - equations @ (point + unconstrained)
    correction = solve_triangular(triangle, residual, trans="T")
    change = orthogonal @ correction
    ends = np.cumsum([len(part) for part in points])[:-1]
    primal = np.split(unconstrained + change, ends)
    dual = np.split(dual_residual - change, ends)
    primal_length = _STEP_SHARE / max(
        _STEP_SHARE, *map(_Stack.shrinkage, stacks, primal, strict=True)
    )
    dual_length = _STEP_SHARE / max(_STEP_SHARE, *map(_Stack.shrinkage, stacks, dual, strict=True))
    for stack, primal_part, dual_part in zip(stacks, primal, dual, strict=True):
        stack.move(primal_length * primal_part, dual_length * dual_part)
    multipliers += dual_length * solve_triangular(triangle, correction)
    return min(primal_length, dual_length)
