"""Finds parameters for a function by tracing it under ever larger ones."""

import contextlib
import inspect
import itertools
import math
import numbers
from collections.abc import Callable, Collection, Iterator
from typing import TypeVar

from ringsmith._api import tracing
from ringsmith._api.tracing import Function
from ringsmith._base.errors import CompileError, ParameterError
from ringsmith._he import scales, security
from ringsmith._he.policy import DepthError
from ringsmith._he.slots import TooFewSlotsError
from ringsmith._he.types import Context, require_slots
from ringsmith._poly.ring import MAX_DEGREE, MAX_LIMBS, integers

_Context = TypeVar("_Context", bound=Context)

_DEGREES = [1 << log for log in range(10, MAX_DEGREE.bit_length())]
_WIDEST = 60  # SEAL's limit, which keeps a proposal usable by its clients
_NARROWEST = 25
_HEADROOM_BITS = 20  # of the first CKKS prime over the scale, for the size of a result
_SPARE_BITS = 8  # of estimated noise budget
# The widths of BFV's and BGV's primes, the preferred first. A GPU multiplies 50 bits in a double.
_WIDTHS = (50, 54, 43, 36, 27)


def approximate(
    kind: Callable[..., _Context],
    function: Function,
    scale: float,
    slots: int,
    plaintexts: Collection[int],
) -> _Context:
    width = round(math.log2(scales.checked(scale, 2 * _WIDEST)))
    if not _NARROWEST <= width < _WIDEST:
        raise ParameterError(f"propose takes a scale from 2^{_NARROWEST} to 2^{_WIDEST - 1}")
    first = min(width + _HEADROOM_BITS, _WIDEST)

    def contexts(n: int) -> Iterator[_Context]:
        for depth in range(MAX_LIMBS - 1):
            if 2 * first + depth * width <= security.max_bits(n):
                with contextlib.suppress(ParameterError):  # There are too few such primes.
                    yield kind(n, bits=[first] + [width] * depth, special_bits=[first], scale=scale)

    return _search(contexts, _DEGREES, function, slots, plaintexts)


def exact(
    kind: Callable[..., _Context],
    function: Function,
    t: int,
    slots: int,
    plaintexts: Collection[int],
) -> _Context:
    def contexts(n: int) -> Iterator[_Context]:
        for count, width in itertools.product(range(1, MAX_LIMBS), _WIDTHS):
            if (count + 1) * width <= security.max_bits(n):
                with contextlib.suppress(ParameterError):  # There are too few, or t is one.
                    yield kind(n, bits=[width] * count, special_bits=[width], plain_modulus=t)

    least = kind(_DEGREES[0], bits=[_WIDEST + 1], plain_modulus=t)
    require_slots(least)
    degrees = [n for n in _DEGREES if least.plain_modulus % (2 * n) == 1]
    return _search(contexts, degrees, function, slots, plaintexts)


def _search(
    contexts: Callable[[int], Iterator[_Context]],
    degrees: list[int],
    function: Function,
    slots: int,
    plaintexts: Collection[int],
) -> _Context:
    if not callable(function):
        raise ParameterError(f"propose takes a function, not {function!r}")
    if not isinstance(slots, numbers.Integral):
        raise ParameterError(f"slots must be an integer, not {slots!r}")
    plaintexts = integers(plaintexts, "plaintexts")
    name, reason = getattr(function, "__name__", "program"), "there is no room for two primes"
    for n in degrees:
        for context in contexts(n):
            if context.slots < slots:
                reason = f"it needs {slots} slots"
                break
            types = [
                context.plaintext() if position in plaintexts else context.ciphertext()
                for position in range(_arity(function))
            ]
            try:
                budget = tracing.trace(function, name, types).noise_budget
            except DepthError:
                reason = "it is too deep"
            except TooFewSlotsError as error:
                reason = str(error)
                break
            else:
                if budget is None or budget >= _SPARE_BITS:
                    return context
    limit = ", the most that this plain modulus gives slots for" if degrees != _DEGREES else ""
    raise CompileError(f"no secure parameters fit {name} up to N = {degrees[-1]}{limit}: {reason}")


def _arity(function: Function) -> int:
    parameters = inspect.signature(function).parameters.values()
    return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)
