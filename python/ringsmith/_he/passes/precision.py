"""Finds CKKS results that may wrap or drown, and constants that lose their digits.

Only a result can wrap: on the way there, arithmetic modulo Q loses nothing. Whether it may is told
by its interval. Errors are estimated on probes, which are arguments from all over their intervals.
An argument with no interval is probed with values from 1/2 to 1. A warning that rests on that guess
takes more to give, since the real values may be quite different.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ringsmith._he import bootstrapping, embedding
from ringsmith._he.graph import Circuit, Node
from ringsmith._he.passes import errors
from ringsmith._he.passes.errors import Sample
from ringsmith._he.passes.findings import Finding
from ringsmith._he.passes.intervals import Bounds
from ringsmith._he.slots import Slots
from ringsmith._he.types import Interval, Type, headroom_bits

_DROWNED = 0.05  # the share of a result's size at which its error is reported
_NEGLIGIBLE = 1e-4  # an error that is never reported on a guess
_CANCELLED = 1e-14  # what floats leave of terms that cancel, as a share of their size
_CONSTANT_ERROR = 2.0**-10  # the share of a constant that encoding may round away
# Values of size 1 times a constant are mostly noise below this many deviations of a rescaling's.
_LEAST_DEVIATIONS = 256
_SMALL = 0.01  # A larger constant is not to blame for the noise of a small scale.
# A scale is reported once it has grown by this many bits, and leaves fewer than that many.
_GROWN_BITS, _LEFT_BITS = 3, 10
# Only some probes reach the values at which errors grow fastest.
_PROBE_MARGIN = 2
_PROBED_SLOTS = 2048  # of a program whose slots are all alike


@dataclass
class Estimate:
    """What runs of a circuit showed."""

    errors: dict[Node, float] = field(default_factory=dict)
    expected: dict[Node, float] = field(default_factory=dict)  # the same, with less of a margin
    results: dict[Node, Sample] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    largest: float = 0  # of all the values on the way


def probed(circuit: Circuit, claims: Mapping[Node, Interval], watched: set[Node]) -> Estimate:
    """Estimate the errors of the watched nodes and of the results, for any arguments."""
    context, random = circuit.context, np.random.default_rng(1)
    crosses = any(node.operation in {"galois", "constant"} for node in circuit.nodes)
    width = context.slots if crosses else min(context.slots, _PROBED_SLOTS)
    is_stated = any(kind.interval for kind in circuit.inputs)
    runs = min(max(2**14 // width, 8), 64) if is_stated else min(max(2**11 // width, 2), 64)
    guessed = _guessed(circuit, claims)

    def amend(node: Node, sample: Sample) -> Sample:
        """Keep the probes to what `within` says."""
        if node not in claims:
            return sample
        low, high = claims[node]
        if _rests_on(node, guessed, circuit):
            values = probe((low, high), random, runs, width)
        else:
            values = np.clip(sample.exact.real, low, high)
        return Sample(values, sample.noisy - sample.exact + values)

    arguments = [probe(kind.interval, random, runs, width) for kind in circuit.inputs]
    found = _estimate(circuit, errors.samples(circuit, arguments, runs, amend), watched, guessed)
    margin = _PROBE_MARGIN if is_stated else 1
    found.errors = {node: margin * error for node, error in found.errors.items()}
    return found


def simulated(circuit: Circuit, arguments: Sequence[Slots], watched: set[Node]) -> Estimate:
    """The same, for these arguments."""
    runs = min(max(2**17 // circuit.context.slots, 12), 256)
    rows = [values[np.newaxis] for values in arguments]
    return _estimate(circuit, errors.samples(circuit, rows, runs), watched, set())


def probe(interval: Interval | None, random: np.random.Generator, runs: int, width: int) -> Slots:
    """By turns: all over the interval, at either end by chance, at the top, at the bottom."""
    shares = random.random((runs, width))
    if interval is None:
        return (1 + shares) / 2
    shares[1::4], shares[2::4], shares[3::4] = shares[1::4] > 0.5, 1, 0
    return interval[0] + shares * (interval[1] - interval[0])


def _guessed(circuit: Circuit, claims: Mapping[Node, Interval]) -> set[Node]:
    """The nodes whose size is not known."""
    guessed: set[Node] = set()
    for node in circuit.nodes:
        if node not in claims and _rests_on(node, guessed, circuit):
            guessed.add(node)
    return guessed


def _rests_on(node: Node, guessed: set[Node], circuit: Circuit) -> bool:
    if node.operation == "input":
        return circuit.inputs[node.detail].interval is None
    return not guessed.isdisjoint(node.operands)


def _estimate(
    circuit: Circuit, samples: Iterator[tuple[Node, Sample]], watched: set[Node], guessed: set[Node]
) -> Estimate:
    found, sizes, losses = Estimate(), {}, {}
    factors = _factors(circuit)
    is_real = True
    for node, sample in samples:
        is_real = is_real and not np.iscomplexobj(sample.exact)
        sizes[node] = float(np.abs(sample.exact).max())
        if node.operation == "constant":
            losses[node] = float(np.abs(sample.noisy - sample.exact).max())
        if node in watched or node in circuit.results:
            found.errors[node], found.expected[node] = sample.errors(real=is_real)
        if node in circuit.results:
            found.results[node] = sample
        if node.operation == "bootstrap":
            found.findings += _beyond_bootstrap(node, sample.exact, is_guess=node in guessed)
        if node.operation in {"times", "multiply", "matrix"}:
            size = None if node in guessed else sizes[node.operands[0]]
            if message := _lost_digits(node, size, losses, is_factor=node in factors):
                found.findings.append(Finding(message, node.at))
    found.largest = max(sizes.values())
    return found


def _beyond_bootstrap(node: Node, values: Slots, *, is_guess: bool) -> Iterator[Finding]:
    size = max(size_of(values.real), size_of(values.imag))
    if size > bootstrapping.SLACK:
        guess = "with no interval stated, even for arguments of size 1 " * is_guess
        yield Finding(
            f"{guess}a value that is bootstrapped here is {size:.3g} times too large for its "
            "interval, which is [-1, 1] if none is known, so it loses its precision; state the "
            "arguments' intervals, or say .within(low, high) of this value",
            node.at,
        )


def _factors(circuit: Circuit) -> set[Node]:
    """The nodes whose errors are later multiplied by a ciphertext's values."""
    factors: set[Node] = set()
    for node in reversed(circuit.nodes):
        if node in factors or (node.operation == "multiply" and node.operands[1].type.parts > 1):
            factors.update(node.operands)
    return factors


