"""The method `exhaustive` for a conjecture, and the choice of a scope that it can finish."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from verifier.conjectures.frames import ONE_NUMBERING, cases_of, count_cases, shapes_on
from verifier.conjectures.method import Method, by_classes, classes_in_words, points_in_words
from verifier.core.order import Preorder
from verifier.domains.orders import Samples
from verifier.domains.parameters import Case, Parameters
from verifier.engines.check import Check, Outcome, Scope
from verifier.engines.exhaustive import Listed, OrderSweep
from verifier.engines.settings import Settings
from verifier.results.verdicts import Verdict

# At each grid level, for one K: the most cases with fine numbers, and with large orders.
_FINE_CASES = (300, 3_000, 60_000)
_WIDE_CASES = (2_000, 150_000, 5_000_000)
_MOST_PLAIN_CASES = 1_000_000
_LARGEST_SIZE = (4, 12, 24)
_FINE_POINTS = 3
# Up to here, preorders are few enough to be listed as far as posets are.
_ALL_TIED_POINTS = 5


@dataclass(frozen=True)
class _Box:
    """Every order of up to so many points, with every value up to its parameter's size."""

    points: int
    sizes: Mapping[str, int]


def _profile_points(settings: Settings, classes: int) -> int:
    if classes == 2:
        return settings.two_label_points
    return max(2, settings.three_label_points + 3 - classes)


def _wide_box(parameters: Parameters, classes: int, settings: Settings) -> _Box:
    """The largest orders, with the plainest numbers."""
    sizes = dict.fromkeys(parameters.domains, 1)
    if settings.max_points is not None:
        return _Box(settings.max_points, sizes)
    points = _profile_points(settings, classes)
    if len(parameters.domains) > 1 or parameters.real:
        most = _WIDE_CASES[settings.grid_level] // (1 if classes == 3 else 5)
        while points > 1 and count_cases(parameters, classes, points, sizes) > most:
            points -= 1
    return _Box(points, sizes)


def _fine_box(parameters: Parameters, classes: int, points: int, settings: Settings) -> _Box:
    """The kinds of parameter take turns to grow, for as long as the cases stay few enough."""
    names_by_kind: dict[str, list[str]] = {}
    for name, domain in parameters.real.items():
        names_by_kind.setdefault(domain.noun, []).append(name)
    sizes = dict.fromkeys(parameters.domains, 1)
    for size in range(2, _LARGEST_SIZE[settings.grid_level] + 1):
        for names in names_by_kind.values():
            larger = sizes | dict.fromkeys(names, size)
            count = count_cases(parameters, classes, points, larger)
            if sizes[names[0]] == size - 1 and count <= _FINE_CASES[settings.grid_level]:
                sizes = larger
    return _Box(points, sizes)


@cache
def _boxes(parameters: Parameters, settings: Settings) -> dict[int, tuple[_Box, _Box]]:
    """The fine box and the wide one, for each K up to the first that has too many cases."""
    boxes: dict[int, tuple[_Box, _Box]] = {}
    for classes in parameters.distinct_classes:
        wide = _wide_box(parameters, classes, settings)
        plainest = count_cases(parameters, classes, 1, wide.sizes)
        if boxes and plainest > _WIDE_CASES[settings.grid_level]:
            break
        for points in range(min(wide.points, _FINE_POINTS), 0, -1):
            fine = _fine_box(parameters, classes, points, settings)
            if fine.sizes != wide.sizes or points <= 2:
                break
        boxes[classes] = fine, wide
    return boxes


class Listing(Method):
    method = Listed.method
    verdicts = Listed.verdicts

    def scope(self, settings: Settings) -> str:
        return self._check(settings).scope(settings)

    def shards(self, settings: Settings) -> int:
        return self._check(settings).shards(settings)

    def search(self, settings: Settings, shard: int) -> Outcome:
        parameters = self.parameters
        plainest = dict.fromkeys(parameters.domains, 1)
        if count_cases(parameters, parameters.classes[0], 1, plainest) > _MOST_PLAIN_CASES:
            return Outcome(
                Verdict.UNDECIDED, reason="its cases are too many to list", applies=False
            )
        return self._check(settings).run(self.guess, settings, shard)

    def combine(self, outcomes: Sequence[Outcome], settings: Settings) -> Outcome:
        return self._check(settings).combine(outcomes, settings)

    def _check(self, settings: Settings) -> Check:
        parameters = self.parameters
        boxes = _boxes(parameters, settings)
        fine = {classes: box for classes, (box, _) in boxes.items()}
        wide = {classes: box for classes, (_, box) in boxes.items()}
        if not parameters.ordered:
            description = self._with_classes(fine)
            return Listed(lambda settings: Scope(description, lambda: self._without_orders(fine)))
        points = max(box.points for box in wide.values())
        return OrderSweep(
            lambda settings: points,
            lambda order: self._on_order(order, boxes),
            self._on_orders_in_words(fine, wide),
            ties=next(iter(parameters.ordered.values())).ties,
            all_tied_points=_ALL_TIED_POINTS,
        )

    def _without_orders(self, boxes: Mapping[int, _Box]) -> Iterator[Case]:
        for classes, box in boxes.items():
            yield from cases_of(self.parameters, self.parameters.shapes(classes), box.sizes)

    def _on_order(self, order: Preorder, boxes: Mapping[int, tuple[_Box, _Box]]) -> Iterator[Case]:
        for classes, (fine, wide) in boxes.items():
            if order.size > wide.points:
                continue
            for shapes in shapes_on(self.parameters, classes, order, wide.points):
                largest = max(shape.length for shape in shapes.values())
                box = fine if largest <= fine.points else wide
                yield from cases_of(self.parameters, shapes, box.sizes)

    def _with_classes(self, boxes: Mapping[int, _Box]) -> str:
        families = self._families(boxes)
        if not self.parameters.has_classes:
            return families
        classes = classes_in_words(range(min(boxes), max(boxes) + 1))
        return f"{classes}; {families}" if families else classes

    def _families(self, boxes: Mapping[int, _Box], names: Sequence[str] = ()) -> str:
        names_by_family: dict[str, list[str]] = {}
        for name in names or self.parameters.domains:
            domain = self.parameters.domains[name]
            sizes = {classes: box.sizes[name] for classes, box in boxes.items()}
            if len(set(sizes.values())) == 1 or name not in self.parameters.real:
                family = domain.family(str(max(sizes.values())))
            else:
                family = f"{domain.family('s')}, where s is {by_classes(sizes)}"
            if family:
                names_by_family.setdefault(family, []).append(name)
        return "; ".join(f"{', '.join(own)}: {text}" for text, own in names_by_family.items())

    def _on_orders_in_words(self, fine: Mapping[int, _Box], wide: Mapping[int, _Box]) -> str:
        parameters = self.parameters
        domains = list(parameters.domains.values())
        if len(domains) == len(wide) == 1 and isinstance(domains[0], Samples):
            return f"every labelling with {parameters.classes[0]} classes; {ONE_NUMBERING}"
        parts = [self._with_classes(wide)]
        points = {classes: box.points for classes, box in wide.items()}
        if len(set(points.values())) > 1:
            parts.insert(0, f"orders {points_in_words(points)}")
        if any(fine[classes].sizes != box.sizes for classes, box in wide.items()):
            small = points_in_words({classes: box.points for classes, box in fine.items()})
            parts.append(f"on orders {small} also {self._families(fine, list(parameters.real))}")
        return "; ".join(filter(None, [*parts, ONE_NUMBERING]))
