"""Our side of the JSON lines that an implementation speaks. See docs/conformance.md."""

import json
from dataclasses import dataclass

from verifier.conformance.case import Case
from verifier.conformance.faults import Fault, Kind


@dataclass(frozen=True)
class Answer:
    """Not yet judged, so it may be any JSON."""

    value: object


def request_line(contract: str, dtype: str, case: Case) -> str:
    return json.dumps({"contract": contract, "dtype": dtype, **case.to_json()})


def read_reply(line: bytes) -> Answer | Fault:
    try:
        reply = json.loads(line)
    except ValueError, RecursionError:
        reply = None
    match reply:
        case {"changed": [name, *_]}:
            cause = "the inputs must be left as they were"
            return Fault(Kind.CHANGED_INPUT, cause, f"{name} changed")
        case {"result": result}:
            return Answer(result)
        case {"refused": why}:
            return Fault(Kind.REFUSAL, "a valid input must not be refused", str(why)[:400])
        case {"error": why}:
            return Fault(Kind.CRASH, "it must not raise an error", str(why)[:400])
    # After a stray line, no later reply can be matched with its request.
    text = line[:200].decode(errors="replace").strip()
    return Fault(Kind.CRASH, "each reply must be one line of the protocol", text, is_fatal=True)
