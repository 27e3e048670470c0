"""Compiles the client's formulas for this CPU when they are first needed, and runs them."""

import functools
from collections.abc import Callable, Hashable

import numpy as np

from ringsmith._base.words import Words
from ringsmith._driver import cached_build
from ringsmith._driver.compiler import Options, Source
from ringsmith._poly.ring import Ring
from ringsmith._poly.values import Poly, trace
from ringsmith._runtime.bare_kernel import BareKernel, executor_of
from ringsmith._runtime.executor import Site

Formula = Callable[..., Poly | tuple[Poly, ...]]


def run(formula: Formula, *given: Hashable, operands: list[tuple[Ring, Words]]) -> list[Words]:
    """The results of formula(*given, *operands).

    An ordinary call compares each word with its modulus. Secret words must not be compared.
    """
    kernel = compiled(formula, given, tuple(ring for ring, _ in operands))
    arrays = [
        np.require(words, np.uint64, ["C", "A"]).reshape(ring.shape) for ring, words in operands
    ]
    return list(executor_of(kernel).run(arrays, Site(gpu=None)))


@functools.lru_cache(maxsize=64)
def compiled(formula: Formula, given: tuple[Hashable, ...], types: tuple[Ring, ...]) -> BareKernel:
    text = trace(functools.partial(formula, *given), formula.__name__, types)
    return BareKernel(
        cached_build.build(Source(text, formula.__name__), Options("cpu"), cache=True)
    )
