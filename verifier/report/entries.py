"""Results grouped by their statement, as every report lists them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from verifier.results.blocks import Block, Witness, joined
from verifier.results.evidence import Heading
from verifier.results.result import Result, Results
from verifier.results.verdicts import Verdict


@dataclass(frozen=True)
class Entry:
    results: Results

    @property
    def first(self) -> Result:
        return self.results[0]

    @property
    def heading(self) -> Heading:
        return self.first.evidence.heading

    @cached_property
    def _blocks(self) -> list[tuple[Result, Block]]:
        return [(result, block) for result in self.results for block in result.evidence.blocks()]

    @cached_property
    def best_witness(self) -> tuple[Result, Witness] | None:
        """One from an exhaustive search, since that tries simple cases first; or the shortest."""
        found = [(result, block) for result, block in self._blocks if isinstance(block, Witness)]
        return min(found, key=lambda pair: _complexity(pair[0]), default=None)

    @property
    def other_blocks(self) -> list[Block]:
        return joined(block for _, block in self._blocks if not isinstance(block, Witness))


def _complexity(result: Result) -> tuple[bool, int]:
    is_exhaustive = Verdict.EXHAUSTED in result.evidence.methods.get(result.method, ())
    return not is_exhaustive, len(str(result.witness))


def entries_of(results: Iterable[Result]) -> Sequence[Entry]:
    # Conjectures in two test files may share an id.
    groups: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        groups.setdefault((result.id, result.statement), []).append(result)
    return [Entry(Results(group)) for group in groups.values()]
