"""Fits CKKS parameters to a function whose arguments' intervals are known.

The function's depth gives the number of primes, its results' intervals the width of the first, and
the error that is allowed their scale. What security leaves over goes into special primes.
"""

import contextlib
import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from ringsmith._api import proposal
from ringsmith._api.proposal import DEGREES, NARROWEST, WIDEST, Request
from ringsmith._base.errors import CompileError, ParameterError
from ringsmith._he import security
from ringsmith._he.interface import keys_of
from ringsmith._he.passes import accuracy, expansion, folding, levels, pipeline, precision
from ringsmith._he.passes.findings import DepthError, Finding
from ringsmith._he.passes.intervals import Intervals
from ringsmith._he.slots import TooFewSlotsError
from ringsmith._he.types import Context, Interval, headroom_bits, modulus_bits
from ringsmith._poly.ring import MAX_LIMBS, NARROW_BITS

_Context = TypeVar("_Context", bound=Context)

_SPARE_BITS = 2  # of headroom over a result's interval
# Twice the N doubles every other cost, so its key switches must be this much cheaper.
_WORTH_DOUBLING = 1.5
_FEW_DIGITS = 4  # With no more than these, that cannot be.
_PRODUCTS_IN_A_TRANSFORM = 8  # for each coefficient: log2(N) / 2


