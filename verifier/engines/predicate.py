"""Predicates, and the witnesses that break them.

A predicate is a function of core values. Its positional parameters are the case, and their
annotations say how to read a stored witness back. If one is a `Batch`, the predicate answers for
every labelling at once. Keyword-only parameters select a variant.
"""

import inspect
from abc import ABC
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from verifier.core.errors import CertificateError, InputError
from verifier.core.exact import Array, shown
from verifier.core.json_object import JsonObject
from verifier.core.json_values import entry, from_json, to_json
from verifier.core.sample import Batch
from verifier.domains.parameters import Case as Case
from verifier.domains.parameters import Parameters


@dataclass(frozen=True, eq=False)
class Finding:
    """`applies`: the premises are met. `holds`: the conclusion is true. `details` explains a
    failure; it is called only on a single case, so it reads row 0 of a batch."""

    holds: bool | np.bool_ | Array
    applies: bool | np.bool_ | Array = True
    details: Callable[[], Mapping[str, object]] = field(default=dict)
    # Counts for the report, such as how many cases reached a rare branch.
    tallies: Mapping[str, int] = field(default_factory=dict)


NOT_APPLICABLE = Finding(holds=True, applies=False)
type Predicate = Callable[..., Finding]


class PredicateOnDomains(ABC):
    """One whose cases come from domains, which write and read them. It takes no `Batch`."""

    parameters: Parameters


def evaluate(predicate: Predicate, case: Case, tally: Counter[str]) -> tuple[int, Case | None]:
    """How many cases met the premises, up to the first that fails; and that one, on its own."""
    finding = predicate(**case)
    if isinstance(predicate, PredicateOnDomains):
        return int(finding.applies), None if finding.holds else case
    tally.update(finding.tallies)
    size = next((len(value) for value in case.values() if isinstance(value, Batch)), 1)
    applies, holds = (_truths(part, size) for part in (finding.applies, finding.holds))
    failures = applies & ~holds
    if not failures.any():
        return int(applies.sum()), None
    row = int(failures.argmax())
    single = {key: v[row].as_batch() if isinstance(v, Batch) else v for key, v in case.items()}
    return int(applies[: row + 1].sum()), single


def _truths(answers: object, size: int) -> Array:
    truths = np.asarray(answers)
    if truths.dtype != bool or truths.shape not in ((), (size,)):
        raise TypeError("a predicate must answer with one boolean, or one for each labelling")
    return np.broadcast_to(truths, size)


def write_witness(predicate: Predicate, case: Case) -> JsonObject:
    """The failing case as JSON, with the details of its failure as evaluated from that JSON."""
    if isinstance(predicate, PredicateOnDomains):
        inputs = predicate.parameters.write(case)
    else:
        inputs = to_json({key: v[0] if isinstance(v, Batch) else v for key, v in case.items()})
    return {**inputs, **_details_of_failure(predicate, inputs)}


def check_witness(predicate: Predicate, witness: Mapping[str, object]) -> None:
    """Raise `CertificateError` unless the witness breaks the predicate in the way that it says."""
    details = _details_of_failure(predicate, witness)
    for key in witness.keys() - _read(predicate, witness).keys():
        if key not in details:
            raise CertificateError(f"the witness has an unknown field {shown(key)}")
        if witness[key] != details[key]:
            raise CertificateError(f"the witness misstates {key}, which is {shown(details[key])}")


def _read(predicate: Predicate, witness: Mapping[str, object]) -> Case:
    if isinstance(predicate, PredicateOnDomains):
        return predicate.parameters.read(witness)
    parameters = inspect.signature(predicate, eval_str=True).parameters.values()
    kinds = {p.name: p.annotation for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD}
    return {name: from_json(entry(witness, name), kind) for name, kind in kinds.items()}


def _details_of_failure(predicate: Predicate, witness: Mapping[str, object]) -> JsonObject:
    try:
        finding = predicate(**_read(predicate, witness))
    except InputError as error:
        raise CertificateError(f"the witness is malformed: {error}") from None
    if not _truths(finding.applies, 1)[0]:
        raise CertificateError("the witness does not meet the premises")
    if _truths(finding.holds, 1)[0]:
        raise CertificateError("the statement holds for the witness")
    details: JsonObject = to_json(finding.details())
    return details
