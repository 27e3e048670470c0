"""The types of polynomials, and the choice of their moduli."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Literal, SupportsIndex

from ringsmith._base import pickling
from ringsmith._base.capabilities import LIMITS
from ringsmith._base.errors import ParameterError
from ringsmith._base.numbers import descending_primes, is_prime, is_primitive_root

MIN_DEGREE = LIMITS["min_degree"]
MAX_DEGREE = LIMITS["max_degree"]
MAX_LIMBS = LIMITS["max_limbs"]
MAX_INNER_LIMBS = LIMITS["max_joined_limbs"]  # of a value that is neither an input nor a result
MAX_BITS = LIMITS["max_modulus_bits"]
NARROW_BITS = 31  # of the widest modulus that 32-bit operands can have
MAX_AXES = LIMITS["max_rank"]
GOLDILOCKS = 2**64 - 2**32 + 1

Form = Literal["coeff", "eval"]
FORMS = {"coeff": "coefficient", "eval": "evaluation"}
_PICKLED = ("n", "moduli", "roots", "cyclic", "form", "axes")


@dataclass(frozen=True, init=False, repr=False)
class Ring:
    """The type of a polynomial modulo X^n + 1 (X^n - 1 if cyclic) and a list of primes.

    A new ring stands for one polynomial in coefficient form. `eval` and `array` derive the other
    types. `roots` holds a primitive 2n-th root of unity (n-th if cyclic) for each modulus, and
    defaults to the smallest.
    """

    n: int
    moduli: tuple[int, ...]
    roots: tuple[int, ...] | None
    cyclic: bool
    form: Form
    axes: tuple[int, ...]

    def __init__(
        self,
        n: SupportsIndex,
        moduli: Iterable[SupportsIndex],
        *,
        roots: Iterable[SupportsIndex] | None = None,
        cyclic: bool = False,
    ) -> None:
        degree = check_degree(n)
        vars(self).update(
            n=degree,
            moduli=integers(moduli, "moduli"),
            roots=None if roots is None else integers(roots, "roots"),
            cyclic=bool(cyclic),
            form="coeff",
            axes=(),
        )
        _check_moduli(self, MAX_LIMBS)
        if self.roots is not None:
            _check_roots(self.roots, self.moduli, root_order(self))

    @property
    def coeff(self) -> Ring:
        """This type in coefficient form."""
        return with_fields(self, form="coeff")

    @property
    def eval(self) -> Ring:
        """This type in evaluation (NTT) form."""
        return with_fields(self, form="eval")

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of an operand of this type: the leading axes, the limbs, the degree."""
        return (*self.axes, len(self.moduli), self.n)

    def array(self, *extents: SupportsIndex) -> Ring:
        """An array of this type: the new axes go in front of any that it has."""
        axes = integers(extents, "the extents of an array") + self.axes
        if any(extent < 1 for extent in axes):
            raise ParameterError(f"an axis must have an extent of at least 1, not {min(axes)}")
        if len(axes) > MAX_AXES:
            raise ParameterError(f"an array has at most {MAX_AXES} leading axes, not {len(axes)}")
        return with_fields(self, axes=axes)

    def __getstate__(self) -> pickling.State:
        return pickling.stamped(**{name: getattr(self, name) for name in _PICKLED})

    def __setstate__(self, state: pickling.State) -> None:
        vars(self).update(pickling.fields(state, *_PICKLED))

    def __repr__(self) -> str:
        text = f"Ring(n={self.n}, moduli={list(self.moduli)}"
        text += f", roots={list(self.roots)}" if self.roots else ""
        text += ", cyclic=True)" if self.cyclic else ")"
        text += ".eval" if self.form == "eval" else ""
        return text + (f".array({', '.join(map(str, self.axes))})" if self.axes else "")


def root_order(ring: Ring) -> int:
    return ring.n if ring.cyclic else 2 * ring.n


def with_form(ring: Ring, form: Form) -> Ring:
    return with_fields(ring, form=form)


def with_limbs(ring: Ring, start: int, stop: int) -> Ring:
    """The same type with only the limbs from `start` up to `stop`."""
    roots = ring.roots and ring.roots[start:stop]
    return with_fields(ring, moduli=ring.moduli[start:stop], roots=roots)


