"""The result of a relabelling, and the columns that it adds to the table."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from msgspec.structs import replace

from verifier.certificates import certificate_to_json
from verifier.core.errors import InputError
from verifier.files.grid import ReadOptions
from verifier.files.hashing import file_hash
from verifier.files.records import Records
from verifier.files.tables import read_table
from verifier.relabelling.columns import Request
from verifier.relabelling.evidence import (
    NOT_STORED,
    RELABEL_ID,
    STATEMENT,
    STORED,
    RelabelEvidence,
    problem_hash,
    table_scope,
)
from verifier.relabelling.solving import SIDES, solve_table
from verifier.results.builder import ResultBuilder
from verifier.results.result import Result
from verifier.results.verdicts import Verdict

MOST_STORED_ROWS = 5_000
_MOST_TITLE_ROWS = 200


@dataclass(frozen=True)
class Repair:
    result: Result
    # The rows to write back, and their two new columns by name. A skipped row has empty cells.
    records: Records
    columns: dict[str, list[str]]


def relabel(
    path: Path, options: ReadOptions, request: Request, written_to: str | None = None
) -> Repair:
    builder = ResultBuilder(RELABEL_ID, STATEMENT)
    solved = solve_table(path, options, request)
    proof = solved.fit.certificate
    rows = proof.points.size
    cells = rows * len(proof.classes.numerators)
    is_stored = rows <= MOST_STORED_ROWS and cells <= 10 * MOST_STORED_ROWS
    certificate = certificate_to_json(proof) if is_stored else None
    values = replace(
        solved.values,
        problem_sha256=problem_hash(certificate) if certificate else None,
        table_file=str(path),
        sha256=file_hash(path),
        loss_sha256=file_hash(Path(request.loss)),
        read_options=options,
        request=request,
        written_to=written_to,
    )
    result = builder.result(
        RelabelEvidence(certificate, values),
        method=STORED if is_stored else NOT_STORED,
        verdict=Verdict.PROVED,
        scope=table_scope(rows, request),
        cases=1,
    )
    return Repair(result, solved.everything, solved.new_columns())


def is_earlier_output(path: Path, options: ReadOptions, target: str) -> bool:
    """Whether a file is a table that ends in the two columns that `relabel` adds."""
    names = [f"{target}{side}" for side in SIDES]
    # The top is quick to read, but may end within a quoted cell.
    for only_the_top, sheet in product((True, False), {None, options.sheet}):
        with suppress(InputError):
            table = read_table(path, ReadOptions(sheet), names, only_the_top=only_the_top)
            for row in table.grid.rows[:_MOST_TITLE_ROWS]:
                last_two = [cell for cell in row.cells if cell][-2:]
                if len(last_two) == 2 and all(map(str.endswith, last_two, SIDES, strict=True)):
                    return True
    return False
