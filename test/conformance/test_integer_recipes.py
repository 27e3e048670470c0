"""The recipes on integers equal GMP and FLINT, by every way of multiplying."""

from dataclasses import replace

import gmpy2
import numpy as np
import pytest

import integer_oracle
import ringsmith as rs
from harness import assert_equal
from integer_oracle import patterns, to_words

GOLDILOCKS = {"product": "goldilocks"}
KARATSUBA = {"product": "karatsuba"}
Q125 = 2**125 - 9
Q135 = 2**135 - 45


def build(target, name, schedule=None, **parameters):
    return rs.compile(
        name, target=target.name, device=target.device, schedule=schedule, **parameters
    )


def operations(kernel):
    return " ".join(name for each in kernel.description["launches"] for name in each["operations"])


@pytest.mark.parametrize(
    ("bits", "batch", "schedule"),
    [
        (1, None, None),
        (64, None, None),
        (65, 200, None),
        (1024, 3, None),
        (1025, None, None),
        (4096, 17, {"product": "primes"}),
        (5000, 2, GOLDILOCKS),
        (5000, None, KARATSUBA),
        (40_001, None, {"prime_bits": 60}),
        (70_000, 2, None),
    ],
)
def test_bigint_multiply(target, bits, batch, schedule):
    check_bigint(target, bits, batch, schedule)


@pytest.mark.parametrize(
    ("bits", "schedule"), [(786_432, GOLDILOCKS), (1 << 20, None), (1 << 22, None)]
)
def test_bigint_multiply_at_full_size(target, bits, schedule):
    if target.name == "emulator" and bits > 1 << 20:
        pytest.skip("the emulator takes too long")
    check_bigint(target, bits, None, schedule)


