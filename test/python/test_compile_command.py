"""`ringsmith compile`."""

import subprocess
import sys
from pathlib import Path

import pytest

import ringsmith as rs
import seal_oracle
from harness import Command
from ringsmith._cli import build_parser, programs

PROGRAMS = """\
from __future__ import annotations
from typing import Annotated
import ringsmith as rs
from neighbour import FACTOR

print("importing")
ring = rs.Ring(16, [97])

def plain(a, b: rs.Poly, factor=FACTOR):
    return a * b * factor

def typed(a: ring.eval, b: Annotated[rs.Poly, ring.array(2)]):
    return rs.intt(a) * b[0]

def partly_typed(a, b: ring.eval):
    return rs.ntt(a) * b

def mixed(a):
    return a + rs.ntt(a)

def raising(a):
    raise ValueError("two\\nlines")

def exiting(a):
    raise SystemExit(0)

def for_a_checker(a: Poly, b: Annotated[Poly, ring.eval]) -> Sequence[Poly]:
    return rs.ntt(a) * b

def misspelt(a: Rink):
    return a
"""
SMALL = "--n 16 --moduli 97"


@pytest.fixture(autouse=True)
def _programs(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(PROGRAMS)
    Path("neighbour.py").write_text("FACTOR = 5\n")
    Path("unparsable.py").write_text("\ndef f(a:\n")
    Path("bad_ring.py").write_text("import ringsmith as rs\nring = rs.Ring(16, [33])\n")
    Path("compiled.py").write_text(
        "import ringsmith as rs\nk = rs.compile('poly.ntt', n=16, bits=[30])\n"
    )
    Path("bad_import.py").write_text("import json\njson.loads('')\n")


def traced(*arguments: str) -> str:
    return programs.source(build_parser().parse_args(["compile", *arguments])).text


@pytest.mark.parametrize("moduli", ["97,193", "0x61, 0XC1", " 97  193 ", "097,1_93"])
def test_moduli_as_people_write_them(moduli: str) -> None:
    assert "moduli = [97, 193]>" in traced("poly.ntt", "--n", "16", "--moduli", moduli)


def test_special_primes_are_picked_with_the_others_as_seal_does() -> None:
    *data, first, second = seal_oracle.primes(4096, [60, 50, 50, 50, 60, 50])
    common = ["ckks.multiply", "--n=4096", "--bits=60, 50 x 3", "--plain-modulus=65537"]
    assert f"moduli = {data}>" in traced(*common, "--special-bits=60,50")
    assert f"moduli = {data}>" in traced(*common, f"--special-moduli={first},{second}")


def test_special_bits_pass_over_given_moduli() -> None:
    second, first = seal_oracle.primes(64, [40, 40])
    text = traced("bfv.relinearize", "--n=64", f"--moduli={first}", "--special-bits=40")
    assert f"moduli = {[first, second]}>" in text


@pytest.mark.parametrize(
    ("line", "bits"),
    [
        ("--target x86-64", 60),
        ("--target avx2", 50),
        ("--target cpu --storage u32", 30),
        ("--target sm_90", 50),
        ("--target sm_89", 30),
        ("--target emulator", 50),
        ("--target emulator --device rtx4090", 30),
        ("--target sm_80 --device slow.json", 30),
    ],
)
def test_bfv_takes_auxiliary_primes_that_are_cheap_on_the_target(line: str, bits: int) -> None:
    slow = '{"version": 1, "name": "slow", "architecture": 80, "costs": {"fma64": 32}}'
    Path("slow.json").write_text(slow)
    text = traced("bfv.multiply", *SMALL.split(), "--plain-modulus=2", *line.split())
    assert f"moduli = {seal_oracle.primes(16, [bits] * 2)[::-1]}>" in text


def test_a_key_has_the_whole_chain_and_no_batch() -> None:
    line = "ckks.relinearize --n 16 --bits 30x5 --special-bits 30x2 --limbs 2 --batch 7"
    assert "(%arg0: !poly.eval<7x3x#ring>, %arg1: !poly.eval<3x2x#ring1>)" in traced(*line.split())


def test_bgv_is_in_evaluation_form_unless_told_otherwise() -> None:
    assert "poly.coeff" not in traced("bgv.multiply", *SMALL.split())
    assert "%arg0: !poly.coeff<2x#ring>" in traced("bgv.multiply", *SMALL.split(), "--form=coeff")


@pytest.mark.parametrize(
    ("line", "signature"),
    [
        (f"plain {SMALL}", "(%arg0: !poly.coeff<#ring>, %arg1: !poly.coeff<#ring>)"),
        (f"plain {SMALL} --form eval", "(%arg0: !poly.eval<#ring>, %arg1: !poly.eval<#ring>)"),
        (f"partly_typed {SMALL}", "(%arg0: !poly.coeff<#ring>, %arg1: !poly.eval<#ring>)"),
        (f"for_a_checker {SMALL}", "(%arg0: !poly.coeff<#ring>, %arg1: !poly.eval<#ring>)"),
        ("typed --batch 3", "(%arg0: !poly.eval<3x#ring>, %arg1: !poly.coeff<3x2x#ring>)"),
    ],
)
def test_the_types_of_a_functions_parameters(line: str, signature: str) -> None:
    assert signature in traced(*f"mine.py:{line}".split())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("poly.ntt --n 16 --moduli 33", "modulus 33 is not prime"),
        ("poly.ntt --n 16 --moduli 97,97", "modulus 97 is repeated"),
        ("poly.ntt --n 16 --moduli 101", "modulus 101 is not 1 modulo 2N"),
        (f"poly.ntt {SMALL} --roots 2", "root 2 is not a primitive root"),
        (f"poly.ntt {SMALL} --special-moduli 97", "repeated as a special modulus"),
        (f"poly.ntt {SMALL} --special-moduli 33", "modulus 33 is not prime"),
        ("poly.ntt --n 100 --bits 30", "power of two"),
        ("poly.ntt --n 0 --bits 30", "power of two"),
        ("poly.ntt --n 16 --moduli 97,x", "'x' is not an integer"),
        ("poly.ntt --n 16 --moduli ''", "is not an integer"),
        ("poly.ntt --n 16 --bits 50x", "'50x' is not a width"),
        ("poly.ntt --n 16 --bits 50x0", "'50x0' is not a width"),
        ("poly.ntt --n 16 --bits 50x999999999", "at most 256"),
        ("poly.ntt --n 16 --bits 64", "2 to 62 bits"),
        ("poly.ntt --n 65536 --bits 20x9", "too few primes of 20 bits"),
        (f"poly.ntt {SMALL} --bits 30", "not allowed with"),
        ("poly.ntt --bits 30", "needs --n"),
        ("poly.ntt --n 16", "needs --moduli or --bits"),
        (f"poly.ntt {SMALL} --batch 0", "at least 1"),
        (f"poly.ntt {SMALL} --schedule absent.json", "absent.json: No such file"),
        (f"ckks.multiply {SMALL} --form coeff", "does not take --form coeff"),
        (f"bgv.multiply {SMALL} --cyclic", "does not take --cyclic"),
        (f"bfv.multiply {SMALL}", "bfv.multiply needs --plain-modulus"),
        (f"bfv.multiply {SMALL} --plain-modulus 194", "194 is not coprime to modulus 97"),
        (f"bgv.add_plain {SMALL} --plain-modulus 1", "a plain modulus is from 2 to"),
        (f"bgv.relinearize {SMALL} --special-bits 20", "needs --plain-modulus"),
        (f"ckks.relinearize {SMALL}", "needs --special-moduli or --special-bits"),
        ("ckks.relinearize --n 16 --bits 30x256 --special-bits 30", "a key has at most 256 limbs"),
        (f"ckks.rotate {SMALL} --special-bits 20", "needs --steps"),
        (f"ckks.rotate {SMALL} --special-bits 20 --steps -8", "fewer than N/2 = 8 steps"),
        (f"ckks.add {SMALL} --steps 0", "does not take --steps"),
        (f"ckks.add {SMALL} --parts 1", "2 to 16 parts"),
        (f"ckks.add {SMALL} --limbs 2", "--limbs is at most 1"),
        (f"ckks.rescale {SMALL}", "this is the last level"),
        (f"ckks.add {SMALL} --seal-parameters mine.py", "--n is not used"),
        ("ckks.add --seal-parameters mine.py", "mine.py: not a SEAL file"),
        (f"poly.fast_convert_basis {SMALL}", "needs --to-moduli"),
        (f"poly.fast_convert_basis {SMALL} --to-moduli 33", "modulus 33 is not prime"),
        (f"bgv.multipy {SMALL}", "did you mean bgv.multiply?"),
        (f"fft {SMALL}", "the recipes are poly.ntt"),
        ("absent.mlir", "absent.mlir: No such file"),
        ("absent.mlir --n 16", "--n is not used"),
        ("mine.py", "mine.py:NAME"),
        ("absent.py:f", "absent.py: No such file"),
        ("unparsable.py:f", "unparsable.py:2: SyntaxError"),
        ("bad_ring.py:f", "bad_ring.py:2: modulus 33 is not prime"),
        ("bad_import.py:f", "bad_import.py:2: JSONDecodeError"),
        ("compiled.py:k", "compiled.py:k is compiled already"),
        ("neighbour.py:FACTOR", "no function named 'FACTOR'"),
    ],
)
def test_a_refusal_names_the_cause_and_keeps_the_old_bundle(
    ringsmith: Command, line: str, cause: str
) -> None:
    Path("old.rsk").write_bytes(b"old")
    assert cause in ringsmith(f"compile {line} --target cpu -o old.rsk").refused()
    assert Path("old.rsk").read_bytes() == b"old"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"mixed {SMALL}", "mine.py:19: cannot add polynomials in coefficient form and evaluation"),
        (f"raising {SMALL}", "mine.py:22: ValueError: two lines"),
        (f"exiting {SMALL}", "mine.py:25: SystemExit"),
        (f"misspelt {SMALL}", "mine.py:misspelt: cannot evaluate the annotation of a: name 'Rink'"),
        (f"typed {SMALL}", "mine.py:typed states its own types, so --n is not used"),
    ],
)
def test_a_mistake_in_a_function(ringsmith: Command, line: str, message: str) -> None:
    status, out, err = ringsmith(f"compile mine.py:{line} --target cpu -o k.rsk")
    printed, error = err.splitlines()
    assert (status, out, printed) == (1, "", "importing")
    assert error.startswith(f"error: {message}")


