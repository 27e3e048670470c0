"""Runs ringsmith-check, and makes code of each kind for it to read.

A planted leak is written once, after a load of a secret. Its clean twin is the same text after a
public load, so a pair shows that the check follows the data and not the instructions.
"""

import functools
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from runtime_support import CUDA, NEON, OPERAND, Kernel, Launch, Operand, Plan

from ringsmith._base import tools

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]

BRANCH = "a branch depends"
ADDRESS = "an address depends"
MASK = "the predicate or mask of a memory access depends"
LANE = "the choice of lanes depends"
DIVISION = "a division or other variable-time instruction depends"
BARRIER = "a barrier or other control instruction depends"
UNKNOWN = "does not know this instruction"

PTX_HEADER = ".version 7.8\n.target sm_70\n.address_size 64\n"
EMPTY_PTX = PTX_HEADER + ".entry kernel() { ret; }\n"


@dataclass
class Verdict:
    status: int
    out: str
    err: str

    def passed(self) -> str:
        assert (self.status, self.err) == (0, ""), self.err
        return self.out

    def leaked(self, reason: str = "") -> str:
        return self._one_line(1, reason)

    def failed(self, message: str = "") -> str:
        return self._one_line(2, message)

    def _one_line(self, status: int, text: str) -> str:
        assert (self.status, self.out, self.err.count("\n")) == (status, "", 1), self
        assert text in self.err
        return self.err


def checker() -> Path:
    """The built tool, or the one that RINGSMITH_CHECK names."""
    return Path(os.environ.get("RINGSMITH_CHECK") or tools.native("ringsmith-check"))


def run_checker(*arguments: str | Path) -> Verdict:
    done = subprocess.run([checker(), *arguments], capture_output=True, text=True, check=False)
    return Verdict(done.returncode, done.stdout, done.stderr)


def check(content: str | bytes | Plan, nvdisasm: Path | None = None) -> Verdict:
    with tempfile.NamedTemporaryFile() as file:
        file.write(content.encode() if isinstance(content, str) else bytes(content))
        file.flush()
        return run_checker(file.name, *([f"--nvdisasm={nvdisasm}"] if nvdisasm else []))


def bundle(code: bytes, **fields: int | bytes) -> Plan:
    """One launch of `kernel`, whose arguments are an input and an output of eight words."""
    operands = [Operand((2, 4)), Operand((2, 4), is_output=1)]
    launch = Launch(0, [(OPERAND, 0, 0), (OPERAND, 1, 0)])
    return Plan(code, operands, [Kernel("kernel")], [launch], **fields)


def gpu_bundle(ptx: str = EMPTY_PTX, cubin: bytes = b"") -> Plan:
    plan = bundle(ptx.encode() + b"\0", backend=CUDA, architecture=90, ptx_version=78, cubin=cubin)
    plan.kernels[0].scratch_bytes = 0
    return plan


def clang(*arguments: str | Path, source: str = "") -> bytes:
    compiler = shutil.which("clang-22") or shutil.which("clang") or pytest.skip("needs Clang")
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "output")
        subprocess.run([compiler, *arguments, "-o", output], input=source.encode(), check=True)
        return output.read_bytes()


def host_bundle(machine: str, *arguments: str | Path, source: str = "") -> Plan:
    linking = ["-shared", "-fPIC", "-nostdlib", "-fuse-ld=lld"]
    code = clang(f"--target={machine}-linux-gnu", *linking, *arguments, source=source)
    return bundle(code, architecture=NEON if machine == "aarch64" else 0)


def assembly_bundle(machine: str, body: str) -> Plan:
    """A bundle of one function. Its read-only data `table` holds zeros."""
    source = f"""
        {".intel_syntax noprefix" if machine == "x86_64" else ""}
        .section .rodata
        table: .zero 256
        .text
        .globl kernel
        .type kernel, @function
        kernel:
        {body}
        done: ret
        .size kernel, . - kernel
    """
    return host_bundle(
        machine, "-Wno-unused-command-line-argument", "-xassembler", "-", source=source
    )


def gpu_tools(chip: str) -> tuple[Path, Path]:
    return tools.assembler_and_disassembler(chip) or pytest.skip(f"no nvdisasm reads {chip}")


@functools.cache
def assemble(ptx: str, chip: str, *options: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        source, cubin = Path(folder, "kernel.ptx"), Path(folder, "kernel.cubin")
        source.write_text(ptx)
        command = [gpu_tools(chip)[0], f"-arch={chip}", *options, source, "-o", cubin]
        subprocess.run(command, check=True)
        return cubin.read_bytes()


def check_assembled(ptx: str, chip: str, *options: str) -> Verdict:
    """Check only the SASS: the PTX beside it in the bundle is harmless."""
    return check(gpu_bundle(cubin=assemble(ptx, chip, *options)), gpu_tools(chip)[1])


def listing(*instructions: str) -> bytes:
    lines = ['.other kernel,@"STO_CUDA_ENTRY"', "kernel:"]
    for index, text in enumerate(instructions):
        lines.append(text if text.endswith(":") else f"/*{16 * index:04x}*/ {text} ;")
    return "\n".join(lines).encode()


def check_listing(*instructions: str) -> Verdict:
    """Check SASS that ptxas cannot be made to emit, with a stand-in that prints the cubin as is."""
    return check(gpu_bundle(cubin=listing(*instructions)), HERE / "print_listing.sh")


@functools.cache
def typical_ptx(chip: str) -> str:
    cuda = ["-xcuda", "--cuda-device-only", "-nocudainc", "-nocudalib", "-Wno-unknown-cuda-version"]
    target = [f"--cuda-gpu-arch={chip}", "--cuda-feature=+ptx87"]
    return clang(*cuda, *target, "-O2", "-S", HERE / "gpu_kernels.cu").decode()
