"""The holder of a secret key, and the public key with which others encrypt for it."""

# ruff: noqa: SLF001 - A client uses the members of the clients that hold its sparse secret.

from __future__ import annotations

import functools
import math
import secrets
import warnings
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import numpy.typing as npt

from ringsmith._base import locations, progress, threads
from ringsmith._base.errors import InputError, ParameterError
from ringsmith._base.words import Words
from ringsmith._client import checks, encoding, formulas, kernels, sampling, storage, switching_keys
from ringsmith._client.objects import (
    Ciphertext,
    EvaluationKeys,
    encode_plaintext,
    has_complex_slots,
    joined,
    owner_of,
    parts_of,
    require_context,
    resident_of,
)
from ringsmith._client.signature import Signature, signature_of
from ringsmith._client.storage import Header, Reader, Stored
from ringsmith._client.switching_keys import SwitchingKey
from ringsmith._he import boundary, embedding, noise, security, sparse_keys
from ringsmith._he.interface import RELINEARIZATION, BareProgram, interface_of, operand_limbs
from ringsmith._he.slots import Slots
from ringsmith._he.types import (
    Context,
    Type,
    bare,
    chain_of,
    digit_size,
    moduli_of,
    modulus_bits,
    require_slots,
    ring_of,
    row_length,
    span_of,
)
from ringsmith._poly.ring import Ring, with_form, with_limbs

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
        if kind.packing:
            return joined(kind, [self.encrypt(x, t) for t, x in boundary.part_values(kind, values)])
        in_a_slot = noise.ERROR_DEVIATION * math.sqrt(self.context.n)
        if self.context.scheme == "ckks" and kind.scale < in_a_slot:
            raise ParameterError(
                f"at a scale of {kind.scale:g} the noise of encryption would drown the values; "
                "a scale is the factor itself, such as 2**40"
            )
        plain = replace(kind, parts=1)
        m = encode_plaintext(plain, values)
        # The scale does not enter the formula, so all scales share a kernel.
        message = ring_of(plain), resident_of(m).numpy()
        words, seed = self._encrypt(replace(kind, scale=1.0), message)
        is_complex = has_complex_slots(m)
        fresh = replace(bare(kind), interval=kind.interval)
        return Ciphertext(fresh, words, owner=self._owner, is_complex=is_complex, seed=seed)

    @abstractmethod
    def _encrypt(self, kind: Type, m: tuple[Ring, Words]) -> tuple[Words, bytes | None]:
        """The ciphertext's words, and the seed of its second part if that is uniform."""


class PublicKey(_Encryptor):
    """Encrypts for a client, and cannot decrypt."""

    _kind = "a public key"

    def __init__(self, context: Context, words: Words, owner: str, seed: bytes | None) -> None:
        self.context, self._words, self._owner, self._seed = context, words, owner, seed

    def _encrypt(self, kind: Type, m: tuple[Ring, Words]) -> tuple[Words, None]:
        n, small = self.context.n, formulas.carrier(self.context)
        operands = [
            (formulas.chain(self.context).array(2), self._words),
            (small, sampling.ternary(n)),
            (small.array(2), sampling.error(2, n)),
            m,
        ]
        return kernels.run(formulas.encrypt_publicly, kind, operands=operands)[0], None

    def _contents(self) -> tuple[Header, Sequence[Words]]:
        fields = {"owner": self._owner, "seed": storage.seed_to_json(self._seed)}
        return fields, [self._words[0] if self._seed else self._words]

    @classmethod
    def _restore(cls, context: Context, header: Header, reader: Reader) -> PublicKey:
        seed = storage.seed_from_json(header.get("seed"))
        words = storage.read_pair(reader, formulas.chain(context), seed)
        return cls(context, words, header["owner"], seed)

    def __repr__(self) -> str:
        return f"<PublicKey of {self.context!r}>"


