"""Records a linear step on tensors as products by diagonals, in the layout that is chosen for it.

A slot that holds no element is *spare*. A product by diagonals leaves zeros there, and operations
on all slots alike then give spare slots values too. Those never depend on an element.
"""

from __future__ import annotations

import functools
import operator
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from ringsmith._base import limits
from ringsmith._base.errors import CompileError
from ringsmith._circuits import matrices
from ringsmith._circuits.steps import centred, distinct
from ringsmith._circuits.tensors import layouts
from ringsmith._circuits.tensors.affine import Affine
from ringsmith._circuits.tensors.layouts import Entries, Layout
from ringsmith._he.graph import needed
from ringsmith._he.interval import exceeds
from ringsmith._he.passes.intervals import Bounds, Intervals
from ringsmith._he.recording import Function, Recorder, Value
from ringsmith._he.slots import Slots
from ringsmith._he.types import Interval, row_length
from ringsmith._schemes import rlwe


@dataclass(frozen=True, eq=False)
class Packed:
    """A tensor in ciphertexts, or in plaintext arguments."""

    layout: Layout
    values: list[Value]
    clean: Container[int] = ()  # the ciphertexts whose spare slots are known to be zero


class Packer:
    """Records the steps of one program."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self.context = recorder, recorder.context
        self.row = row_length(recorder.context)
        self._intervals = Intervals()

    def together(self, tensors: Sequence[Affine], *, is_result: bool = False) -> list[Packed]:
        """Tensors of one shape, in one layout."""
        every = [entries for tensor in tensors for entries in _entries(tensor).values()]
        layout = layouts.chosen(tensors[0].shape, every, self.row, is_result=is_result)
        return [self.into(layout, tensor) for tensor in tensors]

    def into(self, layout: Layout, tensor: Affine) -> Packed:
        used = self._used(layout)
        terms: list[defaultdict[int, list[Value]]] = [defaultdict(list) for _ in used]
        clean = set(range(len(used)))
        for source, entries in _entries(tensor).items():
            self._require_room(entries, layout)
            period, theirs = min(entries.size, self.row), self._used(source.layout)
            for i, j, diagonals in self._diagonals(entries, layout):
                x, factor = source.values[j], _factor(diagonals, used[i], theirs[j])
                if factor is None:
                    x = matrices.by_diagonals(self.encrypted(x), diagonals, period=period)
                else:
                    x = x if factor == 1 else self.encrypted(x) * factor
                    clean.discard(i)
                terms[i][max(period, used.shape[1])].append(x)
        constants = np.zeros(layout.size, tensor.constant.dtype)
        constants[layout.positions] = tensor.constant
        values = []
        for i, constant in enumerate(constants.reshape(used.shape)):
            total = self._sum([self._folded(x, p, used.shape[1]) for p, x in terms[i].items()])
            term = self._slots(constant)
            if len(alike := np.unique(constant[used[i]])) == 1 and alike[0]:
                term = alike[0]
                clean.discard(i)
            values.append(self.encrypted(total) + term if term.any() else total)
        return Packed(layout, values, clean)

    def product(self, a: Packed, b: Packed) -> Packed:
        pairs = zip(a.values, b.values, strict=True)
        ordered = (sorted(pair, key=lambda x: x.is_plaintext) for pair in pairs)
        return Packed(a.layout, [self.encrypted(x) * y for x, y in ordered])

    def encrypted(self, x: Value) -> Value:
        """A plaintext argument becomes a ciphertext when it is added to an encrypted zero."""
        return self._zero + x if x.is_plaintext else x

    def aligned(self, tensor: Packed) -> list[Value]:
        """The ciphertexts on one level and at one scale, which a sum with the same zero gives."""
        values = list(map(self.encrypted, tensor.values))
        if len(values) == 1:
            return values
        zero = self._sum([x * 0 for x in values])
        return [x + zero for x in values]

    def apply(self, record: Callable[..., Value], *tensors: Packed) -> Packed:
        """`record` treats all the slots of its ciphertexts alike. A trial shows what it needs."""
        trial = Recorder(
            self.context, [self.context.ciphertext()] * len(tensors), self._recorder.build_bootstrap
        )
        steps = needed([record(*(trial.record("input", detail=i) for i in range(len(tensors))))])
        functions = [step.detail for step in steps if step.operation == "function"]
        claims = [step.detail for step in steps if step.operation == "within"]
        domain = next(filter(None, [*claims, *(each.domain for each in functions)]), None)
        is_approximated = bool(functions) and not self.context.plain_modulus
        ready = [self._ready(x, domain, is_approximated=is_approximated) for x in tensors]
        return Packed(tensors[0].layout, list(map(record, *ready)))

    def _ready(
        self, tensor: Packed, domain: Interval | None, *, is_approximated: bool
    ) -> list[Value]:
        """The ciphertexts for a function, with spare slots that do not spoil it.

        They must lie in its domain if it has one, and else should not widen the elements' interval.
        """
        values = []
        for i, used in enumerate(map(self._slots, self._used(tensor.layout))):
            x = self.encrypted(tensor.values[i])
            if domain and i in tensor.clean:
                x += ~used * (0 if domain[0] < 0 < domain[1] else sum(domain) / 2)
            elif (domain or is_approximated) and not used.all():
                x = x.then("function", self._mover(used, domain))
            values.append(x)
        return values

    def _mover(self, used: Slots, domain: Interval | None) -> Function:
        """Intervals are known only once the functions before it have been expanded."""

        def exactly(x: Slots) -> Slots:
            stand_in = sum(domain) / 2 if domain else x.flat[used.argmax() % x.size]
            return np.where(used, x, stand_in)

        def expand(x: Value, _interval: object) -> Value:
            bounds = self._intervals.bounds(x) or Bounds.of(-np.inf, np.inf)
            low, high = (np.broadcast_to(end, used.shape) for end in (bounds.low, bounds.high))
            least, most = low[~used].min(), high[~used].max()
            if domain:
                is_inside = not exceeds((least, most), domain)
                return x if is_inside else x * used + ~used * (sum(domain) / 2)
            if not used.any():
                return x
            return x + ~used * (max(low[used].min() - least, 0) - max(most - high[used].max(), 0))

        return Function("a spare slot", exactly, expand)

    def _diagonals(
        self, entries: Entries, layout: Layout
    ) -> Iterator[tuple[int, int, dict[int, Slots]]]:
        """A target ciphertext, a source ciphertext, and the diagonals between the two."""
        row = self.row
        ours, theirs = min(layout.size, row), min(entries.size, row)
        offsets = entries.offsets(layout, row)
        if ours < theirs:
            places = (entries.positions - centred(offsets, ours)) & theirs - 1
        else:
            places = (layout.positions % row)[entries.elements]
        pairs = entries.pairs(layout, row)
        order = np.argsort(pairs, kind="stable")
        for group in np.split(order, np.flatnonzero(np.diff(pairs[order])) + 1):
            own = group if len(pairs) > 1 else slice(None)
            present, rows = distinct(offsets[own]), np.zeros(row, np.int64)
            rows[present] = np.arange(len(present))
            table = np.zeros((len(present), max(ours, theirs)), entries.values.dtype)
            table[rows[offsets[own]], places[own]] = entries.values[own]
            i, j = divmod(int(pairs[group[0]]), -(-entries.size // row))
            yield i, j, dict(zip(centred(present, min(ours, theirs)).tolist(), table, strict=True))

    def _folded(self, terms: Sequence[Value], period: int, shorter: int) -> Value:
        """The sum of the terms, and of all the shorter periods in one of theirs."""
        total, context = self._sum(terms), self.context
        while period > shorter:
            period //= 2
            element = rlwe.rotation_element(context.n, period, context.conventions.generator)
            total = self.encrypted(total)
            total += total.then("galois", element)
        return total

    def _sum(self, terms: Sequence[Value]) -> Value:
        first, *rest = sorted(terms, key=lambda x: x.is_plaintext) or [self._zero]
        return functools.reduce(operator.add, rest, self.encrypted(first)) if rest else first

    def _used(self, layout: Layout) -> Slots:
        """Whether each slot holds an element, as [ciphertext, slot of a period]."""
        used = np.zeros(layout.size, bool)
        used[layout.positions] = True
        return used.reshape(-1, min(layout.size, self.row))

    def _slots(self, period: Slots) -> Slots:
        return np.tile(period, self.context.slots // len(period))

    def _require_room(self, entries: Entries, layout: Layout) -> None:
        count = int(layouts.diagonal_counts(entries, layout, self.row)[0].sum())
        most = limits.DIAGONAL_VALUES // min(max(entries.size, layout.size), self.row)
        if count > most:
            raise CompileError(
                f"moving these elements to their slots takes {count} diagonals, and the limit is "
                f"{most}; reorder the array before it is encrypted, or work on smaller parts of it"
            )

    @property
    def _zero(self) -> Value:
        inputs = self._recorder.inputs
        position = next((i for i, kind in enumerate(inputs) if kind.parts > 1), None)
        if position is None:
            raise CompileError("a program needs an encrypted argument")
        return self._recorder.record("input", detail=position) * 0


def _entries(tensor: Affine) -> dict[Packed, Entries]:
    found = {}
    for source, matrix in tensor.terms.items():
        layout, own = cast("Packed", source).layout, matrix.tocoo()
        elements = own.row.astype(np.int64)
        entries = Entries(elements, layout.positions[own.col], own.data, layout.size)
        found[cast("Packed", source)] = entries
    return found


def _factor(diagonals: dict[int, Slots], ours: Slots, theirs: Slots) -> complex | None:
    """One number that does as well as the diagonals, given the slots in use on either side."""
    if diagonals.keys() != {0}:
        return None
    (diagonal,) = diagonals.values()
    wanted = np.resize(theirs, len(diagonal))
    are_spare_alike = len(ours) == len(diagonal) and np.array_equal(ours, wanted)
    if not (wanted.all() or are_spare_alike):
        return None
    values = diagonal[wanted]
    return cast("complex", values[0].item()) if (values == values[0]).all() else None
