"""Random programs under random schedules give the oracle's bits."""

import functools
import json
import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pytest

import oracle
import ringsmith as rs
from harness import EMULATED_DEVICES, OPERATIONS, Pipeline, Target, assert_equal, gpu_target
from operands import fill
from schedule_draws import random_kernel_choices, random_schedule
from seal_oracle import Words
from test_pipelines import random_pipeline, random_pipeline_across_limbs

# Every seed draws every technique that its target has.
HOST_SEEDS = len(EMULATED_DEVICES)
GPU_SEEDS = 16
PROGRAMS = 8
SCHEDULES = 4  # for each program
MOST_REFUSALS = 3  # for each seed

# An entry of a schedule, and its value for some pass.
Technique = tuple[str, object]


@dataclass(frozen=True)
class Program:
    name: str
    pipeline: Pipeline
    types: list[rs.Ring]
    storage: str
    checked: bool

    def compile(self, target: Target, schedule: Mapping[str, object]) -> rs.Kernel:
        return rs.compile(
            functools.partial(self.pipeline, OPERATIONS),
            self.types,
            target=target.name,
            device=target.device,
            schedule=schedule,
            storage=self.storage,
            checked=self.checked and target.on_host,
        )

    @functools.cached_property
    def answers(self) -> list[tuple[list[Words], list[Words]]]:
        """Inputs, and the oracle's results for them."""
        answers = []
        for pattern in ("random", "all q - 1"):
            inputs = [fill(ring, pattern, i) for i, ring in enumerate(self.types)]
            results = self.pipeline(oracle, *map(oracle.Residues, self.types, inputs))
            answers.append((inputs, [result.words for result in results]))
        return answers

    def compare(self, kernel: rs.Kernel) -> None:
        word = np.uint32 if self.storage == "u32" else np.uint64
        for inputs, expected in self.answers:
            results = kernel(*(words.astype(word) for words in inputs))
            for i, (result, words) in enumerate(zip(results, expected, strict=True)):
                assert_equal(result, words, f"result {i}")


def with_a_mix(pipeline: Pipeline, moduli: list[int]) -> Pipeline:
    """Add a result that is a conversion."""
    return lambda m, a, b: (*pipeline(m, a, b), m.centred_convert_basis(a, moduli))


def random_program(generator: random.Random, largest_log_n: int, *, across_limbs: bool) -> Program:
    seed, steps = generator.getrandbits(32), generator.randint(3, 7)
    n, cyclic = 1 << generator.randint(4, largest_log_n), generator.random() < 0.3
    checked = generator.random() < 0.5
    if across_limbs:
        primes = rs.primes(n, generator.choices([30, 50, 60, 62], k=5))
        ring = rs.Ring(n, primes[:3], cyclic=cyclic).array(2)
        pipeline = with_a_mix(random_pipeline_across_limbs(seed, steps, primes), primes[3:])
        name = f"random_pipeline_across_limbs({seed}, {steps}, {primes}) on {ring}"
        return Program(name, pipeline, [ring, ring.eval], "u64", checked)

    bits = generator.choices([28, 30, 31, 48, 50, 55, 60, 62], k=generator.randint(1, 2))
    ring = rs.Ring(n, rs.primes(n, bits), cyclic=cyclic).array(generator.randint(1, 3))
    storage = generator.choice(["u32", "u64"]) if max(bits) <= 31 else "u64"
    name = f"random_pipeline({seed}, {steps}, 2) on {ring}, stored as {storage}"
    return Program(name, random_pipeline(seed, steps, 2), [ring, ring.eval, ring], storage, checked)


def wide_conversion() -> Program:
    """Its mix has a kernel of its own, so that its lowering is a choice."""
    primes = rs.primes(256, [30, 50, 60, 62, 50, 60, 30])
    pipeline = with_a_mix(lambda m, a, b: (m.ntt(a * b),), primes[5:])
    return Program("a wide conversion", pipeline, [rs.Ring(256, primes[:5])] * 2, "u64", False)


