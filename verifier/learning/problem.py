"""A learner together with a finite distribution, from Python values or from a problem file."""

import inspect
import tomllib
from annotationlib import Format
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from pathlib import Path
from typing import Self

from verifier.core.distribution import Distribution
from verifier.core.errors import InputError
from verifier.core.exact import listed, ratio_text, rational, shown, whole
from verifier.core.json_object import JsonObject
from verifier.core.json_values import entry
from verifier.core.loading import load_object
from verifier.files.text import read_text
from verifier.learning import builtin
from verifier.learning.learners import ERM, Learner

MAX_ATOMS = 1_000


@dataclass(frozen=True)
class Problem:
    atoms: Sequence[object]
    chances: Sequence[Fraction]
    learner: Learner
    erm: ERM | None = None
    # The problem as data, if it can be rebuilt without running anyone's code.
    document: JsonObject | None = None

    @classmethod
    def of(
        cls, learner: object, distribution: object, loss: object = None, ignores_order: bool = False
    ) -> Self:
        if isinstance(distribution, Mapping):
            return cls._build(
                learner, list(distribution), list(distribution.values()), loss, ignores_order
            )
        chances = listed(getattr(distribution, "probabilities", distribution), "the distribution")
        return cls._build(learner, list(range(len(chances))), chances, loss, ignores_order)

    @classmethod
    def _build(
        cls,
        learner: object,
        atoms: Sequence[object],
        given: Sequence[object],
        loss: object,
        ignores_order: bool,
    ) -> Self:
        whole(len(atoms), "the number of atoms", 1, MAX_ATOMS)
        chances = Distribution(given).probabilities
        if isinstance(learner, ERM):
            if len(learner.losses[0]) != len(atoms):
                raise InputError(
                    f"the losses cover {len(learner.losses[0])} atoms, not {len(atoms)}"
                )
            rule = {
                "name": "erm",
                "ties": learner.ties,
                "losses": [list(map(ratio_text, row)) for row in learner.losses],
            }
            document = {"atoms": [{"probability": str(p)} for p in chances], "learner": rule}
            return cls(range(len(atoms)), chances, learner.by_definition(), learner, document)
        if isinstance(learner, str):
            examples = [
                {"x": list(map(str, x)), "y": str(y), "probability": str(p)}
                for (x, y), p in zip(builtin.read_atoms(atoms), chances, strict=True)
            ]
            return cls.from_document(
                {"atoms": examples, "learner": {"name": learner} | ({"loss": loss} if loss else {})}
            )
        if not isinstance(learner, Learner):
            if hasattr(learner, "get_params"):
                learner = builtin.from_estimator(learner, loss)
                atoms = builtin.read_atoms(atoms)
            elif callable(learner) and callable(loss):
                learner = Learner(learner, loss)
            else:
                raise InputError("give an ERM, a name, an estimator, or a function with its `loss`")
        if ignores_order:
            learner = replace(
                learner, ignores_order=True, name=f"{learner.name}, declared to ignore order"
            )
        return cls(atoms, chances, learner)

    @staticmethod
    def names_code(document: JsonObject) -> bool:
        """Whether its learner is a user's or a library's, and not one of ours."""
        return entry(entry(document, "learner"), "name") in ("python", "scikit-learn")

    @classmethod
    def from_document(cls, document: JsonObject, code_folder: Path | None = None) -> Self:
        """Python named in the document runs only if `code_folder` says where it is."""
        records = listed(entry(document, "atoms"), "the atoms")
        given = entry(document, "learner")
        chances = [entry(record, "probability") for record in records]
        name = entry(given, "name")
        options = {key: value for key, value in given.items() if key not in ("name", "loss_range")}
        if name == "erm":
            return cls._build(
                _call(ERM, name, **options), list(range(len(records))), chances, None, False
            )
        atoms = [(entry(record, "x"), entry(record, "y")) for record in records]
        exact = builtin.read_atoms(atoms)
        ignores_order = options.pop("ignores_order", False) is True
        if name == "python":
            if code_folder is None:
                raise InputError("this problem names Python code; pass --run-code if you trust it")
            learner = _call(_from_code, name, code_folder, **options)
            plain = [
                (x if isinstance(raw, list) else x[0], y)
                for (x, y), (raw, _) in zip(exact, atoms, strict=True)
            ]
            return cls._build(learner, plain, chances, None, ignores_order)
        if name == "scikit-learn":
            return cls._build(
                _call(_from_scikit_learn, name, **options), exact, chances, None, ignores_order
            )
        if not isinstance(name, str) or name not in builtin.NAMED:
            known = ", ".join(["erm", *builtin.NAMED, "scikit-learn", "python"])
            raise InputError(f"unknown learner {shown(name)}; choose from {known}")
        problem = cls._build(
            _call(builtin.NAMED[name], name, exact, **options), exact, chances, None, False
        )
        return replace(problem, document=_as_text(document))

    @classmethod
    def from_file(cls, path: Path, run_code: bool = False) -> Problem:
        try:
            document = tomllib.loads(read_text(path), parse_float=Decimal)
        except RecursionError:
            raise InputError(f"{path} is nested too deeply") from None
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{path} is not valid TOML: {error}") from None
        problem = cls.from_document(document, path.parent if run_code else None)
        return problem.with_loss_range(document["learner"].get("loss_range"))

    def with_loss_range(self, ends: object) -> Problem:
        """`ends` is the user's promise, which each loss that is seen must keep."""
        if ends is None:
            return self
        bounds = [
            rational(end, "an end of the loss range") for end in listed(ends, "the loss range")
        ]
        if len(bounds) != 2 or bounds[0] > bounds[1]:
            raise InputError("the loss range is the least and the greatest loss")
        return replace(self, learner=replace(self.learner, loss_range=(bounds[0], bounds[1])))

    def with_chances(self, chances: Sequence[Fraction]) -> Problem:
        document = self.document
        if document is not None:
            atoms = [
                {**atom, "probability": str(p)}
                for atom, p in zip(document["atoms"], chances, strict=True)
            ]
            document = {**document, "atoms": atoms}
        return replace(self, chances=chances, document=document)


