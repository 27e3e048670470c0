"""Finds the line of the user's program that an operation or an exception comes from."""

import inspect
import os
import sysconfig
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from types import CodeType
from typing import NamedTuple

from ringsmith._base.errors import CompileError, Error

_PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"
_LIBRARIES = ("<frozen ", *(sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib")))


class Location(NamedTuple):
    file: str
    line: int
    column: int


def caller(boundary: CodeType) -> Location | None:
    """The innermost line outside Ringsmith that runs within a call of `boundary`, if any."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_code is not boundary:
        code = frame.f_code
        if not code.co_filename.startswith(_PACKAGE):
            return Location(code.co_filename, frame.f_lineno, _column(code, frame.f_lasti))
        frame = frame.f_back
    return None


def _column(code: CodeType, offset: int) -> int:
    positions = getattr(code, "co_positions", None)  # from Python 3.11
    if positions is None:
        return 1
    _, _, column, _ = next(islice(positions(), offset // 2, None))
    return int(column or 0) + 1


@contextmanager
def user_code() -> Iterator[None]:
    """Turn what the enclosed code raises into an `Error` that starts with the user's line."""
    try:
        yield
    except Error as error:
        error.args = (_located(error),)
        raise
    except SyntaxError as error:
        where = f"{error.filename}:{error.lineno}: " if error.filename else ""
        raise CompileError(f"{where}{type(error).__name__}: {error.msg}") from error
    except (Exception, SystemExit) as error:
        raise CompileError(_located(error, f"{type(error).__name__}: ")) from error


@contextmanager
def at_caller() -> Iterator[None]:
    """Start the message of an `Error` with the line that called into Ringsmith."""
    try:
        yield
    except Error as error:
        error.args = (f"{prefix(_outside())}{error}",)
        raise


@contextmanager
def at(location: Location | None) -> Iterator[None]:
    """Start the message of an `Error` with a line that was recorded earlier."""
    try:
        yield
    except Error as error:
        error.args = (f"{prefix(location)}{error}",)
        raise


def warn(message: str, location: Location | None = None) -> None:
    """Warn at a recorded line, or else at the line that called into Ringsmith."""
    location = location or _outside()
    file, line, _ = location or ("ringsmith", 0, 0)
    warnings.warn_explicit(f"{prefix(location)}{message}", UserWarning, file, line)


def prefix(location: Location | None) -> str:
    return f"{location.file}:{location.line}: " if location else ""


def _outside() -> Location | None:
    frames = traceback.walk_stack(inspect.currentframe())
    places = (Location(frame.f_code.co_filename, line, 1) for frame, line in frames)
    return next((p for p in places if not p.file.startswith((_PACKAGE, *_LIBRARIES))), None)


def _located(error: BaseException, label: str = "") -> str:
    """The error's message after the user's line, which is not given twice."""
    origin = _origin(error)
    return f"{origin}{label}{str(error).removeprefix(origin)}"


def _origin(error: BaseException) -> str:
    """`file:line: ` of the innermost frame that is the user's, or failing that a library's."""
    frames = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_code.co_filename.startswith(_PACKAGE)
    ]
    own = [frame for frame in frames if not frame[0].startswith(_LIBRARIES)] or frames
    if not own:
        return ""
    file, line = own[-1]
    return f"{file}:{line}: "
