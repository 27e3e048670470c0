"""A function of integers gives what the same function gives on Python's integers."""

import random

import numpy as np
import pytest

import integer_oracle
import ringsmith as rs
from harness import assert_equal
from integer_oracle import patterns, to_words
from ringsmith._wide.integers import range_of


class Exact(np.ndarray):
    """Python's integers, with the methods that NumPy lacks."""

    def convolve(self, other, *, negacyclic=False):
        def product(a, b):
            if negacyclic:
                return integer_oracle.cyclotomic_product(a, b, 2 * len(a))
            return np.convolve(a, b)

        return exact(np.vectorize(product, [object], signature="(m),(n)->(k)")(self, other))

    def automorphism(self, g):
        n = self.shape[-1]
        image = np.zeros_like(self)
        for i in range(n):
            image[..., i * g % n] = self[..., i] * (-1) ** (i * g // n % 2)
        return image


def exact(values):
    return np.asarray(values, object).view(Exact)


def stack(parts, axis=0):
    return (
        rs.Int.stack(parts, axis) if isinstance(parts[0], rs.Int) else exact(np.stack(parts, axis))
    )


def check(target, function, types, schedule=None):
    kernel = rs.compile(
        function, types, target=target.name, device=target.device, schedule=schedule
    )
    ranges = [(range_of(t).start, range_of(t).stop, t.axes, seed) for seed, t in enumerate(types)]
    for inputs in zip(*(patterns(*each) for each in ranges), strict=True):
        results = kernel(*(to_words(x, t.bits) for x, t in zip(inputs, types, strict=True)))
        expected = function(*map(exact, inputs))
        if not isinstance(expected, tuple):
            results, expected = [results], [expected]
        for i, (words, values) in enumerate(zip(results, expected, strict=True)):
            assert_equal(words, to_words(values, 64 * words.shape[-1]), f"result {i}")
            facts, kind = kernel.description["outputs"][i], rs.Integers.of_result(kernel, i)
            assert (kind.bits, kind.signed) == (facts["bits"], facts["signed"])
            assert_equal(kind.pack(values), words)
    return kernel


def signed(bits, *axes):
    return rs.Integers(bits, signed=True).array(*axes)


def unsigned(bits, *axes):
    return rs.Integers(bits).array(*axes)


def test_a_sum_with_no_axis_takes_them_all(target):
    check(target, lambda a: (a.sum(), a[0].sum(), a.sum(0)), [signed(70, 3, 2)])


@pytest.mark.parametrize("bits", [1, 64, 300, 2049, 33_000])
@pytest.mark.parametrize("kind", [signed, unsigned])
def test_arithmetic_at_each_length(target, kind, bits):
    def function(a, b):
        return a + b, a - b, -a, a * b, a << 67, a >> 1, a >> bits, (a - b) & (1 << bits + 70) - 1

    check(target, function, [kind(bits, 2), kind(bits, 2)])


@pytest.mark.parametrize("bits", [3000, 64 * 512, 64 * 512 + 1, 64 * 512 * 131])
def test_a_carry_runs_the_whole_length(target, bits):
    kernel = rs.compile(
        lambda a, b: (a + b, b - a), [unsigned(bits)] * 2, target=target.name, device=target.device
    )
    ones = (1 << bits) - 1
    for a, b in [(ones, 1), (1, 0), (ones ^ 1 << bits // 2, 1), (ones, ones), (ones, 0)]:
        total, difference = kernel(to_words(a, bits), to_words(b, bits))
        assert_equal(total, to_words(a + b, bits + 1))
        assert_equal(difference, to_words(b - a, bits + 1))


@pytest.mark.parametrize(
    ("kind", "divisors"),
    [
        (signed(9, 70), [1, 2, 3, 255, 257, 1000]),
        (unsigned(300, 70), [2**64 - 1, 2**64 + 1, 2**149 + 1, 2**300 - 1, 6]),
        (signed(1100, 20), [2**512 - 1, 2**511 + 2]),
        (signed(40_000, 2), [2**20_000 - 1, 2**39_990 + 1]),
    ],
    ids=["9", "300", "1100", "40000"],
)
def test_division_by_constants(target, kind, divisors):
    def function(x):
        near = [(x >> q.bit_length()) * q + offset for q in divisors[:1] for offset in (-1, 0)]
        return *(f for q in divisors for f in (x // q, x % q)), *(y % divisors[0] for y in near)

    check(target, function, [kind])


@pytest.mark.parametrize("bits", [100, 5000])
def test_axes(target, bits):
    def function(a, b):
        rows = stack([a[0] - b, a[2], b], axis=-1)
        return rows, rows[::-1, None].sum(-1), (a[:, None] * b[1:, None]).sum(1), a[..., 1], a, rows

    check(target, function, [unsigned(bits, 3, 5), signed(70, 5)])


@pytest.mark.parametrize(
    "schedule", [None, {"product": "primes"}, {"product": "karatsuba"}], ids=str
)
def test_polynomials(target, schedule):
    def function(a, b, c):
        wrapped = a.convolve(b, negacyclic=True).sum(0) - b.convolve(b, negacyclic=True)
        return wrapped.automorphism(5), a[:, None].convolve(c), c[0, :3].convolve(b)

    check(target, function, [unsigned(130, 3, 32), signed(2, 32), signed(60, 2, 45)], schedule)


def test_a_binary_factor_needs_fewer_primes():
    def primes(bits):
        types = [unsigned(125, 2420), unsigned(bits, 2420)]
        return len(rs.compile(rs.Int.convolve, types, target="cpu").description["moduli"])

    assert (primes(1), primes(125)) == (3, 6)


@pytest.mark.parametrize("seed", range(6))
def test_random_programs(target, seed):
    generator = random.Random(seed)
    widths = [1, 30, 64, 129, 500] if seed % 2 else [5, 2000, 2100, 9000]
    types = [generator.choice([signed, unsigned])(generator.choice(widths), 3) for _ in range(3)]

    def function(*values):
        draw, values = random.Random(seed), list(values)
        for step in range(10):
            x, y, k = draw.choice(values[-3:]), draw.choice(values), draw.choice(widths)
            operations = [
                lambda x, y, _: x + y,
                lambda x, y, _: x - y[::-1],
                lambda x, _, k: x >> k,
                lambda x, _, k: x << k % 97,
                lambda x, _, k: x % 2**k,
                lambda x, _, k: x % (3**k + 1),
                lambda x, y, _: stack([x, y]).sum(0),
                lambda x, y, _: x * y,
            ]
            values.append(draw.choice(operations if step % 3 == 0 else operations[:-1])(x, y, k))
        return tuple(values[-3:])

    check(target, function, types)