class Client(_Encryptor):
    """Holds a secret key. `save` writes it, to a file that only its owner can read."""

    _kind = "a secret key"
    _is_secret = True

    def __init__(self, context: Context, ternary: Words, owner: str) -> None:
        self.context, self._ternary, self._owner = context, ternary, owner
        self._keys: dict[int, SwitchingKey] = {}
        self._dense_and_sparse: dict[Context, list[Client]] = {}

    def decrypt(self, ciphertext: Ciphertext) -> Slots:
        """All the slots, or a tensor: integers in [0, t), or floats, complex if any input was."""
        if isinstance(ciphertext, Ciphertext) and (packing := ciphertext.type.packing):
            return packing.unpacked(
                list(map(self.decrypt, parts_of(ciphertext))), row_length(self.context)
            )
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

    def evaluation_keys(self, *programs: BareProgram | Signature) -> EvaluationKeys:
        """The keys that these programs or signatures need.

        Those for a program are its operands. Those for a signature are only as long as their
        highest use. A key is remembered, and made again only if a longer one is needed.
        """
        needed: Counter[int] = Counter()
        with locations.at_caller():
            if not programs or not all(isinstance(p, BareProgram | Signature) for p in programs):
                raise InputError(
                    "evaluation_keys takes the programs that the keys are for, or their signatures"
                )
            for each in programs:
                wants = each if isinstance(each, Signature) else signature_of(interface_of(each))
                require_context(wants.context, self.context, "the client", "the program")
                for element, limbs in wants.keys.items():
                    length = limbs if wants is each else operand_limbs(self.context, limbs)
                    needed[element] = max(needed[element], length)
            if needed:
                _check_special_moduli(self.context)
        made = threads.mapped(lambda g: (g, self._switching_key(g, needed[g])), sorted(needed))
        keys = dict(progress.counted(made, "keys", needed))
        return EvaluationKeys(self.context, keys, self._owner)

    def public_key(self) -> PublicKey:
        """A key with which others can encrypt for this client."""
        nothing, seed = np.zeros_like(self._powers), sampling.new_seed()
        return PublicKey(self.context, np.stack(self._masked(nothing, seed)), self._owner, seed)

    @functools.cached_property
    def _powers(self) -> Words:
        operands = [(formulas.carrier(self.context), self._ternary)]
        return kernels.run(formulas.secret_powers, self.context, operands=operands)[0]

    def _encrypt(self, kind: Type, m: tuple[Ring, Words]) -> tuple[Words, bytes]:
        level, seed = formulas.level(kind), sampling.new_seed()
        operands = [
            (level, self._powers[0, span_of(kind)]),
            (with_form(level, ring_of(kind).form), sampling.uniform(level, seed)),
            (formulas.carrier(self.context), sampling.error(level.n)),
            m,
        ]
        return kernels.run(formulas.encrypt, kind, operands=operands)[0], seed

    def _switching_key(self, element: int, limbs: int) -> SwitchingKey:
        key = self._keys.get(element)
        if key is None or key.limbs < limbs:
            seed, (holder, other) = sampling.new_seed(), self._secrets(element)
            key = switching_keys.of_digits(holder.context, limbs, seed, holder._digits(other, seed))
            self._keys[element] = key
        return replace(key, limbs=limbs)

    def _secrets(self, element: int) -> tuple[Client, Words]:
        """The holder of the secret that a key leads to, and the secret that it leads from."""
        if element == RELINEARIZATION:
            return self, self._powers[1]
        if not sparse_keys.is_sparse(element):
            return self, self._mapped(element)
        smaller = sparse_keys.key_context(self.context, element)
        if smaller not in self._dense_and_sparse:
            both = self._ternary, sampling.sparse_ternary(self._ternary, sparse_keys.WEIGHT)
            self._dense_and_sparse[smaller] = [Client(smaller, s, self._owner) for s in both]
        dense, sparse = self._dense_and_sparse[smaller]
        if element == sparse_keys.TO_SPARSE:
            sparse_keys.require_security(self.context)
            return sparse, dense._mapped(1)
        return dense, sparse._mapped(sparse_keys.galois_of(element))

    def _mapped(self, element: int) -> Words:
        """s(X^element)."""
        return np.asarray(self._powers[0].take(encoding.permutation(self.context.n, element), 1))

    def _digits(self, other: Words, seed: bytes) -> Iterator[list[Words]]:
        """Digit j hides P times the other secret, on that digit's limbs alone."""
        context, factors = self.context, np.stack([other, other])
        gadget = factors[1]
        size, special = digit_size(context), math.prod(context.special_moduli)
        for first in range(0, len(context.moduli), size):
            gadget[:] = 0
            for limb, q in enumerate(context.moduli[first : first + size], first):
                gadget[limb] = special % q
            yield self._masked(factors, seed, first // size)

    def _masked(self, factors: Words, seed: bytes, digit: int = 0) -> list[Words]:
        """A pair (b, a) that hides the product of two factors."""
        chain = formulas.chain(self.context)
        a = sampling.uniform(chain, seed, digit)
        operands = [
            (chain, self._powers[0]),
            (chain, a),
            (formulas.carrier(self.context), sampling.error(chain.n)),
            (chain.array(2), factors),
        ]
        return [kernels.run(formulas.key, self.context, operands=operands)[0], a]

    def _decrypt_exactly(self, ciphertext: Ciphertext) -> Slots:
        require_slots(self.context)
        kind, room = ciphertext.type, checks.required_room(ciphertext.type)
        operands = self._with_powers(ciphertext, kind.limbs)
        values, overflow = kernels.run(formulas.decrypt_slots, kind, room, operands=operands)
        checks.judge_noise(kind, leaves_room=not np.bitwise_or.reduce(overflow, axis=None))
        return encoding.slots_of_values(self.context, values)

    def _decrypt_approximately(self, ciphertext: Ciphertext) -> Slots:
        context, kind = self.context, ciphertext.type
        needed = math.log2(kind.scale) + encoding.VALUE_BITS
        moduli = moduli_of(kind)
        enough = (i for i in range(1, kind.limbs) if math.log2(math.prod(moduli[:i])) - 1 > needed)
        limbs = next(enough, kind.limbs)
        operands = self._with_powers(ciphertext, limbs)
        digits = kernels.run(formulas.decrypt_digits, operands=operands)[0].view(np.int64)
        total = np.zeros(context.n)
        for digit, q in reversed(list(zip(digits, moduli, strict=False))):
            total = total * q + (digit - (q & (q // 2 - digit) >> 63))
        coefficients = total[:: context.n // 2 // context.slots] / kind.scale
        values = embedding.slots_of_coefficients(coefficients, context.conventions.generator)
        checks.warn_of_doubtful_values(kind, coefficients, values)
        return values

    def _with_powers(self, ciphertext: Ciphertext, limbs: int) -> list[tuple[Ring, Words]]:
        """The first limbs of the ciphertext, and the same of s and s^2."""
        kind = ciphertext.type
        whole = [
            (ring_of(kind), resident_of(ciphertext).numpy()),
            (formulas.level(kind).array(2), self._powers[:, span_of(kind)]),
        ]
        return [(with_limbs(ring, 0, limbs), words[:, :limbs]) for ring, words in whole]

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
    chain = chain_of(context)
    levels = range(1, chain.top + 1)
    excess = max(max(noise.digit_excess(context, chain.limbs(level))) for level in levels)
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
