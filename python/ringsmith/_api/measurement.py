"""Times a kernel on operands that stay on its device."""

import statistics
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np

from ringsmith._runtime import binding, operand_words
from ringsmith._runtime.bare_kernel import bundle_of, executor_of
from ringsmith._runtime.binding import Array, Operand
from ringsmith._serving.kernel import Kernel, operation_of, request_of

_BATCHES = 7
_CALLS = 100
# A kernel too slow for _CALLS calls in this time gets fewer in a batch.
_BATCH_MICROSECONDS = 500_000


@dataclass(frozen=True)
class Timing:
    batches_us: list[float]  # the mean time of a call in each batch
    calls: int  # in a batch
    outputs: list[Array]  # as the last timed call left them

    @property
    def median_us(self) -> float:
        return statistics.median(self.batches_us)


def input_operands(kernel: Kernel) -> list[Operand]:
    """The inputs as a caller gives them: a plaintext's words are below the plain modulus."""
    operands, operation = bundle_of(kernel).inputs.copy(), operation_of(kernel)
    if operation and operation.plain_modulus and "plaintext" in operation.inputs:
        operands[1] = replace(operands[1], moduli=(operation.plain_modulus,))
    return operands


def random_inputs(kernel: Kernel) -> list[Array]:
    generator = np.random.default_rng(0)
    return [operand_words.random(operand, generator) for operand in input_operands(kernel)]


def measure(
    kernel: Kernel,
    inputs: Sequence[Array],
    *,
    threads: int = 1,
    replay: str = "auto",
    batch_us: float = _BATCH_MICROSECONDS,
) -> Timing:
    """Time warm batches of back-to-back calls on inputs such as `random_inputs` gives."""
    threads = binding.check_threads(threads)
    inputs = request_of(kernel, inputs).host_arrays
    module = executor_of(kernel).module()
    execution = binding.Execution(module, threads, replay)
    outputs = bundle_of(kernel).new_outputs()
    for output in outputs:
        output.fill(0)
    with ExitStack() as memory:
        addresses = [memory.enter_context(module.resident(a)) for a in (*inputs, *outputs)]
        execution.time(addresses, 1)  # The first call pays for building a graph and for paging.
        estimate = max(execution.time(addresses, 1), 1.0)
        calls = max(1, min(_CALLS, int(batch_us / estimate)))
        execution.time(addresses, calls)
        batches = [execution.time(addresses, calls) for _ in range(_BATCHES)]
        for output, address in zip(outputs, addresses[len(inputs) :], strict=True):
            module.download(output, address)
    return Timing(batches, calls, outputs)
