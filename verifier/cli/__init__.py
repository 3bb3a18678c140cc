"""The `monocheck` command. Each subcommand imports what it needs when it runs."""

import gc
import io
import os
import sys
import traceback
from collections.abc import Sequence

import click

from verifier.cli.audit import audit
from verifier.cli.catalogue import list_claims, recheck, verify
from verifier.cli.conform import conform
from verifier.cli.learning import curve, erm
from verifier.cli.loss import loss
from verifier.cli.tables import relabel, reproduce
from verifier.cli.training import training_loss
from verifier.core.errors import InputError
from verifier.core.garbage import collect_seldom
from verifier.results.budget import has_left_work_behind
from verifier.results.text import printable
from verifier.results.verdicts import ExitCode

_INTERRUPTED = 130


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="monocheck")
def monocheck() -> None:
    """A verification suite for monotone machine learning.

    Exit codes: 0, all as expected; 1, something is contradicted; 2, bad input; 3, undecided.
    """


for _command in (
    list_claims,
    verify,
    recheck,
    loss,
    training_loss,
    curve,
    erm,
    conform,
    relabel,
    audit,
    reproduce,
):
    monocheck.add_command(_command)


def main(arguments: Sequence[str] | None = None) -> int:
    collect_seldom()
    code = _run(list(sys.argv[1:] if arguments is None else arguments))
    if arguments is not None:  # the process is the caller's, and goes on
        return code
    if has_left_work_behind():
        # An orderly exit would free the memory that the abandoned work is still using.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)
    gc.freeze()  # or Python takes the libraries apart, object by object, before it exits
    return code


def _run(arguments: list[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # statements hold symbols such as ⪯
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        code = monocheck.main(arguments, "monocheck", standalone_mode=False, obj=arguments)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
    except click.ClickException as error:
        _complain(error.format_message())
    except (InputError, OSError) as error:
        _complain(str(error))
    except click.Abort:
        _complain("interrupted; `verify` goes on from here if it is run again")
        return _INTERRUPTED
    except MemoryError:
        _complain("nothing shown, because memory ran out")
        return ExitCode.OPEN
    except Exception as error:  # a traceback would exit 1, which means a contradiction
        if os.environ.get("MONOCHECK_TRACEBACK"):
            traceback.print_exc()
        _complain(
            f"nothing shown, because of an internal error ({type(error).__name__}: {error}); "
            "set MONOCHECK_TRACEBACK=1 to see where"
        )
        return ExitCode.OPEN
    else:
        return int(code or ExitCode.OK)
    return ExitCode.BAD_INPUT


def _complain(message: str) -> None:
    click.echo(f"monocheck: {printable(' '.join(message.split()))}", err=True)
