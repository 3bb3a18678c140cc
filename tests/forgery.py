"""Edits of an honest result, as a careless or a dishonest person might make them."""

import copy
import re
from dataclasses import dataclass
from functools import reduce
from operator import getitem

from verifier import Verdict

FORGED = "all there is"
DROPPED = object()
METHODS = (
    "proof",
    "chosen",
    "exhaustive",
    "random",
    "z3",
    "symbolic",
    "certificate",
    "exact",
    "theorem-1",
)
# One that nothing reads, and the two that a curve's learner may have.
ADDED_KEYS = ("note", "loss_range", "ignores_order")
CONTENTS = ("witness", "certificate", "values")


@dataclass(frozen=True)
class Edit:
    path: tuple
    value: object

    def apply(self, result):
        """An earlier edit may have removed the place, and then this one does nothing."""
        edited = copy.deepcopy(result)
        try:
            holder = reduce(getitem, self.path[:-1], edited)
            if self.value is DROPPED:
                del holder[self.path[-1]]
            else:
                holder[self.path[-1]] = copy.deepcopy(self.value)
        except LookupError, TypeError:
            pass
        return edited


def other_values(value):
    """Near misses first, since those are the ones that a checker lets through."""
    match value:
        case bool():
            return [not value]
        case int():
            return [value + 1, value - 1, 0]
        case float():
            return [value + 1, value / 2, -value]
        case str() if re.fullmatch(r"-?[0-9]+([/.][0-9]+)?", value):
            return ["0", "1", "2", "1/2", "-1", f"1{value.lstrip('-')}"]
        case str():
            near = [re.sub(r"[0-9]", "1", value, count=1), value[:-1]]
            return [FORGED, *near, f"{value} # {FORGED}"]
        case list():
            return [[], value[::-1], value[:-1], value + value[-1:]]
        case dict():
            return [{}, *(value | {key: FORGED} for key in ADDED_KEYS)]
    return [0]


def edits_inside(value, path):
    for other in [*other_values(value), None]:
        if other != value:
            yield Edit(path, other)
    if len(path) > 1:
        yield Edit(path, DROPPED)
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from edits_inside(value[key], (*path, key))


def edits_of(result, others):
    """In groups, so that a long list of values does not crowd out the rest. `others` are honest
    results, whose parts are swapped in."""
    frame = [
        *(Edit(("verdict",), str(verdict)) for verdict in Verdict),
        *(Edit(("method",), method) for method in METHODS),
        *(Edit(("expected",), expected) for expected in ("holds", "fails")),
        *(Edit((name,), FORGED) for name in ("scope", "statement")),
        Edit(("cases",), result["cases"] + 1),
    ]
    swaps = [
        Edit((name,), other[name])
        for other in others
        for name in ("id", "scope", *CONTENTS)
        if other[name] != result[name]
    ]
    groups = [frame, swaps]
    for name in CONTENTS:
        for key, value in (result[name] or {}).items():
            groups.append(list(edits_inside(value, (name, key))))
    return [group for group in groups if group]


def verdict_flips(result):
    """What makes a flipped verdict look consistent: the evidence against it goes too."""
    bare = result | {"witness": None, "certificate": None}
    for verdict in ("proved", "exhausted", "refuted"):
        for method in dict.fromkeys([result["method"], *METHODS]):
            flipped = bare | {"verdict": verdict, "method": method}
            yield flipped
            yield flipped | {"values": {}}
            if result["witness"]:  # whose problem is moved to where a proof keeps it
                problem = {"matrix" if k == "loss" else k: v for k, v in result["witness"].items()}
                for key in ("matrix", "problem"):
                    if key in problem:
                        yield flipped | {"values": {key: problem[key], "sizes": [1, 3]}}
                        yield flipped | {"values": {key: problem[key]}}
