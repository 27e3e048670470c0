"""The server's function, for the client whose files are in the current folder."""

from typing import Annotated

import ringsmith as rs

context = rs.from_openfhe("context.bin", "relin.bin")


def score(x: Annotated[rs.Encrypted, context.ciphertext()]) -> rs.Encrypted:
    total = (x * [0.5, -1.25, 2.0, 0.75]).sum()
    return total * total
