"""Each kind of vector code, on every instruction set that this machine can run or emulate.

`--targets avx512` or `--targets neon` runs the whole suite on one.
"""

import functools
import platform
from pathlib import Path
from typing import Any

import pytest

import arm
import oracle
import ringsmith as rs
from harness import Target, assert_equal
from operands import GOLDILOCKS, fill, ring_of
from setting import Setting

pytestmark = pytest.mark.filterwarnings("error:the code is not constant-time")


@functools.cache
def runs_here(name: str) -> bool:
    ring = ring_of(16, 20)
    try:
        rs.compile(lambda a: -a, [ring], target=name)(fill(ring, "random", 0))
    except rs.DeviceError:
        return False
    return True


@pytest.fixture(params=["x86-64", "avx2", "avx512", "avx512ifma", "neon"])
def cpu(request: pytest.FixtureRequest, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Target:
    if request.param == "neon" and platform.machine() != "aarch64":
        arm.take_calls(monkeypatch)
    elif not runs_here(request.param):
        pytest.skip(f"this processor lacks {request.param}")
    return Target(request.param, None, tmp_path)


@pytest.mark.parametrize("n", [16, 64, 2048])
def test_each_word_through_both_transforms(cpu: Target, n: int) -> None:
    words = ["u32", "u64" if cpu.name == "x86-64" else "f64", "u64", "u64"]
    schedule = {"arithmetic": [{"limbs": [i], "word": word} for i, word in enumerate(words)]}
    cpu.check_recipe("poly.multiply", ring_of(n, 30, 50, 60, 62), schedule=schedule)


def test_words_of_52_bits(cpu: Target) -> None:
    schedule = {"arithmetic": [{"word": "u52"}]}
    cpu.check_scheme("relinearize", Setting.of("ckks", 256, [50, 40, 49], [50]), schedule=schedule)


@pytest.mark.parametrize("cyclic", [False, True])
def test_twiddles_from_their_quotients(cpu: Target, cyclic: bool) -> None:
    ring = rs.Ring(1024, rs.primes(1024, [50, 20]), cyclic=cyclic)
    schedule = {"arithmetic": [{"word": "u52", "constants": "shoup"}]}
    cpu.check_recipe("poly.multiply", ring, schedule=schedule)


def test_twice_the_lanes_in_32_bits(cpu: Target) -> None:
    setting = Setting.of("ckks", 1024, [30] * 5, [30] * 3)
    cpu.check_scheme("multiply_relinearize", setting, storage="u32")


def test_goldilocks(cpu: Target) -> None:
    cpu.check_recipe("poly.multiply", rs.Ring(256, [GOLDILOCKS]))


@pytest.mark.parametrize("bits", [50, 60])
def test_mixes(cpu: Target, bits: int) -> None:
    cpu.check_scheme("multiply", Setting.of("bfv", 256, [bits] * 14))


@pytest.mark.parametrize("scheme", ["bfv", "ckks"])
def test_automorphisms_in_both_forms(cpu: Target, scheme: str) -> None:
    cpu.check_scheme("rotate", Setting.of(scheme, 512, [55, 55], [55], steps=3))


def test_a_modulus_that_is_added_only_once(cpu: Target) -> None:
    """LLVM would fold its load into the addition, which on AVX-512 had a secret mask."""

    def pipeline(m: Any, a: Any, short: Any) -> tuple[Any, ...]:  # noqa: ANN401
        return m.automorphism(a[0] * a[1], 5), m.repeat(short, 256), a[0] * a[1]

    ring = ring_of(256, 60, 30, 50).eval
    cpu.check(pipeline, [ring.array(5, 2), rs.Ring(16, ring.moduli).eval.array(2)])


def test_threads_on_arm() -> None:
    ring = ring_of(1024, 60, 50, 30)
    words = fill(ring, "random", 0)
    kernel = rs.compile(rs.ntt, [ring], target="neon")
    assert_equal(arm.run(kernel, [words], threads=3)[0], oracle.recipe("poly.ntt", ring, [words]))


def test_arm_refuses_code_for_x86() -> None:
    ring = ring_of(16, 20)
    with pytest.raises(rs.DeviceError, match=r"compiled for avx2.*lacks"):
        arm.run(rs.compile(rs.ntt, [ring], target="avx2"), [fill(ring, "random", 0)])
