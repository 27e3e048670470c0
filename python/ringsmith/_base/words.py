"""The array type of keys, ciphertexts and integers on the host."""

import numpy as np
import numpy.typing as npt

Words = npt.NDArray[np.uint64]
