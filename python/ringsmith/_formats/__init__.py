"""The files of NumPy and of other HE libraries, as a kernel's inputs and results."""
