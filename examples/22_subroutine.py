"""A function that is used forty times, and compiled once."""

import numpy as np

import ringsmith as rs


@rs.subroutine
def step(x: rs.Poly, y: rs.Poly) -> rs.Poly:
    return rs.automorphism(x * y, 5)


def forty_steps(x: rs.Poly, y: rs.Poly) -> rs.Poly:
    for _ in range(40):
        x = step(x, y)
    return x


ring = rs.Ring(n=1024, moduli=rs.primes(1024, [50]))
kernel = rs.compile(forty_steps, [ring, ring])
assert [call["function"] for call in kernel.description["calls"]] == ["step"] * 40

# With x = 1 and y = X, each step takes X^e to X^(5 (e + 1)), and X^N is -1.
one, monomial = np.eye(2, ring.n, dtype=np.uint64)[:, np.newaxis]
sign, place = divmod(sum(5**i for i in range(1, 41)) % (2 * ring.n), ring.n)
result = kernel(one, monomial)[0]
assert result.nonzero()[0].tolist() == [place]
assert result[place] == (-1) ** sign % ring.moduli[0]
print(f"The result of {kernel.description['kernels']} launches is correct")
