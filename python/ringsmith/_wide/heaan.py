"""HEAAN: approximate arithmetic modulo powers of two, on big integers."""

from __future__ import annotations

from typing import SupportsIndex

from ringsmith._base.errors import CompileError
from ringsmith._poly.ring import check_degree
from ringsmith._poly.values import integer
from ringsmith._schemes import rlwe
from ringsmith._wide.heaan_client import HEAANClient
from ringsmith._wide.integers import Integers, number
from ringsmith._wide.values import Int

MAX_LOG_BIG_Q = 4096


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
        b, a = (part.automorphism(self._element(steps)) % q for part in _parts(x))
        key_b, key_a = self._switch(a, key)
        return Int.stack([(b + key_b) % q, key_a % q], axis=-2)

    def _element(self, steps: SupportsIndex) -> int:
        return rlwe.rotation_element(self.n, integer(steps, "steps must be an integer"))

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


def _times(a: Int, b: Int) -> Int:
    return a.convolve(b, negacyclic=True)


def _parts(x: Int) -> tuple[Int, Int]:
    return x[..., 0, :], x[..., 1, :]


def _rounded(x: Int, bits: int) -> Int:
    """x / 2^bits, with halves rounded up."""
    return (x >> bits - 1) + 1 >> 1
