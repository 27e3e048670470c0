"""Draws programs, parameters and inputs, and sees whether each answer is right or was doubted.

    python test/conformance/random_answers.py COUNT [FIRST_SEED]

A seed fixes all but the keys and the noise, which the client takes from the operating system.
"""

# ruff: noqa: ANN401

import functools
import random
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev

import ringsmith as rs
from ringsmith._he.types import chain_of
from slot_model import Slots, Value, random_values

SEEDS_OF_A_CONTEXT = 8  # The client's kernels take longer to compile than a program does.
SPECIAL_PRIMES = [0, 1, 1, 1, 1, 1, 2, 3]  # how many a context has
RIGHT = 1e-3  # the largest error of a CKKS answer that came out right, as a share of its size

Step = tuple[int, Callable[..., Value]]  # with the levels that it uses


@dataclass(frozen=True)
class Case:
    function: Callable[..., Value]
    types: list[Any]
    values: list[Any]
    approximates: bool


@functools.lru_cache(maxsize=1)
def client_of(number: int) -> rs.Client:
    choose = random.Random(number)
    n, depth = choose.choice([16, 32, 64, 128, 256]), choose.randint(1, 7)
    if number % 6 == 4:
        return _client_in_words(choose, n, depth)
    if number % 2 == 0:
        scale = choose.randint(27, 50)
        spread = choose.choice([0, 0, 1, 3])
        bits = [min(60, scale + choose.randint(8, 25))]
        bits += [scale + choose.randint(-spread, spread) for _ in range(depth)]
        own = {
            "scale": 2.0**scale * choose.choice([1, 1, 1.3]),
            "exact_scale": choose.random() < 0.5,
        }
        kind: Any = rs.CKKS
    else:
        widest = choose.choice([36, 48, 60])
        bits = [choose.randint(27, widest) for _ in range(min(depth, 5))]
        own = {"plain_modulus": rs.primes(n, [choose.randint(14, 24)])[0]}
        kind = rs.BFV if number % 4 == 1 else rs.BGV
    special = [min(60, max(bits) + choose.randint(-2, 3))] * choose.choice(SPECIAL_PRIMES)
    client: rs.Client = kind(n, bits=bits, special_bits=special, **own).client(insecure=True)
    return client


def _client_in_words(choose: random.Random, n: int, depth: int) -> rs.Client:
    """CKKS whose levels drop several primes or trade some, now and then of mixed widths."""
    scale, spread = choose.randint(30, 59), choose.choice([0, 0, 0, 1, 8])
    bits = [scale + choose.randint(8, 25)]
    bits += [scale + choose.randint(-spread, spread) for _ in range(depth + 2)]
    return rs.CKKS(
        n,
        bits=bits,
        special_bits=[choose.choice([30, 31])] * choose.choice([1, 2, 3, 4, 6, 9]),
        prime_bits=30,
        scale=2.0**scale,
        exact_scale=choose.random() < 0.2,
    ).client(insecure=True)


def draw(context: Any, seed: int) -> Case:
    """A function of two ciphertexts and a plaintext. Now and then it is too deep or too large."""
    choose, generator = random.Random(seed), np.random.default_rng(seed)
    size, is_stated = choose.choice([1, 1, 1, 2, 10, 300]), choose.random() < 0.6
    interval = choose.choice([(-size, size), (0, size), (size / 2, size)])
    if context.plain_modulus:
        own, values = {}, [random_values(context, generator, context.slots) for _ in range(3)]
    else:
        own = {"interval": interval} if is_stated else {}
        values = [generator.uniform(*interval, context.slots) for _ in range(3)]
        if choose.random() < 0.2:
            values = [np.full(context.slots, float(choose.choice(interval))) for _ in values]
    top = chain_of(context).top - 1
    low = {"levels": choose.randint(0, top)} if choose.random() < 0.1 else {}
    types = [context.ciphertext(**own), context.ciphertext(**own, **low), context.plaintext(**own)]

    limit = top + (choose.random() < 0.1)
    depths, plan = [0, top - low.get("levels", top)], []
    for _ in range(choose.randint(1, 9)):
        steps = _steps(context, generator, interval if own and len(depths) == 2 else None)
        cost, step = choose.choice(steps)
        last = len(depths) - 1 if plan else 0
        operands = choose.sample([last, choose.randrange(len(depths))], 2)
        operands = operands if step.__code__.co_argcount == 3 else [last]
        if (depth := cost + max(depths[i] for i in operands)) <= limit:
            depths.append(depth)
            plan.append((step, operands))
    other, shrinks = choose.randrange(len(depths)), choose.random() < 0.2

    def function(x: Value, y: Value, plain: Value) -> tuple[Value, Value]:
        pool = [x, y]
        for step, operands in plan:
            pool.append(step(plain, *(pool[i] for i in operands)))
        can_shrink = shrinks and (own or context.plain_modulus)
        return pool[-1].lowest_level() if can_shrink else pool[-1], pool[other]

    return Case(function, types, values, any("approximate" in s.__code__.co_names for s, _ in plan))