def programs(generator: random.Random, target: Target) -> Iterator[Program]:
    for index in range(PROGRAMS):
        across_limbs = index % 2 == 1
        # The oracle converts bases in Python's integers, so those programs stay smaller.
        largest_log_n = (13 if target.on_host else 16) - 3 * across_limbs
        yield random_program(generator, largest_log_n, across_limbs=across_limbs)
    yield wide_conversion()


def techniques_of(target: Target) -> set[Technique]:
    """Listed apart from the tuner's space, so that a choice that the space loses is noticed."""
    values: dict[str, list[object]] = {
        "passes": [1, 2, 3],
        "cuts": ["forward", "inverse"],
        "register_bits": [1, 2, 3, 4, 5],
        "threads": [32, 1024],
        "repeat": ["several"],
        "twiddles": ["compact"],
        "hadamard": ["karatsuba"],
        "arithmetic": ["forced"],
        "fused_mix_terms": [0, "several"],
        "kernels": ["forced"],
    }
    if target.name == "emulator" or not target.on_host:
        values["register_cap"] = [32, 255]
        values["exchange"] = ["shuffle"]
        values["twiddle_path"] = ["shared", "shuffle", "generated", "registers"]
    if target.has_byte_tensor_cores:
        values["mix"] = ["words", "bytes"]
    if target.device == "h100" or (not target.on_host and int(target.name[3:]) >= 90):
        values["cluster"] = ["several"]
    return {(entry, value) for entry in values for value in values[entry]}


def techniques_in(schedule: Mapping[str, Any]) -> Iterator[Technique]:
    for entry, choice in schedule.items():
        if entry == "passes":
            yield entry, len(choice)
        elif entry in {"arithmetic", "kernels"}:
            yield entry, "forced"
        else:
            counts = entry in {"repeat", "cluster", "fused_mix_terms"}
            for value in choice if isinstance(choice, list) else [choice]:
                yield entry, "several" if counts and value > 1 else value


def run(program: Program, target: Target, schedule: Mapping[str, object]) -> rs.Kernel | str:
    """Compare the program under a schedule, or give the reason why the schedule is illegal."""
    try:
        kernel = program.compile(target, schedule)
        program.compare(kernel)
    except (AssertionError, rs.Error) as error:
        if isinstance(error, rs.CompileError) and "the schedule" in str(error):
            return str(error)
        where = f"{target.name} ({target.device or 'default'}, checked: {program.checked})"
        pytest.fail(f"{error}\nin {program.name}\nfor {where} under {json.dumps(schedule)}")
    return kernel


@pytest.mark.parametrize("seed", range(GPU_SEEDS if gpu_target() else HOST_SEEDS))
def test_no_schedule_changes_a_bit(
    request: pytest.FixtureRequest, target: Target, seed: int
) -> None:
    if target.on_host and seed >= HOST_SEEDS:
        pytest.skip("the larger draw is for the GPU")
    if request.node.callspec.params["target"] == "emulator":
        target = replace(target, device=EMULATED_DEVICES[seed])

    generator = random.Random(seed)
    missing, refusals = techniques_of(target), []
    for program in programs(generator, target):
        default = run(program, target, {"version": 1})
        assert isinstance(default, rs.Kernel), f"{default} in {program.name}"
        for draw in (random_kernel_choices, *[random_schedule] * (SCHEDULES - 1)):
            # Of several draws, the first that has the most techniques not yet seen.
            draws = [draw(default.description, generator) for _ in range(16)]
            schedule = max(draws, key=lambda draw: len(missing.intersection(techniques_in(draw))))
            outcome = run(program, target, schedule)
            if isinstance(outcome, str):
                refusals.append(outcome)
            else:
                missing.difference_update(techniques_in(schedule))

    assert len(refusals) <= MOST_REFUSALS, "\n".join(refusals)
    assert not missing, "these were in no legal draw"
