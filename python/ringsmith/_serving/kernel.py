"""A compiled program, ready to be called or saved."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from ringsmith._base import files
from ringsmith._base.errors import InputError, ParameterError
from ringsmith._base.files import PathName
from ringsmith._formats import detection
from ringsmith._formats.detection import Input
from ringsmith._runtime import (
    binding,
    cuda_streams,
    device_arrays,
    dlpack,
    operand_words,
    request_queue,
)
from ringsmith._runtime.binding import Array
from ringsmith._runtime.device_arrays import DeviceArray
from ringsmith._runtime.executor import Executor, Site
from ringsmith._schemes.operation import Operation
from ringsmith._serving import batches, mapping
from ringsmith._serving.request import Request, SchemeRequest


class Kernel:
    """What `compile` and `load` return. Any number of threads may call it at once."""

    def __init__(self, bundle: bytes) -> None:
        if not isinstance(bundle, bytes):
            raise ParameterError("a kernel comes from ringsmith.compile or ringsmith.load")
        self._bytes = bundle
        self._bundle = binding.Bundle(bundle)
        self._executor = Executor(self._bundle)

    @property
    def description(self) -> dict[str, Any]:
        """What `ringsmith inspect --json` prints."""
        return self._bundle.describe()

    def __call__(self, *inputs: Input, threads: int = 1, stream: object = None) -> Any:  # noqa: ANN401
        """Run on arrays of reduced residues. Return a new array, or a tuple if there are several.

        An input may also be the path or the bytes of a .npy file or, for a scheme's recipe, of a
        SEAL file. If the first is a SEAL file, the result is the bytes of one.
        If the first is a DeviceArray, or a PyTorch or CuPy array on a GPU, the results are
        DeviceArrays and the call does not wait for them.

        threads: how many CPU threads share this call.
        stream: the CUDA stream to run on. The default is that of the first input on a GPU.
        """
        return _one_or_all(self._run(inputs, threads, stream))

    def map(
        self,
        requests: Iterable[Input | Sequence[Input]],
        *shared: Input,
        gpus: Sequence[int] = (0,),
        streams: int = mapping.DEFAULT_STREAMS,
        threads: int | None = None,
        borrow: bool | None = None,
        progress: bool = True,
    ) -> Iterator[Any]:
        """Yield `self(*request, *shared)` for each request, in order, with the results on the host.

        A request is a tuple of inputs, or one input. Keys among `shared` are uploaded once.

        gpus: the devices that take the requests in turn.
        streams: how many requests are in flight on each GPU, so that copies overlap kernels.
        threads: how many CPU threads copy a request or, on the CPU, compute it.
        borrow: promise that a request's arrays stay as they are until its result is yielded or the
            iterator is closed. They are then copied in the background or, if pinned, read by the
            GPU in place. By default only a list, tuple or array of NumPy's own arrays is borrowed.
        progress: report on standard error, once the run has taken a few seconds.
        """
        if borrow is None:
            borrow = mapping.can_borrow(requests)
        options = mapping.Options.of(
            gpus, streams, threads, borrow=borrow, needs_gpu=self._bundle.needs_gpu
        )
        batch = batches.Batch(self._bundle.inputs, self._operation, self._request, requests, shared)
        results = mapping.run(self._executor, batch, options)
        reported = mapping.with_progress(results, requests) if progress else results
        return (_one_or_all(outputs) for outputs in reported)

    def upload(self, array: npt.ArrayLike, *, gpu: int = 0) -> DeviceArray:
        """Copy an operand to where this kernel runs. Other kernels that run there take it too."""
        place = binding.check_gpu(gpu) if self._bundle.needs_gpu else None
        with binding.host_memory():
            words, bounds = operand_words.words(array, self._bundle.outputs[0])
            resident = device_arrays.upload(words, place, cuda_streams.DEFAULT)
        resident._bounds = bounds
        return resident

    def pinned(self, shape: Sequence[int], *, gpu: int = 0) -> Array:
        """A new NumPy array of this kernel's words, which a GPU can read in place; see `map`."""
        ordinal, word = binding.check_gpu(gpu), self._bundle.outputs[0].word
        return request_queue.pinned_array(
            self._executor.module(ordinal), operand_words.shape(shape), word
        )

    def save(self, path: PathName) -> None:
        """Write the bundle. On failure, a file that was there is left as it was."""
        files.write([(path, self._bytes)])

    @functools.cached_property
    def _operation(self) -> Operation | None:
        return Operation.from_metadata(self.description.get("metadata"))

    def _request(self, inputs: Sequence[Input]) -> Request:
        if len(inputs) != len(self._bundle.inputs):
            raise InputError(
                "wrong number of inputs: "
                f"the kernel takes {len(self._bundle.inputs)}, not {len(inputs)}"
            )
        named = [detection.recognise(value, i) for i, value in enumerate(inputs)]
        if self._operation is None:
            return Request(named, self._bundle.inputs)
        return SchemeRequest(named, self._bundle.inputs, self._operation)

    def _run(
        self, inputs: Sequence[Input], threads: int, stream: object = None
    ) -> Sequence[Array | DeviceArray | bytes]:
        site = self._executor.site(inputs, binding.check_threads(threads), stream)
        inputs = [_borrowed(value, i, site) for i, value in enumerate(inputs)]
        with binding.host_memory():
            request = self._request(inputs)
            if inputs and isinstance(inputs[0], DeviceArray):
                return self._executor.start(request.arrays, site)
            return request.answer(self._executor.run(request.arrays, site))

    def _new_outputs(self) -> list[Array]:
        return [np.empty(operand.shape, operand.word) for operand in self._bundle.outputs]

    def _module(self) -> binding.Module:
        return self._executor.module()

    def __reduce__(self) -> tuple[type["Kernel"], tuple[bytes]]:
        """Copy and pickle the bundle, never the runtime's pointers."""
        return Kernel, (self._bytes,)

    def __repr__(self) -> str:
        description = self.description
        return f"<Kernel {description['name']} for {description['target']}>"


def _one_or_all(outputs: Sequence[object]) -> object:
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def _borrowed(value: Input, position: int, site: Site) -> Input:
    if site.gpu is None or site.stream is None:
        return value
    if isinstance(value, DeviceArray) or dlpack.gpu_of(value) is None:
        return value
    return device_arrays.borrow(value, site.gpu, site.stream, f"input {position}")
