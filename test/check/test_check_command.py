"""What ringsmith-check says about whole files."""

from pathlib import Path

import pytest
from check_support import (
    BRANCH,
    EMPTY_PTX,
    PTX_HEADER,
    assemble,
    assembly_bundle,
    bundle,
    check,
    gpu_bundle,
    gpu_tools,
    run_checker,
)
from ptx_cases import LEAKS, module
from runtime_support import EMULATOR


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (b"\n", "not valid PTX"),
        (b"int main() {}", "not valid PTX"),
        (b"\x93NUMPY\x01\x00", "not valid PTX"),
        (PTX_HEADER.encode(), "no kernel"),
        (PTX_HEADER.encode() + b".func f() { ret; }", "no kernel"),
        (bytes(gpu_bundle())[:-8], "bundle"),
        (bytes(gpu_bundle()).replace(b"ret;", b"rot;"), "bundle"),
    ],
    ids=range(8),
)
def test_an_unreadable_file_is_an_error(content: bytes, message: str) -> None:
    check(content).failed(message)


def test_a_missing_file_or_a_folder_is_an_error(tmp_path: Path) -> None:
    run_checker(tmp_path / "missing.ptx").failed("missing.ptx")
    run_checker(tmp_path).failed("directory")


@pytest.mark.parametrize("arguments", [[], ["a", "b"], ["a", "--frobnicate"]])
def test_wrong_arguments_give_the_usage(arguments: list[str]) -> None:
    run_checker(*arguments).failed("usage:")


def test_a_damaged_shared_object_is_an_error() -> None:
    code = assembly_bundle("x86_64", "nop").code
    check(bundle(code[:200])).failed()


def test_an_emulator_bundle_has_nothing_to_check() -> None:
    check(bundle(assembly_bundle("x86_64", "nop").code, backend=EMULATOR)).failed(
        "nothing to check"
    )


def test_the_ptx_of_a_bundle_is_checked() -> None:
    assert "no cubin" in check(gpu_bundle()).passed()
    check(gpu_bundle(module(LEAKS["branch"][1]))).leaked(BRANCH)


def test_a_cubin_is_checked_only_with_a_working_nvdisasm(tmp_path: Path) -> None:
    plan = gpu_bundle(cubin=assemble(EMPTY_PTX, "sm_90"))
    nvdisasm = gpu_tools("sm_90")[1]
    assert "SASS was not checked" in check(plan).passed()
    assert "the PTX or the SASS" in check(plan, nvdisasm).passed()
    check(plan, tmp_path / "nvdisasm").failed("cannot run nvdisasm")
    check(gpu_bundle(cubin=plan.cubin[:100]), nvdisasm).failed("nvdisasm cannot read")
