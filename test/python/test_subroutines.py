"""`rs.subroutine`: what it traces and refuses, and what the tools make of a bundle with calls."""

import re
import subprocess
from collections import namedtuple
from pathlib import Path

import numpy as np
import pytest

import oracle
import ringsmith as rs
from operands import fill
from ringsmith._api import tracing
from ringsmith._base import tools
from ringsmith._he import lowering
from ringsmith._he.passes import pipeline
from ringsmith._poly.values import trace

ROOT = Path(__file__).parents[2]
RING = rs.Ring(64, rs.primes(64, [30, 60])).eval
CKKS = rs.CKKS(32, bits=[60, 40, 40, 40], special_bits=[60], scale=2**40)


@rs.subroutine
def turn(x, g=3):
    return rs.automorphism(x * x, g)


def callees(text):
    return re.findall(r'func\.func private @"(.*?)"', text)


def text_of(function, *types):
    return lowering.source(tracing.trace(function, "f", types), 50).text


def test_uses_share_a_function_if_their_types_and_operations_agree():
    def function(x):
        return turn(turn(x)), turn(x, g=5), turn(rs.take_limbs(x, 1)), turn(x=x, g=3)

    text = trace(function, "turn.3", [RING])
    assert callees(text) == ["turn", "turn.2", "turn.4"]
    assert text.count(' = call @"turn"(') == 3


def test_a_use_sees_the_variables_of_its_own_time():
    def function(x):
        marked = rs.subroutine(lambda a: a * factor + other)
        for factor, other in [(2, x), (2, -x), (3, x * x)]:  # noqa: B007
            x = marked(x + x)
        return x

    x = oracle.Residues(RING, fill(RING, seed=0))
    kernel = rs.compile(function, [RING], target="emulator")
    assert (kernel(x.words) == function(x).words).all()


def test_results_keep_their_containers():
    Pair = namedtuple("Pair", "first second")

    @rs.subroutine
    def both(given):
        return {"pair": Pair(-given["x"][0], given["x"][0]), "name": "text", "none": []}

    def function(x):
        returned = both({"x": [x]})
        assert returned["pair"].second._value is x._value
        assert (returned["name"], returned["none"]) == ("text", [])
        return returned["pair"].first

    assert callees(trace(function, "f", [RING])) == ["both"]


def test_a_batch_with_a_shared_operand_passes_through_a_call(tmp_path):
    step = rs.subroutine(lambda x, y: (x * y, y * y))
    path = tmp_path / "batch.mlir"
    path.write_text(trace(lambda x, y: step(*step(x, y))[0], "f", [RING] * 2, 3, shared=[1]))
    x, y = oracle.Residues(RING.array(3), fill(RING.array(3), seed=0)), fill(RING, seed=1)
    factor = oracle.Residues(RING, y)
    expected = x * factor * factor * factor
    assert (rs.compile(path, target="emulator")(x.words, y) == expected.words).all()


@pytest.mark.parametrize("kind", [RING, CKKS.ciphertext()], ids=["polynomials", "ciphertexts"])
def test_an_endless_recursion_is_refused(kind):
    @rs.subroutine
    def again(x):
        return again(-x)

    with pytest.raises(rs.CompileError, match=r"py:\d+: again is called inside 64 other calls"):
        rs.compile(again, [kind])


def test_a_polynomial_that_was_not_returned_is_refused():
    kept = []
    keep = rs.subroutine(lambda x: kept.append(-x))
    for function in (lambda x: keep(x) or kept[-1], lambda x: keep(x) or kept[-1] + x):
        with pytest.raises(rs.CompileError, match="<lambda> computed but did not return"):
            rs.compile(function, [RING])


def test_only_a_function_is_marked():
    with pytest.raises(rs.ParameterError, match="a subroutine is a function, not 3"):
        rs.subroutine(3)


def test_nested_calls_that_make_too_many_launches_are_refused(tmp_path):
    lines = ["!e = !poly.eval<#poly.ring<n = 16, moduli = [97]>>"]
    lines.append("func.func private @f0(%x: !e) -> !e { return %x : !e }")
    lines += [
        f"func.func {'private' * (i < 60)} @f{i}(%x: !e) -> !e {{ %0 = call @f{i - 1}(%x) : "
        f"(!e) -> !e %1 = call @f{i - 1}(%0) : (!e) -> !e return %1 : !e }}"
        for i in range(1, 61)
    ]
    (tmp_path / "tree.mlir").write_text("\n".join(lines))
    with pytest.raises(rs.CompileError, match=r"tree.mlir:19:.* more than 100000 launches"):
        rs.compile(tmp_path / "tree.mlir", target="cpu")


def test_ciphertexts_on_another_level_get_another_function():
    square = rs.subroutine(lambda x: (x * x).rotate(1))
    kind = CKKS.ciphertext()
    assert len(callees(text_of(lambda x, y: square(x) + square(y), kind, kind))) == 1
    assert len(callees(text_of(lambda x, y: square(square(x) + square(y)), kind, kind))) == 2


def test_a_loop_with_placed_bootstraps_writes_each_key_switch_once():
    context = rs.CKKS.bootstrappable(n=1024, levels=4, scale=2**40)
    step = rs.subroutine(lambda x: (1 - x * x * x * x).within(0, 1))

    def text(turns):
        def function(x):
            for _ in range(turns):
                x = step(x)
            return x

        return text_of(function, context.ciphertext(interval=(0, 1)))

    few, many = text(8), text(40)
    assert callees(few) == callees(many)
    assert callees(many).count("bootstrap") == 1
    assert many.count("poly.raise_digits") == few.count("poly.raise_digits") > 0


