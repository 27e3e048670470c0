"""What TenSEAL's `serialize` writes: SEAL's files, in the fields of a Protocol Buffers message.

A context has its parameters, a public message with its scale and keys, and perhaps a private one.
A vector has its size, its ciphertexts and, in CKKS, the scale at which TenSEAL will compute on it.
"""

import math
import re
import struct
from collections.abc import Collection
from dataclasses import replace

from ringsmith._base.errors import FileError, InputError
from ringsmith._base.words import Words
from ringsmith._client import conversions
from ringsmith._formats import protobuf
from ringsmith._formats.format import Format, Received
from ringsmith._formats.seal import Seal
from ringsmith._he import scales
from ringsmith._he.interface import RELINEARIZATION
from ringsmith._he.types import Context, Type

_PARAMETERS, _PUBLIC, _PRIVATE = 1, 2, 3  # the fields of a context
_SCALE, _RELINEARIZATION_KEYS, _GALOIS_KEYS = 3, 4, 5  # of its public message
_CIPHERTEXTS = 2  # of a vector, which also has a _SCALE

_SEAL_FILE = rb"[\x80-\xff]{0,9}[\x00-\x7f]\x5e\xa1"  # after its length
_CONTEXT = re.compile(rb"\x0a" + _SEAL_FILE)
_VECTOR = re.compile(rb"(\x0a.{2,500}?)?\x12" + _SEAL_FILE, re.DOTALL)
# The share by which an answer's values may change if its scale is only renamed, as TenSEAL does
# after each of its own products.
_RENAMING = 1e-5


class TenSeal(Format):
    name = "TenSEAL"

    def recognises(self, start: bytes) -> bool:
        return is_context(start) or bool(_VECTOR.match(start))

    def ciphertext(self, data: bytes, wanted: Type) -> Received:
        if is_context(data):
            raise FileError("it is a TenSEAL context, not a vector; pass it as keys=")
        fields = list(protobuf.fields(data))
        files = [field.contents for field in fields if field.number == _CIPHERTEXTS]
        if len(files) != 1:
            raise InputError(
                f"it holds {len(files)} ciphertexts, but an argument is one; "
                f"send vectors of up to {wanted.context.slots} values"
            )
        request = Seal().ciphertext(bytes(files[0]), wanted)
        scale = _scale(data) or request.type.scale

        def answer(kind: Type, residues: Words) -> bytes:
            """With the request's size and scale."""
            file = protobuf.delimited(_CIPHERTEXTS, request.answer(*_at(scale, kind, residues)))
            return b"".join(file if x.number == _CIPHERTEXTS else x.whole for x in fields)

        return replace(request, answer=answer)

    def keys(self, data: bytes, context: Context, elements: Collection[int]) -> dict[int, Words]:
        found: dict[int, Words] = {}
        for number, file in _key_files(data).items():
            if any((g == RELINEARIZATION) == (number == _RELINEARIZATION_KEYS) for g in elements):
                found |= Seal().keys(bytes(file), context, elements)
        return found

    def key_elements(self, data: bytes, context: Context) -> set[int]:
        files = _key_files(data).values()
        return {g for file in files for g in Seal().key_elements(bytes(file), context)}


def is_context(start: bytes) -> bool:
    return bool(_CONTEXT.match(start))


def parameters(context: bytes) -> tuple[bytes, float | None]:
    """SEAL's parameters, and the global scale if there is one."""
    fields = _by_number(context)
    return bytes(fields[_PARAMETERS]), _scale(fields.get(_PUBLIC, b""))


def _key_files(data: bytes) -> dict[int, memoryview]:
    if not is_context(data):
        raise FileError("it is a TenSEAL vector, but keys are in a context")
    fields = _by_number(data)
    if _PRIVATE in fields:
        raise InputError(
            "it holds the client's secret key in place of the evaluation keys; "
            "the client must send serialize(save_secret_key=False)"
        )
    public = _by_number(fields.get(_PUBLIC, b""))
    return {n: public[n] for n in (_RELINEARIZATION_KEYS, _GALOIS_KEYS) if public.get(n)}


def _by_number(message: bytes | memoryview) -> dict[int, memoryview]:
    return {field.number: field.contents for field in protobuf.fields(message)}


def _scale(message: bytes | memoryview) -> float | None:
    """A context that has no scale says -1."""
    field = _by_number(message).get(_SCALE, b"")
    (scale,) = struct.unpack("<d", field) if len(field) == 8 else (0.0,)
    return scale if 1 < scale < math.inf else None


def _at(scale: float, kind: Type, residues: Words) -> tuple[Type, Words]:
    """The result at this scale, for a level if need be. With none left it keeps its own."""
    if scales.close(kind.scale, scale, _RENAMING):
        return replace(kind, scale=scale), residues
    for limbs in filter(None, (kind.limbs, kind.limbs - 1)):
        if (words := conversions.with_scale(kind, residues, limbs, scale)) is not None:
            return replace(kind, limbs=limbs, scale=scale), words
    return kind, residues
