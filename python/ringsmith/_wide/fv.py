"""Fan and Vercauteren's scheme for bits, in a cyclotomic ring whose plaintexts have slots."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import SupportsIndex

import numpy as np
import numpy.typing as npt

from ringsmith._base import pickling
from ringsmith._base.errors import CompileError, InputError, ParameterError
from ringsmith._base.words import Words
from ringsmith._wide import cyclotomic, host, slots
from ringsmith._wide.integers import Integers, with_axes
from ringsmith._wide.values import Int, constant_beside

# Relinearization cuts a coefficient into digits of this many bits.
_DIGIT_BITS = 32
# The most slots times coefficients, which is the size of the matrices that pack bits.
_MAX_PACKING = 1 << 22


class CyclotomicFV:
    """FV with t = 2 modulo q and Phi_m for an odd index m, and its operations for tracing.

    A ciphertext is (c0, c1), where c0 + c1 s is about q/2 times the message. Any axes before the
    two parts are a batch.
    """

    def __init__(self, index: SupportsIndex, modulus: SupportsIndex) -> None:
        self._ring = cyclotomic.Cyclotomic(index)
        self.modulus = cyclotomic.check_modulus(modulus)
        self.index, self.degree = self._ring.index, self._ring.degree
        if self.index % 2 == 0 or self.index == 1:
            raise ParameterError(f"bits have slots only for an odd index above 1, not {self.index}")
        self.slots = slots.count(self._ring)
        if self.slots * self.degree > _MAX_PACKING:
            raise ParameterError(
                f"the index {self.index} gives {self.slots} slots and the degree {self.degree}, "
                f"but their product is at most {_MAX_PACKING}"
            )
        self._digits = -(-(self.modulus - 1).bit_length() // _DIGIT_BITS)

    def client(self) -> FVClient:
        """Make a secret key."""
        return FVClient(self)

    def ciphertext(self) -> Integers:
        """The type of a ciphertext, and of the public key."""
        return Integers(below=self.modulus).array(2, self.degree)

    @property
    def key(self) -> Integers:
        """The type of the relinearization key."""
        return self.ciphertext().array(self._digits)

    def encrypt(self, key: Int, m: Int, u: Int, e: Int) -> Int:
        """key u + e + (m floor(q/2), 0), for polynomials m and u of bits and a pair of errors."""
        scale = constant_beside(m, [self.modulus // 2, 0])[:, None]
        masked = self._ring.multiply(key, u[..., None, :]) + e
        return (masked + m[..., None, :] * scale) % self.modulus

    def add(self, x: Int, y: Int) -> Int:
        """The exclusive or, slot by slot."""
        self._check(x, y)
        return (x + y) % self.modulus

    def multiply(self, x: Int, y: Int, key: Int) -> Int:
        """The conjunction, slot by slot, relinearized."""
        self._check(x, y)
        if not isinstance(key, Int) or key.type != self.key:
            raise CompileError(f"the key has the type {self.key!r}, not {key!r}")
        ring, q = self._ring, self.modulus
        (x0, x1), (y0, y1) = ((z[..., 0, :], z[..., 1, :]) for z in (x, y))
        middle = ring.convolve(x0, y1) + ring.convolve(x1, y0)
        tensor = Int.stack([ring.convolve(x0, y0), middle, ring.convolve(x1, y1)], axis=-2)
        d = _halves(ring.reduce(tensor), q) % q
        shifted = (d[..., 2, None, :] >> _DIGIT_BITS * i for i in range(self._digits))
        digits = Int.stack([part % (1 << _DIGIT_BITS) for part in shifted], axis=-3)
        return (d[..., :2, :] + ring.reduce(ring.convolve(digits, key).sum(-3))) % q

    def __getstate__(self) -> pickling.State:
        return pickling.stamped(index=self.index, modulus=self.modulus)

    def __setstate__(self, state: pickling.State) -> None:
        CyclotomicFV.__init__(self, **pickling.fields(state, "index", "modulus"))

    def _check(self, *ciphertexts: Int) -> None:
        for x in ciphertexts:
            if not isinstance(x, Int) or with_axes(x.type, x.type.axes[-2:]) != self.ciphertext():
                raise CompileError(f"{x!r} is not a ciphertext of this scheme")


class FVClient:
    """Holds a secret key. Keys and ciphertexts are arrays of words."""

    def __init__(self, scheme: CyclotomicFV) -> None:
        self._scheme, self._ring = scheme, cyclotomic.Cyclotomic(scheme.index)
        self._slots = slots.BitPacking(self._ring)
        self._secret = host.uniform(1, scheme.degree)

    @functools.cached_property
    def public_key(self) -> Words:
        return self._sample((), lambda s: s * 0)

    def relinearization_key(self) -> Words:
        count = self._scheme.key.axes[0]
        powers = [1 << _DIGIT_BITS * i for i in range(count)]
        return self._sample(
            (count,), lambda s: constant_beside(s, powers)[:, None] * self._ring.multiply(s, s)
        )

    def encrypt(self, bits: npt.ArrayLike) -> Words:
        """A bit for each slot. Any axes before that one are messages, encrypted in one call."""
        return host.run(self._scheme.encrypt, *self._encryption(bits))

    def decrypt(self, ciphertext: npt.ArrayLike) -> Words:
        q = self._scheme.modulus

        def decrypt(x: Int, s: Int) -> Int:
            return _halves(x[..., 0, :] + self._ring.multiply(x[..., 1, :], s), q) % 2

        m = host.run(decrypt, host.batched(self._scheme.ciphertext(), ciphertext), self._secret)
        return self._slots.unpack(m[..., 0])

    def __reduce__(self) -> tuple[object, ...]:
        """This class has no public name, so a pickle asks the scheme for a client to fill in."""
        keys = {"secret": self._secret, "public_key": vars(self).get("public_key")}
        return self._scheme.client, (), pickling.stamped(scheme=self._scheme, **keys)

    def __setstate__(self, state: pickling.State) -> None:
        stored = pickling.fields(state, "scheme", "secret")
        FVClient.__init__(self, stored["scheme"])
        self._secret = stored["secret"]
        if state.get("public_key") is not None:
            self.public_key = state["public_key"]

    def _encryption(self, bits: npt.ArrayLike) -> list[host.Operand]:
        """The operands of CyclotomicFV.encrypt."""
        scheme, n = self._scheme, self._scheme.degree
        message = host.bits(bits)
        if message.shape[-1:] != (scheme.slots,):
            raise InputError(f"a message has {scheme.slots} bits, not {list(message.shape)}")
        m, batch = self._slots.pack(message), message.shape[:-1]
        return [
            (scheme.ciphertext(), self.public_key),
            (host.BIT.array(*batch, n), m[..., np.newaxis]),
            host.uniform(1, *batch, n),
            host.error(*batch, 2, n),
        ]

    def _sample(self, axes: tuple[int, ...], message: Callable[[Int], Int]) -> Words:
        """(m + e - a s, a) modulo q. With 128 bits to spare, a is as good as uniform."""
        q, n = self._scheme.modulus, self._scheme.degree

        def sample(random: Int, s: Int, e: Int) -> Int:
            a = random % q
            return Int.stack([message(s) + e - self._ring.multiply(a, s), a], axis=-2) % q

        random = host.uniform(q.bit_length() + 128, *axes, n)
        return host.run(sample, random, self._secret, host.error(*axes, n))


def _halves(x: Int, q: int) -> Int:
    """2 x / q, rounded to nearest."""
    return ((x << 2) + q) // (2 * q)
