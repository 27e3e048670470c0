"""A server for an unmodified TenSEAL client, which needs the package `tenseal`."""

import numpy as np
import tenseal as ts

import ringsmith as rs

MATRIX = np.arange(16).reshape(4, 4) / 16
x = [1.0, -2.0, 0.5, 3.0]

# The client
secret = ts.context(ts.SCHEME_TYPE.CKKS, 8192, coeff_mod_bit_sizes=[60, 40, 40, 60])
secret.global_scale = 2**40
secret.generate_galois_keys()
public, request = secret.serialize(), ts.ckks_vector(secret, x).serialize()

# The server
context = rs.from_seal(public)
program = rs.compile(lambda x: (MATRIX @ x) ** 2, [context.ciphertext()], keys=public)
reply = program(request, keys=public)

# The client again
y = (ts.ckks_vector_from(secret, reply) + 1).decrypt()
assert np.allclose(y, (MATRIX @ x) ** 2 + 1, atol=1e-4)
print(f"All {len(y)} values are correct")
