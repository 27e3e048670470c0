"""Lattigo's files, as the arguments, keys and results of a program."""

from ringsmith._base.words import Words
from ringsmith._formats.interop import native
from ringsmith._formats.interop.common import InteropFormat
from ringsmith._he.types import Type
from ringsmith._schemes.conventions import Conventions


class Lattigo(InteropFormat):
    name = "Lattigo"
    # It applies a rotation's automorphism last, but that commutes with exact rounding.
    conventions = Conventions(generator=5, rounding="exact")

    def plaintext(self, data: bytes, wanted: Type) -> tuple[Type, Words]:
        """It is stored as a ciphertext of one part."""
        file = self.ciphertext(data, wanted)
        return file.type, file.residues[0]

    def as_expected(self, result: native.Ciphertext, _kind: Type) -> native.Ciphertext:
        """Lattigo takes each ciphertext's own scale."""
        return result
