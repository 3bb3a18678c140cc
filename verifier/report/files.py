"""Writing the four report files."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

import msgspec

from verifier.core.result import Run
from verifier.report.junit import render_junit
from verifier.report.pages import render_html, render_markdown

RESULTS_FILE = "results.json"
_PAGES = {"junit.xml": render_junit, "report.md": render_markdown, "report.html": render_html}
REPORT_FILES = (RESULTS_FILE, *_PAGES)


def render_json(run: Run) -> str:
    """One result to a line, which keeps the file short and its changes easy to compare."""
    head = msgspec.json.encode({k: v for k, v in vars(run).items() if k != "results"}).decode()
    lines = ",\n".join(msgspec.json.encode(result).decode() for result in run.results)
    return f'{head[:-1]},"results":[\n{lines}\n]}}\n'


def prepare_folder(folder: Path) -> None:
    """Make the folder, and raise `OSError` if it cannot be written to."""
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()


def write_texts(folder: Path, texts: Mapping[str, str]) -> None:
    prepare_folder(folder)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")


def write_reports(run: Run, folder: Path) -> None:
    # The results go first, so that no fault in a renderer can lose them.
    write_texts(folder, {RESULTS_FILE: render_json(run)})
    write_texts(folder, {name: render(run) for name, render in _PAGES.items()})


def would_overwrite(folder: Path, file: Path) -> bool:
    targets = (folder / name for name in REPORT_FILES)
    return any(target.exists() and target.samefile(file) for target in targets)
