"""Opening bundles: every kind of damage gets a message that names it."""

import re
import struct
import subprocess
from collections.abc import Callable
from ctypes import c_size_t
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest
from runtime_support import (
    CUDA,
    EMULATOR,
    NUMBER,
    OPERAND,
    ROOT,
    TABLES,
    WORKSPACE,
    Section,
    Status,
    affine_plan,
    fails,
    handle,
    library,
    library_path,
    open_bundle,
    pack,
    seal,
)


def refused(data: bytes, pattern: str) -> None:
    with fails(Status.INVALID_BUNDLE, pattern), open_bundle(data):
        pass


def patch(data: bytes, offset: int, layout: str, value: int) -> bytes:
    changed = bytearray(data)
    struct.pack_into(f"<{layout}", changed, offset, value)
    return bytes(changed)


def test_the_library_exports_exactly_its_headers() -> None:
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library_path()], text=True)
    header = (ROOT / "runtime/include/ringsmith.h").read_text()
    header += (ROOT / "runtime/cuda/cuda_resources.h").read_text()  # for the Python package alone
    exported = {line.split()[-1] for line in listing.splitlines()}
    assert exported == set(re.findall(r"\b(rs_\w+)\(", header))


def test_a_bundle_describes_itself() -> None:
    plan = replace(affine_plan(), moduli=[17, 97, 193])
    plan.operands[1].first_modulus = 1
    plan.operands[1].word_bytes = 4
    with open_bundle(plan) as bundle:
        assert library().rs_bundle_description(bundle) == b'{"name": "test"}'
        assert library().rs_bundle_input_count(bundle) == 1
        assert library().rs_bundle_output_count(bundle) == 1
        assert library().rs_bundle_workspace_bytes(bundle) == plan.workspace_bytes
        output = library().rs_bundle_operand(bundle, c_size_t(1)).contents
        assert (output.word_bytes, output.bytes) == (4, 96)
        assert (output.shape[: output.rank], output.moduli[:2]) == ([3, 2, 4], [97, 193])
        assert not library().rs_bundle_operand(bundle, c_size_t(2))


def test_an_unknown_section_is_skipped() -> None:
    with open_bundle(pack({**affine_plan().sections(), 99: b"later"})) as bundle:
        assert library().rs_bundle_input_count(bundle) == 1


def test_files(tmp_path: Path) -> None:
    def input_count(path: Path) -> int:
        with handle("rs_bundle_open_file", "rs_bundle_destroy", bytes(path)) as bundle:
            return int(library().rs_bundle_input_count(bundle))

    path = tmp_path / "a.rsk"
    with fails(Status.IO_ERROR, r"a\.rsk: No such file"):
        input_count(path)
    with fails(Status.IO_ERROR, "not a regular file"):
        input_count(tmp_path)
    path.write_bytes(bytes(affine_plan())[:-1])
    with fails(Status.INVALID_BUNDLE, r"a\.rsk: the bundle is cut short"):
        input_count(path)
    path.write_bytes(bytes(affine_plan()))
    assert input_count(path) == 1


@pytest.mark.parametrize(
    ("damage", "pattern"),
    [
        (lambda data: data[:0], "not a bundle: it is empty"),
        (lambda data: b"\x93NUMPY" + data, "not a bundle"),
        (lambda data: data[:5], "cut short"),
        (lambda data: data[:31], "cut short"),
        (lambda data: data[:100], r"cut short: it has 100 of \d+ bytes"),
        (lambda data: data + b"\n", "but its header says"),
        (lambda data: patch(data, 8, "I", 2), "version 2, later than this runtime's version 1"),
        (lambda data: patch(data, 8, "I", 0), "no format version 0"),
        (lambda data: patch(data, 400, "B", data[400] ^ 1), "checksum"),
        (lambda data: seal(patch(data, 24, "Q", 2**61)), "table of sections runs past"),
        (lambda data: seal(patch(data, 40, "Q", 0)), "section 0 lies outside"),
        (lambda data: seal(patch(data, 40, "Q", 2**64 - 8)), "section 0 lies outside"),
        (lambda data: seal(patch(data, 48, "Q", 2**64 - 32)), "section 0 lies outside"),
        (lambda data: seal(patch(data, 40, "Q", 404)), "section 0 is not aligned"),
        (lambda data: seal(patch(data, 56, "Q", Section.TARGET)), "two target sections"),
    ],
)
def test_a_damaged_container(damage: Callable[[bytes], bytes], pattern: str) -> None:
    refused(damage(bytes(affine_plan())), pattern)


def test_every_change_of_a_byte_is_noticed() -> None:
    data = bytes(replace(affine_plan(), code=b"\x7fELF"))
    for offset, byte in enumerate(data):
        refused(patch(data, offset, "B", byte ^ 0x10), "bundle")


@pytest.mark.parametrize("kind", [Section.TARGET, Section.DESCRIPTION, Section.CODE])
def test_a_missing_section(kind: Section) -> None:
    sections = affine_plan().sections()
    del sections[kind]
    refused(pack(sections), kind.name.lower())


