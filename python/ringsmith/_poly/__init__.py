"""Rings, traced polynomials and base conversions, and the MLIR text that records them."""
