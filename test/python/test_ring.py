"""Rings, and the choice of primes."""

import re
from typing import Any

import flint
import numpy as np
import pytest

import ringsmith as rs
import seal_oracle
from operands import GOLDILOCKS, prime_above, prime_below
from ringsmith._base.numbers import is_prime


@pytest.mark.parametrize(
    ("n", "bits"),
    [(16, [8, 7, 9]), (4096, [50, 50]), (65536, [60, *[50] * 23, 60, 30]), (1 << 17, [60, 24])],
)
def test_primes_are_those_of_seal(n: int, bits: list[int]) -> None:
    assert rs.primes(n, bits) == seal_oracle.primes(n, bits)


def test_primes_go_on_to_62_bits() -> None:
    assert rs.primes(1024, [62, 61]) == [prime_below(1 << 62, 1024), prime_below(1 << 61, 1024)]


@pytest.mark.parametrize(
    ("bits", "cause"),
    [
        ([63], "2 to 62 bits, not 63"),
        ([0], "2 to 62 bits, not 0"),
        ([10], "1 needed, 0 found"),
        ([14, 14], "2 needed, 1 found"),
        (50, "list of integers"),
    ],
)
def test_primes_that_do_not_exist(bits: list[int], cause: str) -> None:
    with pytest.raises(rs.ParameterError, match=cause):
        rs.primes(1024, bits)


def test_primality_agrees_with_flint() -> None:
    strong_pseudoprimes = [2047, 3215031751, 341550071728321, 3825123056546413051]
    for q in [*range(2000), *strong_pseudoprimes, *range(GOLDILOCKS - 200, GOLDILOCKS + 200)]:
        assert is_prime(q) == bool(flint.fmpz(q).is_prime()), q


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"n": 24}, "power of two from 16 to 131072, not 24"),
        ({"n": 8}, "not 8"),
        ({"n": 1 << 18}, "not 262144"),
        ({"n": 16.0}, "N must be an integer"),
        ({"moduli": []}, "1 to 256 moduli, not 0"),
        ({"moduli": rs.primes(16, [30] * 257)}, "1 to 256 moduli, not 257"),
        ({"moduli": [97 * 193]}, "18721 is not prime"),
        ({"moduli": [1]}, "1 is not prime"),
        ({"moduli": [-31]}, "-31 is not prime"),
        ({"moduli": [97, 193, 97]}, "97 is repeated"),
        ({"moduli": [17]}, "17 is not 1 modulo 2N = 32"),
        ({"moduli": [41], "cyclic": True}, "41 is not 1 modulo N = 16"),
        ({"moduli": [prime_above(1 << 62, 16)]}, "has 63 bits"),
        ({"moduli": [97.0]}, "moduli must be a list of integers"),
        ({"moduli": 97}, "moduli must be a list of integers"),
        ({"roots": [8]}, "root 8 is not a primitive root of unity of order 32 modulo 97"),
        ({"roots": [19], "cyclic": True}, "order 16"),
        ({"roots": [19 + 97]}, "not reduced"),
        ({"roots": [19, 19]}, "1 expected, 2 given"),
    ],
)
def test_a_bad_ring_names_the_cause(arguments: dict[str, Any], cause: str) -> None:
    defaults: dict[str, Any] = {"n": 16, "moduli": [97]}
    with pytest.raises(rs.ParameterError, match=re.escape(cause)):
        rs.Ring(**defaults | arguments)


def test_types_are_values() -> None:
    ring = rs.Ring(np.int32(16), np.array([97, GOLDILOCKS], np.uint64))
    assert ring == rs.Ring(16, [97, GOLDILOCKS]) == ring.eval.coeff
    assert len({ring, ring.eval, ring.eval.eval, ring.array(1)}) == 3
    assert ring.array(2).array(5, 3).eval.shape == (5, 3, 2, 2, 16)


def test_a_type_prints_as_it_is_written() -> None:
    ring = rs.Ring(16, [97], roots=[8], cyclic=True).eval.array(3, 2)
    assert repr(ring) == "Ring(n=16, moduli=[97], roots=[8], cyclic=True).eval.array(3, 2)"


@pytest.mark.parametrize(("extents", "cause"), [((0,), "at least 1"), ((1,) * 7, "at most 6")])
def test_bad_axes(ring: rs.Ring, extents: tuple[int, ...], cause: str) -> None:
    with pytest.raises(rs.ParameterError, match=cause):
        ring.array(*extents)
