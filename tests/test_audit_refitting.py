"""The order between leaves, and their new values, against full enumeration."""

import random
from dataclasses import replace
from fractions import Fraction as F
from itertools import combinations, pairwise, product

import numpy as np
from test_audit_decision import flattened, generated, values_in

from verifier.audit.decision import greatest_fall
from verifier.audit.domain import all_cells
from verifier.audit.ensemble import LEAF, Ensemble
from verifier.audit.model import Model
from verifier.audit.problem import Problem
from verifier.audit.repair.neighbours import leaf_order
from verifier.audit.repair.refitting import refit, refit_leads

DIRECTIONS = {0: 1, 1: -1}


def problem_of(trees, domains, **model):
    model = Model("toy", ["a", "b", "c"], Ensemble(trees, 3), **model)
    return Problem(model, None, "agrees", [], domains, all_cells(model, domains))


def axes(domains):
    """A value from each cell of each feature."""
    numeric = [values_in(domains[at]) + [np.nan] * domains[at].missing for at in (0, 1)]
    return [*numeric, [0, 1, 2, np.nan]]


def enumerated_order(tree, domains):
    grid = axes(domains)
    rows = np.array(list(product(*grid)))
    leaves = Ensemble([tree], 3).leaves(rows).reshape([len(axis) for axis in grid])
    edges = set()
    for feature, direction in DIRECTIONS.items():
        lines = np.moveaxis(leaves, feature, 0)[: len(values_in(domains[feature]))]
        for before, after in pairwise(lines[::direction]):
            edges |= set(zip(before.ravel().tolist(), after.ravel().tolist(), strict=True))
    return {(lower, upper) for lower, upper in edges if lower != upper}


def ordered_trees(count):
    for trees, domains in generated(count):
        tree = flattened(*trees[0])
        yield tree, domains, leaf_order(problem_of([tree], domains), 0, DIRECTIONS)


def test_neighbours_are_those_that_a_step_joins():
    cycles = 0
    for tree, domains, edges in ordered_trees(400):
        found = set(map(tuple, edges.tolist()))
        assert found == enumerated_order(tree, domains)
        cycles += any((upper, lower) in found for lower, upper in found)
    assert cycles > 10


def by_definition(values, cover, edges):
    """The greatest, over upper sets, of the least mean on a lower set's part of it."""
    nodes = set(edges.ravel().tolist())
    subsets = (set(some) for size in range(len(nodes) + 1) for some in combinations(nodes, size))
    uppers = [some for some in subsets if all(b in some for a, b in edges.tolist() if a in some)]

    def mean(part):
        return sum(F(values[at]) * int(cover[at]) for at in part) / int(cover[list(part)].sum())

    return {
        node: max(
            min(mean(upper - other) for other in uppers if node not in other)
            for upper in uppers
            if node in upper
        )
        for node in nodes
    }


def test_new_leaves_are_the_nearest_monotone_ones():
    rng = np.random.default_rng(0)
    changed = 0
    for tree, _, edges in ordered_trees(100):
        tree = replace(tree, cover=rng.integers(1, 50, len(tree.value)))
        best = by_definition(tree.value, tree.cover, edges)
        expected = {
            node: float(fit) for node, fit in best.items() if float(fit) != tree.value[node]
        }
        assert refit(tree, tree.value, edges) == expected
        changed += bool(expected)
    assert changed > 30


def test_a_leaf_without_cover_follows_its_neighbours_and_moves_none():
    tree = flattened((0, 0.5, False, False, 0.3, (0, 1.0, False, False, 0.1, 0.7)), 1.0)
    chain = np.array([[1, 3], [3, 4]])
    assert refit(replace(tree, cover=np.array([0, 5, 0, 0, 0])), tree.value, chain) == {3: 0.3}
    for unusable in (None, np.zeros(5), np.full(5, np.nan), np.ones(2)):
        assert refit(replace(tree, cover=unusable), tree.value, chain) == {1: 0.2, 3: 0.2}


def with_random_leaves(tree, rng, **fields):
    values = [rng.uniform(-1, 1) * (feature == LEAF) for feature in tree.feature]
    return replace(tree, value=np.array(values), **fields)


def test_leads_are_monotone_after_rounding():
    rng = random.Random(0)
    for tree, _, edges in ordered_trees(60):
        before = np.array([with_random_leaves(tree, rng).value for _ in range(4)])
        after = before.copy()
        for scores, changes in zip(after, refit_leads(tree, before, edges), strict=True):
            scores[list(changes)] = list(changes.values())
        for under, over in pairwise(after):
            leads = [F(high) - F(low) for low, high in zip(under, over, strict=True)]
            assert all(leads[lower] <= leads[upper] for lower, upper in edges)
        assert np.allclose(after.mean(axis=0), before.mean(axis=0))


def test_twins_fall_as_far_as_separate_trees_do():
    rng = random.Random(0)
    for trees, domains in generated(60):
        twins = [
            with_random_leaves(flattened(*tree), rng, is_twin=at > 0)
            for tree in trees
            for at in range(3)
        ]
        signs = np.tile([0, -1, 1], len(trees))
        bounds = set()
        for form in (twins, [replace(tree, is_twin=False) for tree in twins]):
            problem = problem_of(form, domains)
            bounds.add(greatest_fall(problem.ensemble, problem.cells, 0, signs).bound)
        assert len(bounds) == 1
