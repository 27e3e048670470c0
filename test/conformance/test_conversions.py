"""Base conversions, automorphisms and operations on limbs, against Python's integers."""

# A pipeline runs on Ringsmith's polynomials and on the oracle's, which share no class.
# ruff: noqa: ANN401

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pytest

import oracle
import ringsmith as rs
from harness import Pipeline, Target, assert_equal
from operands import GOLDILOCKS, fill, ring_of


def every_conversion(moduli: Sequence[int], size: int) -> Pipeline:
    def pipeline(m: Any, a: Any) -> tuple[Any, ...]:
        return (
            m.fast_convert_basis(a, moduli),
            m.centred_convert_basis(a, moduli),
            m.exact_convert_basis(a, moduli),
            m.convert_to_multiple(a, moduli, 2**32, centred=True),
            m.convert_to_multiple(a, moduli, 2**62 - 1),
            m.remainder(a, moduli, 2**58 + 5, 7, 3 * 2**58),
            m.raise_digits(a, moduli, size),
            m.raise_digits(a, moduli, size, balanced=True),
            m.fast_convert_basis(a, moduli, balanced=True),
        )

    return pipeline


def split(n: int, sources: Sequence[int], results: Sequence[int]) -> tuple[rs.Ring, list[int]]:
    primes = rs.primes(n, [*sources, *results])
    return rs.Ring(n, primes[: len(sources)]), primes[len(sources) :]


def able_to(target: Target, mix: str) -> Target:
    """A case for tensor cores is not lost when its turn falls on an emulated V100."""
    if mix == "words" or target.has_byte_tensor_cores:
        return target
    if target.name != "emulator":
        pytest.skip("byte tensor cores begin with sm_80")
    return replace(target, device="h100")


@pytest.mark.parametrize("mix", ["words", "bytes"])
@pytest.mark.parametrize(
    ("sources", "results", "storage"),
    [
        pytest.param([60] * 43, [60] * 5, "u64", id="wide"),
        pytest.param([62, 30, 50, 17, 61, 50, 31], [50, 62, 20, 31, 55], "u64", id="mixed"),
        pytest.param([31] * 9 + [28], [31, 30, 30], "u32", id="u32"),
    ],
)
def test_every_conversion(
    target: Target, sources: list[int], results: list[int], storage: str, mix: str
) -> None:
    ring, moduli = split(256, sources, results)
    pipeline = every_conversion(moduli, len(sources) // 2)
    schedule = {"version": 1, "mix": mix, "fused_mix_terms": 2}
    able_to(target, mix).check(pipeline, [ring], storage=storage, schedule=schedule, checked=True)


@pytest.mark.parametrize("mix", ["words", "bytes"])
def test_goldilocks_as_source_and_result(target: Target, mix: str) -> None:
    p, q, r = rs.primes(256, [60, 30, 50])
    pipeline = every_conversion([r, GOLDILOCKS], 2)
    ring = rs.Ring(256, [p, GOLDILOCKS, q])
    schedule = {"version": 1, "mix": mix, "fused_mix_terms": 2}
    able_to(target, mix).check(pipeline, [ring], schedule=schedule)


def test_goldilocks_as_the_last_source(target: Target) -> None:
    p, q, r = rs.primes(256, [60, 30, 50])
    target.check(every_conversion([r, p, GOLDILOCKS], 2), [rs.Ring(256, [p, q, GOLDILOCKS])])


def test_the_smallest_degree_with_leading_axes_and_a_shared_modulus(target: Target) -> None:
    ring, moduli = split(16, [50, 60], [40])
    target.check(every_conversion([*moduli, ring.moduli[0]], 1), [ring.array(3, 2)], checked=True)


@pytest.mark.parametrize("terms", range(9))
def test_a_mix_fused_or_not(target: Target, terms: int) -> None:
    """Of the two mixes, one has about as many terms as may be fused and the other has more."""
    n = 1 << (8 + 5 * (terms % 2))
    ring, moduli = split(n, [50] * max(terms, 1), [60, 50])

    def pipeline(m: Any, a: Any) -> Any:
        wider = m.join_limbs([a, m.ntt(m.fast_convert_basis(m.intt(a), moduli))])
        return m.ntt(m.centred_convert_basis(m.intt(wider), moduli[::-1]))

    target.check(pipeline, [ring.eval], schedule={"version": 1, "fused_mix_terms": terms})


def test_signed_values_come_back_exactly(target: Target) -> None:
    ring, moduli = split(16, [50, 30, 60, 20], [61, 30])
    product, first = math.prod(ring.moduli), ring.moduli[0]
    edge = product // 2 - 4 * product // ring.moduli[-1]
    sizes = [0, 1, 2, first // 2, first // 2 + 1, product // 4, edge - 1, edge]
    values = np.array([sign * size for size in sizes for sign in (1, -1)], object)
    kernel = rs.compile(
        lambda a: (
            rs.exact_convert_basis(a, moduli),
            rs.centred_convert_basis(rs.take_limbs(a, 0, 1), moduli),
        ),
        [ring],
        target=target.name,
        device=target.device,
    )
    exact, centred = kernel(oracle.residues(values, ring, ring.moduli).words)
    assert_equal(exact, oracle.residues(values, ring, moduli).words)
    assert_equal(centred, oracle.residues(oracle.centred(values, first), ring, moduli).words)


def test_the_recipe(target: Target) -> None:
    ring, moduli = split(1024, [55] * 4, [50, 50, 30])
    kernel = rs.compile(
        "poly.fast_convert_basis",
        n=ring.n,
        moduli=ring.moduli,
        limbs=3,
        to_moduli=moduli,
        batch=2,
        target=target.name,
        device=target.device,
    )
    a = oracle.take_limbs(oracle.Residues(ring, fill(ring.array(2))), 0, 3)
    assert_equal(kernel(a.words), oracle.fast_convert_basis(a, moduli).words)


@pytest.mark.parametrize(("n", "cyclic"), [(16, False), (512, True), (1 << 14, False)])
def test_automorphisms_beside_transforms(target: Target, n: int, cyclic: bool) -> None:
    def pipeline(m: Any, a: Any, b: Any) -> tuple[Any, ...]:
        mapped = m.automorphism(m.ntt(a) * b, 2 * n - 1)
        return m.automorphism(a, 5), m.automorphism(b, 3), m.automorphism(m.intt(mapped), n + 3)

    ring = rs.Ring(n, rs.primes(n, [60, 30]), cyclic=cyclic)
    target.check(pipeline, [ring, ring.eval])


def test_limbs_sums_and_broadcasts(target: Target) -> None:
    def pipeline(m: Any, a: Any, b: Any) -> tuple[Any, ...]:
        turned = m.join_limbs([m.take_limbs(a, -1), m.take_limbs(a, 0, 2)])
        return (a * b).sum(1), m.scale_limbs(turned[1:], [-1, 2**70, 0]).sum(), m.offset(b, -3) - a

    ring = ring_of(64, 62, 50, 31, 60).eval
    target.check(pipeline, [ring.array(3, 37), ring.array(37)], checked=True)
