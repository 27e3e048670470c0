"""The program that docs/internals/walkthrough.md follows through the compiler."""

from typing import Annotated

import ringsmith as rs

ring = rs.Ring(n=4096, moduli=[1073692673, 1073668097])


def multiply(a: Annotated[rs.Poly, ring], b: Annotated[rs.Poly, ring]) -> rs.Poly:
    return a * b
