"""Polynomials modulo a cyclotomic polynomial of any index."""

import functools
import itertools
import math

import numpy as np
import numpy.typing as npt

from ringsmith._base.errors import ParameterError
from ringsmith._base.numbers import is_prime
from ringsmith._poly.ring import MIN_DEGREE
from ringsmith._wide.integers import number
from ringsmith._wide.values import Int, coefficient_run, constant_beside, filtered

Coefficients = npt.NDArray[np.int64]

MAX_INDEX = 1 << 17
MAX_DEGREE = 1 << 16
MAX_MODULUS_BITS = 512
# A constant of up to this many terms multiplies by shifts and sums.
_SPARSE_TERMS = 128
_LARGEST_WEIGHT = 1 << 16


class Cyclotomic:
    """The ring Z[X] / Phi_m."""

    def __init__(self, index: object) -> None:
        self.index = m = number(index, "the index", least=1, most=MAX_INDEX)
        self._primes = [p for p in range(2, m + 1) if m % p == 0 and is_prime(p)]
        self.degree = m // math.prod(self._primes) * math.prod(p - 1 for p in self._primes)
        if self.degree > MAX_DEGREE:
            raise ParameterError(
                f"the index {m} gives the degree {self.degree}, but the limit is {MAX_DEGREE}"
            )

    @functools.cached_property
    def polynomial(self) -> Coefficients:
        """Phi_m, from the constant term up."""
        return self._reversed_power(1, self.degree + 1)[::-1]

    def multiply(self, a: Int, b: Int) -> Int:
        return self.reduce(self.convolve(a, b))

    def convolve(self, a: Int, b: Int) -> Int:
        """A polynomial that is congruent to the product. A sum of them is reduced once."""
        n = self.degree
        return a.convolve(
            b, negacyclic=self.index == 2 * n and n >= MIN_DEGREE and n.bit_count() == 1
        )

    def reduce(self, a: Int) -> Int:
        """Polynomial Barrett reduction, whose quotient is exact, after a fold modulo X^m - 1."""
        # Phi_m divides X^m - 1, and X^(m/2) + 1 if m is even.
        m, n = self.index, self.degree
        period = m if m % 2 else m // 2
        while (length := a.type.axes[-1]) > period:
            size = max(period, length - period)
            low = coefficient_run(coefficient_run(a, 0, period), 0, size)
            high = coefficient_run(a, period, size)
            a = low + high if m % 2 else low - high
        if length <= n:
            return coefficient_run(a, 0, n)
        count = length - n
        reciprocal = self._reversed_power(-1, count)[::-1]
        quotient = _times(coefficient_run(a, n, count), reciprocal, count - 1, count)
        return coefficient_run(a, 0, n) - _times(quotient, self.polynomial[:n], 0, n)

    def _reversed_power(self, exponent: int, count: int) -> Coefficients:
        """Terms of the series (X^n Phi_m(1/X))^exponent, the product of all (1 - X^d)^mu(m/d)."""
        series = np.zeros(count, np.int64)
        series[0] = 1
        for size in range(len(self._primes) + 1):
            for primes in itertools.combinations(self._primes, size):
                d = self.index // math.prod(primes)
                if exponent * (-1) ** size > 0:
                    series[d:] -= series[: max(count - d, 0)].copy()
                else:
                    rows = np.pad(series, (0, -count % d)).reshape(-1, d)
                    series = rows.cumsum(axis=0).ravel()[:count]
        return series


def check_modulus(modulus: object) -> int:
    q = number(modulus, "the modulus", least=2)
    if q > 1 << MAX_MODULUS_BITS:
        raise ParameterError(
            f"the modulus is at most 2^{MAX_MODULUS_BITS}, but this one has {q.bit_length()} bits"
        )
    return q


def _times(a: Int, constant: Coefficients, first: int, count: int) -> Int:
    """`count` coefficients of a product, from `first` on."""
    (powers,) = np.nonzero(constant)
    if len(powers) <= _SPARSE_TERMS and np.abs(constant).max() <= _LARGEST_WEIGHT:
        return filtered(a, {first - int(k): int(constant[k]) for k in powers}, count)
    return coefficient_run(a.convolve(constant_beside(a, constant.tolist())), first, count)