def test_the_compilers_own_refusal_keeps_the_old_bundle(ringsmith: Command) -> None:
    Path("old.rsk").write_bytes(b"old")
    assert "tpu" in ringsmith(f"compile poly.ntt {SMALL} --target tpu -o old.rsk").refused()
    assert Path("old.rsk").read_bytes() == b"old"


def test_an_output_is_required(ringsmith: Command) -> None:
    assert "-o" in ringsmith(f"compile poly.ntt {SMALL}").refused()


@pytest.mark.parametrize(
    ("stage", "mark"),
    [("poly", "poly.mul"), ("tile", "tile."), ("llvm", "define "), ("ptx", ".target sm_80")],
)
def test_each_stage_is_printed_alone(ringsmith: Command, stage: str, mark: str) -> None:
    text = ringsmith(f"compile mine.py:plain {SMALL} --target sm_80 --emit {stage}").succeeded()
    assert mark in text
    assert "importing" not in text


def test_emitted_poly_compiles_again(ringsmith: Command) -> None:
    ringsmith(f"compile mine.py:plain {SMALL} --target cpu --emit poly -o f.mlir").succeeded()
    ringsmith("compile f.mlir --target cpu -o f.rsk").succeeded()
    x, last_power = [[0, 1] + [0] * 14], [[0] * 15 + [1]]
    assert rs.load("f.rsk")(x, last_power).tolist() == [[97 - 5] + [0] * 15]


