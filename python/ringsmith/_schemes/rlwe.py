"""What the schemes share. A ciphertext (c0, c1, ...) stands for c0 + c1 s + ..., for a secret s."""

import math
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from ringsmith._base.errors import ParameterError
from ringsmith._base.numbers import prime_above
from ringsmith._poly.conversions import (
    centred_convert_basis,
    raise_digits,
    remainder,
)
from ringsmith._poly.limbs import divide_exactly, join_limbs, offset, take_limbs
from ringsmith._poly.ring import MAX_LIMBS, Form, Ring, with_moduli
from ringsmith._poly.values import Poly, automorphism, intt, ntt, stack
from ringsmith._schemes.conventions import Conventions, Rounding, representative

SchemeName = Literal["bfv", "bgv", "ckks"]

_MAX_PLAIN_BITS = 60


class NoPlainModulusError(ParameterError):
    """The result depends on a plain modulus, and none was given."""


def in_form(a: Poly, form: Form) -> Poly:
    if a.ring.form == form:
        return a
    return ntt(a) if form == "eval" else intt(a)


def tensor(a: Poly, b: Poly) -> Poly:
    """(a0 + a1 s)(b0 + b1 s), as a polynomial in s. A square costs less."""
    a0, a1 = in_form(a, "eval")
    if b is a:
        return in_form(stack([a0 * a0, 2 * (a0 * a1), a1 * a1]), a.ring.form)
    b0, b1 = in_form(b, "eval")
    return in_form(stack([a0 * b0, a0 * b1 + a1 * b0, a1 * b1]), a.ring.form)


def rotation_element(n: int, steps: int, generator: int) -> int:
    """The Galois element that moves each of the N/2 slots in a row `steps` places left."""
    if abs(steps) >= n // 2:
        raise ParameterError(f"a rotation is by fewer than N/2 = {n // 2} steps, not {steps}")
    return pow(generator, steps, 2 * n)


def rotation_steps(n: int, element: int, generator: int) -> int:
    """The shortest rotation that has this Galois element, found bit by bit."""
    steps = 0
    for bit in range(n.bit_length() - 2):
        if (pow(generator, steps, 2 * n) - element) % (8 << bit):
            steps += 1 << bit
    return steps - n // 2 if steps > n // 4 else steps


def conjugation_element(n: int) -> int:
    return 2 * n - 1