def with_moduli(
    ring: Ring, moduli: Iterable[SupportsIndex], roots: tuple[int, ...] | None = None
) -> Ring:
    """The same type with other moduli, of which there may be more than an operand can have."""
    result = with_fields(ring, moduli=integers(moduli, "moduli"), roots=roots)
    _check_moduli(result, MAX_INNER_LIMBS)
    return result


def with_axis(ring: Ring, axis: int, extent: int) -> Ring:
    return with_fields(ring, axes=ring.axes[axis:]).array(*ring.axes[:axis], extent)


def without_axis(ring: Ring, axis: int) -> Ring:
    return with_fields(ring, axes=ring.axes[:axis] + ring.axes[axis + 1 :])


def with_fields(ring: Ring, **changes: object) -> Ring:
    """A changed copy of a ring, whose moduli are not tested again."""
    result = object.__new__(type(ring))
    vars(result).update(vars(ring), **changes)
    return result


def primes(n: SupportsIndex, bits: Iterable[SupportsIndex]) -> list[int]:
    """Pick a prime that is 1 modulo 2n for each width, as SEAL's CoeffModulus::Create does.

    A width that is asked for k times gets its k largest such primes, in ascending order.
    """
    return pick_primes(check_degree(n), integers(bits, "bits"))


def pick_primes(n: int, bits: Collection[int], taken: Collection[int] = ()) -> list[int]:
    """`primes`, passing over those that are taken."""
    order = 2 * check_degree(n)
    found = {}
    for width, count in Counter(bits).items():
        if not 2 <= width <= MAX_BITS:
            raise ParameterError(f"a prime has 2 to {MAX_BITS} bits, not {width}")
        free = (q for q in descending_primes(width, order) if q not in taken)
        found[width] = list(islice(free, count))
        if len(found[width]) < count:
            raise ParameterError(
                f"too few primes of {width} bits are 1 modulo 2N = {order}: "
                f"{count} needed, {len(found[width])} found"
            )
    return [found[width].pop() for width in bits]


def integers(values: Iterable[SupportsIndex], what: str) -> tuple[int, ...]:
    try:
        return tuple(operator.index(value) for value in values)
    except TypeError:
        raise ParameterError(f"{what} must be a list of integers, not {values!r}") from None


def check_degree(n: SupportsIndex) -> int:
    try:
        degree = operator.index(n)
    except TypeError:
        raise ParameterError(f"N must be an integer, not {n!r}") from None
    if not MIN_DEGREE <= degree <= MAX_DEGREE or degree.bit_count() != 1:
        raise ParameterError(
            f"N must be a power of two from {MIN_DEGREE} to {MAX_DEGREE}, not {degree}"
        )
    return degree


def _check_moduli(ring: Ring, limit: int) -> None:
    moduli, order, order_name = ring.moduli, root_order(ring), "N" if ring.cyclic else "2N"
    if not 1 <= len(moduli) <= limit:
        raise ParameterError(f"a ring has 1 to {limit} moduli, not {len(moduli)}")
    for i, q in enumerate(moduli):
        if q >> MAX_BITS > 0 and q != GOLDILOCKS:
            raise ParameterError(
                f"modulus {q} has {q.bit_length()} bits; "
                f"a modulus has at most {MAX_BITS}, or is 2^64 - 2^32 + 1"
            )
        if not is_prime(q):
            raise ParameterError(f"modulus {q} is not prime")
        if q % order != 1:
            raise ParameterError(f"modulus {q} is not 1 modulo {order_name} = {order}")
        if q in moduli[:i]:
            raise ParameterError(f"modulus {q} is repeated")


def _check_roots(roots: tuple[int, ...], moduli: tuple[int, ...], order: int) -> None:
    if len(roots) != len(moduli):
        raise ParameterError(
            f"each modulus needs one root: {len(moduli)} expected, {len(roots)} given"
        )
    for root, q in zip(roots, moduli, strict=True):
        if not 0 <= root < q:
            raise ParameterError(f"root {root} is not reduced modulo {q}")
        if not is_primitive_root(root, order, q):
            raise ParameterError(
                f"root {root} is not a primitive root of unity of order {order} modulo {q}"
            )
