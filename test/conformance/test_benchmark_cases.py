"""The benchmark's kernels, at their full size."""

import pytest

import operands
import recipe_oracle
import ringsmith as rs
from bench import peers, runner
from harness import Command, Target, assert_equal
from ringsmith._runtime.bare_kernel import bundle_of

EMULATED = {"ntt-one", "bfv-multiply-13", "ckks-relin-13"}  # The others would take minutes.


@pytest.mark.parametrize("case", peers.read_cases(peers.CASES), ids=lambda case: case.name)
def test_a_case_is_right(target: Target, ringsmith: Command, case: runner.Case) -> None:
    if target.name != "sm_90" and not (target.name == "emulator" and case.name in EMULATED):
        pytest.skip("a size for the H100")
    options = f"--target {target.name} --device h100"
    ringsmith(f"compile {case.arguments} {options} -o kernel.rsk").succeeded()
    kernel = rs.load("kernel.rsk")
    given = bundle_of(kernel).inputs
    types = [rs.Ring(each.shape[-1], each.moduli).array(*each.shape[:-2]) for each in given]
    for pattern, inputs in operands.rounds(types):
        result = kernel(*(words.astype(given[0].word, copy=False) for words in inputs))
        assert_equal(result, recipe_oracle.evaluate(case.arguments, kernel, inputs), pattern)
