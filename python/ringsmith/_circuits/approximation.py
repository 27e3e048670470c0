"""Finds the polynomials that stand for smooth functions, and for the sign."""

import bisect
import functools
from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev, chebyshev

from ringsmith._base.errors import CompileError
from ringsmith._he.interval import interval_text
from ringsmith._he.slots import Slots
from ringsmith._he.types import Interval

MAX_DEGREE = 2047
_DEFAULT_ERROR = 1e-4  # as a share of the function's largest value
_OF_EACH_VALUE = 1e-3  # the error of a function whose small values are magnified later
_FINEST = 1e-9  # No such error is below this share of the largest value, where noise would hide it.
_SIGN_GAP = 0.01  # The sign holds outside this share of the operand's largest size.
_SIGN_DEGREES = (7, 15, 15)
_POINTS = 8 * (MAX_DEGREE + 1)  # at which an error is measured
_LAWSON_STEPS = 200

Real = Callable[[Slots], Slots]


def interpolant(function: Real, name: str, interval: Interval, degree: int) -> Chebyshev:
    """The polynomial through the Chebyshev points, whose error is near the least possible."""
    values = _values(function, name, interval, _angles(degree + 1))
    even = np.fft.fft(np.concatenate([values, values[::-1]]))[: degree + 1]
    terms = (even * np.exp(-0.5j * np.pi * np.arange(degree + 1) / (degree + 1))).real
    terms[0] /= 2
    return Chebyshev(terms / (degree + 1), interval)


def to_error(
    function: Real, name: str, interval: Interval, error: float | None, start: float = -np.inf
) -> Chebyshev:
    """The interpolant of the least depth that keeps to the error from `start` on.

    Within that depth it aims for half the error, to leave the rest to noise.
    """
    angles = np.linspace(0, np.pi, _POINTS + 1)
    values = _values(function, name, interval, angles)
    counted = _points(interval, angles) >= start
    allowed = _DEFAULT_ERROR * np.abs(values).max() if error is None else error

    def error_at(degree: int) -> float:
        terms = interpolant(function, name, interval, degree).coef
        return float(np.abs(np.fft.rfft(terms, 2 * _POINTS).real - values)[counted].max())

    for depth in range(1, MAX_DEGREE.bit_length() + 1):
        most = 2**depth - 1
        if error_at(most) <= 0.9 * allowed:
            degree = bisect.bisect(
                range(most), False, most // 2 + 1, key=lambda d: error_at(d) <= allowed / 2
            )
            return interpolant(function, name, interval, degree)
    raise CompileError(
        f"no polynomial up to degree {MAX_DEGREE} is within {allowed:.2g} of {name} on "
        f"{interval_text(interval)}; keep the interval away from any jump or pole by "
        ".within(low, high), or allow more by .approximate(function, interval, error=...)"
    )


def relative_error(function: Real, name: str, interval: Interval) -> float | None:
    """An error that is small against each value, or None if the default must do."""
    values = _values(function, name, interval, np.linspace(0, np.pi, _POINTS + 1))
    least, largest = max(values.min(), -values.max()), np.abs(values).max()
    if least <= 0:
        return None
    return float(np.clip(_OF_EACH_VALUE * least, _FINEST * largest, _DEFAULT_ERROR * largest))


@functools.cache
def sign_stages() -> list[Chebyshev]:
    """Odd polynomials whose composition is the sign on [-1, 1], but for the gap.

    Each is the best for the values that the one before it gives, and is scaled to stay within 1.
    See Lee, Lee, No and Kim, "Minimax Approximation of Sign Function by Composite Polynomial for
    Homomorphic Comparison".
    """
    stages, least = [], _SIGN_GAP
    for degree in _SIGN_DEGREES:
        x = _points((least, 1), np.linspace(0, np.pi, 32 * degree))
        basis, weights = chebyshev.chebvander(x, degree)[:, 1::2], np.ones_like(x)
        for _ in range(_LAWSON_STEPS):  # Least squares, weighted by the errors, tend to minimax.
            odd = np.linalg.lstsq(basis * weights[:, np.newaxis], weights, rcond=None)[0]
            weights *= np.sqrt(np.abs(basis @ odd - 1))
            weights /= weights.max()
        terms = np.zeros(degree + 1)
        terms[1::2] = odd
        fine = chebyshev.chebval(np.linspace(least, 1, 2**16), terms)
        stages.append(Chebyshev(terms / fine.max()))
        least = fine.min() / fine.max()
    return stages


def _angles(count: int) -> Slots:
    return np.pi * (np.arange(count) + 0.5) / count


def _points(interval: Interval, angles: Slots) -> Slots:
    low, high = interval
    return np.asarray(np.clip(low + (high - low) * (1 + np.cos(angles)) / 2, low, high))


def _values(function: Real, name: str, interval: Interval, angles: Slots) -> Slots:
    x = _points(interval, angles)
    with np.errstate(all="ignore"):
        values = np.broadcast_to(function(x), x.shape)
    if (bad := ~np.isfinite(values) | (values.imag != 0)).any():
        raise CompileError(
            f"{name} has no finite real value at {x[bad][-1]:.4g}, which lies in its operand's "
            f"interval {interval_text(interval)}; if the values keep away from it, say so by "
            ".within(low, high)"
        )
    return np.asarray(values.real, np.float64)
