"""One multiplication on several devices, by polynomial, as in figure 5 of Jung and others'
"Accelerating Fully Homomorphic Encryption Through Architecture-Centric Analysis and Optimization".

Each of a0, a1, b0 and b1 has a device, which transforms it. A polynomial moves only when it meets
another: in the three parts of the product, and in the two of its relinearization.
"""

import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ringsmith._api import compilation
from ringsmith._base.errors import ParameterError
from ringsmith._driver import compiler
from ringsmith._driver.compiler import Options
from ringsmith._poly.ring import Ring, with_axis, with_form, with_limbs, without_axis
from ringsmith._poly.values import Poly, ntt
from ringsmith._runtime import binding, cuda_streams, device_arrays, gpu_context
from ringsmith._runtime.bare_kernel import bundle_of, executor_of
from ringsmith._runtime.binding import Array, Operand
from ringsmith._runtime.device_arrays import DeviceArray
from ringsmith._runtime.executor import Executor, Site
from ringsmith._schemes import SCHEMES
from ringsmith._schemes.operation import SchemeOperation
from ringsmith._schemes.rlwe import in_form
from ringsmith._serving.kernel import Kernel, operation_of

_POLYNOMIALS = 4


def split(kernel: Kernel, gpus: Sequence[int]) -> Kernel:
    """A kernel with the same results, each of whose calls is shared by up to four devices.

    `kernel` is a scheme's `multiply` or `multiply_relinearize`. A GPU may be named twice.
    """
    ordinals = binding.check_gpus(gpus)
    operation = operation_of(kernel) if isinstance(kernel, Kernel) else None
    if operation is None or operation.operation not in {"multiply", "multiply_relinearize"}:
        raise ParameterError("only a scheme's multiply or multiply_relinearize can be split")
    if len(bundle_of(kernel).inputs[0].shape) > 3 or len(ordinals) > _POLYNOMIALS:
        raise ParameterError(
            f"one multiplication has {_POLYNOMIALS} polynomials, and so takes at most as many "
            "devices; `map` spreads many over any number"
        )
    result = _SplitKernel(bundle_of(kernel).data, _stages(kernel, operation), ordinals)
    bundle_of(result).requires_cubin = bundle_of(kernel).requires_cubin
    return result


@dataclass(frozen=True)
class _Stages:
    factor: Kernel | None  # None if a factor is ready as it is
    product: Kernel
    cross_product: Kernel
    relinearize: Kernel | None


def _stages(kernel: Kernel, operation: SchemeOperation) -> _Stages:
    facts, form = kernel.description, operation.form
    options = Options(facts["target"], storage=facts["storage"])
    chain = Ring(operation.n, operation.moduli)
    scheme = SCHEMES[operation.scheme](
        chain,
        tuple(operation.special_moduli),
        operation.plain_modulus,
        compiler.cheap_prime_bits(options),
    )
    level = with_form(with_limbs(chain, 0, operation.limbs), form)
    wide = level

    def factor(x: Poly) -> Poly:
        nonlocal wide
        wide = (y := ntt(scheme.widen(x))).ring
        return y

    def product(a: Poly, b: Poly) -> Poly:
        return scheme.narrow(in_form(a * b, form), level)

    def cross_product(a0: Poly, b1: Poly, a1: Poly, b0: Poly) -> Poly:
        return scheme.narrow(in_form(a0 * b1 + a1 * b0, form), level)

    def relinearize(d: Poly, d2: Poly, half_key: Poly) -> Poly:
        return d + scheme.mod_down(scheme.key_products(scheme.mod_up(d2), half_key), form)[0]

    def build(function: Callable[..., Poly], *types: Ring) -> Kernel:
        stage = compilation.compile(function, types, target=options.target, storage=options.storage)
        bundle_of(stage).requires_cubin = bundle_of(kernel).requires_cubin
        return stage

    first = build(factor, level) if form == "coeff" else None
    last = None
    if "relin_key" in operation.inputs:
        half_key = with_axis(without_axis(scheme.key_type, 1), 1, 1)
        last = build(relinearize, level, level, half_key)
    return _Stages(first, build(product, wide, wide), build(cross_product, *[wide] * 4), last)


@dataclass(frozen=True)
class _Held:
    """A polynomial, and the device that has it."""

    array: DeviceArray
    device: int


