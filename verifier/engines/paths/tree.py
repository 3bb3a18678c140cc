"""The tree of a function's paths. The function is run once for each, from its start.

A run repeats the choices of the one before up to the last that has another way to go, and takes
that. A way is left out only if z3 shows that it cannot be taken.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NoReturn

from verifier.core.errors import UndecidedError
from verifier.core.time_limit import seconds_left
from verifier.engines.paths.constraints import Constraints
from verifier.engines.paths.polynomials import Condition, Sign

NOT_DETERMINISTIC = "it does not do the same each time it is called"
_MOST_CHOICES_ON_A_PATH = 2_000


class NotFollowedError(Exception):
    """The function does something whose outcome unknown numbers cannot give exactly."""


@dataclass
class _Choice:
    ways: Sequence[Condition]
    # The places of those that may be possible and are not yet done. The first is being taken.
    open: list[int]
    # If not, the one possible way follows from the earlier choices.
    adds_a_condition: bool

    @property
    def condition(self) -> Condition:
        return self.ways[self.open[0]]


class Tree:
    def __init__(self, most_questions: int) -> None:
        self.constraints = Constraints()
        self._most_questions = most_questions
        self._choices: list[_Choice] = []
        self._depth = 0
        self._known: dict[Sign, bool] = {}
        self._premises: dict[Sign, bool] = {}
        self._is_assuming = False
        # Kept, since the function may catch it and carry on.
        self._obstacle: Exception | None = None

    @contextmanager
    def assuming(self, comparisons: Iterable[object]) -> Iterator[None]:
        """For the paths in the block. The comparisons must not have been made yet."""
        self._known = {}
        self._is_assuming = True
        are_true = all(comparisons)
        self._is_assuming = False
        assert are_true
        self._premises = self._known
        self.constraints.push(tuple((sign,) for sign, truth in self._premises.items() if truth))
        yield
        self.constraints.pop()

    def paths(self) -> Iterator[None]:
        """Run the function once in each turn of the loop, inside `running`."""
        assert not self._choices, "a choice was made outside any path"
        while True:
            self._depth = 0
            self._known = dict(self._premises)
            yield
            while self._choices and len(self._choices[-1].open) == 1:
                if self._choices.pop().adds_a_condition:
                    self.constraints.pop()
            if not self._choices:
                return
            last = self._choices[-1]
            del last.open[0]
            self.constraints.pop()
            self.constraints.push(last.condition)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Raises whatever stopped the run from being followed, even if the function caught it."""
        self._obstacle = None
        try:
            yield
        finally:
            if self._obstacle is not None:
                raise self._obstacle
            if self._depth < len(self._choices):
                raise NotFollowedError(NOT_DETERMINISTIC)

    def stop(self, obstacle: Exception) -> NoReturn:
        self._obstacle = self._obstacle or obstacle
        raise obstacle

    def holds(self, sign: Sign) -> bool:
        """On this path."""
        if sign not in self._known:
            truth = sign.plain_truth()
            if truth is not None:
                return truth
            opposite = sign.opposite()
            truth = self._is_assuming or self.choose([((sign,),), ((opposite,),)]) == 0
            self._known |= {sign: truth, opposite: not truth}
        return self._known[sign]

    def choose(self, ways: Sequence[Condition]) -> int:
        """Which of these conditions holds on this path. They must leave out no point."""
        if self._depth == len(self._choices):
            try:
                self._choices.append(self._new_choice(ways))
            except Exception as error:
                self.stop(error)
        choice = self._choices[self._depth]
        if choice.ways != ways:
            self.stop(NotFollowedError(NOT_DETERMINISTIC))
        self._depth += 1
        return choice.open[0]

    def _new_choice(self, ways: Sequence[Condition]) -> _Choice:
        seconds_left()
        if self.constraints.questions > self._most_questions:
            raise UndecidedError("its paths are too many to follow")
        if self._depth == _MOST_CHOICES_ON_A_PATH:
            raise UndecidedError(f"a path takes more than {self._depth:,} comparisons")
        *others, last = range(len(ways))
        possible = [at for at in others if self.constraints.allow(ways[at])]
        if not possible or self.constraints.allow(ways[last]):
            possible.append(last)
        # A lone way is no choice: it says what a new variable stands for.
        choice = _Choice(ways, possible, adds_a_condition=len(possible) > 1 or len(ways) == 1)
        if choice.adds_a_condition:
            self.constraints.push(choice.condition)
        return choice
