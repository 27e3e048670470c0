"""Operands that stay on the device, and a stream of requests. It uses the GPU if there is one."""

import numpy as np

import ringsmith as rs

n = 4096
*moduli, special = rs.primes(n, [50, 50, 50])
rotate = rs.compile("ckks.rotate", steps=1, n=n, moduli=moduli, special_moduli=[special])

# Random residues stand for a client's key and ciphertexts.
generator = np.random.default_rng()
key = generator.integers(min(moduli), size=(2, 2, 3, n), dtype=np.uint64)
requests = generator.integers(min(moduli), size=(20, 2, 2, n), dtype=np.uint64)

x, resident_key = rotate.upload(requests[0]), rotate.upload(key)
for _ in range(2):
    x = rotate(x, resident_key)  # no copy and no wait
assert np.array_equal(x.numpy(), rotate(rotate(requests[0], key), key))

for request, answer in zip(requests, rotate.map(requests, key), strict=True):
    assert np.array_equal(answer, rotate(request, key))

print(f"All {len(requests)} answers are correct")
