"""Functions that are compiled once for all their calls. On the oracle's values the mark is idle."""

# A pipeline runs on Ringsmith's polynomials and on the oracle's, which share no class.
# ruff: noqa: ANN401

import random
from collections import Counter
from typing import Any

import numpy as np
import pytest

import ringsmith as rs
from harness import Pipeline, Target
from operands import ring_of
from ringsmith._he.types import Context
from slot_model import Value, check, random_program


def uses(kernel: rs.Kernel) -> Counter[str]:
    return Counter(call["function"] for call in kernel.description["calls"])


@rs.subroutine
def step(m: Any, x: Any, y: Any) -> Any:
    """Of several launches, with values in the workspace between them."""
    return m.automorphism(m.automorphism(x * y, 3) * x, 5) - y


def test_values_outlast_calls_that_share_their_workspace(target: Target) -> None:
    def pipeline(m: Any, a: Any, b: Any) -> tuple[Any, ...]:
        kept = m.automorphism(a + b, 7) * a
        left, right = step(m, a, b), step(m, b, kept)
        both = step(m, left, right)
        return both * kept + left, step(m, both, a), right

    ring = ring_of(2048, 60, 30).array(2)
    assert uses(target.check(pipeline, [ring, ring], checked=True)) == {"step": 4}


def test_nested_calls_with_several_results(target: Target) -> None:
    @rs.subroutine
    def pair(m: Any, x: Any, y: Any) -> dict[str, Any]:
        first = step(m, x, y)
        return {"first": first, "rest": [step(m, first, y), m.take_limbs(first, 1).sum(), y, first]}

    def pipeline(m: Any, a: Any, b: Any) -> tuple[Any, ...]:
        one = pair(m, a, b)
        two = pair(m, one["rest"][0], one["first"])
        return one["rest"][1], *two["rest"], step(m, two["first"], a)

    ring = ring_of(64, 50, 30).eval.array(3)
    assert uses(target.check(pipeline, [ring, ring])) == {"pair": 2, "step": 5}


def test_operands_that_are_views(target: Target) -> None:
    """The first lie as an operand would, at an offset, and the others must be copied."""

    @rs.subroutine
    def square(x: Any) -> Any:
        return x * x

    def pipeline(m: Any, a: Any, d: Any) -> tuple[Any, ...]:
        narrow = m.take_limbs(a, 1)
        views = [a[3], a[1:3, 1], a[:, 0][:2], m.automorphism(a[0], 5), m.repeat(d, 256)]
        views += [m.stack([a[4, 1], a[0, 0]]), narrow[2], narrow[2, 1], narrow[2, 1:]]
        views.append(m.stack([a[i, 0] for i in (4, 2, 0, 1)]))
        repeated = rs.subroutine(lambda x: m.repeat(d, 256) * x)
        return *map(square, views), repeated(repeated(a[2]))

    ring = ring_of(256, 60, 30, 50).eval
    kernel = target.check(pipeline, [ring.array(5, 2), rs.Ring(16, ring.moduli).eval.array(2)])
    assert uses(kernel)["square"] == 6


def test_key_switches_in_a_function_and_beside_it(target: Target) -> None:
    primes = rs.primes(1024, [30] * 15)

    def switch(m: Any, x: Any, key: Any) -> Any:
        total = (m.ntt(m.raise_digits(m.intt(x), primes, 5)) * key).sum()
        special = m.fast_convert_basis(m.intt(m.take_limbs(total, 10)), primes[:10])
        return m.take_limbs(total, 0, 10) - m.ntt(special)

    def pipeline(m: Any, x: Any, keys: Any) -> Any:
        marked = rs.subroutine(switch)
        return marked(m, switch(m, marked(m, x, keys[0]), keys[1]), keys[1])

    types = [rs.Ring(1024, primes[:10]).eval, rs.Ring(1024, primes).eval.array(2, 2)]
    assert uses(target.check(pipeline, types, storage="u32")) == {"switch": 2}


def random_calls(seed: int) -> Pipeline:
    """Functions of two values to two, each of which may call those before it."""

    def run(m: Any, level: int, x: Any, y: Any) -> tuple[Any, Any]:
        generator = random.Random(10 * seed + level)
        values = [x, y]
        for _ in range(6):
            a, b = values[-1], generator.choice(values)
            if level and generator.random() < 0.5:
                results = marked(m, generator.randrange(level), a, b)
                values += generator.sample(results, generator.randint(1, 2))
            else:
                moves = [a * b, a - b * 3, m.automorphism(a + b, 5), m.stack([a[1], b.sum()])]
                values.append(generator.choice(moves))
        return values[-1], generator.choice(values)

    marked = rs.subroutine(run)
    return lambda m, x, y: run(m, 3, x, y)


@pytest.mark.parametrize("seed", range(4))
def test_random_calls(target: Target, seed: int) -> None:
    ring = ring_of(1024 if seed % 2 else 32, 60, 30).array(2)
    assert uses(target.check(random_calls(seed), [ring, ring]))


CONTEXTS: dict[str, Context] = {
    "ckks": rs.CKKS(32, bits=[60, 40, 40, 40], special_bits=[60], scale=2**40),
    "bfv": rs.BFV(32, bits=[55] * 3, special_bits=[55], plain_modulus=257),
    "bgv": rs.BGV(32, bits=[40] * 5, special_bits=[40, 41], plain_modulus=193),
}


@pytest.mark.parametrize("name", CONTEXTS)
def test_random_subroutines_of_ciphertexts(target: Target, name: str) -> None:
    context = CONTEXTS[name]
    seed = list(CONTEXTS).index(name) + 100 * len(target.name)
    inner = rs.subroutine(random_program(context, seed, length=6, depth=1))

    @rs.subroutine
    def outer(x: Value, y: Value, plain: Value) -> Value:
        first, second = inner(x * y, x, plain)
        return first + inner(y * y, y, plain)[0] - second

    def function(x: Value, y: Value, plain: Value) -> Value:
        return outer(x, y, plain) * 3, outer(y, x, plain)

    types = [context.ciphertext(), context.ciphertext(), context.plaintext()]
    client = context.client(insecure=True)
    program = check(function, client, types, target=target.name, device=target.device)
    assert uses(program)["outer"] == 2


def test_layers_with_other_weights_share_code(target: Target) -> None:
    context, generator = CONTEXTS["ckks"], np.random.default_rng(0)
    weights = generator.uniform(-1, 1, (3, 4, 4))
    kept = []

    @rs.subroutine
    def layer(x: Value, matrix: Any) -> Value:
        kept.append(matrix @ x + matrix[0])
        return kept[-1] * x

    def function(x: Value) -> tuple[Value, ...]:
        return *(layer(x, matrix) for matrix in weights), kept[-1]

    client = context.client(insecure=True)
    options = {"target": target.name, "device": target.device}
    assert uses(check(function, client, [context.ciphertext()], **options)) == {"layer": 3}
