"""The MLIR that tracing writes, and the mistakes that it refuses."""

import re
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

import ringsmith as rs
from ringsmith._poly.values import trace

RING = rs.Ring(16, [97, 193])
OTHER = rs.Ring(16, [97])


def without_locations(text: str) -> str:
    return re.sub(r" loc\(.*", "", text)


def test_every_operation_has_its_syntax() -> None:
    def program(a: rs.Poly, b: rs.Poly) -> tuple[rs.Poly, rs.Poly]:
        x, y = rs.ntt(a)
        return rs.stack([x + y, x - y]), -rs.intt(x * y) * -1 + b

    ring = rs.Ring(16, [97, 17], roots=[8, 3], cyclic=True)
    assert without_locations(trace(program, "<a b>", [ring.array(2), ring])).splitlines() == [
        "#ring = #poly.ring<n = 16, moduli = [97, 17], roots = [8, 3], cyclic>",
        (
            'func.func @"a_b"(%arg0: !poly.coeff<2x#ring>, %arg1: !poly.coeff<#ring>)'
            " -> (!poly.eval<2x#ring>, !poly.coeff<#ring>) {"
        ),
        "  %0 = poly.ntt %arg0 : !poly.coeff<2x#ring> -> !poly.eval<2x#ring>",
        "  %1 = poly.take %0[0] axis 0 : !poly.eval<2x#ring> -> !poly.eval<#ring>",
        "  %2 = poly.take %0[1] axis 0 : !poly.eval<2x#ring> -> !poly.eval<#ring>",
        "  %3 = poly.add %1, %2 : !poly.eval<#ring>",
        "  %4 = poly.sub %1, %2 : !poly.eval<#ring>",
        "  %5 = poly.stack %3, %4 axis 0 : !poly.eval<#ring> -> !poly.eval<2x#ring>",
        "  %6 = poly.mul %1, %2 : !poly.eval<#ring>",
        "  %7 = poly.intt %6 : !poly.eval<#ring> -> !poly.coeff<#ring>",
        "  %8 = poly.neg %7 : !poly.coeff<#ring>",
        "  %9 = poly.scale %8 by [96, 16] : !poly.coeff<#ring>",
        "  %10 = poly.add %9, %arg1 : !poly.coeff<#ring>",
        "  return %5, %10 : !poly.eval<2x#ring>, !poly.coeff<#ring>",
        "}",
    ]


def test_operations_across_limbs_have_their_syntax() -> None:
    def program(a: rs.Poly) -> rs.Poly:
        last = rs.centred_convert_basis(rs.take_limbs(a[1:].sum(), -1), [97])
        return a + rs.automorphism(rs.join_limbs([last, rs.take_limbs(a[0], 1)]), -1)

    lines = without_locations(trace(program, "f", [RING.array(3)])).splitlines()
    assert [line.partition("= poly.")[2].replace("!poly.coeff", "") for line in lines[4:-2]] == [
        "slice %arg0 from 1 axis 0 : <3x#ring> -> <2x#ring>",
        "sum %0 axis 0 : <2x#ring> -> <#ring>",
        "take_limbs %1 from 1 : <#ring> -> <#ring1>",
        "centred_convert %2 : <#ring1> -> <#ring2>",
        "take %arg0[0] axis 0 : <3x#ring> -> <#ring>",
        "take_limbs %4 from 1 : <#ring> -> <#ring1>",
        "join_limbs %3, %5 : <#ring2>, <#ring1> -> <#ring>",
        "automorphism %6 by 31 : <#ring>",
        "broadcast %7 axis 0 : <#ring> -> <3x#ring>",
        "add %arg0, %8 : <3x#ring>",
    ]


def test_a_batch_is_an_axis_that_the_function_does_not_see() -> None:
    def swap(a: rs.Poly) -> rs.Poly:
        assert a.ring.axes == (2,)
        return rs.stack([a[1], a[0]])

    text = trace(swap, "swap", [RING.array(2)], batch=5)
    assert "poly.take %arg0[1] axis 1 : !poly.coeff<5x2x#ring> -> !poly.coeff<5x#ring>" in text
    assert "axis 1 : !poly.coeff<5x#ring> -> !poly.coeff<5x2x#ring>" in text


def test_sum_and_numpy_factors() -> None:
    factor: Any = np.uint64(100)
    text = trace(lambda a: factor * sum(a), "f", [RING.array(3)])
    assert text.count("poly.add") == 2
    assert "by [3, 100]" in text


