"""A cost matrix that is given by a formula."""

import ast
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, product

import numpy as np

from verifier.core.errors import InputError
from verifier.core.loss import class_count
from verifier.core.loss_conditions import Rows
from verifier.core.terms import Term
from verifier.core.time_limit import seconds_left
from verifier.losses.expression import (
    Frame,
    Part,
    Vocabulary,
    compile_formula,
    compile_sum_ranges,
    parse_formula,
    require_few_terms,
)
from verifier.losses.operations import Operations
from verifier.losses.quotients import NotOnRowsError, Quotients
from verifier.losses.reals import Region
from verifier.losses.row_operations import RowOperations
from verifier.losses.verdict import Matrix


@dataclass(frozen=True)
class Formula:
    """The cost of predicting k when the truth is y, both from 1 to K."""

    text: str
    classes: int

    def matrix(self, parameters: Mapping[str, Term]) -> Matrix:
        """The same costs as `rows`, by the quickest way that the formula allows."""
        cost = self.compile(parameters)
        tree = parse_formula(self.text)
        if _drift(tree) == 0:
            edges = chain(product([1], self._labels), product(self._labels[1:], [1]))
            self._count_terms(parameters, edges)
            return Matrix(self._shifted_rows(cost), by_difference=True)
        self._count_terms(parameters, product(self._labels, repeat=2))
        # The limit on sums counts their terms cell by cell.
        has_loop = any(isinstance(node, ast.comprehension) for node in ast.walk(tree))
        rows = None if has_loop else self._whole_rows(parameters, cost)
        return Matrix(rows or self.rows(parameters))

    def rows(
        self, parameters: Mapping[str, Term], region: Region | None = None
    ) -> list[list[Term]]:
        cost = self.compile(parameters, region)
        return [self._row(cost, y) for y in self._labels]

    def compile(self, parameters: Mapping[str, Term], region: Region | None = None) -> Part:
        return self._compile(parameters, Operations(region or Region()))

    def _compile(self, parameters: Mapping[str, Term], operations: Operations) -> Part:
        return compile_formula(self.text, self._vocabulary, parameters, operations)

    def _count_terms(self, parameters: Mapping[str, Term], cells: Iterable[Frame]) -> None:
        """Most sums that are too long can be refused before any term is worked out."""
        ranges = compile_sum_ranges(self.text, self._vocabulary, parameters, Operations(Region()))
        terms = 0
        for cell in cells if ranges else ():
            seconds_left()
            terms += sum(len(members(cell)) for members in ranges)
            require_few_terms(terms)

    @property
    def _vocabulary(self) -> Vocabulary:
        size = class_count(self.classes)
        return Vocabulary(("y", "k"), {"K": size}, sets={"classes": self._labels})

    @property
    def _labels(self) -> range:
        return range(1, self.classes + 1)

    def _row(self, cost: Part, y: int) -> list[Term]:
        seconds_left()
        return [cost((y, k)) for k in self._labels]

    def _shifted_rows(self, cost: Part) -> Rows:
        rows = [self._row(cost, 1)]
        for y in self._labels[1:]:
            rows.append([cost((y, 1)), *rows[-1][:-1]])
        return rows

    def _whole_rows(self, parameters: Mapping[str, Term], cost: Part) -> Rows | None:
        costs = self._compile(parameters, RowOperations(self.classes))
        every_k = Quotients.of(np.array(self._labels))
        zeros = every_k * 0  # they give a row its length if it is the same for all k
        rows = []
        for y in self._labels:
            seconds_left()
            try:
                rows.append(zeros + costs((y, every_k)))
            except NotOnRowsError, InputError:
                self._row(cost, y)  # it names the cell, if one has to be refused
                return None
        return rows


def _drift(node: ast.AST) -> int | None:
    """By how much the value rises when y and k both rise by 1, if its form shows that."""
    match node:
        case ast.Name("y" | "k"):
            return 1
        case ast.BinOp(left, ast.Add() | ast.Sub() as op, right):
            first, second = _drift(left), _drift(right)
            if first is None or second is None:
                return None
            return first + second if isinstance(op, ast.Add) else first - second
        case ast.Compare(left, _, others):
            return None if _shared_drift([left, *others]) is None else 0
        case ast.Call(ast.Name("min" | "max"), arguments):
            return _shared_drift(arguments)
    return 0 if all(_drift(child) == 0 for child in ast.iter_child_nodes(node)) else None


def _shared_drift(nodes: list[ast.expr]) -> int | None:
    drifts = set(map(_drift, nodes))
    return drifts.pop() if len(drifts) == 1 else None
