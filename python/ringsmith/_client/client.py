"""The holder of a secret key, and the public key with which others encrypt for it."""

from __future__ import annotations

import functools
import math
import secrets
import warnings
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import numpy.typing as npt

from ringsmith._base import locations
from ringsmith._base.errors import InputError, ParameterError
from ringsmith._base.words import Words
from ringsmith._client import encoding, formulas, kernels, sampling
from ringsmith._client.objects import (
    Ciphertext,
    EvaluationKeys,
    Resident,
    encode_plaintext,
    has_complex_slots,
    owner_of,
    require_context,
    resident_of,
)
from ringsmith._client.storage import Header, Reader, Stored
from ringsmith._he import noise, security
from ringsmith._he.interface import RELINEARIZATION, BareProgram, interface_of
from ringsmith._he.slots import Slots
from ringsmith._he.types import Context, Type, capacity_bits, modulus_bits, require_slots, ring_of
from ringsmith._poly.ring import Ring

# Each bit by which a digit is wider than P is a bit of noise in every key switch.
_EXCESS_BITS_TO_WARN = 8
_EXCESS_BITS_TO_REFUSE = 24


class _Encryptor(Stored):
    _owner: str

    def encrypt(self, values: npt.ArrayLike, kind: Type | None = None) -> Ciphertext:
        """One number fills every slot, and a short list is followed by zeros.

        `kind` is the ciphertext's type, if that is not the context's plain `ciphertext()`.
        """
        kind = self.context.ciphertext() if kind is None else kind
        if not isinstance(kind, Type) or kind.parts != 2:
            raise ParameterError(f"encrypt takes the type of a ciphertext of 2 parts, not {kind!r}")
        require_context(self.context, kind.context, "the type", "the key")
        in_a_slot = noise.ERROR_DEVIATION * math.sqrt(self.context.n)
        if self.context.scheme == "ckks" and kind.scale < in_a_slot:
            raise ParameterError(
                f"at a scale of {kind.scale:g} the noise of encryption would drown the values; "
                "a scale is the factor itself, such as 2**40"
            )
        plain = replace(kind, parts=1)
        m = encode_plaintext(plain, values)
        # The scale does not enter the formula, so all scales share a kernel.
        words = self._encrypt(replace(kind, scale=1.0), (ring_of(plain), resident_of(m).numpy()))
        return Ciphertext(kind, words, owner=self._owner, is_complex=has_complex_slots(m))

    @abstractmethod
    def _encrypt(self, kind: Type, m: tuple[Ring, Words]) -> Words: ...


class PublicKey(_Encryptor):
    """Encrypts for a client, and cannot decrypt."""

    _kind = "a public key"

    def __init__(self, context: Context, words: Words, owner: str) -> None:
        self.context, self._words, self._owner = context, words, owner

    def _encrypt(self, kind: Type, m: tuple[Ring, Words]) -> Words:
        n, small = self.context.n, formulas.carrier(self.context)
        operands = [
            (formulas.chain(self.context).array(2), self._words),
            (small, sampling.ternary(n)),
            (small.array(2), sampling.error(2, n)),
            m,
        ]
        return kernels.run(formulas.encrypt_publicly, kind, operands=operands)[0]

    def _contents(self) -> tuple[Header, Sequence[Words]]:
        return {"owner": self._owner}, [self._words]

    @classmethod
    def _restore(cls, context: Context, header: Header, reader: Reader) -> PublicKey:
        return cls(context, reader.residues(formulas.chain(context).array(2)), header["owner"])

    def __repr__(self) -> str:
        return f"<PublicKey of {self.context!r}>"


