"""Leading axes, both forms and several results: a scheme's operation of one's own."""

from typing import Annotated

import numpy as np

import ringsmith as rs

ring = rs.Ring(n=8192, moduli=rs.primes(8192, [60, 40, 40]))
Ciphertext = Annotated[rs.Poly, ring.array(2)]
Plaintext = Annotated[rs.Poly, ring.eval]


def weighted_square(c: Ciphertext, weight: Plaintext) -> tuple[rs.Poly, rs.Poly]:
    """weight (c0 + c1 s)^2, as a ciphertext and the coefficient of s^2."""
    c0, c1 = rs.ntt(c)
    parts = [c0 * c0, 2 * c0 * c1, c1 * c1]
    square = rs.intt(rs.stack([weight * part for part in parts]))
    return square[:2], square[2]


if __name__ == "__main__":
    kernel = rs.compile(weighted_square, [ring.array(2), ring.eval])

    c = np.zeros(ring.array(2).shape, np.uint64)
    c[0, :, 0], c[1, :, 1] = 3, 5  # c0 = 3 and c1 = 5 X
    seven = np.full(ring.shape, 7)  # a constant has the same value everywhere
    linear, quadratic = kernel(c, seven)

    expected = np.zeros(ring.array(3).shape, np.uint64)
    expected[0, :, 0], expected[1, :, 1], expected[2, :, 2] = 7 * 9, 7 * 30, 7 * 25
    assert np.array_equal(linear, expected[:2])
    assert np.array_equal(quadratic, expected[2])
    print(f"7 (3 + 5 X s)^2 is correct; launches: {kernel.description['kernels']}")
