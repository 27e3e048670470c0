"""Calling, saving and loading kernels."""

import gc
import os
import pickle
import platform
import re
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import oracle
import ringsmith as rs
from harness import Target, assert_equal, gpu_target
from operands import GOLDILOCKS, fill, ring_of
from seal_oracle import Words


def expected_mac(ring: rs.Ring, a: Words, b: Words) -> Words:
    x, y = oracle.Residues(ring, a), oracle.Residues(ring, b)
    return (x * y + x).words


def test_a_saved_or_pickled_kernel_computes_the_same(
    ring: rs.Ring, mac: rs.Kernel, tmp_path: Path
) -> None:
    a, b = fill(ring, seed=0), fill(ring, seed=1)
    mac.save(tmp_path / "mâc 1.rsk")
    loaded = map(rs.load, [tmp_path / "mâc 1.rsk", (tmp_path / "mâc 1.rsk").read_bytes()])
    for kernel in (mac, *loaded, pickle.loads(pickle.dumps(mac))):
        assert_equal(kernel(a, b), expected_mac(ring, a, b))


def unaligned(words: Words) -> Words:
    return np.frombuffer(b"\0" + words.tobytes(), np.uint64, offset=1).reshape(words.shape)


LAYOUTS: dict[str, Callable[[Words], Any]] = {
    "signed": lambda a: a.astype(np.int64),
    "big-endian": lambda a: a.astype(">u8"),
    "column-major": np.asfortranarray,
    "strided": lambda a: np.repeat(a, 2, axis=-1)[:, ::2],
    "unaligned and read-only": unaligned,
    "lists": lambda a: a.tolist(),
    "objects": lambda a: a.astype(object),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_of_integers(ring: rs.Ring, mac: rs.Kernel, layout: str) -> None:
    a = fill(ring)
    assert_equal(mac(LAYOUTS[layout](a), a), expected_mac(ring, a, a))


def test_lists_keep_all_64_bits() -> None:
    negate = rs.compile(lambda a: -a, [rs.Ring(16, [GOLDILOCKS])], target="cpu")
    assert negate([[GOLDILOCKS - 1, 1] * 8]).tolist() == [[1, GOLDILOCKS - 1] * 8]


def test_a_call_changes_neither_inputs_nor_earlier_results(ring: rs.Ring, mac: rs.Kernel) -> None:
    a, b = fill(ring, seed=0), fill(ring, seed=1)
    first = mac(a, a)
    mac(a, b)
    assert_equal(a, fill(ring, seed=0))
    assert_equal(first, expected_mac(ring, a, a))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda a: a[:1], "input 1 has shape [1, 64], but the kernel takes [2, 64]"),
        (lambda a: a.T, "shape [64, 2]"),
        (lambda a: a.ravel(), "shape [128]"),
        (lambda a: a.astype(float), "must hold integers, not float64"),
        (lambda a: a > 0, "must hold integers, not bool"),
        (lambda a: [a[0].tolist(), [1]], "must hold integers"),
        (lambda _: None, "must hold integers"),
    ],
)
def test_an_input_of_the_wrong_shape_or_type(
    ring: rs.Ring, mac: rs.Kernel, spoil: Callable[[Words], Any], cause: str
) -> None:
    with pytest.raises(rs.InputError, match=re.escape(cause)):
        mac(fill(ring), spoil(fill(ring)))


@pytest.mark.parametrize(("limb", "word"), [(0, np.uint32), (1, np.uint64), (1, object)])
def test_an_unreduced_residue_is_located(
    ring: rs.Ring, mac: rs.Kernel, limb: int, word: type
) -> None:
    a: Any = np.zeros(ring.shape, word)
    a[limb, 63] = q = ring.moduli[limb]
    with pytest.raises(rs.InputError, match=rf"input 0 has an unreduced .* {q} at \[{limb}, 63\]"):
        mac(a, fill(ring))


@pytest.mark.parametrize("value", [-1, -(2**32), 2**32 + 1])
def test_narrowing_does_not_hide_an_unreduced_residue(value: int) -> None:
    kernel = rs.compile(lambda a: -a, [rs.Ring(16, [97])], target="cpu", storage="u32")
    with pytest.raises(rs.InputError, match=f"{value} at"):
        kernel(np.full((1, 16), value))


