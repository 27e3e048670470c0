"""What a client must know of a program, and its file: JSON, as docs/reference/client.md has it."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ringsmith._base import files, limits
from ringsmith._base.errors import FileError, InputError
from ringsmith._base.files import File, PathName
from ringsmith._client import storage
from ringsmith._client.switching_keys import checked_limbs
from ringsmith._he import sparse_keys
from ringsmith._he.interface import RELINEARIZATION, Interface, key_name
from ringsmith._he.stored_types import (
    context_from_json,
    context_to_json,
    type_from_json,
    type_to_json,
)
from ringsmith._he.types import Context, Type

_KIND = "a signature"
# A new key may be added freely; a change of meaning needs a new version.
_VERSION = 1


@dataclass(frozen=True, repr=False)
class Signature:
    """A program's context, its types and the keys that it needs, with no code and no constant."""

    context: Any  # a CKKS, BFV or BGV, which a higher layer defines
    inputs: list[Type]
    results: list[Type]
    keys: dict[int, int]  # by Galois element or 0, the most limbs at which each key is used

    def save(self, path: PathName) -> None:
        """Write a file. On failure, one that was there is left as it was."""
        files.write([(path, bytes(self))])

    @classmethod
    def load(cls, file: File) -> Signature:
        """Read a file, given as a path or as bytes."""
        name = files.name_of(file, "the data")
        with files.opened(file, name, limits.SETTINGS_BYTES, any_kind=True) as stream:
            data = stream.read()
        try:
            stored = json.loads(data)
            is_signature = stored["kind"] == _KIND
        except storage.SIGNS_OF_DAMAGE:
            is_signature = False
        if not is_signature:
            raise FileError(f"{name} is not a signature, such as `ringsmith signature` writes")
        if (version := stored.get("version")) != _VERSION:
            raise FileError(
                f"{name} is of version {version!r}, but this Ringsmith reads version {_VERSION}"
            )
        with storage.refusing_damage(name):
            context = context_from_json(stored["context"])
            return cls(
                context,
                [type_from_json(context, kind) for kind in stored["inputs"]],
                [type_from_json(context, kind) for kind in stored["results"]],
                dict(_key(context, key) for key in stored["keys"]),
            )

    def __bytes__(self) -> bytes:
        stored = {
            "kind": _KIND,
            "version": _VERSION,
            "context": context_to_json(self.context),
            "inputs": [type_to_json(kind) for kind in self.inputs],
            "results": [type_to_json(kind) for kind in self.results],
            "keys": [
                {"name": key_name(self.context, element), "element": element, "limbs": limbs}
                for element, limbs in self.keys.items()
            ],
        }
        return f"{json.dumps(stored, indent=2)}\n".encode()

    def __reduce__(self) -> tuple[Callable[[bytes], Signature], tuple[bytes]]:
        return self.load, (bytes(self),)

    def __repr__(self) -> str:
        return f"<Signature {self.inputs} -> {self.results} of {self.context!r}>"


def signature_of(interface: Interface) -> Signature:
    keys = {key.element: key.limbs for key in interface.keys}
    return Signature(interface.context, list(interface.inputs), list(interface.results), keys)


def _key(context: Context, stored: Mapping[str, Any]) -> tuple[int, int]:
    element = stored["element"]
    is_known = type(element) is int and (
        element in range(3, 2 * context.n, 2) or sparse_keys.exists(context, element)
    )
    if not is_known and element != RELINEARIZATION:
        raise InputError(f"{element!r} is not a Galois element")
    return int(element), checked_limbs(sparse_keys.key_context(context, element), stored["limbs"])
