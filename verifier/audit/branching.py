"""Branch and bound: the lowest total of one piece of each tree, among pieces that meet."""

import math
from collections.abc import Iterator

from verifier.audit.boxes import Box
from verifier.audit.pieces import Piece
from verifier.core.time_limit import seconds_left

# The pieces of each tree, lowest first.
type Trees = list[list[Piece]]
# The total of the trees that are settled, the box that settles them, and the other trees.
type Branch = tuple[int, Box, Trees]


def lowest(pieces: list[Piece]) -> int:
    return pieces[0][0]


def spread(pieces: list[Piece]) -> int:
    return pieces[-1][0] - pieces[0][0]


class Search:
    """`best` is the lowest total so far that is under the ceiling, and it is found in `box`.
    Until there is one, `best` is the ceiling and `box` is `None`."""

    def __init__(self, ceiling: int = 0, *, stops_at_first: bool = False) -> None:
        self.best = ceiling
        self.box: Box | None = None
        self._stops_at_first = stops_at_first

    @property
    def has_enough(self) -> bool:
        return self._stops_at_first and self.box is not None

    def minimise(self, trees: Trees, nodes: float = math.inf) -> bool:
        """Lower `best` as far as these trees allow; say whether that was finished."""
        stack: list[Iterator[Branch]] = [iter([(0, {}, trees)])]
        while stack and nodes > 0 and not self.has_enough:
            seconds_left()
            nodes -= 1
            branch = next(stack[-1], None)
            if branch is None:
                stack.pop()
                continue
            total, box, open_trees = branch
            varying = []
            for pieces in open_trees:
                if spread(pieces):
                    varying.append(pieces)
                else:
                    total += lowest(pieces)
            if varying:
                stack.append(self._branches(total, box, varying))
            elif total < self.best:
                self.best = total
                self.box = box
        return not stack

    def _branches(self, total: int, box: Box, trees: Trees) -> Iterator[Branch]:
        """Split on the tree that varies most."""
        widest = max(trees, key=spread)
        others = [pieces for pieces in trees if pieces is not widest]
        floor = total + sum(map(lowest, others))
        for change, part in widest:
            if floor + change >= self.best:  # and the later pieces are no lower
                return
            narrowed = {feature: mask & box.get(feature, mask) for feature, mask in part.items()}
            kept = others
            for feature, mask in narrowed.items():
                if mask != box.get(feature):
                    kept = meeting(kept, feature, mask)
            yield total + change, box | narrowed, kept


def meeting(trees: Trees, feature: int, mask: int) -> Trees:
    """The pieces that have one of these cells of the feature."""
    return [[piece for piece in pieces if piece[1].get(feature, mask) & mask] for pieces in trees]
