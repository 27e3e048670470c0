"""Programs that no recipe resembles."""

# A pipeline runs on Ringsmith's polynomials and on the oracle's, which share no class.
# ruff: noqa: ANN401

import operator
import random
from typing import Any

import pytest

import ringsmith as rs
from harness import Pipeline, Target
from operands import ring_of


def random_pipeline(seed: int, steps: int, results: int) -> Pipeline:
    """Each step combines the latest value with an earlier one, so that nothing is dead."""

    def pipeline(m: Any, *inputs: Any) -> tuple[Any, ...]:
        def other_form(x: Any) -> Any:
            return m.ntt(x) if x.ring.form == "coeff" else m.intt(x)

        generator = random.Random(seed)
        values = list(inputs)
        for _ in range(steps):
            x, y = values[-1], generator.choice(values)
            step = generator.choice(["add", "sub", "mul", "mul", "neg", "scale", "transform"])
            if step == "neg":
                values.append(-x)
            elif step == "scale":
                values.append(x * generator.choice([2, -1, generator.getrandbits(200)]))
            elif step == "transform":
                values.append(other_form(x))
            else:
                y = y if y.ring.form == x.ring.form else other_form(y)
                # x - x would make all that came before it dead.
                values.append(x + y if step == "sub" and x is y else getattr(operator, step)(x, y))
        return values[-1], *generator.sample(values[:-1], results - 1)

    return pipeline


@pytest.mark.parametrize(
    ("seed", "log_n", "bits", "steps", "results"),
    [
        (1, 4, (62, 30), 12, 2),
        (2, 7, (50,), 40, 1),
        (3, 9, (31, 61), 10, 3),
        (4, 11, (60,), 16, 4),
        (5, 12, (49,), 12, 2),
        (6, 13, (29,), 14, 3),
        (7, 14, (56,), 10, 2),
        (8, 16, (60,), 8, 2),
    ],
)
def test_random_pipelines(
    target: Target, *, seed: int, log_n: int, bits: tuple[int, ...], steps: int, results: int
) -> None:
    ring = ring_of(1 << log_n, *bits)
    pipeline = random_pipeline(seed, steps, results)
    target.check(pipeline, [ring, ring.eval, ring], checked=seed % 2 == 1)


def random_pipeline_across_limbs(
    seed: int, steps: int, primes: list[int], width: int = 3
) -> Pipeline:
    """Like `random_pipeline`, but a step may also change the moduli, the axes or the order.

    A conversion gives about `width` limbs.
    """

    def pipeline(m: Any, *inputs: Any) -> tuple[Any, ...]:
        generator = random.Random(seed)

        def coefficients(x: Any) -> Any:
            return m.intt(x) if x.ring.form == "eval" else x

        def convert(x: Any, moduli: list[int]) -> Any:
            conversions = [m.fast_convert_basis, m.centred_convert_basis]
            conversions += [m.exact_convert_basis] if len(x.ring.moduli) > 1 else []
            return generator.choice(conversions)(coefficients(x), moduli)

        def like(x: Any, y: Any) -> Any:
            if y.ring.moduli != x.ring.moduli:
                y = convert(y, x.ring.moduli)
            return coefficients(y) if x.ring.form == "coeff" else m.ntt(coefficients(y))

        def extend(x: Any) -> Any:
            unused = [q for q in primes if q not in x.ring.moduli]
            if not unused:
                return m.take_limbs(x, 1, -1)
            return m.join_limbs([convert(x, unused[:2]), coefficients(x)])

        values = list(inputs)
        moves: list[Pipeline] = [
            lambda x: x * like(x, generator.choice(values)),
            lambda x: like(x, generator.choice(values[:-1])) + x[0],
            lambda x: m.automorphism(x, generator.randrange(3, 2 * x.ring.n, 2)),
            lambda x: m.scale_limbs(x, [generator.getrandbits(70) for _ in x.ring.moduli]),
            lambda x: m.offset(x, generator.getrandbits(70)),
            lambda x: m.stack([x.sum(), x[1]]),
            lambda x: m.ntt(
                convert(x, generator.sample(primes, generator.randint(width - 2, width)))
            ),
            lambda x: m.take_limbs(x, generator.randrange(len(x.ring.moduli))),
            lambda x: m.ntt(m.raise_digits(coefficients(x), primes[:width], width - 1)).sum(1),
            extend,
        ]
        for _ in range(steps):
            values.append(generator.choice(moves)(values[-1]))
        return values[-1], generator.choice(values[:-1])

    return pipeline


