"""Loads a bundle on the devices that it is called on, and starts its calls there."""

import itertools
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

import numpy as np

from ringsmith._base.errors import InputError, ParameterError
from ringsmith._runtime import binding, cuda_streams, device_arrays, dlpack, gpu_context
from ringsmith._runtime.binding import Array
from ringsmith._runtime.cuda_streams import Stream
from ringsmith._runtime.device_arrays import DeviceArray, GpuArray

# Each keeps its workspaces, and a caller may well make a new stream for every call.
_MOST_SITES = 8


@dataclass(frozen=True)
class Site:
    """Where a call runs."""

    gpu: int | None
    threads: int = 1
    stream: Stream | None = None  # as `Gpu.resolve` gave it; None: one of the execution's own


class Executor:
    """Any number of threads may use it at once. It touches no device before it must."""

    def __init__(self, bundle: binding.Bundle) -> None:
        self.bundle = bundle
        self._lock = threading.Lock()
        self._modules: dict[int, binding.Module] = {}
        # The executions that no call is using. The site that was used last comes last.
        self._idle: dict[Site, list[binding.Execution]] = {}

    def module(self, gpu: int = 0) -> binding.Module:
        with self._lock:
            if gpu not in self._modules:
                self._modules[gpu] = binding.Module(self.bundle, gpu)
            return self._modules[gpu]

    def site(self, inputs: Sequence[object], threads: int, stream: object) -> Site:
        """A call runs where its first input on a device is, and by default on that one's stream."""
        held = [
            (i, value, gpu)
            for i, value in enumerate(inputs)
            if (gpu := dlpack.gpu_of(value)) is not None or isinstance(value, DeviceArray)
        ]
        gpu = next((g for *_, g in held if g is not None), 0) if self.bundle.needs_gpu else None
        for i, _, other in held:
            if other != gpu:
                raise InputError(
                    f"input {i} is on {device_arrays.place(other)}, but the call runs on "
                    f"{device_arrays.place(gpu)}; pass a NumPy array, or upload it with this kernel"
                )
        if gpu is None and stream is not None:
            raise ParameterError("only a kernel for a GPU takes a stream")
        if gpu is None or (stream is None and not held):
            return Site(gpu, threads)
        device = gpu_context.get(gpu)
        if stream is not None:
            return Site(gpu, threads, device.resolve(cuda_streams.of(stream)))
        return Site(gpu, threads, _default_stream(device, [value for _, value, _ in held]))

    def run(self, inputs: Sequence[Array | DeviceArray], site: Site) -> list[Array]:
        """Make a whole call, and give its results on the host."""
        if site.stream and site.stream.capture:
            raise ParameterError(
                "a call that is captured into a CUDA graph cannot give its results on the host; "
                "put its first input on the GPU"
            )
        on_host = [array for array in inputs if isinstance(array, np.ndarray)]
        if len(on_host) < len(inputs):
            return [output.numpy() for output in self.start(inputs, site)]
        outputs = self.bundle.new_outputs()
        with self._execution(site) as execution:
            execution.run(on_host + outputs)
        return outputs

    def start(self, inputs: Sequence[Array | DeviceArray], site: Site) -> list[DeviceArray]:
        """Start a call whose results stay on the device. On a GPU it does not wait."""
        gpu, stream = site.gpu, site.stream or cuda_streams.DEFAULT
        with self._execution(site) as execution:
            arrays = [
                array
                if isinstance(array, DeviceArray)
                else device_arrays.upload(array, gpu, stream)
                for array in inputs
            ]
            outputs = [device_arrays.new(operand, gpu, stream) for operand in self.bundle.outputs]
            device_arrays.begin_reading(arrays, gpu, stream)
            try:
                execution.launch(list(map(device_arrays.address_of, arrays + outputs)))
            finally:  # Some of the kernels may have started.
                device_arrays.end_writing(outputs, arrays, gpu, stream)
        return outputs

    def _execution(self, site: Site) -> AbstractContextManager[binding.Execution]:
        if site.gpu is not None and site.stream and site.stream.capture:
            return self._graphs_execution(site.gpu, site.stream)
        return self._own_execution(site)

    @contextmanager
    def _graphs_execution(self, gpu: int, stream: Stream) -> Iterator[binding.Execution]:
        """The graph owns it, since replays use its workspace and code, even after this kernel."""
        graph = gpu_context.get(gpu).graph(stream)
        idle = graph.idle[self.bundle, stream]
        try:
            execution = idle.pop()
        except IndexError:
            execution = binding.Execution(self.module(gpu), 1, "direct", stream)
            graph.kept.append(execution)
        yield execution
        idle.append(execution)

    @contextmanager
    def _own_execution(self, site: Site) -> Iterator[binding.Execution]:
        """One that fails is not used again, which gives its memory back."""
        with self._lock:
            idle = self._idle.get(site)
            execution = idle.pop() if idle else None
        if execution is None:
            execution = binding.Execution(
                self.module(site.gpu or 0), site.threads, stream=site.stream
            )
        yield execution
        with self._lock:
            self._idle[site] = idle = self._idle.pop(site, [])
            idle.append(execution)
            is_full = len(self._idle) > _MOST_SITES
            stale = self._idle.pop(next(iter(self._idle))) if is_full else []
        stale.clear()  # Outside the lock, since destroying an execution waits for its stream.


def _default_stream(device: gpu_context.Gpu, arrays: Sequence[object]) -> Stream:
    """That of the first array, unless another's or a library's current stream is being captured."""
    if isinstance(arrays[0], GpuArray):
        first = device.resolve(arrays[0].stream)
    else:
        first = device.resolve(
            cuda_streams.current(arrays[0], device.ordinal) or cuda_streams.DEFAULT
        )
    if first.capture:
        return first
    written = (a.stream for a in arrays if isinstance(a, GpuArray) and a.stream.capture)
    others = itertools.chain(written, cuda_streams.maybe_captured(device.ordinal))
    return next((stream for stream in map(device.resolve, others) if stream.capture), first)
