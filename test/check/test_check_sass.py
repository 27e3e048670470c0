"""The check of SASS."""

import re
import subprocess
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import pytest
from check_support import (
    ADDRESS,
    BRANCH,
    MASK,
    UNKNOWN,
    assemble,
    check_assembled,
    check_listing,
    gpu_tools,
    typical_ptx,
)
from ptx_cases import CLUSTER_LEAKS, LEAKS, PUBLIC, cluster_module, module

CHIPS = ["sm_70", "sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"]

# These need instructions that the compiler never emits, so even the twin fails closed.
NOT_KNOWN = {"atomic address", "barrier vote", "shared memory, by a reduction"}


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("options", [(), ("-maxrregcount=32",)], ids=["free", "spilled"])
def test_typical_kernels_pass(chip: str, options: tuple[str, ...]) -> None:
    assert "SASS" in check_assembled(typical_ptx(chip), chip, *options).passed()


# ptxas divides by a public value with a reciprocal and multiplications, so that leak is gone.
@pytest.mark.parametrize(
    ("name", "chip"),
    list(zip(sorted(LEAKS.keys() - {"dividend"}), cycle(["sm_75", "sm_90", "sm_120"]))),
)
def test_a_leak_fails_and_its_twin_passes(name: str, chip: str) -> None:
    _, body = LEAKS[name]
    leaky, twin = (check_assembled(ptx, chip) for ptx in (module(body), module(body, PUBLIC)))
    if name in NOT_KNOWN:
        leaky.leaked(UNKNOWN)
        twin.leaked(UNKNOWN)
    else:
        assert "the SASS may leak" in leaky.leaked("depends on a secret")
        twin.passed()


@pytest.mark.parametrize("chip", ["sm_90", "sm_100", "sm_120"])
@pytest.mark.parametrize("name", CLUSTER_LEAKS)
def test_a_leak_in_a_cluster_fails_and_its_twin_passes(name: str, chip: str) -> None:
    _, body = CLUSTER_LEAKS[name]
    leaky = check_assembled(cluster_module(body), chip)
    assert "the SASS may leak" in leaky.leaked("depends on a secret")
    check_assembled(cluster_module(body, PUBLIC), chip).passed()


