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

import runtime_support
import seal_support

from ringsmith import _cache, _tools

RECIPES = [
    "poly.ntt --n 16 --bits 30",
    "poly.multiply --n 64 --bits 50",
    "ckks.rescale --n 16 --bits 60x2",
]


def emitted(stage):
    for recipe in RECIPES:
        command = [sys.executable, "-m", "ringsmith", "compile", *recipe.split()]
        yield subprocess.check_output([*command, "--target=sm_90", f"--emit={stage}"])


def bundle():
    plan = replace(runtime_support.affine_plan(), code=b"\x7fELF", constants=bytes(8))
    yield bytes(plan)
    yield bytes(replace(plan, backend=runtime_support.EMULATOR))
    yield bytes(replace(plan, backend=runtime_support.CUDA, code=b"ptx\0", cubin=b"cubin"))


def seal():
    for scheme in seal_support.SCHEMES:
        plain = seal_support.plain_client(scheme, 16, (30, 40, 50)).files
        seeding = seal_support.seeding_client(scheme, 16, (30, 40, 50)).files
        files = [*plain.values(), *seeding.values(), *map(seal_support.deflated, plain.values())]
        files += [seal_support.seeded(plain["ciphertext"], kind, bytes(64)) for kind in (1, 2)]
        yield from (plain["parameters"] + file for file in files)


def schedule():
    yield from (path.read_bytes() for path in _cache.SHIPPED.glob("*.json"))
    yield from (path.read_bytes() for path in TESTS.rglob("*.json"))
    arithmetic = [{"limbs": [0], "word": "u64", "constants": "shoup", "products": "montgomery"}]
    yield json.dumps({"version": 1, "passes": [4, 8], "arithmetic": arithmetic}).encode()
    device = {"version": 1, "name": "x", "architecture": 90, "multiprocessors": 1}
    costs = {"add": 0.5, "multiply_wide": 2.25, "fma64": 1}
    yield json.dumps({**device, "shared_bytes": 65536, "costs": costs}).encode()


def checker():
    for ptx in emitted("ptx"):
        yield ptx
        if tools := _tools.assembler_and_disassembler("sm_90"):
            with tempfile.NamedTemporaryFile() as cubin:
                command = [tools[0], "-arch=sm_90", "-", "-o", cubin.name]
                subprocess.run(command, input=ptx, check=True)
                yield subprocess.check_output([tools[1], "-c", cubin.name])


def dialects():
    yield from emitted("tile")
    for path in (TESTS / "lit").rglob("*.mlir"):
        for part in path.read_bytes().split(b"// -----"):
            yield re.sub(rb"//.*\n", b"", part)


if __name__ == "__main__":
    name, folder = sys.argv[1:]
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(globals()[name]()):
        Path(folder, f"seed-{number}").write_bytes(seed)
