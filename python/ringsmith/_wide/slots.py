"""Packs bits into a polynomial modulo 2 and Phi_m, one for each irreducible factor of Phi_m.

A polynomial over GF(2) is a Python integer here, whose bit k is the coefficient of X^k.
"""

from collections.abc import Iterator

import numpy as np

from ringsmith._base.words import Words
from ringsmith._wide.cyclotomic import Cyclotomic


class BitPacking:
    """The packing for an odd index m, for which the factors of Phi_m are distinct."""

    def __init__(self, ring: Cyclotomic) -> None:
        m, n = ring.index, ring.degree
        phi = sum(int(c) % 2 << k for k, c in enumerate(ring.polynomial))
        factors = sorted(_factors(phi, m, n // count(ring)))
        self._units = np.array([_bits(_unit(factor, phi), n) for factor in factors])
        self._readers = np.array(
            [list(_constant_terms(factor, n)) for factor in factors], np.uint64
        )

    def pack(self, bits: Words) -> Words:
        """The polynomial that is bit i modulo factor i."""
        return bits @ self._units % np.uint64(2)

    def unpack(self, coefficients: Words) -> Words:
        return coefficients @ self._readers.T % np.uint64(2)


def count(ring: Cyclotomic) -> int:
    """The number of slots. Each factor of Phi_m has the order of 2 modulo m as its degree."""
    return ring.degree // len(_orbit(1, ring.index))


def _orbit(start: int, m: int) -> list[int]:
    powers = [start]
    while (power := 2 * powers[-1] % m) != start:
        powers.append(power)
    return powers


def _factors(phi: int, m: int, degree: int) -> list[int]:
    """The sum of X^j over an orbit of doubling is 0 or 1 modulo each factor, and so parts them."""
    done, pending, seen = [], [phi], {0}
    for start in range(1, m):
        done += [f for f in pending if f.bit_length() == degree + 1]
        pending = [f for f in pending if f.bit_length() > degree + 1]
        if pending and start not in seen:
            seen.update(orbit := _orbit(start, m))
            idempotent = sum(1 << j for j in orbit)
            parts = (_gcd(f, idempotent ^ bit)[0] for f in pending for bit in (0, 1))
            pending = [part for part in parts if part > 1]
    return done + pending


def _unit(factor: int, phi: int) -> int:
    """1 modulo this factor, and 0 modulo the others."""
    cofactor = _divide(phi, factor)[0]
    return _multiply(cofactor, _gcd(factor, _divide(cofactor, factor)[1])[1])


def _constant_terms(factor: int, n: int) -> Iterator[int]:
    """The constant terms of X^k modulo a factor, for k below n."""
    power = 1
    for _ in range(n):
        yield power & 1
        power = min(power << 1, power << 1 ^ factor)


def _bits(polynomial: int, n: int) -> Words:
    data = np.frombuffer(polynomial.to_bytes(n // 8 + 1, "little"), np.uint8)
    return np.unpackbits(data, count=n, bitorder="little").astype(np.uint64)


def _multiply(a: int, b: int) -> int:
    product = 0
    for k in range(b.bit_length()):
        product ^= (a << k) * (b >> k & 1)
    return product


def _divide(a: int, b: int) -> tuple[int, int]:
    quotient = 0
    while (shift := a.bit_length() - b.bit_length()) >= 0:
        quotient, a = quotient | 1 << shift, a ^ b << shift
    return quotient, a


def _gcd(a: int, b: int) -> tuple[int, int]:
    """The greatest common divisor, and the t for which t b is that modulo a."""
    s, t = 0, 1
    while b:
        quotient, remainder = _divide(a, b)
        a, b, s, t = b, remainder, t, s ^ _multiply(t, quotient)
    return a, s
