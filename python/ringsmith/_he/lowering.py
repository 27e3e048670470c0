"""Writes a graph of HE operations as `poly` operations."""

import math
import operator
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ringsmith._driver.compiler import Source
from ringsmith._he import calls, noise, sparse_keys, stored_constants
from ringsmith._he.boundary import Boundary
from ringsmith._he.graph import Call, Circuit, Constant, Node, Use, with_callees
from ringsmith._he.interface import RELINEARIZATION, Analysis, Interface, Key, key_limbs, keys_of
from ringsmith._he.types import level_of, scheme_of, span_of
from ringsmith._poly import values
from ringsmith._poly.limbs import offset, take_limbs
from ringsmith._poly.ring import Ring, with_form, with_limbs
from ringsmith._poly.values import Poly, stack
from ringsmith._schemes import Scheme, hoisting, raising
from ringsmith._schemes.rlwe import in_form


def source(
    circuit: Circuit,
    auxiliary_bits: int,
    analysis: Analysis | None = None,
    boundary: Boundary | None = None,
) -> Source:
    """`auxiliary_bits` is the width of the primes that never show in a result."""
    interface = describe(circuit, analysis)
    scheme = replace(scheme_of(circuit.context), auxiliary_bits=auxiliary_bits)
    if circuit.context.manual:
        scheme = replace(scheme, conventions=circuit.context.conventions)

    def program(*operands: Poly) -> list[Poly]:
        rest = iter(operands[len(interface.inputs) :])
        keys = {key.element: next(rest) for key in interface.keys}
        constants = dict(zip(interface.constants, rest, strict=True))
        callees: calls.Callees = calls.Callees(
            lambda each, inputs: _Lowering(each, scheme, inputs, keys, constants).results(callees)
        )
        return callees.lower(calls.outlined(circuit), operands)

    outer = boundary.around(interface) if boundary else interface
    traced = boundary.wrapped(program, interface.results) if boundary else program
    return outer.source(values.trace(traced, circuit.name, outer.operand_types), circuit.name)


def describe(circuit: Circuit, analysis: Analysis | None = None) -> Interface:
    analysis = analysis or Analysis([node.type for node in circuit.results], [], [])
    lines: dict[int, str | None] = {}
    limbs: Counter[int] = Counter()
    every = list(with_callees(circuit.nodes))
    for node, at in every:
        for element in keys_of(node):
            lines.setdefault(element, at and f"{Path(at.file).name}:{at.line}")
            limbs[element] = max(limbs[element], key_limbs(node, element))
    depth = max(node.depth for node in circuit.results)
    if circuit.context.scheme == "ckks":
        top = max(level_of(node.type) for node in circuit.nodes)
        depth = max(depth, top - min(level_of(node.type) for node in circuit.results))
    budgets = [noise.budget(x, x.noise) for x in analysis.results if x.noise is not None]
    return Interface(
        circuit.context,
        circuit.inputs,
        analysis.results,
        circuit.packed,
        [Key(element, lines[element], limbs[element]) for element in sorted(lines)],
        list(dict.fromkeys(_stored(n) for n, _ in every if n.operation == "constant")),
        depth,
        Counter(n.operation for n in circuit.nodes if n.operands and not isinstance(n.detail, Use)),
        math.floor(min(budgets)) if budgets else None,
        analysis.lines,
        analysis.noise_growth,
        any(np.iscomplexobj(n.detail.values) for n in circuit.nodes if n.operation == "constant"),
    )


def _stored(node: Node) -> Constant:
    return stored_constants.compact(node.type.context, node.detail)


