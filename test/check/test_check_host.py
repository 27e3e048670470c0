"""The check of x86-64 and AArch64 code."""

import pytest
from check_support import (
    ADDRESS,
    BRANCH,
    DIVISION,
    HERE,
    MASK,
    UNKNOWN,
    assembly_bundle,
    check,
    host_bundle,
)

# rax is the source, r10 points to an operand and r11 is secret.
X86_START = "mov r10, [rdi]; mov r11, [r10]; mov rax, [{}]"
X86_INDEX = "mov rdx, [r10 + 8*rcx]"
X86_LEAKS = {
    "branch": (BRANCH, "cmp rax, 5; jb done"),
    "branch after another secret comparison": (BRANCH, "cmp r11, 1; test rax, rax; je done"),
    "carry that survives a decrement": (BRANCH, "add rax, 1; dec rsi; jb done"),
    "decrement after a secret carry": (BRANCH, "add r11, 1; dec rax; jne done"),
    "flags that survive a shift": (BRANCH, "cmp rax, 1; shl rsi, cl; je done"),
    "base": (ADDRESS, "mov [rax], r11"),
    "index": (ADDRESS, "add r11, [r10 + 8*rax]"),
    "prefetch": (ADDRESS, "prefetcht0 [r10 + rax]"),
    "dividend": (DIVISION, "xor edx, edx; div rsi"),
    "divisor": (DIVISION, "mov rcx, rax; mov eax, 1; cqo; idiv rcx"),
    "square root": (DIVISION, "vmovq xmm0, rax; vsqrtpd ymm0, ymm0"),
    "conditional move": (ADDRESS, f"cmp rax, 1; cmovb rcx, rsi; {X86_INDEX}"),
    "borrow": (ADDRESS, f"mov rcx, r11; cmp rax, 1; sbb rcx, rcx; {X86_INDEX}"),
    "high product": (ADDRESS, f"mul rsi; mov rcx, rdx; {X86_INDEX}"),
    "exchange": (ADDRESS, f"mov rcx, r11; xchg rcx, rax; {X86_INDEX}"),
    "low byte": (ADDRESS, f"cmp rax, 1; sete r11b; movzx ecx, r11b; {X86_INDEX}"),
    "bytes that a write keeps": (ADDRESS, f"mov rcx, rax; mov cl, 0; {X86_INDEX}"),
    "push": (ADDRESS, f"push rax; push r11; pop rdx; pop rcx; {X86_INDEX}"),
    "update in memory": (
        BRANCH,
        "mov [rsp - 8], rsi; add [rsp - 8], rax; cmp byte ptr [rsp - 1], 0; je done",
    ),
    "aligned stack": (
        ADDRESS,
        f"""push rbp; mov rbp, rsp; and rsp, -64; sub rsp, 192; vpbroadcastq zmm0, r11;
            vpbroadcastq zmm1, rax; vmovdqa64 [rsp], zmm1; vmovdqa64 [rsp + 64], zmm0;
            mov rcx, [rsp + 56]; mov rsp, rbp; pop rbp; {X86_INDEX}""",
    ),
    "indexed stack": (ADDRESS, f"mov [rsp + 8*rsi - 64], rax; mov rcx, [rsp - 16]; {X86_INDEX}"),
    "loop": (ADDRESS, f"xor ecx, ecx; again: {X86_INDEX}; mov rcx, rax; dec rsi; jne again"),
    "gather": (
        ADDRESS,
        "vpbroadcastq zmm1, rax; kxnorw k1, k0, k0; vpgatherqq zmm0 {k1}, [r10 + 8*zmm1]",
    ),
    "scatter": (ADDRESS, "vmovq xmm1, rax; vpscatterqq [r10 + 8*zmm1] {k1}, zmm0"),
    "mask of a gather": (MASK, "vmovq xmm2, rax; vpgatherqq ymm0, [r10 + 8*ymm1], ymm2"),
    "mask register": (MASK, "kmovw k1, eax; vmovq xmm0, r11; vmovdqu64 [r10] {k1}, zmm0"),
    "mask vector": (MASK, "vmovq xmm1, rax; vmovq xmm0, r11; vpmaskmovq [r10], ymm1, ymm0"),
    "vector comparison": (
        BRANCH,
        "vpbroadcastq zmm0, rax; vpcmpltuq k1, zmm0, zmm1; kortestb k1, k1; je done",
    ),
    "accumulator": (
        ADDRESS,
        f"vmovq xmm0, rax; vpmadd52luq zmm0, zmm1, zmm2; vpextrq rcx, xmm0, 1; {X86_INDEX}",
    ),
    "upper lanes that SSE keeps": (
        BRANCH,
        "vpbroadcastq ymm0, rax; pxor xmm0, xmm0; vptest ymm0, ymm0; je done",
    ),
}

