"""HE schemes, one module each, as ordinary functions of polynomials.

They use only what a user's own function can, and the compiler knows none of them.
"""
