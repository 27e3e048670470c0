"""Random key switches, on random devices and under random schedules, give the oracle's bits.

A device of few multiprocessors makes the heuristics treat a small ring as they treat a large one.
As a script, this checks the seeds below its argument on the emulator.
"""

import random
import sys
import tempfile
from pathlib import Path

import pytest

import ringsmith as rs
import scheme_oracle
from harness import Target, assert_equal, gpu_target
from schedule_draws import random_kernel_choices, random_schedule
from setting import KEYED, SCHEMES, Setting

HOST_SEEDS = 6
GPU_SEEDS = 32
# The widths of a setting's primes: of one word, or of several, or at a word's limit.
WIDTHS = ([28, 30], [30, 31], [45, 50], [60], [50, 50, 50, 60], [30, 49, 55, 60], [61, 62])


def random_setting(generator: random.Random, operation: str) -> Setting:
    widths, n = generator.choice(WIDTHS), 1 << generator.randint(8, 13)
    count = generator.randint(2, min(20, (1 << 16) // n))
    bits = generator.choices(widths, k=count)
    if generator.random() < 0.7:
        bits.sort(reverse=True)
    special_bits = [max(bits)] * min(generator.choice([1, 2, 3, 5, 6, 9]), count)
    return Setting.of(
        generator.choice(SCHEMES),
        n,
        bits,
        special_bits,
        limbs=generator.choice([None, generator.randint(1, count)]),
        steps=generator.randint(1, 9) if operation == "rotate" else None,
    )


def on_a_random_device(generator: random.Random, target: Target) -> Target:
    architecture = generator.choice([70, 80, 86, 90, 90, 90])
    return target.with_multiprocessors(generator.choice([1, 2, 4, 8, 16, 132]), architecture)


def check_seed(target: Target, seed: int) -> None:
    generator = random.Random(seed)
    operation = generator.choice(KEYED)
    setting = random_setting(generator, operation)
    target = on_a_random_device(generator, target)
    is_narrow = max(setting.moduli + setting.special_moduli) < 1 << 31
    options = {
        "batch": generator.choice([None, None, 2]),
        "storage": generator.choice(["u32", "u64"]) if is_narrow else "u64",
        "checked": generator.random() < 0.5,
    }
    # Random residues and, unless the ring is large, all q - 1.
    rounds = list(setting.rounds(operation, options["batch"]))[:3:2]
    expected = [scheme_oracle.evaluate(operation, setting, inputs) for _, inputs in rounds]

    def check(schedule):
        kernel = target.compile_scheme(operation, setting, schedule=schedule, **options)
        for (pattern, inputs), words in zip(rounds, expected, strict=True):
            assert_equal(kernel(*inputs), words, f"{operation} of {pattern} under {schedule}")
        return kernel.description

    def check_if_legal(schedule):
        try:
            check(schedule)
        except rs.CompileError as error:
            if "the schedule" not in str(error):
                raise

    check_if_legal(random_schedule(check(None), generator))
    # Short columns, which let the mixes be staged.
    columns = generator.randint(1, 4)
    staged = {"version": 1, "passes": [columns, setting.n.bit_length() - 1 - columns]}
    check_if_legal(staged | random_kernel_choices(check(staged), generator))


@pytest.mark.parametrize("seed", range(GPU_SEEDS if gpu_target() else HOST_SEEDS))
def test_no_device_or_schedule_changes_a_bit(target: Target, seed: int) -> None:
    if target.on_host and target.name != "emulator":
        pytest.skip("a device describes a GPU")
    check_seed(target, seed)


if __name__ == "__main__":
    for each in range(int(sys.argv[1])):
        print(each, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            check_seed(Target("emulator", None, Path(folder)), each)