@pytest.mark.parametrize("chip", ["cpu", "sm_90"])
def test_the_same_command_gives_the_same_bytes(ringsmith: Command, chip: str) -> None:
    for name in ("a", "b"):
        ringsmith(f"compile poly.multiply --n 64 --bits 50 --target {chip} -o {name}").succeeded()
    assert Path("a").read_bytes() == Path("b").read_bytes()


@pytest.mark.parametrize(("line", "status"), [("", 2), ("compile poly.ntt -o k.rsk", 1)])
def test_the_process_exits_with_one_line(line: str, status: int) -> None:
    command = [sys.executable, "-m", "ringsmith", *line.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (status, "", 1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("compile p.mlir -o ./p.mlir", "would replace the program"),
        ("compile p.py:f --n 64 --bits 50 -o p.py", "would replace the program"),
        ("compile p.mlir --schedule s.json -o s.json", "would replace the schedule"),
        ("tune p.mlir --save-schedule k.rsk -o k.rsk", "would replace the bundle"),
        ("tune p.mlir --save-schedule p.mlir -o new.rsk", "would replace the program"),
        ("run k.rsk a.npy -o k.rsk", "would replace the bundle"),
        ("compile p.mlir -o new/", "Is a directory"),
    ],
)
def test_no_output_replaces_what_it_is_made_from(
    ringsmith: Command, mac: rs.Kernel, line: str, cause: str
) -> None:
    Path("p.mlir").write_text(ringsmith("compile poly.ntt --n 64 --bits 50 --emit poly").out)
    Path("p.py").write_text("def f(a): return a * a")
    Path("s.json").write_text("{}")
    mac.save("k.rsk")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in ringsmith(line).refused()
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_late_refusal_keeps_the_line_of_the_users_function(ringsmith: Command) -> None:
    lines = ["from ringsmith import Integers", "def f(a: Integers(4_000_000)):", "    return a * a"]
    Path("p.py").write_text("\n".join(lines))
    Path("s.json").write_text('{"product": "goldilocks"}')
    assert "error: p.py:3:" in ringsmith("compile p.py:f --schedule s.json -o k.rsk").refused()
