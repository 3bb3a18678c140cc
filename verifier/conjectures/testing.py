"""A conjecture that stands in a test file, as one pytest test."""

import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

from verifier.conjectures.declaring import Conjecture, conjecture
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


def item_for(
    collector: pytest.Module | pytest.Class, name: str, value: object
) -> ConjectureItem | None:
    """`None` unless the value is a conjecture that was made here, with or without marks."""
    marks = []
    # A mark takes anything but a function or a class as one more argument.
    while type(value) is pytest.MarkDecorator and value.args:
        *arguments, marked = value.args
        marks.append(getattr(pytest.mark, value.name).with_args(*arguments, **value.kwargs))
        value = marked
    if type(value) is not Conjecture or _is_imported(value, collector.module.__name__):
        return None
    item = ConjectureItem.from_parent(collector, name=name)
    item.claim = value
    item.place = (collector.nodeid, _position(collector, name))
    item.own_markers += getattr(value.predicate.function, "pytestmark", ())
    for mark in marks:
        item.add_marker(mark)
    return item


def _position(collector: pytest.Module | pytest.Class, name: str) -> int:
    return next((at for at, own in enumerate(vars(collector.obj)) if own == name), 0)


def _is_imported(claim: Conjecture, module_name: str) -> bool:
    """A test may import a false one, to show that it is refuted."""
    home = sys.modules.get(claim.predicate.function.__module__)
    if home is None or home.__name__ == module_name:
        return False
    return any(value is claim for value in vars(home).values())


def outline(stored: Record) -> Conjecture:
    """Enough of a conjecture to show its result, in a process that has not loaded it."""

    def unloaded(number: Fraction) -> None:
        raise NotImplementedError

    claim = conjecture(stored.statement, holds=stored.expected is Expected.HOLDS)(unloaded)
    return replace(claim, id=stored.id)
