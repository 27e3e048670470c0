"""Loads that address their operands where they lie: lists of views, and repeats."""

# A pipeline runs on Ringsmith's polynomials and on the oracle's, which share no class.
# ruff: noqa: ANN401

from typing import Any

import pytest

import ringsmith as rs
from harness import Target
from operands import ring_of


@pytest.mark.parametrize(("n", "short"), [(32, 16), (2048, 16), (2048, 512)])
def test_a_repeat_is_addressed_like_any_operand(target: Target, n: int, short: int) -> None:
    def pipeline(m: Any, d: Any, x: Any) -> tuple[Any, ...]:
        whole = m.repeat(d, n)
        turned = m.automorphism(m.take_limbs(whole[4], 1), 5)
        return (whole * x).sum(), turned, m.intt(whole[1])

    ring = ring_of(n, 60, 50, 30).eval
    target.check(pipeline, [rs.Ring(short, ring.moduli).eval.array(5), ring])


@pytest.mark.parametrize("count", [4, 32, 33])
def test_a_loop_over_rotations_and_separate_operands(target: Target, count: int) -> None:
    def pipeline(m: Any, x: Any, a: Any, b: Any) -> tuple[Any, ...]:
        rotations = m.stack([m.automorphism(x, 2 * i + 1) for i in range(count)])
        keys = m.stack([m.take_limbs(b, 0, 2) if i % 3 else a for i in range(count)])
        return tuple((rotations * keys[:, :, part]).sum(1).sum() for part in range(2))

    ring = ring_of(1024, 60, 30, 50).eval
    narrow = rs.Ring(1024, ring.moduli[:2]).eval
    target.check(pipeline, [narrow.array(4), narrow.array(4, 2), ring.array(4, 2)])


def test_a_list_is_sliced_transposed_converted_and_listed_again(target: Target) -> None:
    def pipeline(m: Any, a: Any, b: Any) -> tuple[Any, ...]:
        views = m.stack([a, m.automorphism(b, 3), b, m.automorphism(a * b, 7), a], axis=1)
        twice = m.stack([views, m.automorphism(views, 5), views, views])
        converted = m.fast_convert_basis(views, rs.primes(512, [40]))
        return views[:, 1:].sum(0), m.ntt(views[:, 3]), twice.sum(2), converted

    ring = ring_of(512, 60, 30).array(4)
    target.check(pipeline, [ring, ring])