@pytest.mark.parametrize(
    ("kind", "damage", "pattern"),
    [
        (Section.LAUNCHES, lambda part: part[:-8], "launches section ends inside a record"),
        (Section.STRINGS, lambda part: part[:-1], "name is not terminated"),
        (Section.KERNELS, lambda part: patch(part, 0, "I", 9), "name of kernel 0"),
        (Section.LAUNCHES, lambda part: patch(part, 20, "I", 2**32 - 1), "arguments of launch 0"),
        (Section.DEPENDENCIES, lambda part: part[:0], "dependencies of launch 2"),
    ],
)
def test_a_damaged_section(kind: Section, damage: Callable[[bytes], bytes], pattern: str) -> None:
    sections = affine_plan().sections()
    refused(pack({**sections, kind: damage(sections[kind])}), pattern)


@pytest.mark.parametrize(
    ("changes", "pattern"),
    [
        ({"constants": bytes(193)}, "193 bytes of constants exceed its tables"),
        ({"backend": 3}, "back end, 3, is unknown"),
        ({"architecture": 5}, "instruction set, 5, is unknown"),
        ({"setup_count": 4}, "more set-up launches"),
        ({"code": b"text"}, "not an ELF"),
        ({"backend": CUDA, "code": b"text"}, "PTX is not terminated"),
        ({"moduli": [17, 0]}, "cannot have the modulus 0"),
    ],
)
def test_a_bad_target(changes: dict[str, Any], pattern: str) -> None:
    refused(bytes(replace(affine_plan(), **changes)), pattern)


@pytest.mark.parametrize(
    ("records", "index", "changes", "pattern"),
    [
        ("operands", 0, {"is_output": 2}, "neither an input nor an output"),
        ("operands", 0, {"word_bytes": 2}, "words of 2 bytes"),
        ("operands", 0, {"word_bytes": 4}, "cannot have the modulus"),
        ("operands", 0, {"shape": [24]}, "rank 1"),
        ("operands", 0, {"shape": [1] * 9}, "rank 9"),
        ("operands", 0, {"shape": [0, 2, 4]}, "empty axis"),
        ("operands", 0, {"shape": [2**32, 2, 2**32]}, "size of operand 0 overflows"),
        ("operands", 1, {"first_modulus": 1}, "moduli of operand 1"),
        ("kernels", 1, {"threads": 0}, "0 threads"),
        ("kernels", 1, {"threads": 1025}, "1025 threads"),
        ("kernels", 1, {"shared_bytes": 65}, "more shared memory than scratch"),
        ("kernels", 1, {"shared_bytes": 33, "cluster": 2}, "more shared memory than scratch"),
        ("kernels", 1, {"cluster": 3}, "3 blocks in a cluster"),
        ("kernels", 1, {"cluster": 16}, "16 blocks in a cluster"),
        ("kernels", 1, {"cluster": 8}, "launch 1 is not made of whole clusters"),
        ("launches", 1, {"kernel": 2}, "kernel of launch 1"),
        ("launches", 1, {"grid": (1, 0, 1)}, "grid of 1 x 0 x 1"),
        ("launches", 1, {"grid": (1, 65536, 1)}, "grid of 1 x 65536 x 1"),
        ("launches", 1, {"arguments": [(NUMBER, 0, 0)] * 513}, "more than 512 arguments"),
        ("launches", 1, {"arguments": [(4, 0, 0)]}, "kind of argument 2"),
        ("launches", 1, {"arguments": [(OPERAND, 2, 0)]}, "operand of argument 2"),
        ("launches", 1, {"arguments": [(OPERAND, 1, 193)]}, "past the end of its buffer"),
        ("launches", 1, {"arguments": [(WORKSPACE, 0, 209)]}, "past the end of its buffer"),
        ("launches", 1, {"arguments": [(TABLES, 0, 2**64 - 1)]}, "past the end of its buffer"),
        ("launches", 1, {"after": [1]}, "depends on launch 1, which is not earlier"),
        ("launches", 1, {"after": [0]}, "depends on set-up launch 0"),
        ("launches", 0, {"after": [0]}, "set-up launch 0 has dependencies"),
        ("launches", 0, {"arguments": [(OPERAND, 0, 0)]}, "memory other than the tables"),
    ],
)
def test_a_bad_record(records: str, index: int, changes: dict[str, Any], pattern: str) -> None:
    plan = replace(affine_plan(), backend=EMULATOR)
    getattr(plan, records)[index] = replace(getattr(plan, records)[index], **changes)
    refused(bytes(plan), pattern)


def test_clusters_need_a_target_that_has_them() -> None:
    plan = affine_plan()
    plan.kernels[1].cluster = 2
    gpu = replace(plan, backend=CUDA, code=b"ptx\0", architecture=90)
    refused(bytes(plan), "clusters, which its target lacks")
    refused(bytes(replace(gpu, architecture=89)), "clusters, which its target lacks")
    with open_bundle(gpu) as bundle:
        assert bundle


def test_inputs_come_first() -> None:
    plan = affine_plan()
    plan.operands.reverse()
    refused(bytes(plan), "input after an output")


def test_a_plan_for_several_devices_is_refused() -> None:
    plan = affine_plan()
    plan.launches[2].device = 1
    with fails(Status.INCOMPATIBLE, "several devices"), open_bundle(plan):
        pass
