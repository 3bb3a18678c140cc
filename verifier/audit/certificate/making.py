"""Writing down why a sum that is known to be monotone is so."""

from collections.abc import Sequence

import numpy as np

from verifier.audit.boxes import Box
from verifier.audit.branching import Trees, lowest, meeting, spread
from verifier.audit.certificate.checking import check_certificate
from verifier.audit.certificate.document import (
    CLOSED,
    AuditCertificate,
    StepProof,
    SumProof,
    model_hash,
)
from verifier.audit.pieces import TreeCutter
from verifier.audit.problem import Aim, Problem
from verifier.audit.suspects import suspects
from verifier.core.errors import require
from verifier.core.exact import Array
from verifier.core.time_limit import seconds_left


def certified(aim: Aim, combinations: int | None = None) -> AuditCertificate:
    """It is checked here too, since a live model will not be there for a recheck."""
    sums = [] if combinations else [_sum_proof(part, lead) for part, lead in aim.sums()]
    certificate = AuditCertificate(
        model_hash(aim.problem), aim.name, aim.direction_name, sums, combinations
    )
    if not combinations:
        check_certificate(aim, certificate)
    return certificate


def _sum_proof(aim: Aim, lead: Array) -> SumProof:
    problem = aim.problem
    if problem.model.linear is not None:
        return SumProof(len(problem.model.linear.terms_of(aim.feature)), steps=[])
    ensemble = problem.ensemble
    own = aim.own_cells
    signs = lead[ensemble.outputs]
    values = ensemble.value * signs[ensemble.tree_of]
    cutter = TreeCutter(ensemble, problem.cells, values)
    steps = []
    for step, suspect in sorted(suspects(ensemble, own, aim.feature, signs, values).items()):
        trees = cutter.trees_at(aim.feature, step, suspect.splits)
        firsts = (ensemble.twins[tree][0] for tree in ensemble.tree_of[suspect.splits])
        numbers = list(dict.fromkeys(firsts))
        after = float(own.spans[1][own.present[step]])
        steps.append(StepProof(after, _cases(problem, trees, numbers)))
    uses = (ensemble.feature == aim.feature) & (signs[ensemble.tree_of] != 0)
    return SumProof(int(uses.sum()), steps)


def _cases(problem: Problem, trees: Trees, numbers: Sequence[int]) -> list[int]:
    """`numbers` says which tree of the model each list of pieces is."""
    cases = []
    stack: list[tuple[Box, Trees]] = [({}, trees)]
    while stack:
        seconds_left()
        box, trees = stack.pop()
        if sum(map(lowest, trees)) >= 0:
            cases.append(CLOSED)
            continue
        # Close in on the worst piece of the tree that varies most.
        widest = max(range(len(trees)), key=lambda at: spread(trees[at]))
        require(spread(trees[widest]) > 0, "a sum that was found monotone falls")
        _, piece = trees[widest][0]
        allowed = {at: box.get(at, problem.cells[at].allowed) for at in piece}
        feature = next(at for at, mask in piece.items() if allowed[at] & ~mask)
        node, left = _best_test(problem, numbers[widest], feature, allowed[feature], piece[feature])
        cases.append(node)
        for part in (allowed[feature] & ~left, allowed[feature] & left):
            stack.append((box | {feature: part}, meeting(trees, feature, part)))
    return cases


def _best_test(
    problem: Problem, tree: int, feature: int, allowed: int, piece: int
) -> tuple[int, int]:
    """The node of the tree that cuts most cells off the piece, and the cells that it sends left."""
    ensemble = problem.ensemble
    root = int(ensemble.roots[tree])
    features = ensemble.feature[root : root + len(ensemble.trees[tree].feature)]
    nodes = (root + np.flatnonzero(features == feature)).tolist()
    lefts = {node: problem.cells[feature].left_of(ensemble, node) for node in nodes}

    def cut_off(node: int) -> int:
        sides = (allowed & lefts[node], allowed & ~lefts[node])
        return max((side.bit_count() for side in sides if not side & piece), default=0)

    best = max(nodes, key=cut_off)
    return best, lefts[best]
