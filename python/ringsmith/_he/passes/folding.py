"""Moves a product by a constant to where it costs no level.

A constant joins another constant or a matrix, or goes to a factor that has a level to spare: c x^3
becomes (c x) x^2. A product by a monomial needs no scale, and so no level. No value that is used
twice is computed again, and no rotation changes, so the program needs no other keys.
"""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from ringsmith._he import embedding
from ringsmith._he.graph import Constant
from ringsmith._he.passes import levels
from ringsmith._he.recording import Recording, Value, factor_of, term_of
from ringsmith._he.slots import Slots
from ringsmith._he.types import chain_of

# A constant that shrinks values more than this would let noise drown them if it moved earlier.
_SMALL = 2.0**-8
_REACH = 100  # the most operations that a constant moves across
# A product by i multiplies the scale by sqrt 2, and each later product may square that excess.
_PRODUCTS_AFTER_I = 3


def folded(recording: Recording, *, small_too: bool = True) -> Recording:
    """Small constants move too, but only if the program is otherwise too deep."""
    careful = _Folder(recording, _SMALL).run()
    fits = chain_of(recording.context).can_bootstrap or levels.lowest(careful) >= 1
    return careful if fits or not small_too else _Folder(recording, 0).run()


class _Folder:
    def __init__(self, recording: Recording, smallest: float) -> None:
        self._recording, self._smallest = recording, smallest
        self._level = levels.Levels()
        self._shared: set[Value] = set()  # of the new values
        self._products_after: Counter[Value] = Counter()  # of the old ones
        self._products_after_i: Counter[Value] = Counter()  # once a factor i has moved past some
        for value in reversed(recording.values):
            is_product, after = value.operation == "multiply", self._products_after[value]
            after_i = self._products_after_i[value] if is_product else after
            for x in value.operands:
                self._products_after[x] = max(self._products_after[x], after + is_product)
                self._products_after_i[x] = max(self._products_after_i[x], after_i)

    def run(self) -> Recording:
        return self._recording.rewritten(self._rule)

    def _rule(self, value: Value, operands: list[Value]) -> Value | None:
        uses, a = self._recording.uses, operands[0]
        self._shared.update(
            x for x, old in zip(operands, value.operands, strict=True) if uses[old] > 1
        )
        if value.operation == "multiply_constant":
            c, may_drift = factor_of(value), self._products_after_i[value] <= _PRODUCTS_AFTER_I
            if scale := _monomial_scale(
                c, a.recorder.context.conventions.generator, allow_i=may_drift or not self._smallest
            ):
                return a.then("multiply_monomial", Constant.of(c, scale))
            return self._times(a, c, self._level(a)) if self._may_move(c) else None
        if value.operation == "multiply":
            if self._products_after[value] >= _PRODUCTS_AFTER_I and any(map(is_times_i, operands)):
                return self._with_i_last(operands)
            low, high = sorted(operands, key=self._level)
            found = self._without_constant(low)
            if found and (other := self._times(high, found[0], self._level(low) + 1)):
                return _product(found[1], other)
        if value.operation == "matrix" and (found := self._without_constant(a)):
            return self._into_matrix(value, found[1], found[0])
        return None

    def _with_i_last(self, factors: list[Value]) -> Value:
        """(i a) b becomes i (a b), and (i a) (i b) becomes -(a b)."""
        bare = [x.operands[0] if is_times_i(x) else x for x in factors]
        self._shared.update(bare)
        product = _product(*bare)
        c = math.prod((factor_of(x) for x in factors if is_times_i(x)), start=np.array(1))
        if not c.ndim and not c.imag:
            return product * c.real
        scale = _monomial_scale(c, product.recorder.context.conventions.generator, allow_i=True)
        return product.then("multiply_monomial", Constant.of(c, scale)) if scale else product * c

    def _without_constant(self, a: Value, reach: int = _REACH) -> tuple[Slots, Value] | None:
        """(c, b) with a = c b, where b is on a higher level."""
        if a in self._shared or not reach:
            return None
        if a.operation == "multiply_constant" and self._may_move(factor_of(a)):
            return factor_of(a), a.operands[0]
        if a.operation == "multiply":
            low, high = sorted(a.operands, key=self._level)
            if self._level(high) > self._level(low) and (
                found := self._without_constant(low, reach - 1)
            ):
                return found[0], _product(found[1], high)
        return None

    def _times(self, a: Value, c: Slots, level: int, reach: int = _REACH) -> Value | None:
        """c a on this level or above, if there is a way."""
        is_number = not c.ndim and not np.iscomplexobj(c)
        if (a.is_plaintext and not is_number) or self._level(a) < level or not reach:
            return None
        if self._level(a) > level:
            return a * c
        if a in self._shared or not a.operands:
            return None
        recorder = a.recorder
        here, recorder.at = recorder.at, a.at
        try:
            return self._inside(a, c, level, reach - 1)
        finally:
            recorder.at = here

    def _inside(self, a: Value, c: Slots, level: int, reach: int) -> Value | None:  # noqa: PLR0911
        """The same, by a change to the operands of `a`."""
        x, y = a.operands[0], a.operands[-1]
        match a.operation:
            case "multiply_constant":
                return x * (c * factor_of(a)) if self._may_merge(c, factor_of(a)) else None
            case "multiply_integer":
                return self._times(x, c * factor_of(a), level, reach)
            case "matrix":
                return self._into_matrix(a, x, c)
            case "multiply":
                high, low = sorted((x, y), key=self._level, reverse=True)
                if new := self._times(high, c, level + 1, reach):
                    return _product(new, low)
                return (new := self._times(low, c, level + 1, reach)) and _product(new, high)
            case "add" | "subtract":
                first = self._times(x, c, level, reach)
                second = first and self._times(y, c, level, reach)
                return first and second and a.recorder.record(a.operation, (first, second))
            case "add_constant" | "subtract_constant":
                return (new := self._times(x, c, level, reach)) and new + c * term_of(a)
            case "within" if not c.ndim and not np.iscomplexobj(c):
                ends = sorted(c * end for end in a.detail)
                return (new := self._times(x, c, level, reach)) and new.within(*ends)
            case "negate" | "galois" | "sum" if not c.ndim:
                n = a.recorder.context.n
                conjugates = (
                    a.operation == "galois"
                    and embedding.motion(
                        n, a.detail, a.recorder.context.conventions.generator
                    ).conjugates
                )
                inner = np.conj(c) if conjugates else c
                return (new := self._times(x, inner, level, reach)) and new.then(
                    a.operation, a.detail
                )
        return None

    def _into_matrix(self, product: Value, x: Value, c: Slots) -> Value | None:
        values = product.detail.values
        # The giant steps of another generator may conjugate.
        is_foreign = product.detail.generator != x.recorder.context.conventions.generator
        is_conjugated = is_foreign and np.iscomplexobj(c)
        if c.ndim or is_conjugated or not self._may_merge(c, values):
            return None
        return x.then("matrix", replace(product.detail, constant=Constant.of(c * values)))

    def _may_move(self, c: Slots) -> bool:
        return _size(c) >= self._smallest

    def _may_merge(self, c: Slots, d: Slots) -> bool:
        """Two small constants keep more digits than their product would."""
        return max(_size(c), _size(d)) >= self._smallest and _size(c) * _size(d) < math.inf


def is_times_i(value: Value) -> bool:
    """Whether it is a product by a monomial that multiplies the scale by sqrt 2."""
    return value.operation == "multiply_monomial" and value.detail.scale != 1


def _product(a: Value, b: Value) -> Value:
    return b * a if a.is_plaintext else a * b


def _size(values: Slots) -> float:
    return float(np.abs(values).max())


def _monomial_scale(values: Slots, generator: int, *, allow_i: bool) -> float | None:
    """The least scale at which these slots encode exactly, if they are k X^j or k i.

    In SEAL's order of slots X^(N/2) is i and -i by turns, and i is (X^(N/4) + X^(3N/4)) / sqrt 2.
    In the order of the generator 5 it is i.
    """
    size = round(_size(values))
    if not 0 < size < 2**20 or not np.allclose(np.abs(values), size, rtol=1e-12, atol=0):
        return None
    coefficients = embedding.coefficients_of_slots(
        np.resize(values, max(values.size, 4)), generator
    )
    for scale, terms in [(1.0, 1), (math.sqrt(2), 2)][: 1 + allow_i]:
        whole = np.rint(coefficients * scale)
        if np.count_nonzero(whole) == terms and _size(coefficients * scale - whole) < 1e-12 * size:
            return scale
    return None
