"""The server's secret: a scoring function and its weights."""

from typing import Annotated

import numpy as np

import ringsmith as rs

ckks = rs.CKKS(n=8192, bits=[60, 40, 40], special_bits=[60], scale=2**40)
weights = np.array([0.5, -1.25, 2.0, 0.75])


def score(x: Annotated[rs.Encrypted, ckks.ciphertext()]) -> rs.Encrypted:
    total = (x * weights).sum(4)
    return total * total
