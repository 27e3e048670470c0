"""Compiling again reads the bundle from the cache, unless anything that matters has changed."""

# ruff: noqa: ANN401

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import ringsmith as rs
from harness import Command
from ringsmith._base import tools
from ringsmith._driver import bundle_cache, compiler
from ringsmith._runtime.bare_kernel import bundle_of

RING = rs.Ring(16, [97])


@pytest.fixture
def compiles(monkeypatch: pytest.MonkeyPatch) -> list[object]:
    """Grows whenever the compiler runs."""
    runs: list[object] = []
    execute = compiler._execute

    def counted(*arguments: Any) -> tuple[bytes, list[str]]:
        runs.append(arguments)
        return execute(*arguments)

    monkeypatch.setattr(compiler, "_execute", counted)
    return runs


@pytest.fixture
def folder(schedule_cache: Path) -> Path:
    return schedule_cache.with_name("bundles")


def build(factor: int = 2, **options: Any) -> bytes:
    return bundle_of(rs.compile(lambda a: a * factor, [RING], **{"target": "cpu", **options})).data


def test_compiling_again_hits(compiles: list[object]) -> None:
    assert build() == build()
    assert len(compiles) == 1


def test_whatever_changes_the_bundle_misses(compiles: list[object]) -> None:
    variants: list[dict[str, Any]] = [
        {},
        {"factor": 3},
        {"target": "emulator"},
        {"target": "emulator", "device": "v100"},
        {"storage": "u32"},
        {"checked": True},
        {"twiddles": "compact"},
        {"schedule": {"version": 1}},
    ]
    for variant in variants:
        build(**variant)
    assert len(compiles) == len(variants)


def test_other_weights_compile_no_kernel(compiles: list[Any]) -> None:
    context = rs.CKKS(64, bits=[60, 40], special_bits=[60])
    client, kind = context.client(insecure=True), context.ciphertext(interval=(0, 1))
    for seed in range(2):
        w = np.random.default_rng(seed).normal(size=(4, 4))
        compiles.clear()
        program = rs.compile(lambda x, w=w: w @ x + w[0], [kind], target="emulator")
        kernels = [source for source, *_ in compiles if source.text]
        y = program(client.encrypt([1, 0, 0, 0]), keys=client.evaluation_keys(program))
        np.testing.assert_allclose(client.decrypt(y)[:4], w[:, 0] + w[0], atol=1e-6)
        _, high = program.results[0].interval or (0, 0)
        assert high == pytest.approx((w.clip(0).sum(1) + w[0].clip(0)).max(), abs=0.01)
        assert bool(kernels) == (seed == 0)


def test_another_compiler_misses(
    compiles: list[object], monkeypatch: pytest.MonkeyPatch, tmp_path: Path
) -> None:
    native, wrapper = tools.native, tmp_path / "ringsmith-compile"
    script = f'#!/bin/sh\nexec "{native(wrapper.name)}" "$@"\n'
    monkeypatch.setattr(tools, "native", lambda n: wrapper if n == wrapper.name else native(n))
    for text in (script, script + "# rebuilt\n"):
        wrapper.write_text(text)
        wrapper.chmod(0o700)
        assert build() == build()
    assert len(compiles) == 2


def test_no_cache_neither_reads_nor_writes(
    compiles: list[object], folder: Path, ringsmith: Command
) -> None:
    line = "compile poly.ntt --n 16 --moduli 97 --target cpu -o a.rsk"
    ringsmith(f"{line} --no-cache").succeeded()
    assert not folder.exists()
    for flag in ("", "", "--no-cache"):
        ringsmith(f"{line} {flag}").succeeded()
    assert len(compiles) == 3


def test_a_damaged_entry_or_an_unusable_folder_is_a_miss(folder: Path) -> None:
    bundle = build()
    (entry,) = folder.iterdir()
    entry.write_bytes(entry.read_bytes()[:-1])
    assert build() == bundle
    shutil.rmtree(folder)
    folder.write_text("a file where a folder should be")
    assert build() == bundle


def test_concurrent_writers_leave_whole_entries(
    folder: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(bundle_cache, "MAX_BYTES", 250_000)

    def write_and_read(i: int) -> bytes | None:
        bundle_cache.write(folder / str(i % 3), bytes([i]) * 100_000)
        return bundle_cache.read(folder / str(i % 3))

    with ThreadPoolExecutor(8) as pool:
        found = [bundle for bundle in pool.map(write_and_read, range(48)) if bundle]
    assert found
    assert all(bundle == bundle[:1] * 100_000 for bundle in found)


def test_the_entries_used_longest_ago_make_room(
    folder: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(bundle_cache, "MAX_BYTES", 2500)
    for age, name in enumerate("ab"):
        bundle_cache.write(folder / name, bytes(1000))
        os.utime(folder / name, (age, age))
    bundle_cache.read(folder / "a")
    bundle_cache.write(folder / "c", bytes(1000))
    assert sorted(path.name for path in folder.iterdir()) == ["a", "c"]