def of_samples(samples: object, function: Callable[..., object]) -> tuple[list[Interval], int]:
    """The intervals, and the slots that the longest row needs if any N has that many.

    `samples` has an array for each argument. For a function of one, it may be that array.
    """
    is_single = callable(function) and proposal.arity(function) == 1
    try:
        each = (
            [samples]
            if is_single and not (isinstance(samples, Sequence) and len(samples) == 1)
            else samples
        )
        arrays = [np.asarray(x) for x in each]  # type: ignore[attr-defined]
        if all(x.dtype.kind in "biuf" and np.isfinite(x).all() for x in arrays):
            rows = [x.shape[-1] for x in arrays if x.ndim and x.shape[-1] <= DEGREES[-1] // 2]
            return [(float(x.min()), float(x.max())) for x in arrays], max(rows, default=1)
    except (TypeError, ValueError):
        pass
    raise ParameterError("samples must be a list with an array of real numbers for each argument")


def check_error(error: float | None) -> None:
    if error is not None and not (isinstance(error, numbers.Real) and 0 < error < math.inf):
        raise ParameterError(f"an error must be a positive number, not {error!r}")


def fitted(
    kind: Callable[..., _Context],
    request: Request,
    scale: float,
    error: float | None,
    prime_bits: int | None,
) -> _Context:
    """With an error, the scale is chosen too."""
    check_error(error)
    found: list[_Context] = []
    reason = ""
    for n in DEGREES:
        try:
            fit = _Fit.of(kind, request, n, prime_bits)
            context, has_keys = (
                fit.within(error) if error else fit.at(proposal.scale_bits(scale), scale)
            )
        except (DepthError, TooFewSlotsError) as failure:
            reason = str(failure)
            if found:
                break
            continue
        if found:
            return min(found[0], context, key=lambda c: _cost_of(c) * _WORTH_DOUBLING ** (c.n == n))
        if not has_keys or len(context.moduli) <= _FEW_DIGITS * len(context.special_moduli):
            return context
        found.append(context)
    if found:
        return found[0]
    raise request.refusal(DEGREES[-1], reason)


def warn_of_coarse_functions(request: Request, context: Context, error: float) -> None:
    """Parameters decide only the noise."""
    pipeline.warn(
        Finding(
            f"the approximations of functions err by {found.error:.2g} here, so no parameters keep "
            f"the result within {error:g}; ask for less by .approximate(function, error=...)",
            found.result.at,
        )
        for found in accuracy.deviations(expansion.expanded(request.record(context)))
        if found.error > error
    )


def narrowed(
    kind: Callable[..., _Context], wide: Context, request: Request, scale: float, prime_bits: int
) -> _Context:
    """The levels of a context that has a prime for each, made of narrower primes."""
    bits = [q.bit_length() for q in wide.moduli]
    for n in DEGREES[DEGREES.index(wide.n) :]:
        with contextlib.suppress(DepthError):
            context = _of_narrow_primes(kind, n, bits, scale, prime_bits)
            pipeline.planned(request.record(context), fold=False)
            return context
    raise request.refusal(DEGREES[-1], "it is too deep")


@dataclass(frozen=True)
class _Fit(Generic[_Context]):
    """A function under one N, which decides how many slots a sum adds up."""

    kind: Callable[..., _Context]
    request: Request
    n: int
    prime_bits: int | None
    depth: int
    size_bits: int  # of the largest result

    @staticmethod
    def of(
        kind: Callable[..., _Context], request: Request, n: int, prime_bits: int | None
    ) -> "_Fit[_Context]":
        # Levels are counted whether or not they are there, so a short chain will do at first.
        for limbs in (2, 16, MAX_LIMBS - 1):
            trial = kind(n, bits=[WIDEST] + [50] * (limbs - 1), special_bits=[WIDEST], scale=2**50)
            with contextlib.suppress(DepthError):  # The function may ask for a value's type.
                written = request.record(trial)
                break
        else:
            raise DepthError("it is too deep")
        expanded, intervals = expansion.expanded(written).recording, Intervals()
        sizes = [bounds.size.max() for x in expanded.results if (bounds := intervals.bounds(x))]
        if len(sizes) < len(expanded.results):
            raise CompileError(
                f"a result of {request.name} depends on an argument with no interval"
            )
        depth = limbs - levels.lowest(folding.folded(expanded, small_too=False))
        return _Fit(kind, request, n, prime_bits, depth, math.ceil(math.log2(max(*sizes, 1))))

    def at(self, width: int, scale: float) -> tuple[_Context, bool]:
        """The context for this scale, and whether the function needs any key."""
        context, plan = self._planned(width, scale)
        return context, _has_keys(plan)

    def within(self, error: float) -> tuple[_Context, bool]:
        """The same for the least scale that keeps to the error, which halves with each bit."""
        width = NARROWEST
        while width < WIDEST:
            try:
                context, plan = self._planned(width, 2.0**width)
            except ParameterError:  # There are too few such primes.
                width += 1
                continue
            estimate = precision.probed(plan.placed, plan.claims, set())
            excess = max(estimate.errors.values()) / error
            if excess <= 1:
                return context, _has_keys(plan)
            # An error that has run away says little about how far there is to go.
            width += (
                max(1, int(math.log2(excess)))
                if max(estimate.errors.values()) < 0.1 * 2**self.size_bits
                else 3
            )
        raise DepthError(f"no scale below 2^{WIDEST} keeps its error within {error:g}")

    def _planned(self, width: int, scale: float) -> tuple[_Context, pipeline.Plan]:
        wanted = self.size_bits + _SPARE_BITS
        base, depth = width + wanted + 2, self.depth
        while True:
            count = -(-base // WIDEST)
            first = [max(-(-base // count), NARROWEST)] * count
            context = self._with_special_primes(first + [width] * depth, scale)
            try:
                plan = pipeline.planned(self.request.record(context))
            except DepthError:  # The scale has run away, or a constant does not fit.
                base += width
                continue
            missing = wanted - min(headroom_bits(x.type) for x in plan.circuit.results)
            if missing <= 0:
                return context, plan
            base += math.ceil(missing)

    def _with_special_primes(self, bits: list[int], scale: float) -> _Context:
        """P is as wide as the widest digit, so that a key switch adds little noise."""
        if self.prime_bits is not None:
            return _of_narrow_primes(self.kind, self.n, bits, scale, self.prime_bits)
        options = []
        for size in range(1, min(len(bits), MAX_LIMBS - len(bits)) + 1):
            digit = max(sum(bits[i : i + size]) for i in range(0, len(bits), size))
            special = [min(-(-(digit + 1) // size), WIDEST)] * size
            if sum(bits) + sum(special) <= security.proposed_bits(self.n):
                options.append(special)
        if not options:
            raise DepthError("it is too deep")
        best = min(options, key=lambda special: _cost(self.n, len(bits), len(special)))
        return self.kind(self.n, bits=bits, special_bits=best, scale=scale)


def _of_narrow_primes(
    kind: Callable[..., _Context], n: int, bits: list[int], scale: float, prime_bits: int
) -> _Context:
    """If they still fit 32-bit words, the special primes have one more bit, to exceed a digit."""
    if sum(bits) >= security.proposed_bits(n):
        raise DepthError("it is too deep")
    keywords = {"bits": bits, "prime_bits": prime_bits, "scale": scale}
    data = kind(n, **keywords)
    width, limbs = prime_bits + (prime_bits < NARROW_BITS), len(data.moduli)
    room = (security.proposed_bits(n) - modulus_bits(data)) // width
    if not (sizes := range(1, min(room, limbs, MAX_LIMBS - limbs) + 1)):
        raise DepthError("it is too deep")
    size = min(sizes, key=lambda special: _cost(n, limbs, special))
    return kind(n, special_bits=[width] * size, **keywords)


def _has_keys(plan: pipeline.Plan) -> bool:
    return any(list(keys_of(node)) for node in plan.circuit.nodes)


def _cost(n: int, limbs: int, special: int) -> float:
    """A mean of a key switch's time and of its key's size, in which the time counts twice.

    Each digit, and each of the two parts, takes a base conversion and a transform of every limb.
    """
    digits = -(-limbs // special)
    time = (digits + 2) * (limbs + special + limbs * special / _PRODUCTS_IN_A_TRANSFORM)
    return n * math.pow(time**2 * digits * (limbs + special), 1 / 3)


def _cost_of(context: Context) -> float:
    return _cost(context.n, len(context.moduli), len(context.special_moduli))
