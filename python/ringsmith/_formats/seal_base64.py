"""SEAL's files as base64 text, which is how node-seal saves them."""

import base64
from collections.abc import Collection
from dataclasses import replace

from ringsmith._base.errors import FileError
from ringsmith._base.files import SEAL_IN_BASE64, text_of
from ringsmith._base.words import Words
from ringsmith._formats.format import Format, Received
from ringsmith._formats.seal import Seal
from ringsmith._he.types import Context, Type


class SealBase64(Format):
    name = "SEAL in base64"

    def recognises(self, start: bytes) -> bool:
        return bool(SEAL_IN_BASE64.match(start))

    def ciphertext(self, data: bytes, wanted: Type) -> Received:
        request = Seal().ciphertext(decoded(data), wanted)
        return replace(request, answer=lambda *result: base64.b64encode(request.answer(*result)))

    def plaintext(self, data: bytes, wanted: Type) -> tuple[Type, Words]:
        return Seal().plaintext(decoded(data), wanted)

    def keys(self, data: bytes, context: Context, elements: Collection[int]) -> dict[int, Words]:
        return Seal().keys(decoded(data), context, elements)

    def key_elements(self, data: bytes, context: Context) -> set[int]:
        return Seal().key_elements(decoded(data), context)


def decoded(text: bytes) -> bytes:
    """White space is skipped."""
    try:
        return base64.b64decode("".join(text_of(text).split()), validate=True)
    except ValueError:
        raise FileError("its base64 text is cut short or damaged") from None
