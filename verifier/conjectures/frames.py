"""The orders of a case, and what is listed on them, with a count of that work."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import permutations, product
from math import prod

from verifier.core.errors import UndecidedError
from verifier.core.order import Preorder
from verifier.domains.parameters import Case, Parameters, Shapes
from verifier.engines.isomorphism import POSET_COUNTS, PREORDER_COUNTS, posets, tied_preorders

ONE_NUMBERING = "each order in one numbering of its points"
_MOST_CASES_ON_AN_ORDER = 2_000_000


@cache
def orders_of(size: int, *, ties: bool, renumbered: bool = False) -> list[Preorder]:
    """One of each isomorphism class, or with `renumbered` every one."""
    relations = [*posets(size), *(tied_preorders(size) if ties else ())]
    orders = [Preorder.from_down_sets(relation) for relation in relations]
    if not renumbered:
        return orders
    numberings = list(permutations(range(size)))
    return list(dict.fromkeys(order.restricted(own) for order in orders for own in numberings))


def shapes_on(
    parameters: Parameters, classes: int, first: Preorder, points: int, renumbered: bool = False
) -> Iterator[Shapes]:
    """With this as the first parameter's order, and each other order of up to `points` points."""
    own, *others = parameters.ordered.values()
    if not own.allows(first):
        return
    choices = [
        [
            order
            for size in range(1, points + 1)
            for order in orders_of(size, ties=domain.ties, renumbered=renumbered)
        ]
        for domain in others
    ]
    for orders in product([first], *choices):
        yield parameters.shapes(classes, orders)


def cases_of(parameters: Parameters, shapes: Shapes, sizes: Mapping[str, int]) -> Iterable[Case]:
    """Every combination of values for the parameters in `sizes`."""
    domains = parameters.domains
    count = prod(domains[name].count_up_to(shapes[name], size) for name, size in sizes.items())
    if count > _MOST_CASES_ON_AN_ORDER:
        raise UndecidedError(
            f"there are more than {_MOST_CASES_ON_AN_ORDER:,} cases to list at once"
        )
    values = [domains[name].listed_up_to(shapes[name], size) for name, size in sizes.items()]
    return (dict(zip(sizes, chosen, strict=True)) for chosen in product(*values))


def count_cases(parameters: Parameters, classes: int, points: int, sizes: Mapping[str, int]) -> int:
    """About how many there are on all orders of up to `points` points."""

    def count(name: str, points: int) -> int:
        shape = parameters.shapes(classes, [Preorder(points)] * len(parameters.ordered))[name]
        return parameters.domains[name].count_up_to(shape, sizes[name]) if name in sizes else 1

    vectors = [name for name, domain in parameters.domains.items() if domain.is_vector]
    alone = [name for name in parameters.domains if name not in parameters.ordered]
    if parameters.ordered:
        alone = [name for name in alone if name not in vectors]
    total = prod(count(name, 1) for name in alone)
    for name, domain in parameters.ordered.items():
        total *= sum(
            _count_orders(size, ties=domain.ties) * prod(count(on, size) for on in (name, *vectors))
            for size in range(1, points + 1)
        )
    return total


def _count_orders(size: int, *, ties: bool) -> int:
    counts = PREORDER_COUNTS if ties and size <= len(PREORDER_COUNTS) else POSET_COUNTS
    return counts[size - 1]
