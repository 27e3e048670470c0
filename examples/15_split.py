"""One multiplication, shared by four devices. Here they are all the first GPU, or else the CPU."""

import numpy as np

import ringsmith as rs

n = 1024
*moduli, special = rs.primes(n, [50, 50, 50])
multiply = rs.compile("ckks.multiply_relinearize", n=n, moduli=moduli, special_moduli=[special])

# Random residues stand for a client's key and ciphertexts.
generator = np.random.default_rng()
key = generator.integers(min(moduli), size=(2, 2, 3, n), dtype=np.uint64)
a, b = generator.integers(min(moduli), size=(2, 2, 2, n), dtype=np.uint64)

shared = rs.split(multiply, gpus=[0, 0, 0, 0])  # on a machine with four: [0, 1, 2, 3]
assert np.array_equal(shared(a, b, shared.upload(key)), multiply(a, b, key))

print("The product is correct")