class Client(_Encryptor):
    """Holds a secret key. `save` writes it, to a file that only its owner can read."""

    _kind = "a secret key"
    _is_secret = True

    def __init__(self, context: Context, ternary: Words, owner: str) -> None:
        self.context, self._ternary, self._owner = context, ternary, owner
        self._keys: dict[int, Resident] = {}

    def decrypt(self, ciphertext: Ciphertext) -> Slots:
        """All the slots: integers in [0, t), or floats, which are complex if any input was."""
        with locations.at_caller():
            if not isinstance(ciphertext, Ciphertext):
                raise InputError(f"decrypt takes one Ciphertext, not {type(ciphertext).__name__}")
            require_context(self.context, ciphertext.context, "the ciphertext", "the client")
            if owner_of(ciphertext) not in {None, self._owner}:
                raise InputError(
                    "the ciphertext is under another client's key; let that decrypt it"
                )
            if self.context.plain_modulus:
                return self._decrypt_exactly(ciphertext)
            values = self._decrypt_approximately(ciphertext)
            return values if has_complex_slots(ciphertext) else values.real.copy()

    def evaluation_keys(self, *programs: BareProgram) -> EvaluationKeys:
        """The keys that these programs need. Each key is made once, and then remembered."""
        with locations.at_caller():
            if not programs or not all(isinstance(program, BareProgram) for program in programs):
                raise InputError("evaluation_keys takes the programs that the keys are for")
            for program in programs:
                require_context(
                    interface_of(program).context, self.context, "the client", "the program"
                )
            elements = sorted({key.element for p in programs for key in interface_of(p).keys})
            if elements:
                _check_special_moduli(self.context)
        for element in elements:
            if element not in self._keys:
                self._keys[element] = Resident(self._switching_key(element))
        return EvaluationKeys(self.context, {g: self._keys[g] for g in elements}, self._owner)

    def public_key(self) -> PublicKey:
        """A key with which others can encrypt for this client."""
        nothing = np.zeros_like(self._powers[0])
        return PublicKey(self.context, self._masked(nothing, nothing), self._owner)

    @functools.cached_property
    def _powers(self) -> Words:
        operands = [(formulas.carrier(self.context), self._ternary)]
        return kernels.run(formulas.secret_powers, self.context, operands=operands)[0]

    def _encrypt(self, kind: Type, m: tuple[Ring, Words]) -> Words:
        level = formulas.level(kind)
        operands = [
            (level, self._powers[0, : kind.limbs]),
            (level, sampling.uniform(level)),
            (formulas.carrier(self.context), sampling.error(level.n)),
            m,
        ]
        return kernels.run(formulas.encrypt, kind, operands=operands)[0]

    def _switching_key(self, element: int) -> Words:
        """Digit j hides P times the other secret, on that digit's limbs alone."""
        context, (s, square) = self.context, self._powers
        other = (
            square if element == RELINEARIZATION else s[:, encoding.permutation(context.n, element)]
        )
        size, special = len(context.special_moduli), math.prod(context.special_moduli)
        digits = []
        for first in range(0, len(context.moduli), size):
            gadget = np.zeros_like(s)
            for limb, q in enumerate(context.moduli[first : first + size], first):
                gadget[limb] = special % q
            digits.append(self._masked(other, gadget))
        return np.stack(digits)

    def _masked(self, other: Words, gadget: Words) -> Words:
        chain = formulas.chain(self.context)
        a = sampling.uniform(chain)
        operands = [
            (chain, self._powers[0]),
            (chain, a),
            (formulas.carrier(self.context), sampling.error(chain.n)),
            (chain.array(2), np.stack([other, gadget])),
        ]
        return np.stack([kernels.run(formulas.key, self.context, operands=operands)[0], a])

    def _decrypt_exactly(self, ciphertext: Ciphertext) -> Slots:
        require_slots(self.context)
        operands = self._with_powers(ciphertext, ciphertext.type.limbs)
        values, overflow = kernels.run(formulas.decrypt_slots, ciphertext.type, operands=operands)
        if np.bitwise_or.reduce(overflow, axis=None):
            raise InputError(
                "the ciphertext's noise has filled its modulus, so the values are lost; "
                "add primes to bits, or choose a smaller plain modulus"
            )
        return encoding.slots_of_values(values)

    def _decrypt_approximately(self, ciphertext: Ciphertext) -> Slots:
        context, kind = self.context, ciphertext.type
        needed = math.log2(kind.scale) + encoding.VALUE_BITS
        limbs = next(
            (i for i in range(1, kind.limbs) if capacity_bits(context, i) > needed), kind.limbs
        )
        operands = self._with_powers(ciphertext, limbs)
        digits = kernels.run(formulas.decrypt_digits, operands=operands)[0].view(np.int64)
        total = np.zeros(context.n)
        for digit, q in reversed(list(zip(digits, context.moduli, strict=False))):
            total = total * q + (digit - (q & (q // 2 - digit) >> 63))
        return encoding.slots_of_coefficients(total / kind.scale)

    def _with_powers(self, ciphertext: Ciphertext, limbs: int) -> list[tuple[Ring, Words]]:
        kind = replace(ciphertext.type, limbs=limbs)
        return [
            (ring_of(kind), resident_of(ciphertext).numpy()[:, :limbs]),
            (formulas.level(kind).array(2), self._powers[:, :limbs]),
        ]

    def _contents(self) -> tuple[Header, Sequence[Words]]:
        return {"owner": self._owner}, [self._ternary]

    @classmethod
    def _restore(cls, context: Context, header: Header, reader: Reader) -> Client:
        ternary = reader.words(context.n)
        if np.bitwise_or.reduce((ternary | ternary + np.uint64(1)) >> np.uint64(2)):
            raise InputError("its secret is not ternary")
        return cls(context, ternary, header["owner"])

    def __repr__(self) -> str:
        return f"<Client of {self.context!r}>"


def new_client(context: Context, *, insecure: bool) -> Client:
    """A client with a new secret key."""
    if context.security is None and not insecure:
        raise ParameterError(security.shortfall(context.n, modulus_bits(context)))
    return Client(context, sampling.ternary(context.n), secrets.token_hex(16))


def _check_special_moduli(context: Context) -> None:
    excess = max(noise.digit_excess(context, len(context.moduli)))
    special = math.log2(math.prod(context.special_moduli))
    message = (
        f"the special modulus of {special:.0f} bits is smaller than a digit of "
        f"{special + excess:.0f}, so every key switch would add {excess:.0f} bits of noise; "
        "make each of special_bits as wide as the widest of bits"
    )
    if excess > _EXCESS_BITS_TO_REFUSE:
        raise ParameterError(message)
    if excess > _EXCESS_BITS_TO_WARN:
        warnings.warn(message, stacklevel=3)
