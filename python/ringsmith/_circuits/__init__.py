"""Computations that are made of HE operations: matrix products and polynomials."""
