"""CKKS bootstrapping: SlotToCoeff, a raise of the modulus, CoeffToSlot and EvalMod.

SlotToCoeff comes first, where a ciphertext has few limbs. It makes each value x a coefficient
q0 x / R, for the message ratio R. The raise adds a multiple I of q0, and CoeffToSlot brings
t = I + x / R into the slots. There R sin(2 pi t) / 2 pi is nearly x. The two transforms permute the
values in opposite ways, and EvalMod works slot by slot, so the permutation is never computed.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from ringsmith._circuits import bootstrap_chain, dft, eval_mod, matrices
from ringsmith._circuits.dft import Factor
from ringsmith._circuits.eval_mod import EvalMod
from ringsmith._he import calls, embedding
from ringsmith._he.bootstrapping import RATIO, SLACK, STRETCH, Bootstrap
from ringsmith._he.evaluator import Evaluator
from ringsmith._he.graph import Circuit, Diagonals, Node, needed
from ringsmith._he.passes import bootstrap_errors
from ringsmith._he.scales import Scale, exact
from ringsmith._he.slots import Slots
from ringsmith._he.types import Type, aimed_scale, chain_of, with_conventions
from ringsmith._schemes import rlwe

_GIANT_COST = 3.5  # a giant step's time on the H100, in baby steps


@functools.lru_cache(maxsize=8)
def bootstrap(kind: Type, is_real: bool) -> Bootstrap:
    """The bootstrap of a ciphertext that has no level left."""
    builder = _Builder(kind, is_real=is_real)
    circuit = builder.circuit()
    noise, bias = bootstrap_errors.measured(circuit, kind.context.slots, is_real=is_real)
    return Bootstrap(calls.in_steps(circuit, builder.steps), 0, is_real, noise, bias)


class _Builder:
    def __init__(self, kind: Type, *, is_real: bool) -> None:
        given = kind.context
        self._context = with_conventions(given, replace(given.conventions, slots=0))
        self._kind, self._is_real = replace(kind, context=self._context), is_real
        self._period = bootstrap_chain.period(given.slots)
        # With slots to spare, one EvalMod takes the real parts and then the imaginary parts.
        self._packs = not is_real and self._period < self._context.slots
        self._chain, self._evaluator = chain_of(given), Evaluator(self._context)
        self.steps: dict[Node, str] = {}  # the values that are stored, with the name of their stage

    def circuit(self) -> Circuit:
        x = self._evaluator.input(0, self._kind)
        for name, stage in (
            ("slot_to_coeff", self._slot_to_coeff),
            ("coeff_to_slot", self._coeff_to_slot),
            ("eval_mod", self._eval_mod),
        ):
            x = stage(x)
            for node in needed([x]):
                if node.operation in {"divide", "mod_raise"}:
                    self.steps.setdefault(node, name)
        return Circuit("bootstrap", self._context, [self._kind], [x], packed=False)

    def _slot_to_coeff(self, x: Node) -> Node:
        factors = dft.factors(bootstrap_chain.slot_to_coeff_stages(self._period))
        wanted = Fraction(math.prod(self._chain.primes(1)), RATIO)
        total = wanted * self._chain.divisor(self._chain.floor, 1) / exact(x.type.scale)
        for factor, scale in zip(factors, _shares(factors, total), strict=True):
            x = self._product(x, factor, scale)
        return x

    def _coeff_to_slot(self, x: Node) -> Node:
        """Each slot gets t / 2K of one coefficient, plus i times that of another."""
        context, chain, evaluator = self._context, self._chain, self._evaluator
        factors = dft.inverse_factors(bootstrap_chain.coeff_to_slot_stages(self._period))
        gain, level = context.n * RATIO * eval_mod.BOUND, chain.top - len(factors)
        wanted = 2 * chain.divisor(level) / gain  # Doubled squares then keep their scale.
        total = wanted * chain.divisor(chain.top, level) / exact(x.type.scale)
        if self._packs:
            factors[-1] = self._masked(factors[-1], self._halves(1, -1j))
        first, *shares = _shares(factors, total)
        x = evaluator.mod_raise(x, self._diagonals(factors[0], babies=self._period), first)
        for bit in range(self._period.bit_length(), context.slots.bit_length()):
            x = evaluator.add(x, self._rotated(x, 1 << bit - 1))  # I must repeat, as x does.
            self.steps[x] = "trace"
        for factor, scale in zip(factors[1:], shares, strict=True):
            x = self._product(x, factor, scale)
        return evaluator.relabel(x, Fraction(1, gain))

    def _eval_mod(self, x: Node) -> Node:
        evaluator, gain = self._evaluator, Fraction(STRETCH * RATIO / (2 * math.pi))
        phases = self._reordered(self._halves(1, 1j)) if self._packs else None
        sine = EvalMod(evaluator, SLACK / RATIO, phases)
        scale = aimed_scale(self._context, self._chain.fresh) * gain
        conjugate = evaluator.galois(x, rlwe.conjugation_element(self._context.n))
        parts = evaluator.add(x, conjugate)
        if not (self._is_real or self._packs):
            imaginary = self._times_i(evaluator.add(conjugate, x, subtract=True))
            parts = evaluator.stack(parts, imaginary)
        self.steps[parts] = "conjugate"
        y = sine(parts, scale)
        if y.type.packing:
            y = evaluator.add(evaluator.take(y, 0), self._times_i(evaluator.take(y, 1)))
        y = evaluator.relinearize(evaluator.relabel(y, gain))
        if self._packs:  # The rescaling then divides the rotation's noise away.
            self.steps[y] = "eval_mod"
            y = evaluator.add(y, self._rotated(y, self._period))
        return evaluator.rescale(y)

    def _product(self, x: Node, factor: Factor, scale: Scale) -> Node:
        return self._evaluator.rescale(self._evaluator.matrix(x, self._diagonals(factor), scale))

    def _diagonals(self, factor: Factor, babies: int | None = None) -> Diagonals:
        return matrices.of_diagonals(
            self._context,
            factor,
            generator=dft.GENERATOR,
            period=self._period,
            babies=babies,
            giant_cost=_GIANT_COST,
        )

    def _rotated(self, x: Node, steps: int) -> Node:
        element = rlwe.rotation_element(self._context.n, steps, dft.GENERATOR)
        return self._evaluator.galois(x, element)

    def _times_i(self, x: Node) -> Node:
        """In the order of 5, every slot of X^(N/2) is i."""
        i = self._evaluator.constant(self._reordered(np.full(2, 1j)), x.type.limbs, lifted=True)
        return self._evaluator.multiply(x, i, due=x.due)

    def _halves(self, first: complex, second: complex) -> Slots:
        return np.repeat([first, second], self._period)

    @staticmethod
    def _masked(factor: Factor, mask: Slots) -> Factor:
        return {k: np.resize(diagonal, len(mask)) * mask for k, diagonal in factor.items()}

    def _reordered(self, values: Slots) -> Slots:
        context, generator = self._context, self._context.conventions.generator
        period = embedding.reordered(values, context.n, dft.GENERATOR, generator)
        return np.resize(period, context.slots)


def _shares(factors: Sequence[Factor], total: Fraction) -> list[Scale]:
    """A scale for each factor, with this product. Rounding errs by the root of a period."""
    weights = [math.sqrt(dft.period(factor)) for factor in factors]
    unit = (total / math.prod(weights)) ** (1 / len(factors))
    shares = [Fraction(unit * weight) for weight in weights[1:]]
    return [Scale(share) for share in (total / math.prod(shares), *shares)]
