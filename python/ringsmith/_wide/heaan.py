"""HEAAN: approximate arithmetic modulo powers of two, on big integers."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import SupportsIndex

import numpy as np
import numpy.typing as npt

from ringsmith._base import pickling
from ringsmith._base.errors import CompileError, InputError
from ringsmith._base.words import Words
from ringsmith._he import embedding
from ringsmith._poly.ring import check_degree
from ringsmith._poly.values import integer
from ringsmith._schemes import rlwe
from ringsmith._wide import host
from ringsmith._wide.integers import Integers, number
from ringsmith._wide.values import Int, wrap

MAX_LOG_BIG_Q = 4096

_GENERATOR = 3  # of the order of slots
_PLAINTEXT = Integers(64, signed=True)
# Decryption keeps this many bits of a coefficient, which a float can hold.
_DECRYPTED_BITS = 960


class HEAAN:
    """The scheme of Cheon, Kim, Kim and Song for Q = 2^log_big_q, and its operations for tracing.

    A ciphertext is (b, a) modulo q, where b + a s is about 2^log_scale times the message. Its type
    has log q bits, so the level needs no other record. Any axes before the two parts are a batch.
    """

    def __init__(self, n: SupportsIndex, log_big_q: SupportsIndex, log_scale: int = 30) -> None:
        self.n = check_degree(n)
        self.log_big_q = number(log_big_q, "log Q", least=1, most=MAX_LOG_BIG_Q)
        self.log_scale = number(log_scale, "log_scale", least=1, most=60)

    def client(self) -> HEAANClient:
        """Make a secret key."""
        return HEAANClient(self)

    def ciphertext(self, log_q: SupportsIndex | None = None) -> Integers:
        """The type of a ciphertext modulo 2^log_q. The default is that of a fresh one."""
        level = self.log_big_q if log_q is None else log_q
        return Integers(number(level, "log q", least=1, most=self.log_big_q)).array(2, self.n)

    @property
    def key(self) -> Integers:
        """The type of a relinearization or rotation key, which is modulo Q^2."""
        return Integers(2 * self.log_big_q).array(2, self.n)

    def add(self, x: Int, y: Int) -> Int:
        return (x + y) % self._modulus(x, y)

    def subtract(self, x: Int, y: Int) -> Int:
        return (x - y) % self._modulus(x, y)

    def multiply(self, x: Int, y: Int, key: Int) -> Int:
        """The relinearized product, at the square of the scale."""
        q = self._modulus(x, y)
        (b1, a1), (b2, a2) = _parts(x), _parts(y)
        d0, d1, d2 = _times(b1, b2), _times(b1, a2) + _times(a1, b2), _times(a1, a2)
        b, a = self._switch(d2 % q, key)
        return Int.stack([(d0 + b) % q, (d1 + a) % q], axis=-2)

    def rescale(self, x: Int) -> Int:
        """Divide the ciphertext and its modulus by 2^log_scale, rounding to nearest."""
        q = self._modulus(x) >> self.log_scale
        if q < 2:
            raise CompileError(f"a modulus of {x.type.bits} bits is too small to rescale")
        return _rounded(x, self.log_scale) % q

    def rotate(self, x: Int, steps: SupportsIndex, key: Int) -> Int:
        """Move the slots left, or right if `steps` is negative."""
        q = self._modulus(x)
        b, a = (part.automorphism(_galois_element(self.n, steps)) % q for part in _parts(x))
        key_b, key_a = self._switch(a, key)
        return Int.stack([(b + key_b) % q, key_a % q], axis=-2)

    def __getstate__(self) -> pickling.State:
        return pickling.stamped(n=self.n, log_big_q=self.log_big_q, log_scale=self.log_scale)

    def __setstate__(self, state: pickling.State) -> None:
        vars(self).update(pickling.fields(state, "n", "log_big_q", "log_scale"))

    def _switch(self, d: Int, key: Int) -> list[Int]:
        if not isinstance(key, Int) or key.type != self.key:
            raise CompileError(f"a key has the type {self.key!r}, not {key!r}")
        return [_rounded(_times(d, part), self.log_big_q) for part in key]

    def _modulus(self, *ciphertexts: Int) -> int:
        """The least of the operands' moduli, which divides the others."""
        for x in ciphertexts:
            fits = isinstance(x, Int) and x.type.axes[-2:] == (2, self.n)
            if not fits or x.type.signed or x.type.below or x.type.bits > self.log_big_q:
                raise CompileError(f"{x!r} is not a ciphertext of this scheme")
        return 1 << min(x.type.bits for x in ciphertexts)


