"""The check of PTX."""

import time

import pytest
from check_support import ADDRESS, BRANCH, PTX_HEADER, UNKNOWN, assemble, check, typical_ptx
from ptx_cases import CLUSTER_LEAKS, HARMLESS, LEAKS, PUBLIC, cluster_module, index, module


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_fails_and_its_twin_passes(name: str) -> None:
    reason, body = LEAKS[name]
    check(module(body)).leaked(reason)
    check(module(body, PUBLIC)).passed()


@pytest.mark.parametrize("name", CLUSTER_LEAKS)
def test_a_leak_in_a_cluster_fails_and_its_twin_passes(name: str) -> None:
    reason, body = CLUSTER_LEAKS[name]
    check(cluster_module(body)).leaked(reason)
    check(cluster_module(body, PUBLIC)).passed()


@pytest.mark.parametrize("name", HARMLESS)
def test_harmless_use_of_a_secret_passes(name: str) -> None:
    check(module(HARMLESS[name])).passed()


@pytest.mark.parametrize("name", HARMLESS)
def test_the_harmless_cases_are_valid_ptx(name: str) -> None:
    assert assemble(module(HARMLESS[name]), "sm_90")


@pytest.mark.parametrize(
    "load",
    [
        "ld.u32 %x, [%in];",
        "ld.global.nc.L1::no_allocate.L2::128B.u32 %x, [%in];",
        "ldu.global.u32 %x, [%in];",
        "ld.relaxed.gpu.global.v4.u32 {_, %r0, %r1, %x}, [%in];",
        "atom.global.add.u32 %x, [%in], 1;",
        "cp.async.ca.shared.global [tile], [%in], 4; cp.async.wait_all; ld.shared.u32 %x, [tile];",
    ],
)
def test_every_kind_of_global_load_is_secret(load: str) -> None:
    check(module(index("%x"), load)).leaked(ADDRESS)


@pytest.mark.parametrize("chip", ["sm_70", "sm_80", "sm_90", "sm_120"])
def test_typical_kernels_pass(chip: str) -> None:
    check(typical_ptx(chip)).passed()


@pytest.mark.parametrize(
    "instruction",
    [
        "frobnicate.u32 %r0, %t;",
        "add.frobnicate.u32 %r0, %t, 1;",
        "tex.1d.v4.u32.s32 {%r0, %r1, %r2, %r3}, [%in, {%t}];",
        "st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [tile], %t, [other];",
        "exit; frobnicate;",
    ],
)
def test_an_unknown_instruction_fails_closed(instruction: str) -> None:
    check(module(instruction)).leaked(UNKNOWN)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (".extern .func f(); .entry k() { call f; }", "not in the file"),
        (".func f() { call f; } .entry k() { call f; }", "recursion"),
        (".entry k() { .reg .b64 f; p: .callprototype _ (); call f, p; }", "which function"),
    ],
)
def test_a_call_that_cannot_be_followed_fails_closed(source: str, reason: str) -> None:
    check(PTX_HEADER + source).leaked(reason)


def test_a_function_that_nothing_calls_is_checked() -> None:
    source = ".func f(.reg .b64 a) { ld.u64 a, [a]; ld.u64 a, [a]; } .entry k() { ret; }"
    assert " in f, " in check(PTX_HEADER + source).leaked(ADDRESS)


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_leak_is_named_with_its_function_and_line(mark: str, newline: str) -> None:
    lines = [
        *PTX_HEADER.splitlines(),
        '.file 1 "a.cu" /* two',
        "lines */ .entry first() { ret; }",
        ".entry second(.param .u64 .ptr .global .align 8 p) .maxntid 32, 1, 1 {",
        "  .reg .b64 a; .reg .pred z; ld.param.u64 a, [p]; ld.global.u64 a, [a];",
        "  .loc 1 2 3, function_name $L__name+4, inlined_at 1 5 6",
        "  setp.eq.u64 z, a, 0;\t@z  bra\tend; end: ret; }",
        ".section .debug_str { $L__name: .b8 0 }",
    ]
    message = check(mark + newline.join(lines)).leaked(BRANCH)
    assert "`@z bra end` in second, line 9:" in message


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("add.u32 %r0, %r10, 1;", "`%r10` is not declared"),
        ("add.u32 %r0, %t, 1 mov.u32 %r1, 0;", "expected `;`"),
        ("add.u32 %r0;", "operands do not fit"),
        ("add.u32 1, %t, 1;", "operands do not fit"),
        ("ld.global.u32 %r0, [%in;", "expected `]`"),
        ("bra nowhere;", "no label `nowhere`"),
        ("done:", "defined twice"),
        ("call twice;", "does not fit"),
        ("/*", "comment does not end"),
    ],
)
def test_damaged_ptx_is_an_error(body: str, message: str) -> None:
    check(module(body)).failed(message)


def test_a_truncated_kernel_is_an_error() -> None:
    source = module(LEAKS["call"][1], PUBLIC)
    for end in range(
        source.index(".entry"),
        source.index("ret;\n}\n.func (.reg .b32 out) successor(.reg .b32 in) {"),
        13,
    ):
        check(source[:end]).failed()


def test_a_long_kernel_with_many_labels_takes_no_time() -> None:
    count = 20_000
    steps = (
        f"""ld.global.u32 v{i}, [%in]; mul.lo.u32 w{i}, v{i}, %s; @%p bra skip{i};
            add.u32 %s, w{i}, v{i // 2}; st.global.u32 [%out], %s; skip{i}:"""
        for i in range(count)
    )
    source = module(f".reg .b32 v<{count}>, w<{count}>; setp.eq.u32 %p, %t, 0; {''.join(steps)}")
    start = time.monotonic()
    check(source).passed()
    assert time.monotonic() - start < 5
