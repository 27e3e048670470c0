"""The files of OpenFHE and Lattigo, read and written by libringsmith_interop."""