class HEAANClient:
    """Holds a secret key. Keys and ciphertexts are arrays of words."""

    def __init__(self, scheme: HEAAN) -> None:
        self._scheme = scheme
        self._secret = host.ternary(scheme.n)

    @functools.cached_property
    def public_key(self) -> Words:
        """An encryption of 0 modulo Q."""
        return self._sample(self._scheme.log_big_q, lambda s: s * 0)

    def relinearization_key(self) -> Words:
        return self._switching_key(lambda s: s.convolve(s, negacyclic=True))

    def rotation_key(self, steps: SupportsIndex) -> Words:
        return self._switching_key(lambda s: s.automorphism(_galois_element(self._scheme.n, steps)))

    def encrypt(self, values: npt.ArrayLike, log_q: int | None = None) -> Words:
        """Up to N/2 complex numbers, under the public key. The other slots are 0."""
        scheme, n = self._scheme, self._scheme.n
        bits = scheme.ciphertext(log_q).bits

        def encrypt(key: Int, m: Int, u: Int, e: Int) -> Int:
            b, a = key.convolve(u, negacyclic=True) + e
            return Int.stack([b + m, a]) % (1 << bits)

        key = scheme.ciphertext(), self.public_key
        m = _PLAINTEXT.array(n), self._encode(values, bits)
        return host.run(encrypt, key, m, host.ternary(n), host.error(2, n))

    def decrypt(
        self, ciphertext: npt.ArrayLike, log_q: int | None = None, log_scale: int | None = None
    ) -> npt.NDArray[np.complex128]:
        """The N/2 slots. The level and the scale default to those of a fresh ciphertext."""
        scheme = self._scheme
        kind = scheme.ciphertext(log_q)
        scale = scheme.log_scale if log_scale is None else log_scale
        centred = Integers(min(kind.bits, _DECRYPTED_BITS), signed=True)

        def decrypt(x: Int, s: Int) -> Int:
            return wrap(x[..., 0, :] + x[..., 1, :].convolve(s, negacyclic=True), centred)

        operand = host.batched(kind, ciphertext)
        words = host.run(decrypt, operand, self._secret)
        # A ciphertext's integers are uniform, so some have the top bit of its level.
        width = max(np.ravel(np.array(operand[0].unpack(operand[1]), object))).bit_length()
        if log_q is None and 0 < width < kind.bits:
            raise InputError(f"the ciphertext is not at the top level; pass log_q={width}")
        m = np.array(centred.unpack(words), np.float64)
        m = np.ldexp(m, -number(scale, "log_scale", least=0, most=_DECRYPTED_BITS))
        return np.apply_along_axis(embedding.slots_of_coefficients, -1, m, _GENERATOR)

    def __reduce__(self) -> tuple[object, ...]:
        """This class has no public name, so a pickle asks the scheme for a client to fill in."""
        keys = {"secret": self._secret, "public_key": vars(self).get("public_key")}
        return self._scheme.client, (), pickling.stamped(scheme=self._scheme, **keys)

    def __setstate__(self, state: pickling.State) -> None:
        stored = pickling.fields(state, "scheme", "secret")
        HEAANClient.__init__(self, stored["scheme"])
        self._secret = stored["secret"]
        if state.get("public_key") is not None:
            self.public_key = state["public_key"]

    def _switching_key(self, secret: Callable[[Int], Int]) -> Words:
        log_big_q = self._scheme.log_big_q
        return self._sample(2 * log_big_q, lambda s: secret(s) << log_big_q)

    def _sample(self, bits: int, message: Callable[[Int], Int]) -> Words:
        """(m + e - a s, a) modulo 2^bits."""

        def sample(a: Int, s: Int, e: Int) -> Int:
            return Int.stack([(message(s) + e - a.convolve(s, negacyclic=True)) % (1 << bits), a])

        n = self._scheme.n
        return host.run(sample, host.uniform(bits, n), self._secret, host.error(n))

    def _encode(self, values: npt.ArrayLike, log_q: int) -> npt.NDArray[np.int64]:
        scheme = self._scheme
        slots = np.zeros(scheme.n // 2, np.complex128)
        try:
            given = np.atleast_1d(np.asarray(values, np.complex128))
        except (OverflowError, TypeError, ValueError):
            raise InputError("a message is a list of numbers") from None
        if given.ndim > 1 or len(given) > len(slots):
            raise InputError(f"a message has up to {len(slots)} numbers, not {list(given.shape)}")
        limit = 2.0 ** (min(62, log_q - 1) - scheme.log_scale)
        if not (np.abs(given) < limit).all():
            raise InputError(f"at a scale of 2^{scheme.log_scale}, values are below {limit:.3g}")
        slots[: len(given)] = given
        coefficients = np.ldexp(
            embedding.coefficients_of_slots(slots, _GENERATOR), scheme.log_scale
        )
        return np.rint(coefficients).astype(np.int64)[:, np.newaxis]


def _galois_element(n: int, steps: SupportsIndex) -> int:
    return rlwe.rotation_element(n, integer(steps, "steps must be an integer"), _GENERATOR)


def _times(a: Int, b: Int) -> Int:
    return a.convolve(b, negacyclic=True)


def _parts(x: Int) -> tuple[Int, Int]:
    return x[..., 0, :], x[..., 1, :]


def _rounded(x: Int, bits: int) -> Int:
    """x / 2^bits, with halves rounded up."""
    return (x >> bits - 1) + 1 >> 1
