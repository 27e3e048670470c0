"""Imports a program at the `ckks` or `bgv` level of HEIR."""
