"""The method `random` for a conjecture."""

from functools import cached_property

from verifier.conjectures.method import Method, classes_in_words, points_in_words
from verifier.engines.check import Outcome
from verifier.engines.random import Random
from verifier.engines.settings import Settings
from verifier.reference.sets import MAX_VECTORS

_MOST_POINTS = 9


def _points(classes: int) -> int:
    """As many as the reference code can list all labellings of."""
    return max(size for size in range(1, _MOST_POINTS + 1) if classes**size <= MAX_VECTORS)


class Drawing(Method):
    method = Random.method
    verdicts = Random.verdicts

    @cached_property
    def _random(self) -> Random:
        parameters = self.parameters
        points = {classes: _points(classes) for classes in parameters.distinct_classes}
        parts = [", ".join(parameters.domains)]
        if parameters.ordered:
            parts.append(f"orders {points_in_words(points)}")
        if parameters.has_classes:
            parts.append(classes_in_words(parameters.classes))
        return Random(parameters.drawn(points), "; ".join(parts))

    def scope(self, settings: Settings) -> str:
        return self._random.scope(settings)

    def search(self, settings: Settings, shard: int) -> Outcome:
        return self._random.run(self.guess, settings, shard)
