"""The part of a kernel that needs only the runtime, by which the lower layers know one."""

from collections.abc import Sequence
from typing import Any

import numpy.typing as npt

from ringsmith._base import files
from ringsmith._base.errors import ParameterError
from ringsmith._base.files import PathName
from ringsmith._runtime import binding, cuda_streams, device_arrays, operand_words, request_queue
from ringsmith._runtime.binding import Array
from ringsmith._runtime.device_arrays import DeviceArray
from ringsmith._runtime.executor import Executor


class BareKernel:
    """A bundle with its executor. `Kernel` adds the calls, which understand files and schemes."""

    def __init__(self, bundle: bytes) -> None:
        if not isinstance(bundle, bytes):
            raise ParameterError("a kernel comes from ringsmith.compile or ringsmith.load")
        self._bundle = binding.Bundle(bundle)
        self._executor = Executor(self._bundle)

    @property
    def description(self) -> dict[str, Any]:
        """What `ringsmith inspect --json` prints."""
        return self._bundle.describe()

    def upload(self, array: npt.ArrayLike, *, gpu: int = 0) -> DeviceArray:
        """Copy an operand to where this kernel runs. Other kernels that run there take it too."""
        place = binding.check_gpu(gpu) if self._bundle.needs_gpu else None
        with binding.host_memory():
            words, bounds = operand_words.words(array, self._bundle.outputs[0])
            return device_arrays.upload(words, place, cuda_streams.DEFAULT, bounds)

    def pinned(self, shape: Sequence[int], *, gpu: int = 0) -> Array:
        """A new NumPy array of this kernel's words, which a GPU can read in place; see `map`."""
        ordinal, word = binding.check_gpu(gpu), self._bundle.outputs[0].word
        return request_queue.pinned_array(
            self._executor.module(ordinal), operand_words.shape(shape), word
        )

    def save(self, path: PathName) -> None:
        """Write the bundle. On failure, a file that was there is left as it was."""
        files.write([(path, self._bundle.data)])

    def __getstate__(self) -> dict[str, bool] | None:
        """What a pickle holds beside the bundle."""
        return {"require_cubin": True} if self._bundle.requires_cubin else None

    def __setstate__(self, state: dict[str, bool]) -> None:
        self._bundle.requires_cubin = state["require_cubin"]


def executor_of(kernel: BareKernel) -> Executor:
    return kernel._executor  # noqa: SLF001


def bundle_of(kernel: BareKernel) -> binding.Bundle:
    return executor_of(kernel).bundle
