"""Functions that are not polynomials, as approximations on their operands' intervals."""

import contextlib
import functools
import numbers
import operator
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.polynomial import Chebyshev

from ringsmith._base.errors import CompileError
from ringsmith._circuits import approximation, series
from ringsmith._circuits.approximation import MAX_DEGREE, Real
from ringsmith._he.interval import interval_text
from ringsmith._he.recording import Function, Value
from ringsmith._he.slots import Slots
from ringsmith._he.types import Interval
from ringsmith._poly.values import integer
from ringsmith._schemes.rlwe import conjugation_element

# The square root has a corner at 0. On an interval that comes within the first share of it, its
# error holds only from the second share on. An approximate operand may lie that far below 0.
_ROOT_NEARNESS, _ROOT_GAP = 1e-5, 1e-3


def approximated(
    function: Real, domain: Interval | None, error: float | None, degree: int | None
) -> Function:
    """What a user asks of `approximate`."""
    if not callable(function):
        raise CompileError(f"approximate takes a function of an array, not {function!r}")
    if error is not None and degree is not None:
        raise CompileError("give approximate an error or a degree, not both")
    if error is not None and not (isinstance(error, numbers.Real) and 0 < error < np.inf):
        raise CompileError(f"an error must be a positive number, not {error!r}")
    if degree is not None and not 1 <= integer(degree, "a degree must be an integer") <= MAX_DEGREE:
        raise CompileError(f"a degree must be from 1 to {MAX_DEGREE}, not {degree}")
    if domain and domain[0] == domain[1]:
        raise CompileError(
            f"an approximation needs an interval with some width, not {interval_text(domain)}"
        )
    name, exactly = getattr(function, "__name__", "the function"), _of_arrays(function)
    if (domain, error, degree) == (None, None, None):
        return smooth(name, exactly)
    fit = functools.partial(_fit, name, exactly, error, degree)
    if domain is None:
        return replace(_on_interval(name, exactly, fit), is_loose=True)
    polynomial = fit(domain)
    return Function(
        name, _of_reals(exactly), lambda x, known: series.evaluate(x, polynomial, known), domain
    )


def _conjugate(x: Value, known: Interval | None) -> Value:
    """A value that has an interval is real, and needs no key switch."""
    return x if known else x.then("galois", conjugation_element(x.recorder.context.n))


def _of_arrays(function: Real) -> Real:
    """A function of one number, such as math.erf or one with an `if`, is called for each."""

    def exactly(x: Slots) -> Slots:
        try:
            with contextlib.suppress(TypeError, ValueError):
                return np.asarray(np.broadcast_to(function(x), x.shape) * 1.0)
            return np.asarray(np.vectorize(function, otypes=[float])(x))
        except Exception as error:
            raise CompileError(
                f"the function to approximate raised {type(error).__name__}: {error}"
            ) from error

    return exactly


def smooth(name: str, exactly: Real, *, relative: bool = False) -> Function:
    """A function that is approximated on whatever interval its operand has."""

    def fit(interval: Interval) -> Chebyshev:
        error = approximation.relative_error(exactly, name, interval) if relative else None
        return approximation.to_error(exactly, name, interval, error)

    return replace(_on_interval(name, exactly, fit), approximator=smooth)


def _fit(
    name: str, exactly: Real, error: float | None, degree: int | None, interval: Interval
) -> Chebyshev:
    if degree is None:
        return approximation.to_error(exactly, name, interval, error)
    return approximation.interpolant(exactly, name, interval, int(degree))


def power(exponent: float) -> Function:
    special = {0.5: ROOT, -1: RECIPROCAL}
    general = smooth(f"x**{exponent:g}", lambda x: x**exponent)
    return special.get(exponent) or replace(general, has_pole=exponent < 0)


@functools.cache
def of_ufunc(ufunc: np.ufunc) -> Function:
    return replace(smooth(ufunc.__name__, ufunc), has_pole=ufunc in {np.log, np.log2, np.log10})


def _on_interval(name: str, exactly: Real, fit: Callable[[Interval], Chebyshev]) -> Function:
    def expand(x: Value, interval: Interval | None) -> Value:
        low, high = _required(name, interval)
        return series.evaluate(x, fit((low, high) if low < high else (low, low + 1e-3)), interval)

    return Function(name, _of_reals(exactly), expand)


def _of_reals(exactly: Real) -> Real:
    return lambda x: exactly(x.real)


def _required(name: str, interval: Interval | None) -> Interval:
    if interval is None:
        raise CompileError(
            f"{name} is approximated on its operand's interval, which is not known, or not known "
            "to be real; give each argument's type one, as in ciphertext(interval=(-1, 1)), or "
            "say .within(low, high)"
        )
    return interval


