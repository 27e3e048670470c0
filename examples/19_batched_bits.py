"""FV in a cyclotomic ring, where one ciphertext holds 22 bits: a choice between two words."""

import numpy as np

import ringsmith as rs

fv = rs.CyclotomicFV(index=2783, modulus=2**125 - 9)


def choose(c: rs.Int, x: rs.Int, y: rs.Int, key: rs.Int) -> rs.Int:
    """x where c is 1, and y elsewhere."""
    return fv.add(fv.multiply(c, fv.add(x, y), key), y)


program = rs.compile(choose, [fv.ciphertext()] * 3 + [fv.key])

client = fv.client()
c, x, y = np.random.default_rng().integers(2, size=(3, fv.slots))
result = program(*client.encrypt([c, x, y]), client.relinearization_key())

assert (client.decrypt(result) == np.where(c, x, y)).all()
print(f"All {fv.slots} bits are correct")
