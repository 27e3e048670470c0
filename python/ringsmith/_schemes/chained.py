"""CKKS on a designed chain, where a level is any run of the data primes."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ringsmith._poly.conversions import centred_convert_basis, raise_digits
from ringsmith._poly.limbs import divide_exactly, join_limbs, select_limbs, take_limbs
from ringsmith._poly.ring import Ring
from ringsmith._poly.values import Poly, intt, ntt
from ringsmith._schemes.ckks import CKKSScheme
from ringsmith._schemes.conventions import representative
from ringsmith._schemes.rlwe import in_form

# If P is this much wider than a digit, the key's errors add less than the division by P does.
_MARGIN_BITS = 4


@dataclass(frozen=True)
class ChainedScheme(CKKSScheme):
    """Digits are counted from the first data prime, so that one key serves every level.

    A low level needs fewer special primes than a key has. Without some, whose product is U, the key
    is one for U s' under the others, and so it switches c / U in place of c.
    """

    unused: int = 1  # U

    def on_level(self, moduli: tuple[int, ...], /) -> ChainedScheme:
        """The scheme with only the special primes that the level's digits need."""
        if len(special := self.special_moduli) < 2:
            return self
        needed = max(map(math.prod, self.digits(moduli)))
        counts = range(1, len(special))
        enough = (i for i in counts if math.prod(special[:i]) >> _MARGIN_BITS >= needed)
        count = next(enough, len(special))
        return replace(self, special_moduli=special[:count], unused=math.prod(special[count:]))

    def digits(self, moduli: tuple[int, ...]) -> list[tuple[int, ...]]:
        """The first of several is whole, with zeros under the primes that the level lacks."""
        start, size = self.ring.moduli.index(moduli[0]), self.digit_size
        if start % size + len(moduli) > size:
            moduli = self.ring.moduli[start - start % size : start] + moduli
        return super().digits(moduli)

    def mod_up(self, c: Poly) -> Poly:
        basis = c.ring.moduli + self.special_moduli
        c = in_form(divide_exactly(c, self.unused) if self.unused > 1 else c, "coeff")
        if lacking := [q for q in self.digits(c.ring.moduli)[0] if q not in basis]:
            c = join_limbs([0 * centred_convert_basis(take_limbs(c, 0, 1), lacking), c])
        return ntt(raise_digits(c, basis, self.digit_size, balanced=True))

    def key_for(self, digits: Poly, key: Poly) -> Poly:
        first = self.ring.moduli.index(digits.ring.moduli[0]) // self.digit_size
        return select_limbs(key, digits.ring.moduli)[first : first + digits.ring.axes[-1]]

    def mod_down_rescale(self, products: Poly, level: Ring, term: Poly | None = None) -> Poly:
        """One division, by the special primes and the dropped ones together."""

        def limbs(run: list[int]) -> Poly:
            x = select_limbs(products, run)
            if term is None or run[0] in self.special_moduli:
                return x
            return x + select_limbs(term, run) * math.prod(self.special_moduli)

        return self._divided(products.ring.moduli, limbs, level)

    def divide_down(self, a: Poly, level: Ring) -> Poly:
        return self._divided(a.ring.moduli, functools.partial(select_limbs, a), level)

    def _divided(
        self, moduli: tuple[int, ...], limbs: Callable[[list[int]], Poly], level: Ring
    ) -> Poly:
        """x T / D, rounded to nearest, where the level takes on the primes of T and drops D's.

        `limbs` gives x run by run, so that the compiler computes each where it is needed. Under the
        primes of T, x T is zero.
        """
        dropped = [q for q in moduli if q not in level.moduli]
        taken = math.prod(q for q in level.moduli if q not in moduli)

        def multiple(run: list[int]) -> Poly:
            return limbs(run) * taken if taken > 1 else limbs(run)

        remainder = intt(join_limbs(map(multiple, _runs(dropped, self.special_moduli))))
        excess = representative(remainder, level, "exact")
        difference = join_limbs(
            multiple(run) - ntt(select_limbs(excess, run))
            if run[0] in moduli
            else -ntt(select_limbs(excess, run))
            for run in _runs(level.moduli, moduli)
        )
        return divide_exactly(difference, math.prod(dropped))


def _runs(moduli: Sequence[int], among: Sequence[int]) -> list[list[int]]:
    """The moduli, cut wherever they enter or leave those others."""
    return [list(run) for _, run in itertools.groupby(moduli, among.__contains__)]
