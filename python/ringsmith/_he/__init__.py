"""The graph of a whole HE program. An operator of `Encrypted` goes through these modules in turn:

    automatic, manual   decide which of SEAL's operations the operator stands for
    evaluator           records those operations in a `graph`, with their `types` and `noise`
    lowering            writes the graph as `poly` operations, by way of `_schemes`

The bundle remembers the program's `interface`, by which `Program` calls it.
"""