def test_a_loop_that_shares_narrow_twiddles_with_the_code_before_it(target: Target) -> None:
    """Its high products become 64-bit ones, which ptxas gets wrong in the form that LLVM prints."""
    primes = [1125899906840833, 4611686018427379201, 1073739649, 1073741441, 4611686018427382913]
    ring = rs.Ring(64, primes[:3], cyclic=True).array(2)
    target.check(random_pipeline_across_limbs(90607873, 7, primes), [ring, ring.eval])


@pytest.mark.parametrize(("seed", "log_n"), [(1, 4), (2, 6), (3, 8), (4, 9), (5, 10), (6, 13)])
def test_random_pipelines_across_limbs(target: Target, seed: int, log_n: int) -> None:
    primes = rs.primes(1 << log_n, [60, 50, 30, 50, 62])
    ring = rs.Ring(1 << log_n, primes[:3]).array(2)
    pipeline = random_pipeline_across_limbs(seed, 10, primes)
    target.check(pipeline, [ring, ring.eval], checked=seed % 2 == 1)


@pytest.mark.parametrize(("seed", "limbs"), [(7, 5), (8, 6), (9, 7), (10, 9), (11, 13)])
def test_random_pipelines_with_wide_conversions(target: Target, seed: int, limbs: int) -> None:
    """From five limbs on, a GPU converts on tensor cores, and from N = 2^10 on it may stage."""
    n = 256 if seed % 2 else 1024
    primes = rs.primes(n, random.Random(seed).choices([30, 50, 60], k=limbs + 2))
    ring = rs.Ring(n, primes[:limbs]).array(2)
    pipeline = random_pipeline_across_limbs(seed, 6, primes, width=limbs)
    target.check(pipeline, [ring, ring.eval], checked=seed % 2 == 1)


def test_a_long_sum_of_products_then_an_inverse(target: Target) -> None:
    def inner_product(m: Any, a: Any, b: Any) -> Any:
        first, *rest = (x * y for x, y in zip(a, b, strict=True))
        return m.intt(sum(rest, first))

    vector = ring_of(64, 62, 60, 50, 31).eval.array(40)
    target.check(inner_product, [vector, vector], checked=True)


def test_a_sum_of_products_in_coefficient_form(target: Target) -> None:
    vector = ring_of(1 << 13, 60).array(4)
    target.check(
        lambda _, a, b: a[0] * b[0] + a[1] * b[1] - a[2] * b[2] + a[3] * b[3], [vector] * 2
    )


def test_bounds_that_double_at_every_step(target: Target) -> None:
    def grow(_: Any, a: Any, b: Any) -> Any:
        for _step in range(35):
            a, b = a + b, a - b
        return a * b

    ring = ring_of(16, 62, 50, 30).eval
    target.check(grow, [ring, ring], checked=True)


def test_inputs_as_results_repeated_results_and_unused_inputs(target: Target) -> None:
    def pipeline(m: Any, a: Any, _unused: Any, b: Any) -> tuple[Any, ...]:
        product = a * b
        return a, product, m.intt(m.ntt(b)), product, a - a

    ring = ring_of(1 << 13, 55)
    target.check(pipeline, [ring, ring.eval.array(2), ring])


def test_the_identity(target: Target) -> None:
    target.check(lambda _, a: a, [ring_of(32, 60, 30)])


def test_leading_axes(target: Target) -> None:
    def pipeline(m: Any, a: Any, b: Any) -> tuple[Any, ...]:
        transposed = m.stack([b[:, i] for i in range(3)])
        return m.stack([a * transposed, a[::-1]], axis=1), m.ntt(a[1:])[-1, 0]

    ring = ring_of(256, 50, 50)
    target.check(pipeline, [ring.array(3, 2), ring.array(2, 3)])


def test_six_leading_axes(target: Target) -> None:
    ring = ring_of(16, 40).array(2, 1, 3, 1, 2, 2)
    target.check(lambda m, a: m.stack([m.ntt(a[:, 0]), -m.ntt(a)[:, 0]], axis=5), [ring])


def test_two_rings_in_one_program(target: Target) -> None:
    p, q, r = rs.primes(512, [60, 45, 30])
    types = [rs.Ring(512, [p, q]), rs.Ring(512, [r, p, q])]
    target.check(lambda m, a, b: (a * a, m.ntt(b)), types)
