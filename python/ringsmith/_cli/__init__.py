"""The `ringsmith` command. Each subcommand is a module with `configure` and `execute`."""

import argparse
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from ringsmith._base import files, text, tools
from ringsmith._base.errors import Error
from ringsmith._base.version import VERSION
from ringsmith._cli import (
    bench,
    check,
    compile,  # noqa: A004
    demo,
    export,
    inspect,
    run,
    signature,
    tune,
)

_COMMANDS = {
    "compile": compile,
    "tune": tune,
    "run": run,
    "bench": bench,
    "inspect": inspect,
    "signature": signature,
    "check": check,
    "export": export,
    "demo": demo,
}
_USAGE_ERROR = 2
_INTERRUPTED = 130


class _UsageError(Exception):
    pass


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise _UsageError(f"{message} (see `{self.prog} --help`)")


class _CMakeDir(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **_more: object) -> None:
        try:
            print(tools.cmake_package())
        except Error as error:
            parser.exit(_fail(error, 1))
        parser.exit()


def entry_point() -> int:
    """`main` for a process of its own, in which SIGTERM leaves no half-written file."""
    if signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, _terminate)
    return main()


def _terminate(number: int, _frame: object) -> None:
    files.remove_unfinished()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # The locale may lack a name's letters.
    try:
        arguments = build_parser().parse_args(argv)
    except _UsageError as error:
        return _fail(error, _USAGE_ERROR)
    return _execute(arguments)


def _execute(arguments: argparse.Namespace) -> int:
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            status: int = arguments.execute(arguments)
        sys.stdout.flush()
    except Error as error:
        return _fail(error, arguments.failure)
    except MemoryError:
        return _fail("out of memory", arguments.failure)
    except KeyboardInterrupt:
        return _fail("interrupted", _INTERRUPTED)
    except OSError as error:
        # Files report their own errors, so this is standard output. Python would flush it again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return int(arguments.failure)
        return _fail(error, arguments.failure)
    return status


def build_parser() -> _Parser:
    parser = _Parser(
        prog="ringsmith",
        description="Compile homomorphic-encryption programs for a GPU or a CPU, and run them.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"ringsmith {VERSION}")
    parser.add_argument(
        "--cmake-dir", action=_CMakeDir, nargs=0, help="print Ringsmith_DIR for CMake, and exit"
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module in _COMMANDS.items():
        command = commands.add_parser(
            name, help=module.SUMMARY, description=module.SUMMARY, allow_abbrev=False
        )
        command.set_defaults(execute=module.execute, failure=1)
        module.configure(command)
    return parser


def _fail(message: object, status: int) -> int:
    print("error:", *text.shortened(str(message)).splitlines(), file=sys.stderr)
    return status


def _show_warning(message: Warning | str, *_where: object, **_more: object) -> None:
    print(f"warning: {text.shortened(str(message))}", file=sys.stderr)
