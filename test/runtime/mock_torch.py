"""A stand-in for as much of PyTorch as Ringsmith meets, on the mock driver."""

import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np

LEGACY, PER_THREAD = 1, 2


class Torch:
    """Installs itself as the module `torch`."""

    def __init__(self, driver):
        self.driver, self.gpu, self.streams, self.is_capturing = driver, 0, {}, False
        self.Tensor = Tensor
        self.cuda = SimpleNamespace(
            current_stream=lambda gpu: SimpleNamespace(cuda_stream=self.streams.get(gpu, 0)),
            device=self.device,
            is_initialized=lambda: True,
            is_current_stream_capturing=lambda: self.is_capturing,
        )
        sys.modules["torch"] = self

    def tensor(self, words, gpu=0):
        return Tensor(self, words.copy(), gpu)

    @contextmanager
    def device(self, gpu):
        former, self.gpu = self.gpu, gpu
        try:
            yield
        finally:
            self.gpu = former

    @contextmanager
    def stream(self, handle):
        former, self.streams = self.streams, {**self.streams, self.gpu: handle}
        try:
            yield
        finally:
            self.streams = former

    @contextmanager
    def graph(self, stream):
        """Yields the graph, which can be replayed once the block has ended."""
        graph = Graph(self.driver)
        self.driver.call("mock_begin_capture", stream)
        self.is_capturing = True
        with self.stream(stream):
            yield graph
        self.is_capturing = False
        graph.handle = self.driver.call("mock_end_capture")
        assert graph.handle, "the capture was broken"


class Graph:
    def __init__(self, driver):
        self.driver, self.handle = driver, None

    def replay(self, stream=LEGACY):
        self.driver.call("mock_replay", self.handle, stream)

    def destroy(self):
        self.driver.call("mock_destroy_graph", self.handle)


class Tensor:
    """The mock's GPU memory is the host's, so NumPy can lend it."""

    def __init__(self, torch, words, gpu):
        self.torch, self.words, self.gpu, self.sources = torch, words, gpu, []

    def copy_(self, words):
        """Starts the copy on the current stream."""
        self.sources.append(source := np.ascontiguousarray(words))
        addresses = self.words.ctypes.data, source.ctypes.data
        self.torch.driver.call(
            "cuMemcpyAsync", *addresses, source.nbytes, self._stream, gpu=self.gpu
        )

    def numpy(self):
        self.torch.driver.call("cuStreamSynchronize", self._stream, gpu=self.gpu)
        return self.words

    @property
    def _stream(self):
        return self.torch.streams.get(self.gpu) or LEGACY

    def __dlpack_device__(self):
        return 2, self.gpu

    def __dlpack__(self, stream, **options):
        if self.gpu != self.torch.gpu:
            raise BufferError("the tensor is not on the current device")
        if stream == PER_THREAD:
            raise BufferError("a per-thread default stream is refused")
        if stream not in (-1, self._stream):
            self.numpy()
        return self.words.__dlpack__(**options)
