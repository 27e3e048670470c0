"""What passes between a client and a program: ciphertexts, plaintexts and evaluation keys."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn, TypeVar

import numpy as np
import numpy.typing as npt

from ringsmith._base import locations
from ringsmith._base.errors import InputError
from ringsmith._base.words import Words
from ringsmith._client import encoding
from ringsmith._client.storage import Header, Reader, Stored, checked_residues
from ringsmith._he import slots
from ringsmith._he.interface import key_name
from ringsmith._he.types import Context, Type, ring_of, scheme_of, type_from_json, type_to_json
from ringsmith._runtime.bare_kernel import BareKernel, bundle_of
from ringsmith._runtime.device_arrays import DeviceArray

_Self = TypeVar("_Self", bound="_Value")


class Resident:
    """Words that are uploaded to each device once, and stay there while this object lives."""

    def __init__(self, words: Words | DeviceArray) -> None:
        self.words = words
        self._copies: dict[tuple[int | None, np.dtype[Any]], DeviceArray] = {}
        if isinstance(words, DeviceArray):
            self._copies[words.gpu, words.dtype] = words

    def numpy(self) -> Words:
        return np.asarray(self.words, np.uint64)

    def on(self, kernel: BareKernel, gpu: int) -> DeviceArray:
        place = gpu if bundle_of(kernel).needs_gpu else None, bundle_of(kernel).outputs[0].word
        if place not in self._copies:
            self._copies[place] = kernel.upload(self.numpy(), gpu=gpu)
            if place[0] is None:
                self.words = self._copies[place]  # One copy on the host is enough.
        return self._copies[place]


class _Value(Stored):
    def __init__(
        self,
        kind: Type,
        words: Words | DeviceArray,
        *,
        owner: str | None = None,
        is_complex: bool = False,
    ) -> None:
        self.type = kind
        self.context = kind.context
        self._resident = Resident(words)
        self._owner = owner  # a random name for the secret key
        self._is_complex = is_complex  # or not known to be real

    @property
    def residues(self) -> Words | DeviceArray:
        """The operand itself. A program's result stays on the program's device."""
        return self._resident.words

    def _contents(self) -> tuple[Header, Sequence[Words]]:
        fields = {
            "type": type_to_json(self.type),
            "owner": self._owner,
            "complex": self._is_complex,
        }
        return fields, [self._resident.numpy()]

    @classmethod
    def _restore(cls: type[_Self], context: Context, header: Header, reader: Reader) -> _Self:
        kind = type_from_json(context, header["type"])
        if (kind.parts == 1) != (cls is Plaintext):
            raise InputError(f"it cannot have {kind.parts} parts")
        words = reader.residues(ring_of(kind))
        return cls(kind, words, owner=header["owner"], is_complex=bool(header["complex"]))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.context!r}.{self.type!r}>"


class Ciphertext(_Value):
    """What `encrypt` and programs return."""

    _kind = "a ciphertext"

    @classmethod
    def from_residues(cls, kind: Type, residues: npt.ArrayLike) -> Ciphertext:
        """The ciphertext of a type with these words, such as an exported program's output.

        Words do not say whether their slots are real, so in CKKS it decrypts to complex numbers.
        """
        if not isinstance(kind, Type) or kind.parts == 1:
            raise InputError(f"from_residues takes the type of a ciphertext, not {kind!r}")
        return cls(kind, checked_residues(residues, ring_of(kind), "the array"), is_complex=True)

    def __bool__(self) -> NoReturn:
        with locations.at_caller():
            raise InputError("a ciphertext cannot decide an `if`; decrypt it first")

    def __add__(self, other: object = None) -> NoReturn:
        with locations.at_caller():
            raise InputError(
                "only a compiled program computes on ciphertexts; "
                "write a function, and pass it to ringsmith.compile"
            )

    __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __pow__ = __neg__ = __add__
    __matmul__ = __rmatmul__ = __add__

    def __lt__(self, other: object) -> NoReturn:
        self.__bool__()

    __le__ = __gt__ = __ge__ = __lt__


class Plaintext(_Value):
    """What a context's `encode` returns."""

    _kind = "a plaintext"


class EvaluationKeys(Stored):
    """The public keys for a program's products and rotations."""

    _kind = "evaluation keys"

    def __init__(self, context: Context, keys: Mapping[int, Resident], owner: str | None) -> None:
        self.context = context
        self._keys = dict(keys)  # by Galois element
        self._owner = owner

    @property
    def residues(self) -> dict[int, Words]:
        """Each key's operand, by its Galois element or 0 for relinearization."""
        return {element: key.numpy() for element, key in self._keys.items()}

    def _contents(self) -> tuple[Header, Sequence[Words]]:
        fields = {"elements": list(self._keys), "owner": self._owner}
        return fields, list(self.residues.values())

    @classmethod
    def _restore(cls, context: Context, header: Header, reader: Reader) -> EvaluationKeys:
        elements = [int(element) for element in header["elements"]]
        if elements and not context.special_moduli:
            raise InputError("keys need a special prime")
        keys = {g: Resident(reader.residues(scheme_of(context).key_type)) for g in elements}
        return cls(context, keys, header["owner"])

    def __repr__(self) -> str:
        names = ", ".join(key_name(self.context.n, element) for element in self._keys)
        return f"<EvaluationKeys for {names or 'nothing'}>"


def encode_plaintext(kind: Type, values: object) -> Plaintext:
    array = slots.filled(kind.context, values)
    return Plaintext(kind, encoding.plaintext(kind, array), is_complex=np.iscomplexobj(array))


def resident_of(value: Ciphertext | Plaintext) -> Resident:
    return value._resident  # noqa: SLF001


def has_complex_slots(value: Ciphertext | Plaintext) -> bool:
    """True unless the slots are known to be real."""
    return value._is_complex  # noqa: SLF001


def owner_of(item: Ciphertext | Plaintext | EvaluationKeys) -> str | None:
    """The random name of the secret key that the item is under, if that is known."""
    return item._owner  # noqa: SLF001


def keys_by_element(keys: EvaluationKeys) -> Mapping[int, Resident]:
    return keys._keys  # noqa: SLF001


def require_context(ours: Context, theirs: Context, what: str, whose: str) -> None:
    if theirs != ours:
        same = " with other primes" if repr(theirs) == repr(ours) else ""
        raise InputError(
            f"mixed contexts: {what} is for {theirs!r}{same}, but {whose} is for {ours!r}; "
            "make the client from the program's context, as in program.context.client()"
        )
