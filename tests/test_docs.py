"""Examples in docstrings and in the docs run as written."""

import doctest
import pkgutil
import re
import shlex
from importlib import import_module

import pytest
from conftest import ROOT, python

import verifier

MODULES = [module.name for module in pkgutil.walk_packages(verifier.__path__, "verifier.")]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# Of each page's commands, in order.
EXIT_CODES = {
    "README.md": [0],
    "audit.md": [1, 0, 1, 0, 1, 0],
    "conformance.md": [1, 1],
    "conjectures.md": [1, 1, 0, 0],
    "learning.md": [1, 0, 1],
    "losses.md": [1, 1, 1, 0, 0, 1],
    "monotone-erm.md": [1, 0, 0],
    "proofs.md": [0],
    "relabel.md": [0],
    "results.md": [1, 0],
    "training-losses.md": [1, 0, 1],
    "verify.md": [0, 0],
}


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    found = {page.name: pattern.findall(page.read_text(encoding="utf-8")) for page in PAGES}
    return [pytest.param(texts, id=name) for name, texts in found.items() if texts]


def test_docstrings():
    outcomes = [doctest.testmod(import_module(name)) for name in MODULES]
    assert sum(outcome.attempted for outcome in outcomes) > 0
    assert sum(outcome.failed for outcome in outcomes) == 0


def test_the_tutorial_quotes_its_file():
    (texts,) = next(page.values for page in blocks("py") if page.id == "conjectures.md")
    source = (ROOT / "examples/tutorial.py").read_text(encoding="utf-8")
    assert source.endswith("\n\n".join(texts))


@pytest.mark.parametrize("texts", blocks("pycon"))
def test_sessions(beside_examples, texts):
    session = doctest.DocTestParser().get_doctest("\n".join(texts), {}, "docs", None, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(session).failed == 0


@pytest.mark.parametrize("texts", blocks("python"))
def test_test_files(beside_examples, tmp_path, texts):
    (tmp_path / "test_example.py").write_text("\n".join(texts), encoding="utf-8")
    done = python("-m", "pytest", "test_example.py", cwd=tmp_path)
    assert done.code == 0, done.out


@pytest.mark.parametrize("texts", blocks("console"))
def test_commands(beside_examples, monocheck, request, texts):
    """Each line shown under a command is in its output; `...` stands for any text. Columns are as
    wide as their longest entry, which depends on the extras installed, so spacing is not compared.
    """
    runs = [run.splitlines() for run in "".join(texts).split("$ ")[1:]]
    for (command, *shown), code in zip(runs, EXIT_CODES[request.node.callspec.id], strict=True):
        done = monocheck(*shlex.split(command)[1:])
        assert done.code == code, command
        output = re.sub(" +", " ", done.out + done.err)
        for line in shown:
            parts = re.sub(" +", " ", line).split("...")
            assert re.search(".*".join(map(re.escape, parts)), output)
