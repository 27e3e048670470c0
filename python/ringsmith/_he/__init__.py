"""A whole HE program, on its way from a user's function to `poly`:

    recording   what the user wrote, with no level and no scale
    passes      infer intervals, expand functions, and place scales, rescalings and relinearizations
    graph       SEAL's operations, which the `evaluator` gives their `types`
    lowering    writes the graph as `poly` operations, by way of `_schemes`

`clear` computes a recording on unencrypted values. The bundle remembers the program's `interface`,
by which `Program` calls it.
"""
