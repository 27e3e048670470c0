"""Times a kernel on operands that stay on its device."""

import statistics
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import numpy as np

from ringsmith._runtime import binding, operand_words
from ringsmith._runtime.bare_kernel import bundle_of, executor_of
from ringsmith._runtime.binding import Array, Operand
from ringsmith._serving.kernel import Kernel, operation_of, request_of

_BATCHES = 7
_CALLS = 100
_PROFILED_CALLS = 5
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
    execution = binding.Execution(
        module := executor_of(kernel).module(), binding.check_threads(threads), replay
    )
    outputs = bundle_of(kernel).new_outputs()
    with _resident(kernel, inputs, outputs) as addresses:
        execution.time(addresses, 1)  # The first call pays for building a graph and for paging.
        estimate = max(execution.time(addresses, 1), 1.0)
        calls = max(1, min(_CALLS, int(batch_us / estimate)))
        execution.time(addresses, calls)
        batches = [execution.time(addresses, calls) for _ in range(_BATCHES)]
        for output, address in zip(outputs, addresses[len(inputs) :], strict=True):
            module.download(output, address)
    return Timing(batches, calls, outputs)


def time_launches(kernel: Kernel, inputs: Sequence[Array]) -> list[float]:
    """The microseconds of each launch, when none overlaps another."""
    execution = binding.Execution(executor_of(kernel).module(), 1)
    with _resident(kernel, inputs, bundle_of(kernel).new_outputs()) as addresses:
        execution.time(addresses, 1)
        return execution.time_launches(addresses, _PROFILED_CALLS, kernel.description["kernels"])


@contextmanager
def _resident(
    kernel: Kernel, inputs: Sequence[Array], outputs: Sequence[Array]
) -> Iterator[list[int]]:
    """The operands' addresses on the device. The outputs start as zeros."""
    module, arrays = executor_of(kernel).module(), request_of(kernel, inputs).host_arrays
    for output in outputs:
        output.fill(0)
    with ExitStack() as memory:
        yield [memory.enter_context(module.resident(array)) for array in (*arrays, *outputs)]
