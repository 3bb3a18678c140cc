"""A conjecture that stands in a test file, as one pytest test."""

import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

from verifier.conjectures.declaring import Conjecture, conjecture
from verifier.execution.own_claims import claims_in
from verifier.execution.runner import lost_result
from verifier.execution.testing import Place, record, run_as_test
from verifier.results.record import Record
from verifier.results.verdicts import Expected


class ConjectureItem(pytest.Item):
    claim: Conjecture
    place: Place

    def setup(self) -> None:
        # This stays in the report if the process dies.
        record(self, self.place, [lost_result(self.claim, self.claim.checks[0].method)])

    def runtest(self) -> None:
        run_as_test(self, self.place, self.claim, self.claim.checks)

    def reportinfo(self) -> tuple[Path, int, str]:
        code = getattr(self.claim.predicate.function, "__code__", None)
        return self.path, code.co_firstlineno - 1 if code else 0, self.name


def items_for(
    collector: pytest.Module | pytest.Class, name: str, value: object
) -> list[pytest.Item]:
    """For a conjecture that was made here, or for each in a list that has no name of its own."""
    value, marks = _unwrapped(value)
    namespace = vars(collector.obj)
    items: list[pytest.Item] = []
    for claim in claims_in(value):
        if not isinstance(claim, Conjecture) or _is_imported(claim, collector.module.__name__):
            continue
        if claim is not value and any(claim is other for other in namespace.values()):
            continue
        own_name = name if claim is value else f"{name}[{claim.id}]"
        item = ConjectureItem.from_parent(collector, name=own_name)
        item.claim = claim
        item.place = (collector.nodeid, list(namespace).index(name) if name in namespace else 0)
        item.own_markers += getattr(claim.predicate.function, "pytestmark", ())
        for mark in marks:
            item.add_marker(mark)
        items.append(item)
    return items


def _unwrapped(value: object) -> tuple[object, list[pytest.MarkDecorator]]:
    """A mark takes anything but a function or a class as one more argument."""
    if type(value) is staticmethod:
        return _unwrapped(value.__func__)
    if type(value) is not pytest.MarkDecorator or not value.args:
        return value, []
    *arguments, marked = value.args
    inner, marks = _unwrapped(marked)
    if not claims_in(inner):
        return value, []
    mark = getattr(pytest.mark, value.name).with_args(*arguments, **value.kwargs)
    return inner, [*marks, mark]


def _is_imported(claim: Conjecture, module_name: str) -> bool:
    """A test may import a false one, to show that it is refuted."""
    home = sys.modules.get(claim.predicate.function.__module__)
    if home is None or home.__name__ == module_name:
        return False
    return any(own is claim for value in vars(home).values() for own in claims_in(value))


def outline(stored: Record) -> Conjecture:
    """Enough of a conjecture to show its result, in a process that has not loaded it."""

    def unloaded(number: Fraction) -> None:
        raise NotImplementedError

    claim = conjecture(stored.statement, holds=stored.expected is Expected.HOLDS)(unloaded)
    return replace(claim, id=stored.id)
