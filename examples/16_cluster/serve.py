"""`serve.py ADDRESS` spreads requests over a running Ray cluster, whose machines have Ringsmith."""

import sys

import numpy as np
import ray

import ringsmith as rs

n = 4096
*moduli, special = rs.primes(n, [50, 50, 50])
rotate = rs.compile("ckks.rotate", steps=1, n=n, moduli=moduli, special_moduli=[special])

# Random residues stand for a client's key and ciphertexts.
generator = np.random.default_rng()
key = generator.integers(min(moduli), size=(2, 2, 3, n), dtype=np.uint64)
requests = generator.integers(min(moduli), size=(20, 2, 2, n), dtype=np.uint64)

ray.init(address=sys.argv[1])
with rs.Cluster(rotate, key) as cluster:
    answers = list(cluster.map(requests))

assert np.array_equal(answers, [rotate(request, key) for request in requests])
print(f"All {len(answers)} answers are correct")
