"""The parameters of a formula, as users give them and as results store them."""

from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from verifier.core.errors import InputError, require
from verifier.core.exact import ratio_text, rational, shown, whole
from verifier.core.rounding import rounded_cells

type Setting = Mapping[str, Fraction]
type Ranges = Mapping[str, tuple[Fraction, Fraction]]

MAX_PARAMETERS = 8
# Of a loss in which some parameter runs over a range.
MAX_FAMILY_CLASSES = 50


@dataclass(frozen=True)
class Parameters:
    fixed: Setting
    ranges: Ranges
    # The floats that were taken for simple fractions.
    read_as: list[str]


def read_parameters(parameters: Mapping[str, object], reserved: Container[str]) -> Parameters:
    whole(len(parameters), "the number of parameters", 0, MAX_PARAMETERS)
    fixed = {}
    ranges = {}
    read_as = []
    for name, value in parameters.items():
        if name in reserved or name.startswith(("lower", "upper")) or not name.isidentifier():
            raise InputError(f"{shown(name)} cannot be the name of a parameter")
        given = list(value) if isinstance(value, tuple | list) else [value]
        ends = [rational(end, name) for end in given]
        for (_, at), rounded in rounded_cells([given]).items():
            if rounded.fraction is not None:
                ends[at] = rounded.fraction
                read_as.append(f"{name} = {given[at]} as {rounded.fraction}")
        if len(ends) not in (1, 2) or ends[0] > ends[-1]:
            raise InputError(f"the parameter {name} needs a value, or a range from low to high")
        if ends[0] == ends[-1]:
            fixed[name] = ends[0]
        else:
            ranges[name] = (ends[0], ends[1])
    return Parameters(fixed, ranges, read_as)


def stored_ranges(
    ranges: Mapping[str, Sequence[Fraction]] | None, fixed: Collection[str] | None
) -> Ranges:
    for name, ends in (ranges or {}).items():
        require(len(ends) == 2 and ends[0] < ends[1], "a range must go from low to high")
        require(name not in (fixed or ()), "a parameter has a value and a range")
    return {name: (low, high) for name, (low, high) in (ranges or {}).items()}


def is_inside(setting: Setting, ranges: Ranges) -> bool:
    """Whether it gives just these parameters, each a value in its range."""
    return setting.keys() == ranges.keys() and all(
        low <= setting[name] <= high for name, (low, high) in ranges.items()
    )


def ranges_in_words(ranges: Ranges) -> str:
    return " and ".join(f"{name} in [{low}, {high}]" for name, (low, high) in ranges.items())


def setting_in_words(setting: Setting) -> str:
    return ", ".join(f"{name} = {ratio_text(value)}" for name, value in setting.items())
