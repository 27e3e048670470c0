#!/bin/sh
# Tuning, and the ways to use its result. It writes into the current folder and the cache of
# schedules, and needs Ringsmith's virtual environment on the PATH.
set -eu

# Tune; then compile with the cached schedule, with the saved one, and with the default.
ringsmith tune poly.multiply --n 4096 --bits 50x2 --budget 5 --save-schedule best.json -o tuned.rsk
ringsmith compile poly.multiply --n 4096 --bits 50x2 -o cached.rsk
ringsmith compile poly.multiply --n 4096 --bits 50x2 --schedule best.json -o pinned.rsk
ringsmith compile poly.multiply --n 4096 --bits 50x2 --no-cache -o default.rsk
cmp cached.rsk pinned.rsk

# A schedule can be written by hand too.
cat >mine.json <<END
{
  "version": 1,
  "passes": [5, 7],
  "register_bits": 3,
  "register_cap": [64, 80]
}
END
ringsmith compile poly.multiply --n 4096 --bits 50x2 --schedule mine.json -o mine.rsk

python -c "
import numpy as np, ringsmith as rs
a = np.random.default_rng().integers(2**49, size=(2, 4096))
square = rs.load('default.rsk')(a, a)
assert all(np.array_equal(rs.load(name)(a, a), square) for name in ('tuned.rsk', 'mine.rsk'))
print('every schedule gives the same correct bits')"
