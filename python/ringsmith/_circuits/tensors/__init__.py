"""Arrays of any shape, as sums, products and matrices on ciphertexts.

affine    a tensor as sparse matrices times earlier tensors, which makes linear steps merge
layouts   chooses the slots for the result of such a step
packed    records the step, and holds the ciphertexts that it gives
arrays    NumPy's operations, in terms of those
"""