def _fit_root(interval: Interval) -> Chebyshev:
    low, high = interval
    if low > _ROOT_NEARNESS * high or low < -_ROOT_GAP * high:
        return approximation.to_error(np.sqrt, "sqrt", interval, None)
    return approximation.to_error(_root, "sqrt", interval, None, start=_ROOT_GAP * high)


def _root(x: Slots) -> Slots:
    return np.asarray(np.sqrt(np.where(x < -_ROOT_GAP * x.max(), x, np.maximum(x, 0))))


def _reciprocal(x: Value, interval: Interval | None) -> Value:
    low, high = _required("cannot divide by a ciphertext here: 1/x", interval)
    if low <= 0 <= high:
        raise CompileError(
            f"cannot divide by a ciphertext whose interval {interval_text((low, high))} holds 0; "
            "if its values keep away from 0, say so by .within(low, high)"
        )
    return smooth("1/x", np.reciprocal).expand(x, interval)


def _step(x: Value, interval: Interval, below: float, above: float) -> Value:
    """One number where x is negative, and another where it is positive."""
    low, high = interval
    if low > 0 or high < 0 or low == high:
        return x * 0 + (below + above + (above - below) * float(np.sign(high))) / 2
    (first, *others, last), size = approximation.sign_stages(), max(-low, high)
    y = series.evaluate(x, Chebyshev(first.coef, (-size, size)), interval)
    for stage in [*others, last * ((above - below) / 2) + (above + below) / 2]:
        y = series.evaluate(y, stage, (-1, 1))
    return y


def _bent(x: Value, interval: Interval, slope: float) -> Value:
    """x where it is positive, and `slope` times x elsewhere."""
    low, high = interval
    if low >= 0 or high <= 0:
        return x if low >= 0 else x * slope
    return x * _step(x, interval, slope, 1)


@functools.cache
def corner_error() -> float:
    """The most by which x sign(x) falls short of |x| on [-1, 1]."""
    x = np.linspace(0, 1, 2**16)
    sign = functools.reduce(lambda y, stage: stage(y), approximation.sign_stages(), x)
    return float((x * (1 - sign)).max())


def _maximum(x: Value, y: Value, first: Interval | None, second: Interval | None) -> Value:
    (a, b), (c, d) = _required("maximum", first), _required("maximum", second)
    short = corner_error() * max(d - a, b - c) / 2
    result = y + _bent(x - y, (a - d, b - c), 0)
    return result.within(max(max(a, c) - short, min(a, c)), max(b, d))


def _positive_part(x: Value, interval: Interval | None) -> Value:
    low, high = _required("maximum", interval)
    short = corner_error() * max(-low, high) / 2 if low < 0 < high else 0
    return _bent(x, (low, high), 0).within(max(low, 0) - short, max(high, 0))


def clip(least: float, most: float) -> Function:
    """Both corners are found from x itself, so they take the depth of one."""

    def expand(x: Value, interval: Interval | None) -> Value:
        low, high = _required("clip", interval)
        short = corner_error() * max(high - least, most - low) / 2
        over, beyond = (_bent(x - end, (low - end, high - end), 0) for end in (least, most))
        ends = np.clip((low, high), least, most)
        return (over - beyond + least).within(ends[0] - short, ends[1] + short)

    return Function("clip", lambda x: np.clip(x.real, least, most), expand)


def _absolute(x: Value, interval: Interval | None) -> Value:
    low, high = _required("abs", interval)
    return _bent(x, (low, high), -1).within(max(low, -high, 0), max(-low, high))


def _comparison(holds: Callable[[Slots, float], Slots]) -> Function:
    def expand(x: Value, interval: Interval | None) -> Value:
        return _step(x, _required("a comparison", interval), 0, 1)

    return Function("a comparison", lambda x: holds(x.real, 0).astype(float), expand, is_loose=True)


def _sign(x: Value, interval: Interval | None) -> Value:
    return _step(x, _required("sign", interval), -1, 1)


ROOT = replace(_on_interval("sqrt", _root, _fit_root), approximator=smooth)
RECIPROCAL = Function("1/x", lambda x: 1 / x, _reciprocal, approximator=smooth, has_pole=True)
SIGN = Function("sign", _of_reals(np.sign), _sign, is_loose=True)
CONJUGATE = Function("conjugate", np.conj, _conjugate)
ABSOLUTE = Function("abs", np.abs, _absolute)
POSITIVE_PART = Function("maximum", lambda x: np.maximum(x.real, 0), _positive_part)
MAXIMUM = Function("maximum", lambda x, y: np.maximum(x.real, y.real), _maximum)
IS_POSITIVE, IS_NOT_NEGATIVE = _comparison(operator.gt), _comparison(operator.ge)
