"""HEAAN: a product, a rescale and a rotation on big integers, in one compiled program."""

import numpy as np

import ringsmith as rs

heaan = rs.HEAAN(n=16384, log_big_q=120, log_scale=40)


def step(x: rs.Int, y: rs.Int, relinearization: rs.Int, rotation: rs.Int) -> rs.Int:
    product = heaan.rescale(heaan.multiply(x, y, relinearization))
    return heaan.add(heaan.rotate(product, 1, rotation), x)


program = rs.compile(step, [heaan.ciphertext(), heaan.ciphertext(), heaan.key, heaan.key])

client = heaan.client()
x, y = np.random.default_rng().uniform(-1, 1, (2, 8192))
keys = client.relinearization_key(), client.rotation_key(1)
result = client.decrypt(program(client.encrypt(x), client.encrypt(y), *keys), log_q=80)

np.testing.assert_allclose(result, np.roll(x * y, -1) + x, atol=1e-5)
print(f"All {len(result)} slots are correct")