def test_operations_carry_the_users_line_under_any_file_name() -> None:
    program = eval(compile("\n\nlambda a: a + a", 'é "\\".py', "eval"))
    column = 11 if sys.version_info >= (3, 11) else 1
    assert rf'loc("\C3\A9 \22\5C\22.py":3:{column})' in trace(program, "f", [RING])


MISTAKES: list[tuple[Callable[[Any, Any, Any], Any], str]] = [
    (lambda a, _, __: a + rs.ntt(a), "coefficient form and evaluation form"),
    (lambda a, _, other: a * other, "different rings"),
    (lambda _, pair, __: pair[1:] - pair, "different shapes: [1, 2, 16] and [2, 2, 16]"),
    (lambda a, _, __: rs.stack([a, rs.ntt(a)]), "cannot stack polynomials in"),
    (lambda a, _, __: rs.ntt(rs.ntt(a)), "ntt takes coefficient form"),
    (lambda a, _, __: rs.intt(a), "intt takes evaluation form"),
    (lambda a, _, __: -a if a else a, "`if`"),
    (lambda a, _, __: a if a == 0 else -a, "cannot be compared"),
    (lambda a, _, __: a + 1, "cannot add a value of type int"),
    (lambda a, _, __: a * 0.5, "not float"),
    (lambda a, _, __: a * np.ones((2, 16), int), "not ndarray"),
    (lambda a, _, __: a / a, "unsupported operand"),
    (lambda a, _, __: a[0], "limbs and coefficients cannot be indexed"),
    (lambda a, _, __: sum(a), "has no parts"),
    (lambda _, pair, __: pair[2], "index 2 is out of range"),
    (lambda a, _, __: rs.stack([a], axis=1), "axis 1 is out of range"),
    (lambda a, _, __: a.sum(), "has no leading axis"),
    (lambda a, _, __: rs.automorphism(a, 4), "must be odd, not 4"),
    (lambda a, _, __: rs.take_limbs(a, 1, 3), "cannot take limbs 1 up to 3 of 2"),
    (lambda a, _, __: rs.scale_limbs(a, [1]), "2 limbs need as many constants"),
    (lambda a, _, b: rs.join_limbs([rs.take_limbs(a, 1), rs.ntt(b)]), "cannot join polynomials"),
    (lambda a, _, __: rs.fast_convert_basis(rs.ntt(a), [97]), "takes coefficient form"),
    (lambda _, __, other: rs.exact_convert_basis(other, [193]), "needs two limbs"),
    (lambda *_: rs.stack([]), "empty list"),
    (lambda a, _, __: a * (1 // len(a.ring.axes)), "ZeroDivisionError"),
    (lambda *_: None, "must return a polynomial"),
    (lambda *_: (), "must return a polynomial"),
]


@pytest.mark.parametrize(("program", "cause"), MISTAKES, ids=[cause for _, cause in MISTAKES])
def test_a_mistake_is_reported_at_its_line(program: Callable[..., Any], cause: str) -> None:
    with pytest.raises(rs.CompileError, match=re.escape(cause)) as caught:
        rs.compile(program, [RING, RING.array(2), OTHER], target="cpu")
    assert str(caught.value).startswith(f"{__file__}:{program.__code__.co_firstlineno}: ")


def test_a_polynomial_does_not_outlive_its_trace() -> None:
    kept = []

    def keep(a: rs.Poly) -> rs.Poly:
        kept.append(a)
        return a

    trace(keep, "keep", [RING])
    with pytest.raises(rs.CompileError, match="another compilation"):
        trace(lambda a: a + kept[0], "f", [RING])
    with pytest.raises(rs.CompileError, match="another compilation"):
        rs.ntt(kept[0])
    with pytest.raises(rs.CompileError, match="must return a polynomial"):
        trace(lambda _: kept[0], "f", [RING])


@pytest.mark.parametrize(
    ("types", "cause"),
    [
        (None, "a Ring for each argument"),
        (RING, "a Ring for each argument"),
        ([RING, 16], "a Ring for each argument"),
        ([], "at least one input"),
        ([RING], "missing a required argument"),
        ([RING, rs.Ring(32, [193])], "must agree in N"),
    ],
)
def test_bad_types(types: list[rs.Ring], cause: str) -> None:
    with pytest.raises(rs.Error, match=cause):
        rs.compile(lambda a, b: (a, b), types, target="cpu")
