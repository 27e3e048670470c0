"""What the formats of OpenFHE and Lattigo share."""

import functools
from abc import abstractmethod
from collections.abc import Collection
from dataclasses import replace
from typing import ClassVar

from ringsmith._base.errors import InputError
from ringsmith._base.words import Words
from ringsmith._formats.format import Format, Received
from ringsmith._formats.interop import native
from ringsmith._he import noise
from ringsmith._he.types import Context, Type, digit_size, has_extra_prime
from ringsmith._schemes.conventions import Conventions


class InteropFormat(Format):
    conventions: ClassVar[Conventions]  # but for digits, scales and slots, which parameters state

    @property
    def context_function(self) -> str:
        return f"ringsmith.from_{self.name.lower()}"

    def conventions_of(self, parameters: native.Parameters) -> Conventions:
        size = parameters.digit_size * (parameters.digit_size != len(parameters.special_moduli))
        slots = parameters.slots * (parameters.slots != parameters.n // 2)
        return replace(self.conventions, digit_size=size, scales=parameters.scales, slots=slots)

    def recognises(self, start: bytes) -> bool:
        return native.library_of(start) == self.name

    def ciphertext(self, data: bytes, wanted: Type) -> Received:
        context, codec = wanted.context, self._codec(wanted.context)
        file = codec.read_ciphertext(data)
        if file.slots > context.slots:
            raise InputError(
                f"it has {file.slots} slots, but the program has {context.slots}; "
                f"give {self.context_function} slots={file.slots}"
            )

        def answer(kind: Type, residues: Words) -> bytes:
            # A request's slots may be fewer, but a program's constants do not repeat as those do.
            slots = file.slots if context.plain_modulus else context.slots
            result = native.Ciphertext(residues, slots, kind.scale, kind.correction_factor, 1)
            return codec.write_ciphertext(self.as_expected(result, kind), data)

        parts, limbs, _ = file.residues.shape
        kind = Type(context, limbs, parts, file.scale, file.correction_factor)
        if context.plain_modulus and file.scale_degree == 2 and not has_extra_prime(kind):
            kind = replace(kind, noise=noise.of_fresh_product(context))
        return Received(kind, file.residues, answer, file.key_tag or None)

    @abstractmethod
    def as_expected(self, result: native.Ciphertext, kind: Type) -> native.Ciphertext:
        """A result of this type, as the library must have it to go on computing."""

    def keys(self, data: bytes, context: Context, elements: Collection[int]) -> dict[int, Words]:
        return self._codec(context).read_keys(data, elements).residues

    def key_elements(self, data: bytes, context: Context) -> set[int]:
        return self._codec(context).read_keys(data, ()).elements

    def owner_of_keys(self, data: bytes, context: Context) -> str | None:
        return self._codec(context).read_keys(data, ()).key_tag or None

    def _codec(self, context: Context) -> native.Codec:
        if replace(context.conventions, digit_size=0, scales="any", slots=0) != self.conventions:
            raise InputError(
                f"it is a file of {self.name}, but the program is for another library; "
                f"compile it under the context that {self.context_function} gives"
            )
        return _codec(self.name, context)


@functools.lru_cache(maxsize=16)
def _codec(library: str, context: Context) -> native.Codec:
    moduli, size = (context.moduli, context.special_moduli), digit_size(context) or 1
    scales, t = context.conventions.scales, context.plain_modulus
    return native.Codec(native.Parameters(library, scales, context.n, t, *moduli, size))
