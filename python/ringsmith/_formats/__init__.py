"""The files of other libraries, NumPy's and SEAL's, as a kernel's inputs and results."""