def _call[Made](
    function: Callable[..., Made], name: str, /, *arguments: object, **options: object
) -> Made:
    try:
        inspect.signature(function, annotation_format=Format.STRING).bind(*arguments, **options)
    except TypeError as error:
        raise InputError(f"the learner {name}: {error}") from None
    return function(*arguments, **options)


def _from_code(folder: Path, /, fit: str, loss: str) -> Learner:
    return Learner(load_object(str(fit), folder), load_object(str(loss), folder), name=str(fit))


def _from_scikit_learn(
    estimator: str, parameters: JsonObject | None = None, loss: str | None = None
) -> Learner:
    module, _, name = str(estimator).rpartition(".")
    if not module.startswith("sklearn.") or "._" in module or ".tests" in module:
        raise InputError(
            "the estimator must be a public class of scikit-learn, such as sklearn.svm.SVC"
        )
    try:
        kind = getattr(import_module(module), name)
        if not (isinstance(kind, type) and hasattr(kind, "fit") and hasattr(kind, "get_params")):
            raise TypeError("it is not an estimator")
        given = {
            k: float(v) if isinstance(v, Decimal) else v for k, v in dict(parameters or {}).items()
        }
        return builtin.from_estimator(kind(**given), loss)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"cannot make {estimator}: {error}") from None


def _as_text(document: Mapping[str, object]) -> JsonObject:
    def text(value: object) -> object:
        if isinstance(value, Mapping):
            return _as_text(value)
        return list(map(text, value)) if isinstance(value, list) else str(value)

    return {key: text(value) for key, value in document.items()}
