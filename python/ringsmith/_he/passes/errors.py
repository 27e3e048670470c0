"""Estimates CKKS's errors by running the graph on unencrypted slots, with random noise.

Several noisy runs go side by side with an exact one. Unlike a rule for each operation, that sees
errors cancel, as they do among the terms of a Chebyshev series, and add up, as they do in x + x.

A polynomial whose N coefficients have a variance of v has slots with a variance of N v. A product
of polynomials is the product of their slots.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ringsmith._he import bootstrapping, clear, embedding, noise
from ringsmith._he.graph import Circuit, Node
from ringsmith._he.interface import RELINEARIZATION
from ringsmith._he.slots import Slots
from ringsmith._he.types import Context, Type, scheme_at

# A Gaussian error passes the first many deviations once in 40,000 times, the second once in 1,000.
_DEVIATIONS, _LIKELY_DEVIATIONS = 4.2, 3.3
# The largest of many errors has an exponential tail, so one run's largest is far below this many
# times the largest of all the runs, and likely below that many.
_BEYOND_THE_LARGEST, _LIKELY_BEYOND = 2, 1.4
_NEAR_THE_MEDIAN = 3.2  # A safe estimate within this factor of the median run is a prediction too.
_FLOAT_ERROR = 2.0**-51  # of the client's FFT, relative to the largest value
_SHIFTS = 4099  # the ways to cut one draw from the pool of random numbers


@dataclass(frozen=True)
class Sample:
    """A node's values. Each array is [run, slot], and one run may stand for them all."""

    exact: Slots
    noisy: Slots

    def errors(self, *, real: bool) -> tuple[float, float]:
        """The largest error in any slot or its real part: a safe estimate, and a prediction.

        They differ where a few numbers in a key decide the error, which then varies tenfold.
        """
        with np.errstate(all="ignore"):
            difference = self.noisy - self.exact
            sizes = np.abs(difference.real if real else difference)
            deviation, largest = np.sqrt(np.mean(sizes**2, axis=0).max()), sizes.max(axis=-1)
            safe = max(_BEYOND_THE_LARGEST * largest.max(), _DEVIATIONS * deviation)
            likely = max(_LIKELY_BEYOND * largest.max(), _LIKELY_DEVIATIONS * deviation)
            likely = np.clip(_NEAR_THE_MEDIAN * np.median(largest), likely, safe)
            floats = _DEVIATIONS * _FLOAT_ERROR * np.abs(self.exact).max()
        if not np.isfinite(safe + floats):
            return math.inf, math.inf
        return float(safe + floats), float(likely + floats)


def rounding_deviation(context: Context) -> float:
    """Of a slot of r0 + r1 s, which a rescaling adds. A coefficient of r has variance 1/12."""
    return math.sqrt(context.n / 12 * (1 + 2 * context.n / 3))


class _Noise:
    """Draws the noise of each step for every run, in units of the scale."""

    def __init__(self, context: Context, runs: int, width: int) -> None:
        self._context, self._width = context, width
        self._random = np.random.default_rng(0)  # so that a program always gets one estimate
        pool = self._random.standard_normal((2, runs, width + _SHIFTS))
        pool /= np.sqrt(2 * np.mean(pool**2, axis=1, keepdims=True))  # Few runs then suffice.
        self._pool = pool[0] + 1j * pool[1]
        self._secret = self.normal() * math.sqrt(2 * context.n / 3)
        self._key_errors: dict[int, Slots] = {}
        exponents = embedding.exponents(context.n, context.conventions.generator)
        roots = np.exp(1j * np.pi * exponents[:width] / context.n)
        self._halves = 1 / (1 - roots)  # the slots of the polynomial whose coefficients are all 1/2

    def normal(self) -> Slots:
        """Complex numbers with a variance of 1."""
        start = self._random.integers(_SHIFTS)
        return np.asarray(self._pool[:, start : start + self._width])

    def rounding(self, parts: int, count: int = 1) -> Slots:
        """r0 + r1 s + ..., where each r is a sum of `count` centred residues over their moduli."""
        total = self.normal()
        for _ in range(parts - 1):
            total = total * self._secret + self.normal()
        return total * math.sqrt(count * self._context.n / 12)

    def as_term(self, a: Sample) -> Slots:
        """Where large terms cancel, the floats of the exact run err more than the ciphertext."""
        error = _FLOAT_ERROR / 2 * np.abs(a.exact).max()
        return a.noisy + self.normal() * error if error * self._context.scale > 1 else a.noisy

    def bootstrap(self, call: bootstrapping.Bootstrap) -> Slots:
        """In units of the values. Most of its noise is that of rescalings."""
        rounding = self.rounding(2) / rounding_deviation(self._context)
        return np.asarray(call.noise * rounding + call.bias * self._pool[:, : self._width])

    def argument(self, kind: Type) -> Slots:
        """A ciphertext gets the noise of either key. The public key's is larger from N = 256 on."""
        context, total = self._context, self.rounding(1)
        if kind.error:
            total = total + self.normal() * (kind.error * kind.scale * math.sqrt(2) / _DEVIATIONS)
        if kind.parts == 1:
            return total
        errors = self.normal() * self._secret + self.normal() * self.normal() * math.sqrt(
            2 * context.n / 3
        )
        errors *= noise.ERROR_DEVIATION * math.sqrt(context.n)
        total = total + self.normal() * noise.ERROR_DEVIATION * math.sqrt(context.n)
        if not (context.special_moduli and context.conventions.divides_fresh_noise):
            return np.asarray(total + errors)
        return np.asarray(total + errors / context.special_moduli[0] + self.rounding(2))

    def key_switch(self, limbs: int, element: int, *, hoisted: bool = False) -> Slots:
        """The digits times the key's errors, over P, and the rounding of that division.

        SEAL's digits are not centred. Their mean falls on slot 0 and a few others, where it is
        hundreds of times the rest, and hoisting rotates it with the slots. Digits of several primes
        are centred, unless manual mode rounds down, as its division then does too.
        """
        context, scheme = self._context, scheme_at(self._context, limbs)
        mean = clear.galois(context, self._halves, element) if hoisted else self._halves
        size, special = min(scheme.digit_size, limbs), len(scheme.special_moduli)
        is_floor = context.manual and context.conventions.rounding == "floor"
        digits = self.rounding(1, size)
        digits = digits if scheme.has_centred_digits and not is_floor else digits + size * mean
        excess = noise.total(*(2 * bits for bits in noise.digit_excess(context, limbs))) / 2
        errors = self._key_errors.setdefault(element, self.normal())
        deviation = 2 ** min(excess, 500) * noise.ERROR_DEVIATION * math.sqrt(context.n)
        bias = is_floor * special * self._halves * (1 + self._secret)
        return np.asarray(digits * errors * deviation + self.rounding(2, special) + bias)


