"""Checks and times the schedules of one program on operands that are put on the device once."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from ringsmith._base.errors import DeviceError, KernelError
from ringsmith._driver.schedule_files import Schedule
from ringsmith._runtime import operand_words
from ringsmith._runtime.binding import Array, Bundle, Execution, Module

_MOST_CALLS = 100
_BATCH_US = 10_000
_BATCHES = 5
_MEASURING_US = 200_000
# A schedule whose first batch takes this multiple of the best time gets no more.
_LOST = 1.3


@dataclass(frozen=True)
class _Inputs:
    name: str
    addresses: list[int]  # of the outputs too
    expected: list[Array]


class Rig(ExitStack):
    """The default schedule's kernel, with the outputs that every other schedule must give."""

    def __init__(self, default: Bundle, threads: int = 1) -> None:
        super().__init__()
        self._threads = threads
        self._module = Module(default)
        self.default = Execution(self._module, threads)
        self._results = default.new_outputs()
        self._unwritten = [
            np.full_like(array, np.iinfo(array.dtype).max) for array in self._results
        ]
        try:
            self._outputs = self._upload(self._unwritten)
            largest = [operand_words.largest(operand) for operand in default.inputs]
            generator = np.random.default_rng(0)
            random = [operand_words.random(operand, generator) for operand in default.inputs]
            self._extreme = self._solve("the largest inputs", default, largest)
            self._random = self._solve("random inputs", default, random)
        except BaseException:
            self.close()
            raise

    def load(self, bundle: bytes) -> Execution:
        return Execution(Module(Bundle(bundle)), self._threads)

    def check(self, execution: Execution, schedule: Schedule) -> None:
        """Stop unless a kernel gives the default schedule's bits."""
        # Wipe the outputs once: the second call overwrites the first call's different outputs.
        for array, address in zip(self._unwritten, self._outputs, strict=True):
            self._module.upload(address, array)
        for inputs in (self._extreme, self._random):
            try:
                self._call(execution, inputs.addresses, self._results)
            except (DeviceError, KernelError) as error:
                raise _bug(schedule, f"fails on {inputs.name} ({error})") from None
            if not all(map(np.array_equal, self._results, inputs.expected)):
                raise _bug(schedule, f"does not give the default's output on {inputs.name}")

    def time(self, execution: Execution, us: float) -> float:
        """The mean time in one batch of calls that take about `us` each."""
        return max(execution.time(self._random.addresses, _calls(us)), 1e-3)

    def measure(self, execution: Execution, best_us: float = float("inf")) -> float:
        """The time in the fastest of a few batches: a disturbance only ever adds."""
        us = self.time(execution, _BATCH_US)
        us = self.time(execution, us) if us < _BATCH_US else us
        for _ in range(min(_BATCHES - 1, int(_MEASURING_US / batch_us(us)))):
            if us <= _LOST * best_us:
                us = min(us, self.time(execution, us))
        return us

    def time_launches(self, execution: Execution, us: float, launches: int) -> list[float]:
        return execution.time_launches(self._random.addresses, _calls(us), launches)

    def _upload(self, arrays: Sequence[Array]) -> list[int]:
        return [self.enter_context(self._module.resident(array)) for array in arrays]

    def _solve(self, name: str, default: Bundle, arrays: Sequence[Array]) -> _Inputs:
        addresses = self._upload(arrays) + self._outputs
        expected = default.new_outputs()
        self._call(self.default, addresses, expected)
        return _Inputs(name, addresses, expected)

    def _call(self, execution: Execution, addresses: list[int], results: list[Array]) -> None:
        execution.time(addresses, 1)
        for array, address in zip(results, self._outputs, strict=True):
            self._module.download(array, address)


def batch_us(us: float) -> float:
    """How long a batch lasts."""
    return _calls(us) * us


def _calls(us: float) -> int:
    return max(1, min(_MOST_CALLS, int(_BATCH_US / us)))


def _bug(schedule: Schedule, problem: str) -> KernelError:
    return KernelError(f"this is a compiler bug: the schedule {json.dumps(schedule)} {problem}")