def check_bigint(target, bits, batch, schedule):
    kernel = build(target, "bigint.multiply", schedule, operand_bits=bits, batch=batch)
    shape = (batch,) if batch else ()
    pairs = list(zip(*(patterns(0, 1 << bits, shape, seed) for seed in (0, 1)), strict=True))[:3]
    # (2^k + 1)(2^k - 1) is all ones, and the square of 2^bits - 1 carries from end to end.
    pairs.append(
        [np.full(shape, (1 << bits // 2) + sign, object) % (1 << bits) for sign in (1, -1)]
    )
    for a, b in ((np.asarray(x, object) for x in pair) for pair in pairs):
        product = [int(gmpy2.mpz(x) * y) for x, y in zip(a.flat, b.flat, strict=True)]
        expected = to_words(np.array(product, object).reshape(shape), 128 * -(-bits // 64))
        assert_equal(kernel(to_words(a, bits), to_words(b, bits)), expected)


def test_goldilocks_takes_the_papers_transform():
    kernel = rs.compile("bigint.multiply", operand_bits=786_432, schedule=GOLDILOCKS, target="cpu")
    described = kernel.description
    assert (described["n"], described["cyclic"]) == (65536, True)
    assert described["moduli"] == [2**64 - 2**32 + 1]


@pytest.mark.parametrize(
    ("n", "logs", "batch", "schedule"),
    [
        (16, (1, 1), None, None),
        (16, (64, 64), None, {"product": "primes"}),
        (64, (65, 130), 2, KARATSUBA),
        (256, (90, 300), 2, None),
        (128, (1200, 1200), None, None),
        (32, (30, 1500), None, {"prime_bits": 60}),
    ],
    ids=str,
)
def test_heaan_multiply(target, n, logs, batch, schedule):
    log_q, log_big_q = logs
    levels = {"log_q": log_q, "log_big_q": log_big_q}
    kernel = build(target, "heaan.multiply", schedule, n=n, batch=batch, **levels)
    ciphertexts = (patterns(0, 1 << log_q, (batch or 1, 2, n), seed) for seed in (0, 1))
    for x, y, key in zip(*ciphertexts, patterns(0, 1 << 2 * log_big_q, (2, n), 2), strict=True):
        expected = [
            integer_oracle.heaan_product(*pair, key, **levels) for pair in zip(x, y, strict=True)
        ]
        x_words, y_words, words = (to_words(z if batch else z[0], log_q) for z in (x, y, expected))
        assert_equal(kernel(x_words, y_words, to_words(key, 2 * log_big_q)), words)


@pytest.mark.parametrize("mix", ["words", "bytes"])
def test_both_crts_run_on_tensor_cores(target, mix):
    """The degree is no multiple of a block, so some threads have no coefficient."""
    if target.name == "emulator":
        target = replace(target, device="h100")
    if not target.has_byte_tensor_cores:
        pytest.skip("needs tensor cores for bytes")
    q = 2**512 - 1
    kernel = build(target, "cyclotomic.multiply", {"mix": mix}, index=289, modulus=q)
    for name in ("mix", "lift"):
        assert (f"{name} on tensor cores" in operations(kernel)) == (mix == "bytes")
    for a, b in patterns(0, q, (2, 272)):
        expected = integer_oracle.cyclotomic_product(a, b, 289) % q
        assert_equal(kernel(to_words(a, 512), to_words(b, 512)), to_words(expected, 512))


def test_heaan_rounds_halves_up(target):
    """d2 = X, so the quotients are key[j - 1] / Q, and -key[N - 1] / Q for j = 0."""
    x, y, key = np.zeros((3, 2, 16), object)
    x[1, 0] = y[1, 1] = 1
    key[0, [0, 1, 15]] = [2**69, 2**69 - 1, 2**69]
    key[1, 15] = 2**69 + 1
    kernel = build(target, "heaan.multiply", n=16, log_q=40, log_big_q=70)
    result = kernel(to_words(x, 40), to_words(y, 40), to_words(key, 140))
    assert result[0, :3, 0].tolist() == [0, 1, 0]
    assert result[1, 0, 0] == 2**40 - 1


@pytest.mark.parametrize(
    ("index", "modulus", "batch", "schedule"),
    [
        (1, 2, None, None),
        (2, 3, 3, None),
        (12, 2**64, None, None),
        (64, 2**64 + 1, None, {"product": "primes"}),
        (105, 2**512, None, None),
        (257, 2**512 - 2, None, None),
        (256, 12289, None, KARATSUBA),
        (253, 2**20 - 3, None, GOLDILOCKS),
        (2310, 6, None, None),
        (2783, Q125, 2, None),
        (2783, Q135, None, {**KARATSUBA, "karatsuba_depth": 7}),
        *((187, Q125, None, {**KARATSUBA, "karatsuba_depth": depth}) for depth in (0, 3)),
        (11, 97, None, {**KARATSUBA, "karatsuba_depth": 10}),
    ],
    ids=lambda value: (
        f"{value.bit_length()}-bits" if isinstance(value, int) and value > 9999 else None
    ),
)
def test_cyclotomic_multiply(target, index, modulus, batch, schedule):
    kernel = build(
        target, "cyclotomic.multiply", schedule, index=index, modulus=modulus, batch=batch
    )
    bits, degree = (modulus - 1).bit_length(), kernel.description["inputs"][0]["shape"][-2]
    rounds = zip(
        *(patterns(0, modulus, (batch or 1, degree), seed) for seed in (0, 1)), strict=True
    )
    for a, b in list(rounds)[: 2 if degree > 1000 else 3]:
        expected = [
            integer_oracle.cyclotomic_product(*pair, index) % modulus
            for pair in zip(a, b, strict=True)
        ]
        a_words, b_words, words = (to_words(z if batch else z[0], bits) for z in (a, b, expected))
        assert_equal(kernel(a_words, b_words), words)
    if schedule:
        assert ("ntt" in operations(kernel)) == (schedule["product"] != "karatsuba")


@pytest.mark.parametrize(("index", "products"), [(2783, 1), (4096, 1), (15015, 3)])
def test_only_a_dense_cyclotomic_reduces_by_products(index, products):
    kernel = rs.compile("cyclotomic.multiply", index=index, modulus=97, target="cpu")
    assert kernel.description["integer_products"] == products
    a, b = (
        next(patterns(0, 97, (kernel.description["inputs"][0]["shape"][0],), seed))
        for seed in (0, 1)
    )
    expected = integer_oracle.cyclotomic_product(a, b, index) % 97
    assert_equal(kernel(to_words(a, 7), to_words(b, 7)), to_words(expected, 7))