# x9 is the source, x10 points to an operand and x11 is secret.
ARM_START = "ldr x10, [x0]; ldr x11, [x10]; ldr x9, [{}]"
ARM_INDEX = "ldr x3, [x10, x2, lsl #3]"
ARM_LEAKS = {
    "branch": (BRANCH, "cmp x11, #1; cmp x9, #5; b.lo done"),
    "zero test": (BRANCH, "cbz w9, done"),
    "bit test": (BRANCH, "tbnz x9, #63, done"),
    "conditional comparison": (BRANCH, "cmp x9, #5; ccmp x1, #0, #4, ne; b.eq done"),
    "base": (ADDRESS, "stp x11, x11, [x9, #16]"),
    "index": (ADDRESS, "ldrb w2, [x10, w9, uxtw]"),
    "step": (ADDRESS, "ld1 {v0.2d}, [x10], x9; ldr x2, [x10]"),
    "division": (DIVISION, "udiv x2, x1, x9"),
    "select": (ADDRESS, f"cmp x9, #1; csel x2, x1, xzr, lo; {ARM_INDEX}"),
    "carry": (ADDRESS, f"adds x9, x9, #1; adcs x2, xzr, xzr; {ARM_INDEX}"),
    "bits that a write keeps": (
        ADDRESS,
        f"mov x2, x9; movk x2, #1; bfi x2, x1, #4, #4; {ARM_INDEX}",
    ),
    "pair": (ADDRESS, f"stp x11, x9, [sp, #-32]!; ldp x4, x2, [sp], #32; {ARM_INDEX}"),
    "large frame": (
        ADDRESS,
        f"""sub sp, sp, #1, lsl #12; str x9, [sp, #4088]; str x11, [sp, #4080];
            add sp, sp, #1, lsl #12; ldur x2, [sp, #-8]; {ARM_INDEX}""",
    ),
    "vector spill": (
        ADDRESS,
        f"""dup v0.2d, x11; dup v1.2d, x9; sub x4, sp, #32; st1 {{v0.2d, v1.2d}}, [x4];
            ldr x2, [x4, #24]; {ARM_INDEX}""",
    ),
    "lane that a load keeps": (
        ADDRESS,
        f"fmov d0, x9; ld1 {{v0.d}}[1], [x0]; umov x2, v0.d[0]; {ARM_INDEX}",
    ),
    "table lookup": (
        ADDRESS,
        f"fmov d1, x9; tbl v2.16b, {{v0.16b, v1.16b}}, v3.16b; fmov x2, d2; {ARM_INDEX}",
    ),
    "loop": (ADDRESS, f"mov x2, #0; again: {ARM_INDEX}; mov x2, x9; subs x1, x1, #1; b.ne again"),
}


@pytest.mark.parametrize("name", X86_LEAKS)
def test_an_x86_leak_fails_and_its_twin_passes(name: str) -> None:
    reason, body = X86_LEAKS[name]
    check(assembly_bundle("x86_64", f"{X86_START.format('r10')}; {body}")).leaked(reason)
    check(assembly_bundle("x86_64", f"{X86_START.format('rdi')}; {body}")).passed()


@pytest.mark.parametrize("name", ARM_LEAKS)
def test_an_aarch64_leak_fails_and_its_twin_passes(name: str) -> None:
    reason, body = ARM_LEAKS[name]
    check(assembly_bundle("aarch64", f"{ARM_START.format('x10')}; {body}")).leaked(reason)
    check(assembly_bundle("aarch64", f"{ARM_START.format('x0')}; {body}")).passed()


@pytest.mark.parametrize(
    ("pointer", "is_public"),
    [
        ("lea rax, [rip + table]", True),
        ("lea rax, [rip + table]; lea rax, [rax + 8*rsi]; push rax; pop rax", True),
        ("lea rax, [rip + table]; test esi, esi; cmove rax, rdi", True),
        ("lea rax, [rip + table]; test esi, esi; cmove rax, r8", False),
        ("mov rax, r8; sub rax, rdi; add rax, rdi", False),
        ("mov rax, r8", False),
    ],
)
def test_only_arguments_and_constant_data_are_public(pointer: str, *, is_public: bool) -> None:
    verdict = check(assembly_bundle("x86_64", f"{pointer}; cmp qword ptr [rax], 0; je done"))
    assert verdict.status == (0 if is_public else 1), verdict


@pytest.mark.parametrize(
    ("machine", "body", "reason"),
    [
        ("x86_64", "call done", "calls"),
        ("x86_64", "jmp rsi", "cannot tell where"),
        ("x86_64", "jmp done - 1; mov eax, 1", "cannot tell where"),
        ("x86_64", "rep movsb", UNKNOWN),
        ("x86_64", "movsq", UNKNOWN),
        ("x86_64", "lock add [r8], rsi", UNKNOWN),
        ("x86_64", "bt [r8], rsi", UNKNOWN),
        ("x86_64", "mov rax, fs:[0]", UNKNOWN),
        ("x86_64", ".byte 6", "not an instruction"),
        ("x86_64", "mov [rdi], rsi", "takes to be constant"),
        ("aarch64", "bl done", "calls"),
        ("aarch64", "br x1", "cannot tell where"),
        ("aarch64", "ldxr x1, [x4]", UNKNOWN),
        ("aarch64", ".arch armv9-a; add z0.d, z0.d, z1.d", UNKNOWN),
    ],
)
def test_what_cannot_be_followed_fails_closed(machine: str, body: str, reason: str) -> None:
    check(assembly_bundle(machine, body)).leaked(reason)


def test_a_leak_is_named_with_its_function_and_offset() -> None:
    message = check(assembly_bundle("x86_64", "mov rax, [r8]; mov rax, [rax]")).leaked()
    assert "`mov rax, qword ptr [rax]` in kernel, offset 0x3:" in message


@pytest.mark.parametrize("level", ["-O1", "-O3"])
@pytest.mark.parametrize(
    ("machine", "options"),
    [
        ("x86_64", ["-march=x86-64-v3", "-DLANES=4"]),
        ("x86_64", ["-march=icelake-server", "-mprefer-vector-width=512", "-DLANES=8"]),
        ("aarch64", ["-DLANES=2"]),
    ],
    ids=["avx2", "avx512", "neon"],
)
def test_typical_kernels_pass(machine: str, options: list[str], level: str) -> None:
    check(host_bundle(machine, *options, level, "-ffreestanding", HERE / "host_kernels.c")).passed()