def samples(
    circuit: Circuit,
    arguments: Sequence[Slots],
    runs: int,
    amend: Callable[[Node, Sample], Sample] = lambda _, sample: sample,
) -> Iterator[tuple[Node, Sample]]:
    """Each node with its values, for arguments that are [run, slot].

    If the slots of a program are all alike, the arguments may have just the first few.
    """
    draw = _Noise(circuit.context, runs, arguments[0].shape[-1])
    unused = Counter([x for node in circuit.nodes for x in node.operands])
    live: dict[Node, Sample] = {}
    for node in circuit.nodes:
        with np.errstate(all="ignore"):
            if node.operation == "input":
                values, kind = arguments[node.detail], circuit.inputs[node.detail]
                floats = draw.normal() * (_FLOAT_ERROR * np.abs(values).max())
                sample = Sample(values, values + floats + draw.argument(kind) / float(kind.scale))
            elif node.operation == "constant":
                values = node.detail.values
                generator = circuit.context.conventions.generator
                sample = Sample(
                    values, embedding.rounded(values, float(node.type.scale), generator)
                )
            else:
                sample = _computed(circuit, node, draw, *(live[x] for x in node.operands))
            live[node] = amend(node, sample)
        yield node, live[node]
        for operand in node.operands:
            unused[operand] -= 1
            if not unused[operand]:
                del live[operand]


def encoded_factor(node: Node) -> float:
    """What a "times" really multiplies the values by."""
    return float(node.detail * (node.operands[0].type.scale / node.type.scale))


def _computed(circuit: Circuit, node: Node, draw: _Noise, a: Sample, *rest: Sample) -> Sample:  # noqa: C901, PLR0911, PLR0912
    kind, scale = node.type, float(node.type.scale)
    match node.operation:
        case "add":
            return Sample(a.exact + rest[0].exact, draw.as_term(a) + rest[0].noisy)
        case "subtract":
            return Sample(a.exact - rest[0].exact, draw.as_term(a) - rest[0].noisy)
        case "multiply":
            return Sample(a.exact * rest[0].exact, a.noisy * rest[0].noisy)
        case "negate":
            return Sample(-a.exact, -a.noisy)
        case "times":
            return Sample(a.exact * node.meant, a.noisy * encoded_factor(node))
        case "plus":
            return Sample(a.exact + node.meant, a.noisy + node.detail / scale)
        case "divide":
            return Sample(a.exact, a.noisy + draw.rounding(kind.parts) / scale)
        case "stack":
            return Sample(*(np.stack([getattr(x, y) for x in (a, *rest)]) for y in vars(a)))
        case "take":
            return Sample(a.exact[node.detail], a.noisy[node.detail])
        case "relinearize":
            return Sample(a.exact, a.noisy + draw.key_switch(kind.limbs, RELINEARIZATION) / scale)
        case "galois":
            exact, noisy = (clear.galois(kind.context, x, node.detail) for x in (a.exact, a.noisy))
            added = draw.key_switch(kind.limbs, node.detail, hoisted=node in circuit.hoisted)
            return Sample(exact, noisy + added / scale)
        case "matrix":
            return _matrix_product(node, draw, a, rest[0])
        case "bootstrap":
            bent = bootstrapping.bent(a.noisy, is_real=node.detail.is_real)
            return Sample(a.exact, bent + draw.bootstrap(node.detail))
    return a


def _matrix_product(node: Node, draw: _Noise, x: Sample, diagonals: Sample) -> Sample:
    context, steps = node.type.context, node.detail

    def rotate(y: Slots, element: int, is_baby: bool) -> Slots:
        if element == 1:
            return y
        added = draw.key_switch(node.type.limbs, element, hoisted=is_baby)
        scale = (node.operands[0] if is_baby else node).type.scale
        return clear.galois(context, y, element) + added / float(scale)

    return Sample(
        clear.matrix_product(context, steps, diagonals.exact, x.exact),
        clear.matrix_product(context, steps, diagonals.noisy, x.noisy, rotate),
    )
