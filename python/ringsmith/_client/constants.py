"""Makes the last operands of a program out of its constants' slots, where the program runs."""

import threading
from collections.abc import Iterator, Sequence

import numpy as np

from ringsmith._base import progress, threads
from ringsmith._base.errors import BundleError
from ringsmith._client import encoding
from ringsmith._driver import cached_build, sections
from ringsmith._driver.compiler import Options
from ringsmith._he import expanders
from ringsmith._he.graph import Constant
from ringsmith._he.interface import Interface, constant_type
from ringsmith._runtime import binding, cuda_streams, device_arrays, gpu_context
from ringsmith._runtime.binding import Array, Bundle, Operand
from ringsmith._runtime.device_arrays import DeviceArray, HostArray
from ringsmith._runtime.executor import Executor, Site


class Constants:
    """They are expanded on each device once, and stay there while this object lives."""

    def __init__(self, bundle: Bundle, interface: Interface) -> None:
        self._bundle, self._interface = bundle, interface
        self._operands = bundle.inputs[len(interface.inputs) + len(interface.keys) :]
        shapes = [constant_type(interface.context, c).shape for c in interface.constants]
        if shapes != [operand.shape for operand in self._operands]:
            raise BundleError("the bundle's program is damaged: its constants are not its operands")
        self._lock = threading.Lock()
        self._copies: dict[int | None, list[DeviceArray]] = {}
        self._downloaded: list[Array] = []

    def on(self, gpu: int) -> list[DeviceArray]:
        place = binding.check_gpu(gpu) if self._bundle.needs_gpu else None
        with self._lock, binding.host_memory():
            if place not in self._copies:
                self._copies[place] = list(self._made_on(place))
            return self._copies[place]

    def on_host(self, gpu: int) -> list[Array]:
        """A program for a GPU has that GPU expand them, but not keep them."""
        if not self._bundle.needs_gpu:
            return [array.words for array in self.on(gpu) if isinstance(array, HostArray)]
        with self._lock, binding.host_memory():
            self._downloaded = self._downloaded or [array.numpy() for array in self._made_on(gpu)]
            return self._downloaded

    def by_this_cpu(self) -> Iterator[Array]:
        """Whatever the program's target is. This compiles the expanders again."""
        options = Options("cpu", storage=f"u{8 * self._bundle.outputs[0].word.itemsize}")
        built = [cached_build.build(x, options, cache=True) for x in self._interface.expanders()]
        return (array.numpy() for array in self._expanded(built, None))

    def _made_on(self, gpu: int | None) -> Iterator[DeviceArray]:
        """A bundle of release 0.1.0 has no expanders."""
        if stored := sections.of_kind(self._bundle.data, sections.EXPANDER):
            return self._expanded(list(map(bytes, stored)), gpu)
        return (
            device_arrays.upload(words, gpu, cuda_streams.DEFAULT, operand.moduli)
            for words, operand in zip(self.by_this_cpu(), self._operands, strict=True)
        )

    def _expanded(self, bundles: Sequence[bytes], gpu: int | None) -> Iterator[DeviceArray]:
        executors = {}
        for bundle in map(Bundle, bundles):
            bundle.requires_cubin = self._bundle.requires_cubin
            executors[bundle.outputs[0].shape[-1]] = Executor(bundle)
        constants = progress.counted(self._interface.constants, "constants")
        for constant, operand in zip(constants, self._operands, strict=True):
            site = _site(gpu)
            stream = site.stream or cuda_streams.DEFAULT
            if constant.limbs is None:
                words = encoding.plain_constant(self._interface.context, constant)
                yield device_arrays.upload(words.astype(operand.word), gpu, stream, operand.moduli)
            else:
                limbs = self._limbs(constant, operand, executors[operand.shape[-1]], site)
                yield device_arrays.gather(operand, limbs, gpu, stream)

    def _limbs(
        self, constant: Constant, operand: Operand, expander: Executor, site: Site
    ) -> Iterator[tuple[DeviceArray, list[int]]]:
        """Each polynomial of the constant in turn, and which of its limbs the operand has."""
        (given,), (result,) = expander.bundle.inputs, expander.bundle.outputs
        wanted = [result.moduli.index(q) for q in operand.moduli]

        def biased_digits(index: tuple[int, ...]) -> Array:
            coefficients = encoding.coefficients(self._interface.context, constant, index)
            digits = encoding.digits(coefficients, expanders.DIGIT_BITS, given.shape[0])
            return (digits + (1 << expanders.DIGIT_BITS)).astype(given.word).reshape(given.shape)

        for words in threads.mapped(biased_digits, np.ndindex(constant.shape[:-1])):
            yield expander.start([words], site)[0], wanted


def _site(gpu: int | None) -> Site:
    """A first call may be captured into a CUDA graph, which this work is no part of."""
    if gpu is None:
        return Site(None)
    device = gpu_context.get(gpu)
    return Site(gpu, stream=device.uncaptured(device.resolve(cuda_streams.DEFAULT)))
