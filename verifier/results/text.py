"""Display blocks as plain text, for the terminal, for failing tests and for JUnit."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from verifier.results.blocks import Block, Code, Field, Fields, Sentence, Table, Witness, joined

_WIDTH = 96


def printable(text: str) -> str:
    """Control characters would steer a terminal, and XML forbids them."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    texts = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in texts]


def field_lines(rows: Sequence[Field]) -> list[str]:
    """Neighbours with as many cells line up."""
    name_width = max((len(printable(row.name)) for row in rows), default=0)
    lines = []
    for _, neighbours in groupby(rows, key=lambda row: len(row.cells)):
        padded = [[printable(row.name).ljust(name_width), *row.cells] for row in neighbours]
        lines += _aligned(padded)
    return lines


def _without_pictures(blocks: Iterable[Block]) -> Iterator[Sentence | Fields | Table | Code]:
    for block in blocks:
        match block:
            case Witness():
                yield from _without_pictures(block.blocks)
            case Sentence() | Fields() | Table() | Code():
                yield block


def block_lines(blocks: Iterable[Block], closing_fields: Sequence[Field] = ()) -> list[str]:
    """The fields that come first make one list, which `closing_fields` end."""
    opening, *parts = joined([Fields([]), *_without_pictures(blocks)])
    assert isinstance(opening, Fields)
    lines = field_lines([*opening.rows, *closing_fields])
    for part in parts:
        match part:
            case Sentence():
                lines += ["", *textwrap.wrap(printable(part.text), _WIDTH)]
            case Fields():
                lines += [f"  {line}" for line in field_lines(part.rows)]
            case Table():
                lines += ["", *(f"  {line}" for line in _aligned([part.header, *part.rows]))]
            case Code():
                lines += ["", *(f"  {printable(line)}" for line in part.text.splitlines())]
    return lines
