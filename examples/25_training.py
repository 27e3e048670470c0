"""Trains a logistic regression on encrypted samples, and bootstraps the weights each iteration."""

from typing import Any

import numpy as np
import numpy.typing as npt

import ringsmith as rs

Array = npt.NDArray[np.float64]

FEATURES, ITERATIONS, LEVELS = 8, 30, 6
slope = np.polynomial.Chebyshev.interpolate(lambda m: 1 / (1 + np.exp(m)), 7, (-8, 8))


def iteration(weights: rs.Encrypted, data: rs.Encrypted) -> rs.Encrypted:
    """`data` has a row for each sample, times its label of 1 or -1. Each row has the weights."""
    slots = data.type.context.slots
    first = (data * weights).sum(FEATURES) * (np.arange(slots) % FEATURES == 0)
    margins = first.rotate(1 - FEATURES).sum(FEATURES).within(-8, 8)
    gradient = margins.polynomial(slope * (FEATURES / slots)) * data
    for bit in range((slots // FEATURES).bit_length() - 1):
        gradient += gradient.rotate(FEATURES << bit)
    return (weights + gradient).within(-2, 2).bootstrap()


def types(ckks: rs.CKKS) -> list[Any]:
    return [ckks.ciphertext(interval=(-2, 2)), ckks.ciphertext(interval=(-1, 1))]


def samples(count: int) -> Array:
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, (count, FEATURES))
    labels = np.sign(x @ np.linspace(-1, 1, FEATURES) + random.normal(0, 0.3, count))
    return np.asarray(x * labels[:, np.newaxis])


def trained(rows: Array, iterations: int) -> Array:
    """The same, with no encryption."""
    weights = np.zeros(FEATURES)
    for _ in range(iterations):
        weights += slope(rows @ weights) @ rows / len(rows)
    return weights


if __name__ == "__main__":
    ckks = rs.CKKS.bootstrappable(n=1024, levels=LEVELS)  # Only n=65536 and above is secure.
    program = rs.compile(iteration, types(ckks))
    client = ckks.client(insecure=True)
    keys = client.evaluation_keys(program.signature)

    rows = samples(ckks.slots // FEATURES)
    weights, data = map(client.encrypt, (0, rows.ravel()), program.inputs)
    for _ in range(ITERATIONS):
        weights = program(weights, data, keys=keys)
    found = client.decrypt(weights)[:FEATURES]

    assert np.abs(found - trained(rows, ITERATIONS)).max() < 1e-4
    print(
        f"The weights are correct, and label {np.mean(rows @ found > 0):.0%} of the samples right"
    )
