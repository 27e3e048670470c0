"""A checked kernel compares every word with its bound while it runs."""

import ctypes

import numpy as np
import pytest

import ringsmith as rs
from ringsmith._runtime import binding
from ringsmith._runtime.bare_kernel import executor_of

RS_OK, RS_KERNEL_FAULT = 0, 8


def launch(kernel: rs.Kernel, residues: binding.Array) -> int:
    """The status of rs_execution_launch, which trusts that residues are reduced."""
    module = executor_of(kernel).module()
    execution = binding.Execution(module, threads=1)
    with module.resident(residues) as source, module.resident(residues) as result:
        operands = (ctypes.c_void_p * 2)(source, result)
        library = binding._library()
        status = library.rs_execution_launch(execution.pointer, operands, ctypes.c_size_t(2))
        return int(status or library.rs_execution_wait(execution.pointer))


@pytest.mark.parametrize("backend", ["cpu", "emulator"])
@pytest.mark.parametrize(("word", "bits"), [("u32", 28), ("f64", 48), ("u64", 60)])
def test_one_word_beyond_its_bound_is_a_fault(backend: str, word: str, bits: int) -> None:
    (q,) = rs.primes(64, [bits])
    schedule = {"arithmetic": {"word": word}}
    checked, unchecked = (
        rs.compile(rs.ntt, [rs.Ring(64, [q])], target=backend, schedule=schedule, checked=flag)
        for flag in (True, False)
    )
    residues = np.full((1, 64), q - 1, np.uint64)
    assert launch(checked, residues) == RS_OK

    # The range of a floating-point word includes its bound.
    residues[0, 37] = q + 1 if word == "f64" else q
    assert launch(unchecked, residues) == RS_OK
    assert launch(checked, residues) == RS_KERNEL_FAULT
    assert b"bound" in binding._library().rs_error_message()