class _SplitKernel(Kernel):
    def __init__(self, bundle: bytes, stages: _Stages, gpus: Sequence[int]) -> None:
        super().__init__(bundle)
        self._executor = _SplitExecutor(self._bundle, stages, gpus)


class _SplitExecutor(Executor):
    def __init__(self, bundle: binding.Bundle, stages: _Stages, gpus: Sequence[int]) -> None:
        super().__init__(bundle)
        self._stages, self._gpus = stages, gpus
        self._halves: weakref.WeakKeyDictionary[DeviceArray, list[_Held]] = (
            weakref.WeakKeyDictionary()
        )

    def run(self, inputs: Sequence[Array | DeviceArray], site: Site) -> list[Array]:
        return [np.stack([part.array.numpy() for part in self._parts(inputs, site)])]

    def start(self, inputs: Sequence[Array | DeviceArray], site: Site) -> list[DeviceArray]:
        stream = site.stream or cuda_streams.DEFAULT
        pieces = [(part.array, 0) for part in self._parts(inputs, site)]
        return [device_arrays.assemble(self.bundle.outputs[0], pieces, site.gpu, stream)]

    def _parts(self, inputs: Sequence[Array | DeviceArray], site: Site) -> list[_Held]:
        if site.stream and site.stream.capture:
            raise ParameterError("a split kernel cannot be captured into a CUDA graph")

        def call(stage: Kernel, number: int, *operands: _Held) -> _Held:
            device = number % len(self._gpus)
            arrays = [
                held.array if held.device == device else self._copy(device, held.array, [0], wanted)
                for held, wanted in zip(operands, bundle_of(stage).inputs, strict=True)
            ]
            (result,) = executor_of(stage).start(
                arrays, replace(self._site(device), threads=site.threads)
            )
            return _Held(result, device)

        stages = self._stages
        factors = [self._take(i, inputs[i // 2], i % 2) for i in range(_POLYNOMIALS)]
        if stages.factor:
            factors = [call(stages.factor, i, x) for i, x in enumerate(factors)]
        a0, a1, b0, b1 = factors
        d2 = call(stages.product, 2, a1, b1)  # first, since both parts of the result wait for it
        d = [call(stages.product, 0, a0, b0), call(stages.cross_product, 1, a0, b1, a1, b0)]
        if stages.relinearize is None:
            return [*d, d2]
        halves = self._key(inputs[2], bundle_of(stages.relinearize).inputs[2])
        return [call(stages.relinearize, k, d[k], d2, halves[k]) for k in (0, 1)]

    def _take(self, number: int, ciphertext: Array | DeviceArray, part: int) -> _Held:
        device, whole = number % len(self._gpus), self.bundle.inputs[0]
        polynomial = replace(whole, shape=whole.shape[1:])
        return _Held(self._copy(device, ciphertext, [part], polynomial), device)

    def _key(self, key: Array | DeviceArray, half: Operand) -> list[_Held]:
        """Each device needs one part of every digit. A resident key's halves are kept."""
        if isinstance(key, DeviceArray) and key in self._halves:
            return self._halves[key]
        devices = [k % len(self._gpus) for k in (0, 1)]
        halves = [
            _Held(self._copy(device, key, range(k, 2 * half.shape[0], 2), half), device)
            for k, device in enumerate(devices)
        ]
        if isinstance(key, DeviceArray):
            self._halves[key] = halves
        return halves

    def _copy(
        self, device: int, source: Array | DeviceArray, polynomials: Sequence[int], wanted: Operand
    ) -> DeviceArray:
        """Bring some of an array's polynomials, numbered through, to a device."""
        site = self._site(device)
        stream = site.stream or cuda_streams.DEFAULT
        if isinstance(source, DeviceArray):
            return device_arrays.assemble(
                wanted, [(source, i) for i in polynomials], site.gpu, stream
            )
        words = source.reshape(-1, *wanted.shape[-2:])[list(polynomials)]
        return device_arrays.upload(words.reshape(wanted.shape), site.gpu, stream)

    def _site(self, device: int) -> Site:
        if not self.bundle.needs_gpu:
            return Site(None)
        gpu = self._gpus[device]
        return Site(gpu, stream=gpu_context.get(gpu).stream(device))
