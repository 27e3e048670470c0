"""Each pass, run on the output of every other, succeeds or gives a diagnostic."""

import re
import subprocess
from pathlib import Path

import pytest

from ringsmith._base import tools

ROOT = Path(__file__).parents[2]
PASSES = sorted(
    flag
    for declarations in ROOT.glob("compiler/*/*/Passes.td")
    for flag in re.findall(r'Pass<"([\w-]+)"', declarations.read_text())
)
POLYNOMIALS = (ROOT / "test/lit/passes/Inputs/multiply.mlir").read_text()
CALLS = (ROOT / "test/lit/passes/Inputs/calls.mlir").read_text()
INTEGERS = """
!factor = !wide.int<u40000>
!product = !wide.int<u80000>
func.func @main(%a: !factor, %b: !factor) -> !product {
  %0 = wide.mul %a, %b : (!factor, !factor) -> !product
  return %0 : !product
}
"""


def opt(text, *flags):
    command = [tools.native("ringsmith-opt"), "--target=avx2", *flags]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    "program", [POLYNOMIALS, CALLS, INTEGERS], ids=["polynomials", "calls", "integers"]
)
@pytest.mark.parametrize("expected", PASSES)
def test_no_pass_crashes_out_of_order(program, expected):
    state = opt(program, f"--passes-before={expected}")
    assert state.returncode == 0, state.stderr
    for flag in PASSES:
        done = opt(state.stdout, f"--{flag}")
        if done.returncode != 0:
            assert flag != expected, done.stderr
            assert done.returncode == 1, f"{flag}: {done.stderr[:300]}"
            assert "error: " in done.stderr
