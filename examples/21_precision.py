"""Finds out why a CKKS program is imprecise, with no keys, and mends it."""

import warnings

import numpy as np
import numpy.typing as npt

import ringsmith as rs

Array = npt.NDArray[np.float64]


def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


ckks = rs.CKKS(n=16384, bits=[60, 40, 40, 40, 40, 40], special_bits=[60], scale=2**40)
kind = ckks.ciphertext(interval=(-4, 4))
values = np.linspace(-4, 4, ckks.slots)

grid = np.linspace(-8, 8, 1001)
powers = np.polynomial.polynomial.polyfit(grid, sigmoid(grid), 15)


def by_powers(x: rs.Encrypted) -> rs.Encrypted:
    score = x + x.rotate(1)
    return score.polynomial(powers)


with warnings.catch_warnings(record=True) as said:
    warnings.simplefilter("always")
    report = rs.simulate(by_powers, [kind], values)
    print(report)
assert any("drown" in str(warning.message) for warning in said)


def by_series(x: rs.Encrypted) -> rs.Encrypted:
    score = x + x.rotate(1)
    return score.approximate(sigmoid, degree=15)


report = rs.simulate(by_series, [kind], values)
print(report)
assert report.errors[0] < 1e-2

ckks = rs.CKKS.propose(by_series, intervals=[(-4, 4)], error=1e-4)
kind = ckks.ciphertext(interval=(-4, 4))
program = rs.compile(by_series, [kind])

client = ckks.client()
values = np.linspace(-4, 4, ckks.slots)
y = client.decrypt(program(client.encrypt(values, kind), keys=client.evaluation_keys(program)))
assert np.abs(y - sigmoid(values + np.roll(values, -1))).max() < 1e-2
print(f"{ckks}\nAll {ckks.slots} slots are correct")
