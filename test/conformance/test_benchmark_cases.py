"""The benchmark's kernels, at their full size."""

import pytest

import ringsmith as rs
from bench import peers, runner
from harness import Command, Target, assert_is_right

EMULATED = {"ntt-one", "bfv-multiply-13", "ckks-relin-13"}  # The others would take minutes.


@pytest.mark.parametrize("case", peers.read_cases(peers.CASES), ids=lambda case: case.name)
def test_a_case_is_right(target: Target, ringsmith: Command, case: runner.Case) -> None:
    if target.name != "sm_90" and not (target.name == "emulator" and case.name in EMULATED):
        pytest.skip("a size for the H100")
    options = f"--target {target.name} --device h100"
    ringsmith(f"compile {case.arguments} {options} -o kernel.rsk").succeeded()
    assert_is_right(case.arguments, rs.load("kernel.rsk"))