def test_each_use_is_approximated_on_its_own_interval():
    exp = rs.subroutine(np.exp)
    types = [CKKS.ciphertext(interval=(-0.1, 0.1)), CKKS.ciphertext(interval=(-1, 1))]
    values = [np.linspace(*kind.interval, 16) for kind in types]
    program = rs.compile(lambda x, y: (exp(x), exp(y)), types, target="emulator")
    assert [call["function"] for call in program.description["calls"]] == ["exp", "exp.2"]
    client = CKKS.client(insecure=True)
    results = program(*map(client.encrypt, values, types), keys=client.evaluation_keys(program))
    for result, x in zip(results, values, strict=True):
        np.testing.assert_allclose(client.decrypt(result), np.exp(x), atol=3e-4)


@pytest.mark.parametrize(
    "context", [CKKS, rs.BFV(32, bits=[55] * 3, special_bits=[55], plain_modulus=257)], ids=repr
)
def test_the_analysis_sees_through_calls(context):
    def analysed(mark):
        square, rotate = mark(lambda x: (x * x).rotate(4) * 7), mark(lambda x, k: x.rotate(k))

        def function(x):
            x = square(square(x))
            for steps in (1, 2, 4, 8, 1):
                x += rotate(x, steps)
            return x

        kind = context.ciphertext(interval=None if context.plain_modulus else (0, 1))
        plan = pipeline.planned(tracing.record(function, "f", [kind]))
        found = lowering.describe(plan.circuit, pipeline.analysed(plan)[0])
        return vars(found.results[0]), found.keys, found.depth, found.operations

    assert analysed(rs.subroutine) == analysed(lambda function: function)


def test_manual_mode_keeps_its_bits():
    context = rs.CKKS(32, bits=[60, 40, 40], special_bits=[60], scale=2**40, manual=True)
    client = context.client(insecure=True)
    x = client.encrypt(np.linspace(-1, 1, 16))

    def compiled(mark):
        square, finish = mark(lambda a: a * a), mark(lambda a: a.relinearize().rescale().rotate(1))
        return rs.compile(lambda a: finish(square(a) + square(-a)), [x.type], target="emulator")

    marked, plain = compiled(rs.subroutine), compiled(lambda function: function)
    keys = client.evaluation_keys(plain)
    np.testing.assert_array_equal(marked(x, keys=keys).residues, plain(x, keys=keys).residues)


@rs.subroutine
def rounds(x):
    for _ in range(20):
        x = rs.automorphism(x * x, 3)
    return x


def compile_rounds(count, target):
    def function(x):
        for _ in range(count):
            x = rounds(x)
        return x

    return rs.compile(function, [RING], target=target)


def test_forty_calls_have_the_code_of_one_and_are_listed_once(ringsmith):
    one, forty = compile_rounds(1, "sm_90"), compile_rounds(40, "sm_90")
    size = one.description["kernels"]
    assert forty.description["calls"] == [
        {"function": "rounds", "first": i * size, "launches": size} for i in range(40)
    ]
    assert forty.description["workspace_bytes"] <= one.description["workspace_bytes"] + 2 * 1024
    assert {x["kernel"] for x in forty.description["launches"]} == {
        x["kernel"] for x in one.description["launches"]
    }
    forty.save("forty.rsk")
    ringsmith("check forty.rsk").succeeded()
    summary = ringsmith("inspect forty.rsk").succeeded()
    assert f"rounds, 40 calls of {size} launches" in summary
    assert (summary.count(": grid"), summary.count("call of rounds again")) == (size, 39)
    ringsmith("inspect forty.rsk --html forty.html").succeeded()
    assert Path("forty.html").read_text().count('<td class="graph">') == size + 39


def test_a_program_with_calls_runs_from_c(ringsmith):
    compile_rounds(3, "cpu").save("calls.rsk")
    ringsmith("export calls.rsk -o .").succeeded()
    Path("main.c").write_text("""#include "calls.h"
        #include <stdio.h>
        static calls_input0 x;
        static calls_output0 y;
        int main(void) {
          calls_program p;
          return fread(&x, sizeof x, 1, stdin) != 1 || calls_load(NULL, NULL, &p) ||
                 calls_run(&p, &x, &y) || fwrite(&y, sizeof y, 1, stdout) != 1;
        }""")
    library = Path(tools.native("libringsmith.so")).resolve()
    link = [library, f"-Wl,-rpath,{library.parent}", f"-I{ROOT}/runtime/include"]
    subprocess.run(["cc", "main.c", "calls.c", *link], check=True)
    x = expected = oracle.Residues(RING, fill(RING, seed=0))
    for _ in range(60):
        expected = oracle.automorphism(expected * expected, 3)
    done = subprocess.run(["./a.out"], input=x.words.tobytes(), capture_output=True, check=True)
    assert done.stdout == expected.words.tobytes()


def test_tensors_go_in_and_out():
    weights = np.random.default_rng(0).uniform(-0.3, 0.3, (2, 5, 5))
    layer = rs.subroutine(lambda x, w: ((x @ w) ** 2).T)

    def function(x):
        return layer(x, weights[0]) + layer(x, weights[1])

    kind, values = CKKS.tensor((7, 5)), np.linspace(-1, 1, 35).reshape(7, 5)
    program = rs.compile(function, [kind], target="emulator")
    assert [call["function"] for call in program.description["calls"]] == ["lambda"] * 2
    client = CKKS.client(insecure=True)
    result = program(client.encrypt(values, kind), keys=client.evaluation_keys(program))
    np.testing.assert_allclose(client.decrypt(result), function(values), atol=1e-6)