@dataclass(frozen=True)
class Scheme:
    """A chain of data primes, and the operations on ciphertexts whose primes start that chain.

    Q is the product of a ciphertext's primes, and P the product of the special primes. One special
    prime gives SEAL's key switching, and more give hybrid key switching.
    """

    name: ClassVar[SchemeName]
    forms: ClassVar[tuple[Form, ...]]  # that a ciphertext may have; the first is SEAL's

    ring: Ring
    special_moduli: tuple[int, ...] = ()
    plain_modulus: int | None = None
    auxiliary_bits: int = 60  # the width of primes that never show in a result
    conventions: Conventions = field(default_factory=Conventions)

    def __post_init__(self) -> None:
        t = self.plain_modulus
        if t is None:
            return
        if t < 2 or t >> _MAX_PLAIN_BITS:
            raise ParameterError(f"a plain modulus is from 2 to 2^{_MAX_PLAIN_BITS} - 1, not {t}")
        for q in self.moduli:
            if t % q == 0:
                raise ParameterError(f"the plain modulus {t} is not coprime to modulus {q}")

    @property
    def moduli(self) -> tuple[int, ...]:
        """The data primes, then the special ones."""
        return self.ring.moduli + self.special_moduli

    @property
    def t(self) -> int:
        if self.plain_modulus is None:
            raise NoPlainModulusError("this operation needs a plain modulus")
        return self.plain_modulus

    @property
    def digit_size(self) -> int:
        """The limbs in a digit of key switching. The last digit may have fewer."""
        return self.conventions.digit_size or len(self.special_moduli)

    @property
    def has_centred_digits(self) -> bool:
        """Other digits gather their error in one slot, and are kept only for a library's bits."""
        is_seals = len(self.special_moduli) == 1 and self.conventions == Conventions()
        return not is_seals and self.conventions.rounding != "floor"

    @property
    def key_type(self) -> Ring:
        """[digits, 2, L + K, N] for L data primes and K special ones, whatever the level."""
        if len(self.moduli) > MAX_LIMBS:
            raise ParameterError(
                f"a key has at most {MAX_LIMBS} limbs with the special ones, not {len(self.moduli)}"
            )
        digits = -(-len(self.ring.moduli) // self.digit_size)
        return with_moduli(self.ring, self.moduli).eval.array(digits, 2)

    def plaintext_type(self, level: Ring) -> Ring:
        """One limb, under a prime that holds every signed coefficient below t in size."""
        wide_enough = (q for q in level.moduli if q > 2 * self.t)
        carrier = next(wide_enough, None) or prime_above(2 * self.t, 2 * level.n)
        return with_moduli(self.ring, [carrier])

    def add(self, a: Poly, b: Poly) -> Poly:
        return a + b

    def subtract(self, a: Poly, b: Poly) -> Poly:
        return a - b

    def negate(self, a: Poly) -> Poly:
        return -a

    def multiply(self, a: Poly, b: Poly) -> Poly:
        """The product in three parts."""
        x = self.widen(a)
        return self.narrow(tensor(x, x if b is a else self.widen(b)), a.ring)

    def widen(self, x: Poly) -> Poly:
        """A factor, in the moduli that products are taken in."""
        return x

    def narrow(self, d: Poly, _level: Ring, /) -> Poly:
        """A part of the result, from the same part of the widened factors' product."""
        return d

    def square(self, a: Poly) -> Poly:
        return self.multiply(a, a)

    def add_plain(self, a: Poly, m: Poly) -> Poly:
        c0, *rest = a
        return stack([c0 + self._message(m, a.ring), *rest])

    def subtract_plain(self, a: Poly, m: Poly) -> Poly:
        c0, *rest = a
        return stack([c0 - self._message(m, a.ring), *rest])

    def multiply_plain(self, a: Poly, m: Poly) -> Poly:
        return in_form(in_form(a, "eval") * self.lift(m, a.ring.eval), a.ring.form)

    def relinearize(self, a: Poly, key: Poly) -> Poly:
        """From three parts to two, by a key from s^2 to s."""
        c0, c1, c2 = a
        return stack([c0, c1]) + self._switch_key(c2, key)

    def multiply_relinearize(self, a: Poly, b: Poly, key: Poly) -> Poly:
        return self.relinearize(self.multiply(a, b), key)

    def on_level(self, _moduli: tuple[int, ...], /) -> "Scheme":
        """The scheme that switches keys on the level of these primes."""
        return self

    def divide_down(self, a: Poly, level: Ring) -> Poly:
        """Rescale or switch the modulus, to a lower level."""
        return self.divide_by_last(a, len(a.ring.moduli) - len(level.moduli), a.ring.form)

    def relinearize_rescale(self, a: Poly, key: Poly, level: Ring) -> Poly:
        """Relinearize in evaluation form, and divide down to the next level."""
        c0, c1, c2 = a
        products = self.key_products(self.mod_up(c2), key)
        return self.mod_down_rescale(products, level, stack([c0, c1]))

    def mod_down_rescale(self, products: Poly, level: Ring, term: Poly | None = None) -> Poly:
        """ModDown, add a term, and divide by the last prime q, with the bits of those steps.

        That gives (x - d/P - e)/q, where the excesses d and e share one transform.
        """
        size, p = len(self.special_moduli), math.prod(self.special_moduli)
        x = divide_exactly(take_limbs(products, 0, -size), p)
        x = x if term is None else term + x
        special = intt(take_limbs(products, -size))
        d = divide_exactly(self._excess(special, x.ring, self.conventions.rounding), p)
        kept = take_limbs(x, 0, -1)
        e = self._excess(intt(take_limbs(x, -1)) - take_limbs(d, -1), level)
        return divide_exactly(kept - ntt(take_limbs(d, 0, -1) + e), x.ring.moduli[-1])

    def apply_galois(self, a: Poly, key: Poly, g: int) -> Poly:
        """Map X to X^g, then come back by a key from s(X^g) to s."""
        if g == 1:
            return a
        c0, c1 = automorphism(a, g)
        if self.conventions.automorphism == "first":
            digits = self.mod_up(c1)
        else:
            digits = automorphism(self.mod_up(a[1]), g)
        k0, k1 = self.mod_down(self.key_products(digits, key), a.ring.form)
        return stack([c0 + k0, k1])

    def mod_switch(self, a: Poly) -> Poly:
        """Go down one level."""
        return self.divide_by_last(a, 1, a.ring.form)

    def lift(self, m: Poly, level: Ring, /) -> Poly:
        """A plaintext's signed coefficients, in the moduli and form of a ciphertext."""
        return in_form(centred_convert_basis(m, level), level.form)

    def _message(self, m: Poly, level: Ring) -> Poly:
        """What an encryption of m adds to c0."""
        return self.lift(m, level)

    def signed_message(self, m: Poly, level: Ring, factor: int, /) -> Poly:
        """What m adds to a c0 of this correction factor, where m has signed coefficients."""
        h = 0 if self.conventions.rounding == "floor" else self.t // 2
        centred = offset(remainder(offset(m, self.t), level, factor, h, self.t), -h)
        return in_form(centred, level.form)

    def _switch_key(self, c: Poly, key: Poly) -> Poly:
        """(k0, k1) with k0 + k1 s close to c s', for a key from s' to s."""
        return self.mod_down(self.key_products(self.mod_up(c), key), c.ring.form)

    def digits(self, moduli: tuple[int, ...]) -> list[tuple[int, ...]]:
        """The primes of each digit, on the level of these primes."""
        return [moduli[i : i + self.digit_size] for i in range(0, len(moduli), self.digit_size)]

    def mod_up(self, c: Poly) -> Poly:
        """ModUp: cut c into digits, and extend each digit to the basis QP, in evaluation form."""
        size, c = self.digit_size, in_form(c, "coeff")
        basis, limbs = with_moduli(c.ring, c.ring.moduli + self.special_moduli), len(c.ring.moduli)
        if self.conventions.rounding == "exact" and size > 1:
            runs = (take_limbs(c, i, min(i + size, limbs)) for i in range(0, limbs, size))
            digits = (representative(run, basis, "exact") for run in runs)
            return ntt(stack(digits, axis=len(c.ring.axes)))
        return ntt(raise_digits(c, basis, size, balanced=self.has_centred_digits))

    def key_products(self, digits: Poly, key: Poly) -> Poly:
        """The inner product of the digits with a key: P times the result of a key switch."""
        key = self.key_for(digits, key)
        return stack([(digits * key[:, part]).sum(-1) for part in range(key.ring.axes[1])])

    def key_for(self, digits: Poly, key: Poly) -> Poly:
        """The digits and limbs of a key that these digits meet."""
        size = len(self.special_moduli)
        limbs = len(digits.ring.moduli) - size
        if limbs == len(key.ring.moduli) - size:
            return key
        return join_limbs([take_limbs(key, 0, limbs), take_limbs(key, -size)])[
            : digits.ring.axes[-1]
        ]

    def mod_down(self, x: Poly, form: Form) -> Poly:
        """ModDown: divide by P, which takes x from the basis QP back to Q."""
        return self.divide_by_last(x, len(self.special_moduli), form, self.conventions.rounding)

    def divide_by_last(
        self, x: Poly, count: int, form: Form, rounding: Rounding = "balanced"
    ) -> Poly:
        """(x - d) / P, where P is the product of the last `count` moduli and d = x modulo P."""
        x = in_form(x, form)
        kept, last = take_limbs(x, 0, -count), take_limbs(x, -count)
        d = self._excess(in_form(last, "coeff"), kept.ring, rounding)
        p = math.prod(last.ring.moduli)
        if count == 1:
            return divide_exactly(kept - in_form(d, form), p)
        # The conversion of several limbs divides for free, and so does the end of a key product.
        return divide_exactly(kept, p) - in_form(divide_exactly(d, p), form)

    def _excess(self, x: Poly, basis: Ring, rounding: Rounding = "balanced") -> Poly:
        """The representative of x that a division subtracts."""
        return representative(x, basis, rounding)
