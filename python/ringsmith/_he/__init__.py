"""Whole HE programs, in layers that each use the next.

encrypted           the operators that a user's function calls
automatic, manual   which of SEAL's operations an operator stands for
evaluator           those operations, checked and recorded in a graph
lowering            the graph as `poly` operations, by way of `_schemes`
"""
