"""The kernels of a key switch on a GPU: staged mixes, own digits and sums in two words."""

import json
import re
import shlex
from dataclasses import replace

import numpy as np
import pytest

import ringsmith as rs
from bench import peers
from harness import Command, Target, assert_is_right

PLAIN = "--plain-modulus 65537"
STAGED = {
    "a short last digit": "ckks.multiply_relinearize --bits 30x14 --special-bits 30x6",
    "32-bit storage": "ckks.multiply_relinearize --bits 30x11 --special-bits 30x5 --storage u32",
    "two arithmetics": "ckks.multiply_relinearize --bits 60,50x12 --special-bits 60x6",
    "three, a batch and a lower level": (
        "ckks.rotate --steps 1 --bits 60,40x6,28x3 --special-bits 60x5 --limbs 9 --batch 2"
    ),
    "fewer limbs than a digit": "ckks.relinearize --bits 50x8 --special-bits 50x5 --limbs 3",
    "bgv": f"bgv.multiply_relinearize --bits 55x7 --special-bits 55x5 {PLAIN}",
    "bfv": f"bfv.multiply_relinearize --bits 55x7 --special-bits 55x5 {PLAIN}",
}


@pytest.fixture
def gpu(target: Target) -> Target:
    if target.name == "emulator":
        return replace(target, device="h100")
    if not target.has_byte_tensor_cores:
        pytest.skip("byte tensor cores begin with sm_80")
    return target


def check(gpu: Target, ringsmith: Command, arguments: str, **choices: object) -> list[str]:
    """Compares a recipe with the oracle, and gives the names of its launches."""
    options = f"--target {gpu.name}" + " --checked" * gpu.on_host
    if gpu.device:
        options += f" --device {shlex.quote(gpu.device)}"
    if choices:
        schedule = gpu.folder / "schedule.json"
        schedule.write_text(json.dumps(choices))
        options += f" --schedule {shlex.quote(str(schedule))}"
    ringsmith(f"compile {arguments} {options} -o kernel.rsk").succeeded()
    kernel = rs.load("kernel.rsk")
    assert_is_right(arguments, kernel)
    return [launch["kernel"] for launch in kernel.description["launches"]]


@pytest.mark.parametrize("arguments", STAGED.values(), ids=STAGED)
def test_staged_mixes(gpu: Target, ringsmith: Command, arguments: str) -> None:
    names = check(gpu, ringsmith, f"{arguments} --n 512", passes=[3, 6])
    assert any(re.search("(mod_up|convert).*ntt_columns", name) for name in names), names


@pytest.mark.parametrize("passes", [[1, 9], [2, 8], [5, 5], [3, 3, 4]], ids=str)
def test_every_length_of_column(gpu: Target, ringsmith: Command, passes: list[int]) -> None:
    names = check(gpu, ringsmith, f"{STAGED['32-bit storage']} --n 1024", passes=passes)
    assert any("mod_up_ntt" in name for name in names), names


@pytest.mark.parametrize("arguments", STAGED.values(), ids=STAGED)
def test_fetches_under_a_transform(gpu: Target, ringsmith: Command, arguments: str) -> None:
    choices = {"passes": [1, 11], "loads": "async", "twiddle_path": "registers", "register_bits": 3}
    check(gpu, ringsmith, f"{arguments} --n 4096", **choices)


@pytest.mark.parametrize("recipe", ["multiply_relinearize", "rotate --steps 1"])
def test_slow_limbs_stay_behind(gpu: Target, ringsmith: Command, recipe: str) -> None:
    """On a small device, so that five special limbs are enough to stay behind."""
    arguments = f"ckks.{recipe} --n 8192 --bits 60x2,50x9 --special-bits 60x5"
    check(gpu.with_multiprocessors(16), ringsmith, arguments, passes=[1, 12])
    *_, special, _, last = rs.load("kernel.rsk").description["launches"]
    assert (special["grid"][1], last["grid"][1]) == (5 + 2, 11)


@pytest.mark.parametrize("threads", [128, 256])
def test_fewer_teams_than_a_small_launch_takes(
    gpu: Target, ringsmith: Command, threads: int
) -> None:
    names = ("intt_columns_mod_up_ntt_columns", "intt_columns_convert_ntt_columns")
    kernels = [{"name": name, "threads": threads} for name in names]
    check(gpu, ringsmith, f"{STAGED['two arithmetics']} --n 512", passes=[3, 6], kernels=kernels)


