"""A pipeline in Python: compile it, run it, save it and load it."""

import numpy as np

import ringsmith as rs

ring = rs.Ring(n=4096, moduli=rs.primes(4096, [50, 50]))
kernel = rs.compile(lambda a, b: a * b + a, [ring, ring])

a = np.random.default_rng().integers(min(ring.moduli), size=ring.shape, dtype=np.uint64)
x = np.zeros(ring.shape, np.uint64)
x[:, 1] = 1  # the polynomial X, in each limb
c = kernel(a, x)

kernel.save("mac.rsk")
assert np.array_equal(rs.load("mac.rsk")(a, x), c)

# Multiplying by X moves each coefficient up one place, and X^N = -1.
for q, row, result in zip(ring.moduli, a.tolist(), c.tolist(), strict=True):
    shifted = [-row[-1], *row[:-1]]
    assert result == [(s + r) % q for s, r in zip(shifted, row, strict=True)]
print(f"a * X + a is correct on {kernel.description['target']}")
