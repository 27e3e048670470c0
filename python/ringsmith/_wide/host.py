"""What the clients of the schemes on integers share: kernels on the CPU, and randomness."""

import functools
import math
import os
from collections.abc import Callable

import numpy as np
import numpy.typing as npt

from ringsmith._base.errors import InputError
from ringsmith._base.words import Words
from ringsmith._client import sampling
from ringsmith._driver import cached_build
from ringsmith._driver.compiler import Options, Source
from ringsmith._runtime import binding, operand_words
from ringsmith._runtime.bare_kernel import BareKernel, executor_of
from ringsmith._runtime.executor import Site
from ringsmith._wide.integers import Integers
from ringsmith._wide.tracer import trace
from ringsmith._wide.values import Int

Operand = tuple[Integers, npt.ArrayLike]

BIT = Integers(1)
TERNARY = Integers(2, signed=True)
ERROR = Integers(6, signed=True)


def run(program: Callable[..., Int], *operands: Operand) -> Words:
    """Compute on the CPU. A secret passes only through code that is constant-time."""
    executor = executor_of(_kernel(trace(program, "client", [kind for kind, _ in operands])))
    given = zip(operands, executor.bundle.inputs, strict=True)
    with binding.host_memory():
        arrays = [
            operand_words.convert(words, operand, f"input {i}")
            for i, ((_, words), operand) in enumerate(given)
        ]
        return np.asarray(executor.run(arrays, Site(gpu=None))[0], np.uint64)


@functools.lru_cache(maxsize=32)
def _kernel(text: str) -> BareKernel:
    return BareKernel(cached_build.build(Source(text, "client"), Options("cpu"), cache=True))


def uniform(bits: int, *axes: int, signed: bool = False) -> Operand:
    kind = Integers(bits, signed=signed).array(*axes)
    words = np.frombuffer(bytearray(os.urandom(8 * math.prod(kind.shape))), np.uint64)
    top = words.reshape(kind.shape)[..., -1:].view(np.int64 if signed else np.uint64)
    top >>= top.dtype.type(-bits % 64)
    return kind, words.reshape(kind.shape)


def ternary(*axes: int) -> Operand:
    return TERNARY.array(*axes), sampling.ternary(*axes, 1) - np.uint64(sampling.TERNARY_BIAS)


def error(*axes: int) -> Operand:
    return ERROR.array(*axes), sampling.error(*axes, 1) - np.uint64(sampling.ERROR_BIAS)


def bits(values: npt.ArrayLike) -> Words:
    """Check a message."""
    try:
        array = np.asarray(values)
    except ValueError as problem:
        raise InputError(f"the message is not an array: {problem}") from None
    if array.size == 0 or array.dtype.kind not in "biu" or not np.isin(array, (0, 1)).all():
        raise InputError("a message is made of bits: the integers 0 and 1")
    return array.astype(np.uint64)


def batched(kind: Integers, words: npt.ArrayLike) -> Operand:
    """An operand of a type, with whatever axes it has in front."""
    array = np.asarray(words)
    if array.shape[-len(kind.shape) :] != kind.shape:
        raise InputError(
            f"a ciphertext's shape ends in {list(kind.shape)}, but this one is {list(array.shape)}"
        )
    return kind.array(*array.shape[: -len(kind.shape)]), array
