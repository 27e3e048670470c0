"""Whole HE programs. Compiling goes through these layers in turn:

    encrypted           the operators that a user's function calls
    automatic, manual   which of SEAL's operations an operator stands for
    evaluator           those operations, recorded in a graph with their types and noise
    lowering            the graph as `poly` operations, by way of `_schemes`

The bundle remembers an `interface`, by which `program` calls it.
"""
