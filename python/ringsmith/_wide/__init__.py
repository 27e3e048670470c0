"""Integers of any width: their types, their tracer, and the schemes that are written on them."""
