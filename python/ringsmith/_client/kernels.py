"""Compiles the client's formulas for this CPU when they are first needed, and runs them."""

import functools
from collections.abc import Callable, Hashable

import numpy as np

from ringsmith import _build
from ringsmith._compiler import Options, Source
from ringsmith._executor import Site
from ringsmith._kernel import Kernel
from ringsmith._poly import Poly, trace
from ringsmith._ring import Ring
from ringsmith._seal_files.objects import Words

Formula = Callable[..., Poly | tuple[Poly, ...]]


def run(formula: Formula, *given: Hashable, operands: list[tuple[Ring, Words]]) -> list[Words]:
    """The results of formula(*given, *operands).

    An ordinary call compares each word with its modulus. These may be secret, so nothing does.
    """
    kernel = compiled(formula, given, tuple(ring for ring, _ in operands))
    arrays = [
        np.require(words, np.uint64, ["C", "A"]).reshape(ring.shape) for ring, words in operands
    ]
    return list(kernel._executor.run(arrays, Site(gpu=None)))


@functools.lru_cache(maxsize=64)
def compiled(formula: Formula, given: tuple[Hashable, ...], types: tuple[Ring, ...]) -> Kernel:
    text = trace(functools.partial(formula, *given), formula.__name__, types)
    return Kernel(_build.build(Source(text, formula.__name__), Options("cpu"), cache=True))
