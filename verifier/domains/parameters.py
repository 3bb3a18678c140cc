"""Several named values that share their number of classes: the cases of one statement."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from hypothesis import strategies as st

from verifier.core.errors import InputError
from verifier.core.json_object import JsonObject
from verifier.core.json_values import entry
from verifier.core.order import Preorder
from verifier.domains.domain import Domain, RealDomain, Shape
from verifier.domains.orders import OrderedDomain

# Values by name. Each has the type that its own domain gives it, which no mapping type can say.
type Case = Mapping[str, Any]
type AnyDomain = Domain[Any]
type AnyRealDomain = RealDomain[Any]
type AnyOrderedDomain = OrderedDomain[Any]
type Shapes = Mapping[str, Shape]


def for_some_classes(
    cases: Callable[[int], st.SearchStrategy[Case]], low: int = 2, high: int = 5
) -> st.SearchStrategy[Case]:
    """Cases whose parts must agree on the number of classes."""
    return st.integers(low, high).flatmap(cache(cases))


@dataclass(frozen=True, eq=False)
class Parameters:
    domains: Mapping[str, AnyDomain]
    classes: range

    def __post_init__(self) -> None:
        vectors = [name for name, domain in self.domains.items() if domain.is_vector]
        if vectors and len(self.ordered) > 1:
            raise InputError(
                f"{vectors[0]} has an entry for each point, but {' and '.join(self.ordered)} each "
                "have points of their own; keep one of them"
            )

    @cached_property
    def ordered(self) -> dict[str, AnyOrderedDomain]:
        """Those that bring an order, each its own."""
        return {name: d for name, d in self.domains.items() if isinstance(d, OrderedDomain)}

    @cached_property
    def real(self) -> dict[str, AnyRealDomain]:
        return {name: d for name, d in self.domains.items() if isinstance(d, RealDomain)}

    @property
    def has_classes(self) -> bool:
        return any(
            domain.has_classes or (domain.is_vector and not self.ordered)
            for domain in self.domains.values()
        )

    @property
    def distinct_classes(self) -> range:
        """One K serves if nothing depends on it."""
        return self.classes if self.has_classes else self.classes[:1]

    def shapes(self, classes: int, orders: Iterable[Preorder] = ()) -> Shapes:
        """`orders` has one for each of `ordered`."""
        own = dict(zip(self.ordered, orders, strict=True))
        first = next(iter(own.values()), None)
        return {name: Shape(classes, own.get(name, first)) for name in self.domains}

    def _orders_in(self, case: Case) -> Iterator[Preorder]:
        return (domain.order_of(case[name]) for name, domain in self.ordered.items())

    def shapes_of(self, case: Case) -> Shapes | None:
        """`None` if the case is not one of ours."""
        orders = list(self._orders_in(case))
        if not all(map(OrderedDomain.allows, self.ordered.values(), orders, strict=True)):
            return None
        for classes in self.classes:
            shapes = self.shapes(classes, orders)
            if all(d.contains(case[name], shapes[name]) for name, d in self.domains.items()):
                return shapes
        return None

    def write(self, case: Case) -> JsonObject:
        return {name: domain.write(case[name]) for name, domain in self.domains.items()}

    def read(self, stored: Mapping[str, object]) -> Case:
        case = {name: domain.read(entry(stored, name)) for name, domain in self.domains.items()}
        if self.shapes_of(case) is None:
            raise InputError(
                "its values are not of the kinds and sizes that the statement is about"
            )
        return case

    def drawn(self, max_points: Mapping[int, int] | None = None) -> st.SearchStrategy[Case]:
        """`max_points` gives the largest order for each K."""

        def with_classes(classes: int) -> st.SearchStrategy[Case]:
            shape = Shape(classes, max_points=(max_points or {}).get(classes, 1))
            first = {
                name: domain.drawn(shape)
                for name, domain in self.domains.items()
                if not domain.is_vector
            }
            drawn = st.fixed_dictionaries(first)
            if len(first) == len(self.domains):
                return drawn
            return drawn.flatmap(lambda case: self._with_vectors(case, classes))

        counts = self.distinct_classes
        return for_some_classes(with_classes, counts[0], counts[-1])

    def _with_vectors(self, case: Case, classes: int) -> st.SearchStrategy[Case]:
        shapes = self.shapes(classes, self._orders_in(case))
        return st.fixed_dictionaries(
            {
                name: st.just(case[name]) if name in case else domain.drawn(shapes[name])
                for name, domain in self.domains.items()
            }
        )