@pytest.mark.parametrize("limbs", [5, 6])
@pytest.mark.parametrize(("bits", "storage"), [(30, "u32"), (31, "u32"), (32, "u64"), (60, "u64")])
def test_a_corrected_mix_of_joined_limbs_is_staged(
    gpu: Target, bits: int, storage: str, limbs: int
) -> None:
    primes = rs.primes(512, [bits] * (limbs + 3))
    types = [rs.Ring(512, run).array(2).eval for run in (primes[:2], primes[2:limbs])]

    def pipeline(m, a, b):
        x = m.intt(m.join_limbs([a * a, b]))
        y = m.intt(m.join_limbs([b, a]))
        exact = m.exact_convert_basis(x, primes[limbs:])
        return m.ntt(exact), m.ntt(m.convert_to_multiple(y, primes[limbs:], 256))

    kernel = gpu.check(pipeline, types, schedule={"passes": [4, 5]}, storage=storage, checked=True)
    assert all(each["butterflies"] for each in kernel.description["launches"])


@pytest.mark.parametrize("passes", [[3, 5], [8]], ids=["staged", "walked"])
@pytest.mark.parametrize(
    ("bits", "limbs"), [(31, 9), (31, 12), (31, 27), (50, 8), (60, 9), (62, 10), (62, 11)]
)
def test_every_length_of_a_last_step_on_tensor_cores(
    gpu: Target, bits: int, limbs: int, passes: list[int]
) -> None:
    """With and without a correction, which is one more term, and with a bias."""
    primes = rs.primes(256, [bits] * (limbs + 5))

    def pipeline(m, x):
        exact = m.exact_convert_basis(x, primes[limbs:])
        return m.ntt(exact), m.ntt(m.fast_convert_basis(x, primes[limbs:], balanced=True))

    storage = "u32" if bits < 32 else "u64"
    types = [rs.Ring(256, primes[:limbs])]
    gpu.check(pipeline, types, schedule={"passes": passes}, storage=storage, checked=True)


def test_more_parts_than_a_staged_job_can_name(gpu: Target) -> None:
    primes = rs.primes(512, [30] * 68)

    def pipeline(m, x):
        parts = [m.take_limbs(x, i, i + 1) for i in range(33)]
        joined = m.intt(m.join_limbs([part * part for part in parts]))
        return (m.join_limbs([m.ntt(m.fast_convert_basis(joined, [q])) for q in primes[33:]]),)

    gpu.check(
        pipeline, [rs.Ring(512, primes[:33]).eval], schedule={"passes": [3, 6]}, storage="u32"
    )


def test_register_bits_leave_a_mix_on_tensor_cores_alone(gpu: Target) -> None:
    primes = rs.primes(256, [50] * 12)
    schedule = {"kernels": [{"name": "convert", "register_bits": 5}]}
    types = [rs.Ring(256, primes[:9])]
    gpu.check(lambda m, x: (m.fast_convert_basis(x, primes[9:]),), types, schedule=schedule)


@pytest.mark.parametrize("chip", ["sm_80", "sm_90"])
def test_the_benchmarks_key_switch_takes_five_launches(ringsmith: Command, chip: str) -> None:
    parameters = "--n 65536 --bits 30x40 --special-bits 30x12 --storage u32"
    ringsmith(f"compile ckks.multiply_relinearize {parameters} --target {chip} -o k").succeeded()
    assert len(rs.load("k").description["launches"]) == 5


MIXING = {
    re.sub(r"--n \d+", "--n 256", case.arguments): case.name
    for case in peers.read_cases(peers.CASES)
    if re.search("bfv|special|rescale", case.arguments)
}


@pytest.mark.parametrize("arguments", MIXING, ids=MIXING.get)
def test_the_limb_counts_of_the_benchmarks(gpu: Target, ringsmith: Command, arguments: str) -> None:
    check(gpu, ringsmith, arguments)


@pytest.mark.parametrize("limbs", [5, 7])
def test_spare_lanes_do_not_race_with_a_store_in_place(
    gpu: Target, ringsmith: Command, limbs: int
) -> None:
    check(gpu, ringsmith, f"bfv.multiply --n 256 --bits 48x{limbs} {PLAIN}")


def test_no_slot_stands_out_after_a_hybrid_key_switch(target: Target) -> None:
    """Digits with a mean other than zero put their error into the slots nearest to X = 1."""
    ckks = rs.CKKS(n=4096, bits=[30] * 6, special_bits=[31] * 6, scale=2**40)
    program = rs.compile(lambda x: x.rotate(1), [ckks.ciphertext()], target=target.name)
    client, values = ckks.client(insecure=True), np.linspace(-1, 1, ckks.slots)
    result = program(client.encrypt(values), keys=client.evaluation_keys(program))
    error = np.abs(client.decrypt(result) - np.roll(values, -1))
    assert error.max() < 30 * np.median(error)
