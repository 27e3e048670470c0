"""Polynomials as functions of a recording: a list of powers, or any of NumPy's series."""

from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Legendre, Polynomial

from ringsmith._base.errors import CompileError
from ringsmith._circuits import polynomials
from ringsmith._he.recording import Function, Value
from ringsmith._he.slots import Slots
from ringsmith._he.types import Interval

Series = Any  # one of the classes of numpy.polynomial, whose base class is private
CLASSES = tuple(
    getattr(np.polynomial, name)
    for name in ("Polynomial", "Chebyshev", "Legendre", "Laguerre", "Hermite", "HermiteE")
)
# A coefficient this far below the largest is rounding, as are the even terms of an odd function.
_ROUNDING = 2.0**-46


def of_powers(coefficients: Slots) -> Function:
    terms = coefficients.tolist() or [0]

    def exactly(x: Slots) -> Slots:
        total = np.zeros_like(x)
        for term in reversed(terms):
            total = total * x + term
        return total

    def expand(x: Value, interval: Interval | None) -> Value:
        y = polynomials.in_powers(x, terms)
        is_known = interval and not np.iscomplexobj(coefficients)
        return _bounded(y, Polynomial(terms), interval if is_known else None)

    return Function("the polynomial", exactly, expand)


def of_series(series: Series) -> Function:
    low, high = sorted(series.domain.real.astype(float))
    if not np.isfinite([*series.coef, *series.mapparms(), low, high]).all() or low == high:
        raise CompileError("a series must have finite coefficients, and a domain with some width")
    has_domain = isinstance(series, Chebyshev | Legendre) or tuple(series.mapparms()) != (0, 1)

    def expand(x: Value, interval: Interval | None) -> Value:
        if has_domain:
            return evaluate(x, _in_chebyshev(series, (low, high)), interval)
        if interval and interval[0] < interval[1]:
            return evaluate(x, _in_chebyshev(series, interval), interval)
        return polynomials.in_powers(x, series.convert(kind=Polynomial).coef.tolist())

    return Function("the series", series.copy(), expand, (low, high) if has_domain else None)


def evaluate(x: Value, series: Chebyshev, interval: Interval | None) -> Value:
    """Mapping the domain to [-1, 1] takes a level, unless its factor is an integer or is folded.

    With no interval, the operand is taken to lie in the domain.
    """
    offset, factor = series.mapparms()
    t = x * float(factor) + float(offset)
    if interval is None:
        t, interval = t.within(-1, 1), (series.domain[0], series.domain[1])
    terms = np.where(np.abs(series.coef) > _ROUNDING * np.abs(series.coef).max(), series.coef, 0)
    y = polynomials.in_chebyshev(t, terms.tolist())
    return _bounded(y, series, None if np.iscomplexobj(terms) else interval)


def _value_range(series: Series, interval: Interval) -> Interval:
    """The least and the greatest value: on a fine grid, and then by Newton's method from there."""
    low, high = sorted(interval)
    x = low + (high - low) * (1 - np.cos(np.linspace(0, np.pi, 8 * series.degree() + 65))) / 2
    with np.errstate(all="ignore"):
        values, slope, bend = [series(x)], series.deriv(), series.deriv(2)
        x = x[1:-1][np.diff(np.sign(np.diff(values[0]))) != 0]
        for _ in range(2):
            x = np.clip(x - np.nan_to_num(slope(x) / bend(x)), low, high)
        values.append(series(x))
    every = np.concatenate(values)
    return (
        (float(every.min()), float(every.max())) if np.isfinite(every).all() else (-np.inf, np.inf)
    )


def _bounded(y: Value, series: Series, interval: Interval | None) -> Value:
    """Interval arithmetic would miss how the terms cancel."""
    return y.within(*_value_range(series, interval)) if interval else y


def _in_chebyshev(series: Series, domain: Interval) -> Chebyshev:
    if isinstance(series, Chebyshev) and tuple(series.window) == (-1, 1):
        return series
    converted: Chebyshev = series.convert(kind=Chebyshev, domain=domain, window=(-1, 1))
    return converted
