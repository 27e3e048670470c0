"""Computations that are made of HE operations: matrix products, polynomials and functions."""
