"""What the passes have to tell a program's author."""

from typing import NamedTuple

from ringsmith._base.errors import CompileError
from ringsmith._base.locations import Location


class DepthError(CompileError):
    """A program needs more levels or a larger modulus than its context has."""


class Finding(NamedTuple):
    """A reason to doubt a program, which becomes a warning."""

    message: str
    at: Location | None
