"""A compiled program, ready to be called or saved."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ringsmith._base.files import PathName
from ringsmith._base.progress import counted
from ringsmith._formats.detection import Input
from ringsmith._runtime import (
    binding,
    device_arrays,
    dlpack,
)
from ringsmith._runtime.bare_kernel import BareKernel, bundle_of
from ringsmith._runtime.binding import Array
from ringsmith._runtime.device_arrays import DeviceArray
from ringsmith._runtime.executor import Site
from ringsmith._schemes.operation import SchemeOperation
from ringsmith._serving import batches, mapping
from ringsmith._serving.request import Request, read_request


class Kernel(BareKernel):
    """What `compile` and `load` return. Any number of threads may call it at once."""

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
        options = mapping.MapOptions.of(
            gpus, streams, threads, borrow=borrow, needs_gpu=self._bundle.needs_gpu
        )
        batch = batches.Batch(self._bundle.inputs, self._operation, self._request, requests, shared)
        results = mapping.run(self._executor, batch, options)
        reported = counted(results, "requests", requests) if progress else results
        return (_one_or_all(outputs) for outputs in reported)

    @functools.cached_property
    def _operation(self) -> SchemeOperation | None:
        return operation_of(self)

    def _request(self, inputs: Sequence[Input]) -> Request:
        return read_request(self._bundle.inputs, self._operation, inputs)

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

    def __reduce__(self) -> tuple[type["Kernel"], tuple[bytes], object]:
        """Copy and pickle the bundle, never the runtime's pointers."""
        return Kernel, (self._bundle.data,), self.__getstate__()

    def __repr__(self) -> str:
        description = self.description
        return f"<Kernel {description['name']} for {description['target']}>"


def operation_of(kernel: BareKernel) -> SchemeOperation | None:
    """None unless the kernel was compiled from a scheme's recipe."""
    return SchemeOperation.from_metadata(bundle_of(kernel).describe().get("metadata"))


def request_of(kernel: BareKernel, inputs: Sequence[Input]) -> Request:
    """The operands that a call with these inputs would run on."""
    return read_request(bundle_of(kernel).inputs, operation_of(kernel), inputs)


def run_on_files(
    kernel: Kernel, paths: Sequence[PathName], threads: int
) -> Sequence[Array | DeviceArray | bytes]:
    """The call that `ringsmith run` makes. It gives a list, even of one result."""
    return kernel._run(paths, threads)  # noqa: SLF001


def _one_or_all(outputs: Sequence[object]) -> object:
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def _borrowed(value: Input, position: int, site: Site) -> Input:
    if site.gpu is None or site.stream is None:
        return value
    if isinstance(value, DeviceArray) or dlpack.gpu_of(value) is None:
        return value
    return device_arrays.borrow(value, site.gpu, site.stream, f"input {position}")