def test_the_wrong_number_of_inputs_or_threads(ring: rs.Ring, mac: rs.Kernel) -> None:
    a = fill(ring)
    with pytest.raises(rs.InputError, match="takes 2, not 1"):
        mac(a)
    with pytest.raises(rs.ParameterError, match="threads must be from 1 to 1024, not 0"):
        mac(a, a, threads=0)


def test_many_threads_make_their_first_call_at_once(target: Target) -> None:
    ring, callers = ring_of(1 << 14, 60, 60), 8
    kernel = rs.compile(rs.ntt, [ring], target=target.name, device=target.device)
    inputs = [fill(ring, seed=seed) for seed in range(callers)]
    start = threading.Barrier(callers)

    def call(i: int) -> list[Words]:
        start.wait()
        return [kernel(inputs[i], threads=threads) for threads in (1, 3, 1)]

    with ThreadPoolExecutor(callers) as pool:
        for a, results in zip(inputs, pool.map(call, range(callers)), strict=True):
            for result in results:
                assert_equal(result, oracle.recipe("poly.ntt", ring, [a]))


def test_memory_and_descriptors_level_off(ring: rs.Ring, mac: rs.Kernel, tmp_path: Path) -> None:
    a = fill(ring)
    mac.save(tmp_path / "mac.rsk")

    def usage_after(calls: int, loads: int) -> tuple[int, int]:
        for _ in range(calls):
            mac(a, a)
        for _ in range(loads):
            rs.load(tmp_path / "mac.rsk")(a, a)
        gc.collect()
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE"), len(list(Path("/proc/self/fd").iterdir()))

    memory, descriptors = usage_after(1000, 100)
    later_memory, later_descriptors = usage_after(10_000, 1000)
    assert later_memory - memory < 4 << 20
    assert later_descriptors <= descriptors


def test_damage_anywhere_in_a_bundle_is_found(mac: rs.Kernel, tmp_path: Path) -> None:
    path = tmp_path / "damaged.rsk"
    mac.save(path)
    data = path.read_bytes()
    places = [*range(40), *range(40, len(data), len(data) // 50), len(data) - 1]
    flipped = [data[:i] + bytes([data[i] ^ 0x10]) + data[i + 1 :] for i in places]
    for damaged in [*flipped, *(data[:i] for i in places), data + b"\0"]:
        path.write_bytes(damaged)
        with pytest.raises(rs.BundleError, match=r"damaged\.rsk: "):
            rs.load(path)


def test_a_missing_bundle(tmp_path: Path) -> None:
    with pytest.raises(rs.FileError, match=r"absent\.rsk: No such file"):
        rs.load(tmp_path / "absent.rsk")
    with pytest.raises(rs.ParameterError, match=r"ringsmith\.load"):
        rs.Program("absent.rsk")


def test_a_gpu_kernel_needs_the_driver_only_when_called(ring: rs.Ring, tmp_path: Path) -> None:
    if gpu_target():
        pytest.skip("this machine has a GPU")
    rs.compile(rs.ntt, [ring], target="sm_90").save(tmp_path / "ntt.rsk")
    kernel = rs.load(tmp_path / "ntt.rsk")
    assert kernel.description["target"] == "sm_90"
    for _ in range(2):
        with pytest.raises(rs.DeviceError, match=r"driver|GPU"):
            kernel(fill(ring))


def test_a_bundle_for_a_later_gpu_names_both_chips(ring: rs.Ring) -> None:
    present = gpu_target()
    if present is None or int(present.removeprefix("sm_")) >= 120:
        pytest.skip("this needs a GPU older than sm_120")
    with pytest.raises(rs.DeviceError, match="sm_120") as caught:
        rs.compile(rs.ntt, [ring], target="sm_120")(fill(ring))
    assert present in str(caught.value)


def test_a_bundle_for_another_processor(ring: rs.Ring) -> None:
    foreign = "neon" if platform.machine() == "x86_64" else "avx2"
    with pytest.raises(rs.DeviceError, match=f"(?i){foreign}"):
        rs.compile(rs.ntt, [ring], target=foreign)(fill(ring))
