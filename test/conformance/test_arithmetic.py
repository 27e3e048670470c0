"""Every word and reduction, at the edge of what it holds, with bounds asserted on the host."""

from typing import Any

import pytest

import ringsmith as rs
from harness import Target
from operands import GOLDILOCKS, prime_above, prime_below, ring_of

# The widths at which a word, a reduction or a pattern of corrections stops being valid.
LIMITS = [28, 29, 30, 31, 32, 48, 49, 50, 51, 55, 56, 59, 60, 61, 62]
# The widest prime that each reduction holds in each word.
HOLDS = {
    "u32": {
        "shoup": 31,
        "montgomery": 31,
        "barrett": 30,
        "barrett-dq": 28,
        "barrett-1": 30,
        "barrett128": 31,
    },
    "u64": {
        "shoup": 62,
        "shoup3": 61,
        "montgomery": 62,
        "barrett": 62,
        "barrett-dq": 60,
        "barrett-1": 62,
        "barrett128": 62,
    },
}


HOLDS_IN_52_BITS = {reduction: bits + 20 for reduction, bits in HOLDS["u32"].items()}


def every_operation(m: Any, a: Any, b: Any) -> tuple[Any, Any]:  # noqa: ANN401
    """`b` is in evaluation form, so extreme values reach both directions of the transform."""
    x = m.ntt(a)
    return m.intt(x * b + b * b - x * -2) - a, -x


def check(target: Target, ring: rs.Ring, *arithmetic: dict[str, object]) -> rs.Kernel:
    schedule = {"version": 1, "arithmetic": arithmetic} if arithmetic else None
    return target.check(every_operation, [ring, ring.eval], schedule=schedule, checked=True)


@pytest.mark.parametrize("bits", LIMITS)
def test_primes_just_under_and_over_a_limit(target: Target, bits: int) -> None:
    n = 1024
    moduli = [prime_below(1 << bits, n), *([prime_above(1 << bits, n)] if bits < 62 else [])]
    check(target, rs.Ring(n, moduli))


@pytest.mark.parametrize("bits", [31, 48, 50, 55, 62])
def test_bounds_over_the_longest_transform(target: Target, bits: int) -> None:
    check(target, ring_of(1 << 17, bits))


@pytest.mark.parametrize(("bits", "gap_bits"), [(61, 14), (60, 29), (55, 28), (54, 21)])
def test_split_constants_up_to_their_widest_gap(target: Target, bits: int, gap_bits: int) -> None:
    n = 1 << 13
    moduli = [prime_below((1 << bits) - (1 << gap_bits), n), prime_below(1 << (bits - 1), n)]
    kernel = check(target, rs.Ring(n, moduli), {"constants": "split"})
    assert {group["constants"] for group in kernel.description["arithmetic"]} == {"split"}


def test_a_prime_at_the_top_of_31_bits(target: Target) -> None:
    target.check_recipe("poly.multiply", rs.Ring(1024, [2147473409]), checked=True)


@pytest.mark.parametrize(("n", "moduli"), [(16, [97, 193]), (2048, [12289, 40961, 65537])])
def test_tiny_primes(target: Target, n: int, moduli: list[int]) -> None:
    check(target, rs.Ring(n, moduli))


@pytest.mark.parametrize(("n", "cyclic"), [(32, False), (64, True), (1 << 14, False)])
def test_goldilocks(target: Target, n: int, cyclic: bool) -> None:
    check(target, rs.Ring(n, [GOLDILOCKS], cyclic=cyclic))


def test_goldilocks_beside_other_primes(target: Target) -> None:
    wide, narrow = rs.primes(1024, [60, 30])
    target.check_recipe("bgv.multiply", rs.Ring(1024, [wide, GOLDILOCKS, narrow]), checked=True)


def check_forced(target: Target, word: str, reduction: str, bits: int) -> None:
    n = 256
    ring = rs.Ring(n, [prime_below(1 << bits, n), prime_above(1 << (bits - 1), n), 12289])
    choice: dict[str, object] = {"word": word, "constants": reduction}
    if not reduction.startswith("shoup"):
        choice["products"] = reduction
    for group in check(target, ring, choice).description["arithmetic"]:
        assert choice.items() <= group.items()


@pytest.mark.parametrize(("word", "reduction"), [(w, r) for w in HOLDS for r in HOLDS[w]])
def test_forced_reductions(target: Target, word: str, reduction: str) -> None:
    check_forced(target, word, reduction, HOLDS[word][reduction])


@pytest.mark.parametrize("reduction", HOLDS_IN_52_BITS)
def test_forced_reductions_in_52_bits(target: Target, reduction: str) -> None:
    if target.name == "emulator" or not target.on_host:
        pytest.skip("only a CPU has this word")
    check_forced(target, "u52", reduction, HOLDS_IN_52_BITS[reduction])


def test_forced_f64(target: Target) -> None:
    kernel = check(target, ring_of(4096, 50, 49, 20), {"word": "f64"})
    assert {group["word"] for group in kernel.description["arithmetic"]} == {"f64"}


def test_a_different_word_for_each_limb(target: Target) -> None:
    words = ["u64", "f64", "u32"]
    choices: list[dict[str, object]] = [{"limbs": [i], "word": w} for i, w in enumerate(words)]
    groups = check(target, ring_of(128, 30, 30, 30), *choices).description["arithmetic"]
    assert {limb: g["word"] for g in groups for limb in g["limbs"]} == dict(enumerate(words))
