"""The search for NVIDIA's tools, on stand-ins that only answer --help and --version."""

import sys
from pathlib import Path

import pytest

from ringsmith._base import tools


def install(folder: Path, name: str, release: int, chips: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    tool = folder / name
    tool.write_text(f'#!/bin/sh\necho "release {release}.0, {chips}"\n')
    tool.chmod(0o755)
    return tool


@pytest.fixture(autouse=True)
def _empty_machine(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.setenv("PATH", str(tmp_path / "path"))
    monkeypatch.setenv("CUDA_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(sys, "path", [str(tmp_path / "site")])


def test_path_then_cuda_home_then_wheels(tmp_path: Path) -> None:
    for folder in ("site/nvidia/cu13/bin", "home/bin", "path"):
        tool = install(tmp_path / folder, "ptxas", 13, "'sm_90'")
        assert tools.assembler("sm_90") == tool


def test_an_old_chip_needs_an_old_pair(tmp_path: Path) -> None:
    install(tmp_path / "path", "ptxas", 13, "'sm_90'")
    install(tmp_path / "path", "nvdisasm", 13, "'SM90'")
    ptxas = install(tmp_path / "site/nvidia/cuda_nvcc/bin", "ptxas", 12, "'sm_70','sm_90'")
    assert tools.assembler_and_disassembler("sm_70") is None
    nvdisasm = install(tmp_path / "site/nvidia/old/bin", "nvdisasm", 12, "'SM70'")
    assert tools.assembler_and_disassembler("sm_70") == (ptxas, nvdisasm)


def test_a_disassembler_older_than_the_assembler_is_passed_over(tmp_path: Path) -> None:
    install(tmp_path / "path", "ptxas", 13, "'sm_90'")
    install(tmp_path / "path", "nvdisasm", 12, "'SM90'")
    assert tools.assembler_and_disassembler("sm_90") is None