# R0 is the source, R8 is secret and P0 is public.
LISTINGS = {
    "spill": (
        ADDRESS,
        ["IADD3 R1, R1, -0x10, RZ", "STL [R1+0x4], R0", "STL [R1], R8", "LDL.LU.64 R2, [R1]",
         "LDS R4, [R3]"],
    ),
    "spill across a store to another block": (
        ADDRESS,
        ["STL [R1], R0", "S2R R3, SR_SWINHI", "ST.E [R2], R8", "LDL R2, [R1]", "LDS R4, [R2]"],
    ),
    "generic store to the stack": (
        ADDRESS,
        ["STL [R1], RZ", "IADD3 R2, P1, R1, c[0x0][0x20], RZ", "ST.E [R2], R0", "LDL R2, [R1]",
         "LDS R4, [R2]"],
    ),
    "upper word of an address": (ADDRESS, ["MOV R3, R0", "LDG.E.SYS R4, [R2+0x10]"]),
    "descriptor": (ADDRESS, ["R2UR UR5, R0", "STG.E desc[UR4][R2.64], R8"]),
    "uniform predicate": (
        BRANCH,
        ["R2UR UR4, R0", "UISETP.NE.AND UP0, UPT, UR4, URZ, UPT", "BRA.U !UP0, `(.L_x_0)"],
    ),
    "packed predicates": (
        MASK,
        ["ISETP.NE.AND P1, PT, R0, RZ, PT", "ISETP.NE.AND P2, PT, R8, RZ, PT",
         "P2R.B1 R2, PR, RZ, 0x6", "PLOP3.LUT P1, PT, PT, PT, PT, 0x80, 0x0",
         "R2P PR, R2.B1, 0x6", "@P1 STS [RZ], R8"],
    ),
    "predicates packed by logic": (
        MASK,
        ["ISETP.NE.AND P1, PT, R0, RZ, PT", "LOP3.LUT R8, R8, 0xfffffffb, RZ, 0xc0, !PT",
         "@P1 LOP3.LUT R8, R8, 0x4, RZ, 0xfc, !PT", "LOP3.LUT P2, RZ, R8, 0x4, RZ, 0xc0, !PT",
         "@P2 STS [RZ], R8"],
    ),
    "register reused under a predicate": (ADDRESS, ["@P0 MOV R8, R0", "@P0 LDS R4, [R8]"]),
    "copies of a uniform predicate": (
        ADDRESS,
        ["PLOP3.LUT P1, PT, PT, PT, UP0, 0x80, 0x0", "@P1 MOV R8, R0",
         "PLOP3.LUT P1, PT, PT, PT, UP0, 0x40, 0x0", "@!P1 LDS R4, [R8]"],
    ),
    "recomputed and narrowed predicate": (
        ADDRESS,
        ["ISETP.LT.U32.AND P1, PT, R5, 0x7, PT", "@P1 MOV R8, R0",
         "ISETP.GE.U32.OR P2, PT, R5, 0x7, P0", "@!P2 LDS R4, [R8]"],
    ),
    "swap": (
        ADDRESS,
        ["LOP3.LUT R8, R8, R0, RZ, 0x3c, !PT", "LOP3.LUT R0, R8, R0, RZ, 0x3c, !PT",
         "LOP3.LUT R8, R8, R0, RZ, 0x3c, !PT", "LDS R4, [R8]"],
    ),
    "call as a long jump": (
        ADDRESS,
        ["@P0 CALL.REL.NOINC `(.L_x_1)", "EXIT", ".L_x_1:", "LDS R4, [R0]"],
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", LISTINGS)
def test_a_leak_in_a_listing_fails_and_its_twin_passes(name: str) -> None:
    reason, body = LISTINGS[name]
    start = ["MOV R1, c[0x0][0x28]", "LDG.E R8, [R10.64]"]
    check_listing(*start, "LDG.E R0, [R10.64]", *body, ".L_x_0:", "EXIT").leaked(reason)
    check_listing(*start, "S2R R0, SR_TID.X", *body, ".L_x_0:", "EXIT").passed()


@pytest.mark.parametrize(
    "between",
    [
        ["IADD3 R5, R5, 0x1, RZ"],
        ["@P0 BRA `(.L_x_0)", "S2R R5, SR_TID.Y", ".L_x_0:"],
        [".L_x_0:", "IADD3 R5, R5, 0x1, RZ", "@P0 BRA `(.L_x_0)"],
        ["SHFL.BFLY PT, R8, R8, 0x1, 0x1f"],
    ],
    ids=["changed input", "changed on one path", "changed in a loop", "another lane"],
)
def test_a_predicate_excuses_only_what_it_covered(between: list[str]) -> None:
    test = "ISETP.NE.AND P1, PT, R5, RZ, PT"
    before, after = ["LDG.E R8, [R10.64]", test, "@P1 MOV R8, RZ"], [test, "@P1 LDS R4, [R8]"]
    check_listing(*before, *after).passed()
    check_listing(*before, *between, *after).leaked(ADDRESS)


@pytest.mark.parametrize(
    ("pack", "unpack"),
    [
        (["P2R R2, PR, RZ, 0x2"], "ISETP.NE.AND P2, PT, R2, RZ, PT"),
        (["P2R.B1 R2, PR, R2, 0x3"], "LOP3.LUT P2, RZ, R2, 0x200, RZ, 0xc0, !PT"),
        (["PLOP3.LUT P2, PT, P1, PT, PT, 0x80, 0x0", "P2R R2, PR, RZ, 0x5"], "R2P PR, R2, 0x4"),
        (
            ["LOP3.LUT R2, R2, 0xfffffffb, RZ, 0xc0, !PT",
             "@P1 LOP3.LUT R2, R2, 0x4, RZ, 0xfc, !PT"],
            "LOP3.LUT P2, RZ, R2, 0x4, RZ, 0xc0, !PT",
        ),
    ],
    ids=["whole word", "one bit", "unpacked", "packed by logic"],
)  # fmt: skip
def test_a_predicate_is_followed_through_a_word(pack: list[str], unpack: str) -> None:
    before = ["LDG.E R8, [R10.64]", "@P1 MOV R8, RZ", *pack, "ISETP.NE.AND P2, PT, R5, RZ, PT"]
    use = "@P2 LDS R4, [R8]"
    check_listing(*before, unpack, use).passed()
    check_listing(*before, unpack, use.replace("@", "@!")).leaked(ADDRESS)
    for change in ["IADD3 R2, R2, 0x1, RZ", "@P3 LOP3.LUT R2, R2, 0x204, RZ, 0xfc, !PT"]:
        check_listing(*before, change, unpack, use).leaked(ADDRESS)


def test_the_last_of_many_predicated_writes_is_remembered() -> None:
    lines = ["LDG.E R8, [R10.64]"]
    for bound in range(12):
        lines += [f"ISETP.GT.U32.AND P1, PT, R2, {bound:#x}, PT", "@!P1 MOV R8, RZ"]
        check_listing(*lines, "@!P1 LDS R4, [R8]").passed()
    check_listing(*lines, "@P1 LDS R4, [R8]").leaked(ADDRESS)


def test_an_index_that_is_computed_again_gives_the_same_predicate() -> None:
    def listing(mask: str) -> list[str]:
        return [
            *("LDG.E R8, [R10.64]", "S2R R2, SR_TID.X", "LOP3.LUT R2, R2, 0x1ff, RZ, 0xc0, !PT"),
            *("ISETP.GT.U32.AND P1, PT, R2, 0xff, PT", "@!P1 MOV R8, RZ", "S2R R3, SR_TID.X"),
            *(f"LOP3.LUT R3, R3, {mask}, RZ, 0xc0, !PT", "MOV R5, R3"),
            *("ISETP.GT.U32.AND P2, PT, R5, 0xff, PT", "@!P2 LDS R4, [R8]"),
        ]

    check_listing(*listing("0x1ff")).passed()
    check_listing(*listing("0xff")).leaked(ADDRESS)


@pytest.mark.parametrize(
    ("between", "is_kept"),
    [
        ("STL [R1+0xc], R5", True),
        ("STL [R1+0x8], R5", False),
        ("@P3 STL [R1+0x8], R5", False),
        ("STL.128 [R1], R12", False),
        ("STL.U8 [R1+0x8], R5", False),
        ("STL [R5], R5", False),
        ("ST.E [R6], R5", False),
        ("IADD3 R1, R1, -0x10, RZ", False),
    ],
)
def test_a_packed_predicate_is_followed_through_the_stack(between: str, is_kept: bool) -> None:
    outcome = check_listing(
        *("LDG.E R8, [R10.64]", "@P1 MOV R8, RZ", "P2R R2, PR, RZ, 0x2", "STL [R1+0x8], R2"),
        *(between, "LDL R3, [R1+0x8]", "ISETP.NE.AND P2, PT, R3, RZ, PT", "@P2 LDS R4, [R8]"),
    )
    if is_kept:
        outcome.passed()
    else:
        assert outcome.status == 1


@pytest.mark.parametrize(
    ("instruction", "reason"),
    [
        ("FROBNICATE R0, R1", UNKNOWN),
        ("BRX R2 -0xc0", "cannot tell where"),
        ("RET.REL.NODEC R2 `(kernel)", "cannot tell where"),
        ("CALL.ABS.NOINC `(printf)", "not in the file"),
    ],
)
def test_what_cannot_be_followed_fails_closed(instruction: str, reason: str) -> None:
    check_listing(instruction, "EXIT").leaked(reason)


def life_ranges(chip: str, folder: Path) -> Iterator[tuple[str, set[str], set[str]]]:
    """Yield an instruction of each form, with the registers that it reads and writes."""
    cubin = folder / "kernels.cubin"
    cubin.write_bytes(assemble(typical_ptx(chip), chip))
    command = [gpu_tools(chip)[1], "-c", "-plr", "-lrm", "narrow", cubin]
    files = {"GPR": "R", "PRED": "P", "UGPR": "UR", "UPRED": "UP"}
    prefixes: list[str] = []
    seen = set()
    for line in subprocess.check_output(command, text=True).splitlines():
        code, _, table = line.partition("// |")
        columns = table.split("|")[:-1]
        if "GPR" in table:
            prefixes = [files[column.strip()] for column in columns]
        elif "#" in table:
            starts = [column.index("#") + 2 for column in columns]
        elif match := re.match(r"\s*/\*\w+\*/\s*([A-Z][^;`(]*) ;", code):
            marks = {
                f"{prefix}{number}": mark
                for prefix, start, column in zip(prefixes, starts, columns, strict=True)
                for number, mark in enumerate(column[start:])
            }
            form = re.sub(r"(?<=[RP])\d+|0x\w+|\.reuse|[-~!]", "", match[1])
            if form not in seen:
                seen.add(form)
                reads = {register for register, mark in marks.items() if mark in "vx"}
                yield (
                    match[1],
                    reads,
                    {register for register, mark in marks.items() if mark in "^x"},
                )


def assign(registers: set[str], word: str) -> list[str]:
    return [
        f"ISETP.NE.AND {name}, PT, {word}, RZ, PT" if "P" in name else f"MOV {name}, {word}"
        for name in sorted(registers)
    ]


def expose(registers: set[str]) -> list[str]:
    return [f"@{name} EXIT" if "P" in name else f"LDS RZ, [{name}]" for name in sorted(registers)]


@pytest.mark.parametrize("chip", ["sm_75", "sm_80", "sm_90", "sm_120"])
def test_operand_widths_agree_with_nvdisasm(chip: str, tmp_path: Path) -> None:
    secret = ["LDG.E R250, [RZ]"]
    forms = list(life_ranges(chip, tmp_path))
    assert len(forms) > 50
    everything = set().union(*(reads | writes for _, reads, writes in forms))
    # nvdisasm does not mark the predicates that `PR` stands for.
    for text, reads, writes in (form for form in forms if "PR," not in form[0]):
        # Public inputs give public results, whatever the other registers hold.
        is_load = text.startswith(("LDG", "LD."))
        start = [*secret, *assign(everything - reads, "R250")]
        if not text.startswith("ST"):
            verdict = check_listing(*start, text, *expose(set() if is_load else writes))
            assert verdict.status == 0, (text, verdict)
        # Each input reaches a result, and each result of a load is secret.
        for register in writes if is_load else ():
            assert check_listing(text, *expose({register})).status == 1, (text, register)
        for register in reads if writes else ():
            verdict = check_listing(*secret, *assign({register}, "R250"), text, *expose(writes))
            assert verdict.status == 1, (text, register)
