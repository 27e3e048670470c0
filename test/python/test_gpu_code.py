"""PTX for every generation of GPU assembles and is constant-time. None of this needs a GPU."""

import subprocess
from pathlib import Path

import pytest

import ringsmith as rs
from harness import Command
from operands import GOLDILOCKS
from ringsmith._base import capabilities, tools

KEYED = "--special-bits 29x2 --plain-modulus 257"
# Between them they have every operation of the `poly` dialect.
PROGRAMS = [
    "poly.ntt",
    "poly.intt",
    "poly.multiply",
    "ckks.multiply",
    "bgv.multiply --form coeff",
    "bfv.add_plain --plain-modulus 257",
    f"bfv.multiply_relinearize {KEYED}",
    f"bgv.rotate --steps 1 {KEYED}",
]
CHIPS = [f"sm_{chip}" for chip in (70, 72, 75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121)]
DEVICES = {device["name"]: device["architecture"] for device in capabilities.DEVICES}
# Taken in turn, so that every program and every chip meets each.
RINGS = ["--n 16384 --bits 60", "--n 256 --bits 50", "--n 1024 --bits 30 --storage u32"]

LEAK = """\
.version 7.0
.target sm_70
.address_size 64
.visible .entry lookup(.param .u64 table)
{
    .reg .u64 %rd<4>;
    ld.param.u64 %rd1, [table];
    ld.global.u64 %rd2, [%rd1];
    ld.global.u64 %rd3, [%rd2];
    st.global.u64 [%rd1], %rd3;
    ret;
}
"""


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("program", PROGRAMS)
def test_ptxas_assembles_every_kind_of_recipe(ringsmith: Command, program: str, chip: str) -> None:
    ptxas = tools.assembler(chip)
    assert ptxas, f"no ptxas for {chip}; the package's `dev` extra has one"
    ring = RINGS[(PROGRAMS.index(program) + CHIPS.index(chip)) % len(RINGS)]
    ptx = ringsmith(f"compile {program} {ring} --target {chip} --emit ptx").succeeded()
    assert "{_," not in ptx, "ptxas can mistake such an unpacked half for the other"
    Path("kernel.ptx").write_text(ptx)
    command = [str(ptxas), f"--gpu-name={chip}", "kernel.ptx", "-o", "kernel.cubin"]
    assembled = subprocess.run(command, capture_output=True, text=True, check=False)
    assert assembled.returncode == 0, assembled.stderr
    ringsmith("check kernel.ptx").succeeded()


@pytest.mark.parametrize("program", PROGRAMS)
def test_every_kind_of_recipe_passes_the_check_with_its_machine_code(
    ringsmith: Command, program: str
) -> None:
    moduli = ",".join(map(str, [*rs.primes(512, [62, 50, 30]), GOLDILOCKS]))
    ringsmith(f"compile {program} --n 512 --moduli {moduli} --target sm_90 -o k.rsk").succeeded()
    assert rs.load("k.rsk").description["cubin"]
    assert "SASS" in ringsmith("check k.rsk").succeeded()


@pytest.mark.parametrize("device", DEVICES)
def test_the_default_schedule_fits_each_device_at_the_largest_n(
    ringsmith: Command, device: str
) -> None:
    line = f"bgv.multiply --form coeff --n 131072 --bits 60x4 --target sm_{DEVICES[device]}"
    plan = ringsmith(f"compile {line} --device {device} --emit tile").succeeded()
    assert plan.count("tile.launch") == 3


def test_a_leak_is_status_1_with_its_instruction(ringsmith: Command) -> None:
    Path("leak.ptx").write_text(LEAK)
    outcome = ringsmith("check leak.ptx")
    assert outcome.status == 1
    assert "[%rd2]" in outcome.out + outcome.err


@pytest.mark.parametrize("line", ["", "absent.ptx", "noise.ptx", "host.rsk", "noise.ptx --fast"])
def test_any_other_failure_of_the_check_is_status_2(ringsmith: Command, line: str) -> None:
    Path("noise.ptx").write_bytes(bytes(range(256)))
    assert ringsmith("compile poly.ntt --n 16 --bits 30 --target emulator -o host.rsk").status == 0
    outcome = ringsmith(f"check {line}")
    outcome.refused()
    assert outcome.status == 2