def _steps(context: Any, generator: np.random.Generator, interval: Any) -> list[Step]:
    """Each takes the plaintext first. `interval` is that of the operand, if it is known."""
    number, *coefficients = random_values(context, generator, 5).tolist()
    vector = random_values(context, generator, int(generator.integers(1, context.slots + 1)))
    matrix = random_values(context, generator, 4, int(generator.integers(1, 5)))
    turn, width = generator.integers(-context.n, context.n), generator.integers(2, 7)
    steps: list[Step] = [
        *[(0, lambda _, a, b: a + b), (0, lambda _, a, b: a - b)] * 2,
        (0, lambda _, a: number - a),
        (0, lambda _, a: vector + a),
        (0, lambda plain, a: plain - a),
        (0, lambda _, a: a * -2),
        *[(1, lambda _, a: number * a)] * 2,
        (1, lambda _, a: a * vector),
        (1, lambda plain, a: plain * a),
        (1, lambda _, a: a.mod_switch()),
    ]
    if not context.plain_modulus:
        factor = 10 ** generator.uniform(-4, 3)
        steps += [(1, lambda _, a: a * factor), (1, lambda _, a: a * 1j)]
    if context.special_moduli:
        steps += [
            *[(1, lambda _, a, b: a * b)] * 3,
            (1, lambda _, a, b: a * b + b * b - a),
            (0, lambda _, a: a.rotate(turn)),
            (0, lambda _, a: a.rotate(1) - a.conjugate()),
            (0, lambda _, a: a.sum(width)),
            (0, lambda _, a: a.sum()),
            (1, lambda _, a: matrix @ a),
            (2, lambda _, a: number * a**3),
            (2, lambda _, a: a.polynomial(coefficients)),
        ]
    if context.special_moduli and interval:
        series = Chebyshev(generator.uniform(-1, 1, generator.integers(2, 17)), interval)
        steps += [(5, lambda _, a: a.polynomial(series))] * 6
        steps += [(6, lambda _, a: a.approximate(lambda x: np.tanh(x / interval[1])))] * 4
    return steps


def verdict(seed: int, target: str = "emulator") -> tuple[str, bool]:
    """`right`, `predicted`, `wrong` or `refused`, and whether there was a warning."""
    client = client_of(seed // SEEDS_OF_A_CONTEXT)
    case = draw(client.context, seed)
    key = client.public_key() if seed % 2 else client
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        try:
            program = rs.compile(case.function, case.types, target=target)
            report = rs.simulate(case.function, case.types, *case.values)
            inputs = [
                key.encrypt(v, kind) if kind.parts > 1 else v
                for v, kind in zip(case.values, case.types, strict=True)
            ]
            answers = list(
                map(client.decrypt, program(*inputs, keys=client.evaluation_keys(program)))
            )
        except (rs.CompileError, rs.InputError):
            return "refused", False
    models = case.function(*(Slots(client.context, v) for v in case.values))
    found = set()
    for answer, model, simulated, predicted, kind in zip(
        answers, models, report.results, report.errors, program.results, strict=True
    ):
        size, error = np.abs(model.values).max(), np.abs(answer - model.values).max()
        rounding = 0 if kind.noise else 1e-9 * size + predicted  # where large terms cancel
        assert np.abs(simulated - model.values).max() <= rounding, seed
        # What the result's type promises holds for any arguments.
        promised = kind.error if kind.error and not case.approximates else np.inf
        if not error <= min(predicted, promised) or (predicted == np.inf and error):
            found.add("wrong")
        elif error > RIGHT * max(size, 1):
            found.add("predicted")
    return max(found, default="right"), bool(said)


def survey(seeds: Iterable[int]) -> tuple[Counter[tuple[str, bool]], list[int]]:
    """How often each verdict came, and the seeds of the answers that were wrong in silence."""
    verdicts = {}
    for seed in seeds:
        try:
            verdicts[seed] = verdict(seed)
        except rs.Error as error:  # noqa: PERF203
            raise AssertionError(f"seed {seed}") from error
    silent = [seed for seed, each in verdicts.items() if each == ("wrong", False)]
    return Counter(verdicts.values()), silent


if __name__ == "__main__":
    count, first = (*map(int, sys.argv[1:]), 0)[:2]
    counts, silent = survey(range(first, first + count))
    for (name, warned), times in sorted(counts.items()):
        print(f"{times:6} {name}{', with a warning' * warned}")
    sys.exit(f"wrong in silence: seeds {silent}" if silent else 0)
