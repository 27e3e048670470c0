"""What a program needs of another library's files.

A reader gives residues as Ringsmith holds them, whatever the library's roots and representation,
so nothing beyond it knows where a value came from.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar

from ringsmith._base.errors import FileError, InputError
from ringsmith._base.words import Words
from ringsmith._he.types import Context, Type

START_BYTES = 512  # by which a format knows its files

Writer = Callable[[Type, Words], bytes]


@dataclass(frozen=True)
class Received:
    """A client's ciphertext."""

    type: Type
    residues: Words
    answer: Writer  # writes a result so that the same client can read it
    owner: str | None = None  # the library's name for the secret key


class Format(ABC):
    """The files come from strangers, so a method checks every size and residue.

    It raises `FileError` for a file that is damaged or of another kind, and `InputError` for one
    that does not suit the context.
    """

    name: ClassVar[str]  # of the library

    @abstractmethod
    def recognises(self, start: bytes) -> bool:
        """Whether a file is this library's, by its first `START_BYTES` or fewer."""

    @abstractmethod
    def ciphertext(self, data: bytes, wanted: Type) -> Received:
        """A ciphertext of the context of `wanted`. The caller compares their types."""

    def plaintext(self, _data: bytes, _wanted: Type, /) -> tuple[Type, Words]:
        """A plaintext of the wanted type's context. The caller compares their types."""
        raise InputError(f"{self.name}'s plaintexts are not read; pass the values themselves")

    @abstractmethod
    def keys(self, data: bytes, context: Context, elements: Collection[int]) -> dict[int, Words]:
        """Those of the keys for these Galois elements, or `RELINEARIZATION`, that the file has."""

    @abstractmethod
    def key_elements(self, data: bytes, context: Context) -> set[int]:
        """The Galois elements, or `RELINEARIZATION`, of all the file's keys."""

    def owner_of_keys(self, _data: bytes, _context: Context, /) -> str | None:
        """The library's name for the secret key that the keys are under, if it has such names."""
        return None


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put a file's name before what a reader says of it."""
    try:
        yield
    except (FileError, InputError) as error:
        raise type(error)(f"{name}: {error}") from None
