#!/bin/sh
# The command line, on the three kinds of program. It writes into the current folder, and needs
# Ringsmith's virtual environment on the PATH.
set -eu
examples=$(dirname "$0")

# A recipe, for a GPU that need not be here.
ringsmith compile bgv.multiply --form coeff --n 65536 --bits 55x32 --target sm_90 -o bgv.rsk
ringsmith inspect bgv.rsk
ringsmith check bgv.rsk

# A function whose annotations give its types.
ringsmith compile "$examples/02_ciphertexts.py:weighted_square" --batch 4 --emit poly

# A .mlir file, run on a = 2 and b = 3 X.
python -c "
import numpy as np
np.save('a.npy', [[2] + [0] * 1023] * 2)
np.save('b.npy', [[0, 3] + [0] * 1022] * 2)"
ringsmith compile "$examples/03_pipeline.mlir" -o mac.rsk
ringsmith run mac.rsk a.npy b.npy -o c.npy
ringsmith bench mac.rsk
python -c "
import numpy as np
assert np.load('c.npy').tolist() == [[2, 6] + [0] * 1022] * 2
print('2 * 3 X + 2 is correct')"