def _lost_digits(
    node: Node, size: float | None, losses: Mapping[Node, float], *, is_factor: bool
) -> str | None:
    """What is wrong with a product by a constant, whose other factor has this size if known."""
    context, source = node.type.context, node.operands[-1]
    scale = node.type.scale / node.operands[0].type.scale
    if node.operation == "times" and scale > 1 and node.meant != 1:
        largest, lost = abs(node.meant), abs(errors.encoded_factor(node) - node.meant)
        name = f"{node.meant:g}"
    elif source.operation == "constant":
        largest, lost = float(np.abs(source.detail.values).max()), losses[source]
        name = f"a constant of at most {largest:g}"
    else:
        return None
    rescaling = errors.rounding_deviation(context) / context.scale
    matters = size is None or lost * size > _LEAST_DEVIATIONS * rescaling
    remedy = (
        "raise the scale, or multiply the values by a larger constant that is divided out later"
    )
    if matters and lost > _CONSTANT_ERROR * largest:
        kept = f"loses its digits, all but {math.log2(max(largest / lost, 1)):.0f} bits,"
        fate = "rounds to 0" if lost >= largest else kept
        return f"{name} {fate} at a scale of 2^{math.log2(scale):.0f}; {remedy}"
    if size is None and is_factor and 0 < largest < min(_LEAST_DEVIATIONS * rescaling, _SMALL):
        return (
            f"the coefficient {name.removeprefix('a constant ')} loses its digits in noise of "
            f"{rescaling:.1g}, which a later product magnifies unless its values are small; state "
            "the arguments' intervals to find out, and give a polynomial as a Chebyshev series"
        )
    return None


def size_of(values: Slots) -> float:
    """The largest value, which is infinite if a float has overflowed on the way."""
    size = float(np.abs(values).max())
    return math.inf if math.isnan(size) else size


def room(kind: Type) -> float:
    """The size that a coefficient of the values' polynomial may have."""
    return float(2 ** min(headroom_bits(kind), 500))


def wraps(kind: Type, values: Slots, error: float = 0) -> bool:
    """Whether these slots, or any run of them, do not fit."""
    if not room(kind) <= (size := size_of(values) + error) < math.inf:
        return size == math.inf
    coefficients = embedding.coefficients_of_slots(values, kind.context.conventions.generator)
    return bool(np.abs(coefficients).max() + error >= room(kind))


def too_large(result: Node, what: str) -> Finding:
    kind = result.type
    return Finding(
        f"{what}, but at a scale of 2^{math.log2(kind.scale):.0f} its modulus holds values only up "
        f"to {room(kind):.3g}, beyond which it wraps; widen the first prime, add a prime, or "
        "lower the scale",
        result.at,
    )


def drowned(result: Node, estimate: Estimate, condition: str = "") -> Iterator[Finding]:
    size, error = size_of(estimate.results[result].exact), estimate.errors[result]
    is_zero = size <= _CANCELLED * estimate.largest  # and so has no digits to lose
    if error > _DROWNED * size and (not is_zero or error > _NEGLIGIBLE):
        yield Finding(
            f"{condition}the result may drown in noise: its error may reach {error:.2g}, against "
            f"values of up to {size:.3g}; raise the scale, or give a polynomial as a Chebyshev "
            "series, and let rs.simulate show where the error grows",
            result.at,
        )


def doubts(
    circuit: Circuit, result: Node, bounds: Bounds | None, estimate: Estimate
) -> Iterator[Finding]:
    """What may go wrong with a result, for any arguments."""
    kind, values, error = result.type, estimate.results[result].exact, estimate.errors[result]
    size = size_of(values)
    usual = max(circuit.context.scale, *(argument.scale for argument in circuit.inputs))
    guess = "with no interval stated, even for arguments of size 1 "
    if bounds is not None:
        # No coefficient is larger than the mean size of the slots.
        if bounds.size.mean() + min(error, bounds.size.max()) >= room(kind):
            yield too_large(result, f"the result may reach {bounds.size.max():.3g}")
        else:
            yield from drowned(result, estimate)
    elif wraps(kind, values):
        yield too_large(result, f"{guess}the result reaches {size:.3g}")
    elif math.log2(kind.scale / usual) > _GROWN_BITS and headroom_bits(kind) < _LEFT_BITS:
        yield Finding(
            f"the result's scale has grown to 2^{math.log2(kind.scale):.0f}, so it wraps if its "
            f"values pass {room(kind):.3g}; make the primes after the first as wide as the scale, "
            "or state the arguments' intervals",
            result.at,
        )
    elif error > _NEGLIGIBLE:
        yield from drowned(result, estimate, guess)
