"""What users give as a training loss, in the form that the checks take."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from verifier.core.errors import InputError
from verifier.core.exact import shown, whole
from verifier.core.loss import Loss
from verifier.core.names import find_name, name_key
from verifier.files.grid import ReadOptions
from verifier.losses.formula_text import bare_formula
from verifier.losses.parameters import Ranges, read_parameters
from verifier.losses.reading import LossInput
from verifier.losses.training.black_box import BlackBox, UserLoss
from verifier.losses.training.kinds import On, Question, Rule
from verifier.losses.training.named import NAMED_LOSSES, NamedLoss
from verifier.losses.training.problem import MAX_CLASSES, RESERVED_NAMES, Problem
from verifier.losses.training.tables import Tables, Targets
from verifier.losses.training.traced import NotTraceableError
from verifier.losses.training.tracing import trace


@dataclass(frozen=True)
class Request:
    """The arguments of `check_training_loss`."""

    loss: str | UserLoss
    classes: int
    on: str | None = None
    rule: str | None = None
    task: LossInput | None = None
    targets: Targets | None = None
    parameters: Mapping[str, object] = field(default_factory=dict)
    ask: str | Iterable[str] | None = None
    # How to read the files of the task and the targets.
    options: ReadOptions = field(default_factory=ReadOptions)
    true_class: str | None = None


@dataclass(frozen=True)
class Given:
    problem: Problem
    questions: Sequence[Question]
    ranges: Ranges = field(default_factory=dict)
    name: str | None = None
    # How numbers and classes were read, where that was not evident.
    read_as: Sequence[str] = ()
    # Whether a number in it is a rounded float, whose last digits must decide nothing.
    is_rounded: bool = False
    # A function that could not be traced, and why not.
    box: BlackBox | None = None
    not_traced: str | None = None


def read_request(request: Request) -> Given:
    classes = whole(request.classes, "the number of classes", 2, MAX_CLASSES)
    name = _name_of(request.loss)
    named = NAMED_LOSSES.get(name or "")
    on, rule = _prediction(request, named)
    defaults = named.defaults if named else {}
    parameters = read_parameters({**defaults, **request.parameters}, RESERVED_NAMES)
    tables = Tables(request.options, request.true_class, classes)
    task = None if request.task is None else tables.task(request.task)
    targets = None if request.targets is None else tables.targets(request.targets)
    problem = Problem((), classes, on, rule, parameters.fixed, targets, task)
    given = Given(
        problem,
        questions=read_questions(request.ask, on, has_task=task is not None),
        ranges=parameters.ranges,
        name=name,
        read_as=[*parameters.read_as, *tables.read_as],
        is_rounded=tables.are_rounded,
    )
    if not isinstance(request.loss, str):
        return _with_function(given, request.loss)
    text = named.expression if named else request.loss
    if targets is not None and not re.search(r"\bT\s*\[", bare_formula(text)):
        raise InputError("the loss does not use the targets, which an expression calls T[y, k]")
    return replace(given, problem=replace(problem, expressions=[text]))


def _name_of(loss: object) -> str | None:
    """Text is a name if it could not be an expression that depends on the prediction."""
    if not isinstance(loss, str) or not re.fullmatch(r"[\w -]+", loss):
        return None
    if "s" in re.split(r"[ -]", loss):
        return None
    names = list(NAMED_LOSSES)
    return names[find_name(loss, names, "training loss")]


def _choice[Choice: StrEnum](text: object, choices: Sequence[Choice], what: str) -> Choice:
    for choice in choices:
        if isinstance(text, str) and name_key(text) == name_key(choice):
            return choice
    raise InputError(f"{what} is {shown(text)}; it must be one of {', '.join(choices)}")


def _prediction(request: Request, named: NamedLoss | None) -> tuple[On, Rule]:
    usual = named.on if named else On.PROBABILITIES
    on = usual if request.on is None else _choice(request.on, list(On), "the kind of prediction")
    if named and on is not usual:
        raise InputError(f"{request.loss} is a loss on {usual}, not on {on}")
    if request.rule is not None:
        return on, _choice(request.rule, on.rules, f"the rule for {on}")
    return on, (named and named.rule) or on.rules[0]


def read_questions(ask: str | Iterable[str] | None, on: On, *, has_task: bool) -> list[Question]:
    if ask is None:
        return [question for question in Question if not question.why_not(on, has_task)]
    texts = ask.split(",") if isinstance(ask, str) else ask
    names = (str(text).strip().removeprefix("training.") for text in texts)
    questions = [_choice(name, list(Question), "a question") for name in names if name]
    for question in questions:
        if reason := question.why_not(on, has_task):
            raise InputError(f"whether the loss is {question} cannot be asked: {reason}")
    if not questions:
        raise InputError("no question is asked")
    return list(dict.fromkeys(questions))


def _with_function(given: Given, function: UserLoss) -> Given:
    problem = given.problem
    if not callable(function) or isinstance(function, Loss):
        raise InputError(
            f"a training loss is a name, an expression or a function, not {shown(function)}; "
            "for a cost matrix, use check_loss"
        )
    if problem.parameters or given.ranges or problem.targets:
        raise InputError("parameters and targets go with an expression only")
    box = BlackBox.of(function, problem)
    read_as = list(given.read_as)
    if box.first_class == 0:
        read_as.append("the function counts the classes from 0")
    try:
        found = trace(box)
    except NotTraceableError as error:
        return replace(given, read_as=read_as, box=box, not_traced=str(error))
    return replace(
        given,
        problem=found.problem,
        read_as=[*read_as, *found.read_as],
        is_rounded=given.is_rounded or found.is_rounded,
    )