class _Lowering:
    """Has a method for each operation. A value is an array of parts, of one for a plaintext."""

    def __init__(
        self,
        circuit: Circuit,
        scheme: Scheme,
        inputs: Sequence[Poly],
        keys: Mapping[int, Poly],
        constants: Mapping[Constant, Poly],
    ) -> None:
        self._circuit = circuit
        self._scheme = scheme
        self._inputs, self._keys, self._constants = inputs, keys, constants
        self._values: dict[Node, Poly] = {}
        self._uses = Counter([*circuit.results, *(x for n in circuit.nodes for x in n.operands)])
        self._hoisted: dict[Node, hoisting.Rotations] = {}
        self._extended: dict[Node, Poly] = {}  # each matrix product before its ModDown

    def results(self, callees: calls.Callees) -> list[Poly]:
        values = self._values
        for node in self._circuit.nodes:
            is_call = isinstance(node.detail, Call)
            lower = callees.result if is_call else getattr(self, f"_{node.operation}")
            values[node] = lower(node, *(values[operand] for operand in node.operands))
        return [values[node] for node in self._circuit.results]

    def _input(self, node: Node) -> Poly:
        value: Poly = self._inputs[node.detail]
        return stack([value]) if node.type.parts == 1 else value

    def _constant(self, node: Node) -> Poly:
        return stack([values.repeat(self._constants[_stored(node)], node.type.context.n)])

    def _enter(self, _node: Node, a: Poly) -> Poly:
        """What a subroutine computed but did not return is computed again where it is used."""
        return a

    def _stack(self, _node: Node, *parts: Poly) -> Poly:
        return stack(parts, axis=1)

    def _take(self, node: Node, batch: Poly) -> Poly:
        return batch[:, node.detail]

    def _lift(self, node: Node, m: Poly) -> Poly:
        return self._scheme.lift(m, self._level(node).eval)

    def _message(self, node: Node, m: Poly) -> Poly:
        return self._scheme.signed_message(m, self._level(node), node.type.correction_factor)

    def _add(self, _node: Node, a: Poly, b: Poly) -> Poly:
        return _by_parts(operator.add, lambda part: part, a, b)

    def _subtract(self, _node: Node, a: Poly, b: Poly) -> Poly:
        return _by_parts(operator.sub, operator.neg, a, b)

    def _negate(self, _node: Node, a: Poly) -> Poly:
        return -a

    def _multiply(self, _node: Node, a: Poly, b: Poly) -> Poly:
        if len(b) == 1:
            return in_form(in_form(a, "eval") * b[0], a.ring.form)
        return self._scheme.multiply(a, b)

    def _times(self, node: Node, a: Poly) -> Poly:
        return a if node.detail == 1 else a * int(node.detail)

    def _plus(self, node: Node, a: Poly) -> Poly:
        c0, *rest = a
        return stack([offset(c0, node.detail), *rest])

    def _relinearize(self, _node: Node, a: Poly) -> Poly:
        return self._scheme_for(a).relinearize(a, self._keys[RELINEARIZATION])

    def _galois(self, node: Node, a: Poly) -> Poly:
        if node not in self._circuit.hoisted:
            return self._scheme_for(a).apply_galois(a, self._keys[node.detail], node.detail)
        return self._rotations_of(node.operands[0], a).by(node.detail)

    def _divide(self, node: Node, a: Poly) -> Poly:
        """After a ModDown, one transform serves both. The compiler removes what made `a`."""
        (operand,), level, scheme = node.operands, self._level(node), self._scheme_for(a)
        if self._uses[operand] == 1 and a.ring.form == "eval":
            if operand.operation == "relinearize":
                product = self._values[operand.operands[0]]
                return scheme.relinearize_rescale(product, self._keys[RELINEARIZATION], level)
            if operand.operation == "matrix":
                return scheme.mod_down_rescale(self._extended[operand], level)
        return scheme.divide_down(a, level)

    def _drop(self, node: Node, a: Poly) -> Poly:
        first = span_of(node.type).start - span_of(node.operands[0].type).start
        return take_limbs(a, first, first + node.type.limbs)

    def _matrix(self, node: Node, a: Poly, diagonals: Poly) -> Poly:
        rotations = self._rotations_of(node.operands[0], a)
        steps = node.detail.elements(a.ring.n)
        self._extended[node] = hoisting.extended_matrix_product(rotations, diagonals[0], *steps)
        return rotations.scheme.mod_down(self._extended[node], a.ring.form)

    def _mod_raise(self, node: Node, a: Poly, _diagonals: Poly) -> Poly:
        """The product is a call, since its loop takes twice as long in a transform's kernel."""
        scheme, (elements, _) = self._scheme, node.detail.elements(a.ring.n)
        keys = {g: self._keys[sparse_keys.from_sparse(g)] for g in elements}

        def product(x: Poly) -> list[Poly]:
            return [raising.raised_product(scheme, x, self._constant(node.operands[1])[0, 0], keys)]

        x = raising.raised(scheme, a, self._keys[sparse_keys.TO_SPARSE], keys[1].ring)
        (y,) = values.callee("raised_product", product, x, [x])(x)
        return scheme.divide_down(y, self._level(node))

    def _rotations_of(self, node: Node, a: Poly) -> hoisting.Rotations:
        return self._hoisted.setdefault(
            node, hoisting.Rotations(self._scheme_for(a), a, self._keys)
        )

    def _scheme_for(self, a: Poly) -> Scheme:
        return self._scheme.on_level(a.ring.moduli)

    def _level(self, node: Node) -> Ring:
        span = span_of(node.type)
        return with_form(
            with_limbs(self._scheme.ring, span.start, span.stop), self._scheme.forms[0]
        )


def _by_parts(
    both: Callable[[Poly, Poly], Poly], second: Callable[[Poly], Poly], a: Poly, b: Poly
) -> Poly:
    """`second` is applied to the parts that only b has."""
    if len(a) == len(b):
        return both(a, b)
    xs, ys = list(a), list(b)
    return stack([*map(both, xs, ys), *xs[len(ys) :], *map(second, ys[len(xs) :])])
