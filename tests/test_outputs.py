"""Output files appear whole, and replace nothing but our own."""

import errno
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import CASES, python

from verifier.files.output import write_files

RELABEL = ("relabel", CASES / "tables/two_rows.csv", "--target=y")
LOSS = ("loss", "--expr=abs(y-k)", "--classes=3")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and pipes")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_two_writers_never_blend(tmp_path):
    path = tmp_path / "results.json"
    texts = [letter * 200_000 for letter in (b"a", b"b")]

    def write_and_read(text):
        write_files({path: text})
        return path.read_bytes()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_and_read, texts * 40)) <= set(texts)
    assert list(tmp_path.iterdir()) == [path]


def test_a_full_disk_leaves_the_old_reports(monocheck, tmp_path, monkeypatch):
    monocheck(*RELABEL)
    before = contents(tmp_path / "reports/latest")
    room = iter(range(3))

    def fill_up(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    assert monocheck(*RELABEL, "--decreasing=x").is_refusal("No space left")
    assert contents(tmp_path / "reports/latest") == before


@posix_only
def test_a_link_is_followed_and_the_mode_is_kept(monocheck, tmp_path):
    (tmp_path / "real.csv").touch(0o600)
    (tmp_path / "link.csv").symlink_to("real.csv")
    assert monocheck(*RELABEL, "-o", "link.csv").code == 0
    assert (tmp_path / "link.csv").is_symlink()
    assert (tmp_path / "real.csv").read_text().startswith("x,y,y_least")
    assert stat.S_IMODE((tmp_path / "real.csv").stat().st_mode) == 0o600


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(monocheck, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    assert monocheck(*RELABEL, "-o", pipe).code == 0
    assert os.read(reader, 100).startswith(b"x,y,y_least")
    os.close(reader)


@pytest.mark.parametrize("name", ["x.xls", "x.arff", "x.csv.gz"])
def test_a_format_that_we_do_not_write_is_refused(monocheck, tmp_path, name):
    assert monocheck(*RELABEL, "-o", name).is_refusal("not written as")
    assert contents(tmp_path) == {}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        *(((*RELABEL, "-o", name), name) for name in ("mine.csv", "mine.json", "mine.xlsx")),
        ((*RELABEL, "--out=."), "relabelled.csv"),
        *(
            ((*LOSS, "--out=."), n)
            for n in ("report.md", "report.html", "results.json", "junit.xml")
        ),
        *((("list", "--out=."), name) for name in ("claims.md", "claims.json")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_only_our_own_output_is_replaced(monocheck, tmp_path, command, name):
    (tmp_path / name).write_text("a,b\n1,2\n")
    assert monocheck(*command).is_refusal(name, "--force")
    assert contents(tmp_path) == {name: b"a,b\n1,2\n"}
    assert monocheck(*command, "--force").code == 0
    assert (tmp_path / name).read_bytes() != b"a,b\n1,2\n"
    assert monocheck(*command).code == 0


def test_pytest_does_not_replace_a_users_report(tmp_path):
    (tmp_path / "report.md").write_text("mine")
    done = python("-m", "pytest", "--monocheck-report=.", cwd=tmp_path)
    assert (done.code, "--monocheck-force" in done.err) == (pytest.ExitCode.USAGE_ERROR, True)
