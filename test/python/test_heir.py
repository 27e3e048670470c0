"""Programs that HEIR has compiled, against NumPy. An example has HEIR's own client."""

import functools
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import other_libraries
import ringsmith as rs
from ringsmith._api.heir import parsing
from ringsmith._api.heir.interpreter import Interpreter

MATRIX = np.random.default_rng(0).integers(-3, 4, (8, 8))
X, Y = np.arange(8) % 3 - 1, np.arange(8) % 2 + 1
LAYER = """
func.func @f(%x: tensor<8xT> {secret.secret}, %y: tensor<8xT> {secret.secret}) -> tensor<8xT> {
  %m = arith.constant dense<MATRIX> : tensor<8x8xT>
  %b = arith.constant dense<ROW> : tensor<8xT>
  %p = arith.mulS %x, %y : tensor<8xT>
  %d = arith.subS %b, %p : tensor<8xT>
  %h = linalg.matvec ins(%m, %d : tensor<8x8xT>, tensor<8xT>) outs(%b : tensor<8xT>) -> tensor<8xT>
  return RESULT : tensor<8xT>
}
"""
CKKS = rs.CKKS(32, bits=[60, 40, 40, 40], special_bits=[60], scale=2**40)
BGV = rs.BGV(32, bits=[50, 50], special_bits=[50], plain_modulus=65537)


def run(tool, text, *options):
    command = [Path(sys.executable).with_name(tool), *options]
    return subprocess.check_output(command, input=text, text=True, timeout=60)


@functools.cache
def lowered(scheme, backend, options=""):
    """HEIR cannot estimate the noise of a matrix product in BGV, so that has none."""
    kind, suffix, result = ("f32", "f", "%h") if scheme == "ckks" else ("i16", "i", "%d")
    matrix = MATRIX.astype(float if scheme == "ckks" else int).tolist()
    text = LAYER if scheme == "ckks" else LAYER.replace("%h =", "//")
    names = {"xT": f"x{kind}", "S %": f"{suffix} %", "RESULT": result}
    for name, value in (names | {"MATRIX": str(matrix), "ROW": str(matrix[0])}).items():
        text = text.replace(name, value)
    passes = [
        f"--annotate-module=backend={backend} scheme={scheme}",
        f"--mlir-to-{scheme}=min-slot-count=8 {options}",
    ]
    return run("heir-opt", text, *passes)


def compiled(text, folder, **options):
    (folder / "f.mlir").write_text(text)
    return rs.compile(folder / "f.mlir", target="emulator", **options)


@pytest.mark.parametrize(
    ("context", "backend", "options", "operation"),
    [
        (CKKS, "lattigo", "", "preprocessing.load"),
        (CKKS, "lattigo", "enable-split-preprocessing=false", "kernel.apply_linear_transform"),
        (BGV, "lattigo", "", "bgv.mul"),
    ],
)
def test_a_program_computes_what_its_source_says(context, backend, options, operation, tmp_path):
    text = lowered(context.scheme, backend, options)
    assert operation in text
    program, client = compiled(text, tmp_path, context=context), context.client(insecure=True)
    values = [np.resize(v, context.slots) for v in (X, Y)]
    answer = program(
        *map(client.encrypt, values, program.inputs), keys=client.evaluation_keys(program)
    )
    difference = MATRIX[0] - X * Y
    expected = difference % 65537 if context is BGV else MATRIX @ difference + MATRIX[0]
    assert client.decrypt(answer)[:8] == pytest.approx(expected, abs=1e-5)


def test_an_openfhe_client_needs_only_the_depth_and_keys_that_heir_gives_it(tmp_path):
    text = lowered("ckks", "openfhe", "")
    assert "scf.for" in text
    code = run("heir-translate", run("heir-opt", text, "--scheme-to-openfhe"), "--emit-openfhe-pke")
    depth = int(re.search(r"SetMultiplicativeDepth\((\d+)", code)[1])
    steps = tuple(map(int, re.search(r"EvalRotateKeyGen\(sk, {(.*?)}", code)[1].split(",")))
    theirs = other_libraries.client("openfhe-ckks-extended", MultiplicativeDepth=depth, steps=steps)
    program = compiled(text, tmp_path, context=theirs.context())
    files = [bytes(theirs.peer.encrypt(np.resize(v, program.context.slots))) for v in (X, Y)]
    found = theirs.peer.load(program(*files, keys=theirs.keys)).decrypt()
    assert found[:8] == pytest.approx(MATRIX @ (MATRIX[0] - X * Y) + MATRIX[0], abs=1e-5)


def test_what_cannot_be_imported_is_named(tmp_path):
    text = lowered("ckks", "lattigo", "enable-split-preprocessing=false")
    line = next(i for i, each in enumerate(text.splitlines(), 1) if "%c0 = " in each)
    unknown = text.replace("%c0 = ", "%u = bufferization.alloc_tensor() : tensor<1xf32> %c0 = ", 1)
    other_modulus = rs.BGV(32, bits=[50, 50], special_bits=[50], plain_modulus=193)
    cases = [
        (unknown, {}, rf"f.mlir:{line}: .*bufferization.alloc_tensor is not supported"),
        (text[: text.index("ckks.mul ") + 9], {}, r"f.mlir:\d+:\d+: error"),
        (lowered("ckks", "openfhe", ""), {}, "give rs.compile that client's context="),
        (text, {"context": BGV}, "a context of its own scheme"),
        (lowered("bgv", "lattigo", ""), {"context": other_modulus}, "computes modulo 65537"),
        ("module {}", {"keys": b""}, "only a function of ciphertexts takes keys"),
        (LAYER, {}, "not at HEIR's ckks or bgv level"),
        (text, {"context": 3}, "context must be a context"),
        ("module {}", {"context": CKKS}, "not a program from HEIR"),
    ]
    for source, options, message in cases:
        with pytest.raises(rs.Error, match=message):
            compiled(source, tmp_path, **options)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (
            """%t = arith.constant dense<true> : tensor<8xi1>
            %r = arith.uitofp %t : tensor<8xi1> to tensor<8xf32>""",
            [1] * 8,
        ),
        (
            """%n = arith.constant dense<-3> : tensor<8xi16>
            %f = arith.sitofp %n : tensor<8xi16> to tensor<8xf32>
            %half = arith.constant 0.5 : f32
            %r = affine.for %i = 2 to 4 iter_args(%t = %f) -> tensor<8xf32> {
              %u = tensor.insert %half into %t[%i] : tensor<8xf32>
              affine.yield %u : tensor<8xf32>
            }""",
            [-3, -3, 0.5, 0.5, -3, -3, -3, -3],
        ),
        (
            """%a = arith.constant dense<[0.0, 1.0, 4.0, 9.0, 16.0, 0.25, 1.0, 4.0]> : tensor<8xf32>
            %b = math.sqrt %a : tensor<8xf32>
            %less = arith.cmpf olt, %b, %a : tensor<8xf32>
            %r = arith.select %less, %b, %a : tensor<8xi1>, tensor<8xf32>""",
            [0, 1, 2, 3, 4, 0.25, 1, 2],
        ),
    ],
    ids=["true", "affine", "select"],
)
def test_unencrypted_arithmetic_has_mlirs_meaning(code, expected):
    text = f"func.func @f() -> tensor<8xf32> {{ {code} \n return %r : tensor<8xf32> }}"
    (function,) = parsing.module(text, "f.mlir").blocks[0].operations
    (result,) = Interpreter({"f": function}, {}).call("f", [])
    assert result.tolist() == expected
