"""`seeds.py FUZZER FOLDER` writes sound inputs for a fuzzer to start from."""

import json
import re
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS / "runtime"), str(TESTS / "check")]

import check_support
import ptx_cases
import runtime_support
import seal_support
import test_check_sass

from ringsmith._base import tools

RECIPES = [
    "poly.ntt --n 16 --bits 30",
    "poly.multiply --n 64 --bits 50",
    "ckks.rescale --n 16 --bits 60x2",
]


def bundle():
    plan = replace(runtime_support.affine_plan(), code=b"\x7fELF", constants=bytes(8))
    yield bytes(plan)
    yield bytes(replace(plan, backend=runtime_support.EMULATOR))
    yield bytes(replace(plan, backend=runtime_support.CUDA, code=b"ptx\0", cubin=b"cubin"))
    integers = [replace(operand, first_modulus=1 << 30) for operand in plan.operands]
    for limits in ([250, 0], [250, 1], [200, 2, 1, 2, 3, 4]):
        yield bytes(replace(plan, operands=integers, moduli=limits))


def seal():
    for scheme in seal_support.SCHEMES:
        plain = seal_support.plain_client(scheme, 16, (30, 40, 50)).files
        seeding = seal_support.seeding_client(scheme, 16, (30, 40, 50)).files
        files = [*plain.values(), *seeding.values(), *map(seal_support.deflated, plain.values())]
        files += [seal_support.seeded(plain["ciphertext"], kind, bytes(64)) for kind in (1, 2)]
        yield from (plain["parameters"] + file for file in files)


def interop():
    for folder in sorted(TESTS.glob("runtime/interop_files/*-*")):
        files = {path.stem: path.read_bytes() for path in sorted(folder.iterdir())}
        if "parameters" in files:
            pairs = [(files["parameters"], file) for file in files.values()]
        else:
            pairs = [(files["context"], files["ciphertext"]), (files["relin"], b"")]
            pairs += [(files["rotations"], b"")]
        yield from (len(first).to_bytes(4, "little") + first + rest for first, rest in pairs)


def schedule():
    yield from (path.read_bytes() for path in TESTS.rglob("*.json"))
    arithmetic = [{"limbs": [0], "word": "u64", "constants": "shoup", "products": "montgomery"}]
    yield json.dumps({"version": 1, "passes": [4, 8], "arithmetic": arithmetic}).encode()
    device = {"version": 1, "name": "x", "architecture": 90, "multiprocessors": 1}
    costs = {"add": 0.5, "multiply_wide": 2.25, "fma64": 1}
    yield json.dumps({**device, "shared_bytes": 65536, "costs": costs}).encode()


def checker():
    """Small ones, since a real kernel takes a hundred times as long."""
    for _, body in ptx_cases.LEAKS.values():
        yield ptx_cases.module(body, ptx_cases.PUBLIC).encode()
    for _, body in ptx_cases.CLUSTER_LEAKS.values():
        yield ptx_cases.cluster_module(body, ptx_cases.PUBLIC).encode()
    for _, body in test_check_sass.LISTINGS.values():
        start = ["MOV R1, c[0x0][0x28]", "LDG.E R8, [R10.64]", "S2R R0, SR_TID.X"]
        yield check_support.listing(*start, *body, ".L_x_0:", "EXIT")
    sass = tools.assembler_and_disassembler("sm_90")[1]
    cubin = check_support.assemble(check_support.typical_ptx("sm_90"), "sm_90")
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(cubin)
        text = subprocess.check_output([sass, "-c", file.name], text=True)
    real = re.findall(r"/\*[0-9a-f]{4}\*/\s+(.*?)\s*;", text)
    for i in range(0, len(real), 16):
        yield check_support.listing(*real[i : i + 16], "EXIT")


def dialects():
    for recipe in RECIPES:
        command = [sys.executable, "-m", "ringsmith", "compile", *recipe.split()]
        yield subprocess.check_output([*command, "--target=sm_90", "--emit=tile"])
    for path in (TESTS / "lit").rglob("*.mlir"):
        for part in path.read_bytes().split(b"// -----"):
            yield re.sub(rb"//.*\n", b"", part)


if __name__ == "__main__":
    name, folder = sys.argv[1:]
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(globals()[name]()):
        Path(folder, f"seed-{number}").write_bytes(seed)
