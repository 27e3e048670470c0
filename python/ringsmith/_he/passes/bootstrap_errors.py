"""Finds the size of a bootstrap's error once, by running its circuit on unencrypted slots."""

import math

import numpy as np

from ringsmith._he import clear, embedding, sparse_keys
from ringsmith._he.bootstrapping import RATIO, bent
from ringsmith._he.graph import Circuit, Node
from ringsmith._he.passes import errors
from ringsmith._he.passes.errors import Sample

_SAMPLES = 2**14  # slots in all the runs together, of which there are at least two


def measured(circuit: Circuit, slots: int, *, is_real: bool) -> tuple[float, float]:
    """The noise and the bias. Every run has the same values, so the bias is what they share."""
    context, random = circuit.context, np.random.default_rng(2)
    generator, runs = context.conventions.generator, max(2, _SAMPLES // context.slots)
    real, imaginary = random.choice([-1.0, 1.0], (2, slots))
    x = np.resize(real if is_real else real + 1j * imaginary, (1, context.slots))
    diagonals: dict[Node, Sample] = {}

    def amend(node: Node, sample: Sample) -> Sample:
        if node.operation == "input":
            return Sample(x, np.repeat(x, runs, axis=0))
        if node.operation == "constant":
            diagonals[node] = sample
        if node.operation != "mod_raise":
            return sample
        deviation = math.sqrt((sparse_keys.WEIGHT + 1) / 12)
        multiples = np.rint(random.normal(0, deviation, (runs, context.n)))
        raised = sample.noisy + RATIO * embedding.slots_of_coefficients(multiples, generator)
        y = clear.matrix_product(context, node.detail, diagonals[node.operands[1]].noisy, raised)
        return Sample(np.zeros_like(x), y)

    samples = errors.samples(circuit, [x], runs, amend)
    last = next(sample for node, sample in samples if node in circuit.results)
    error = last.noisy - bent(x, is_real=is_real)
    variance = np.var(error, axis=0, ddof=1).mean()
    shared = np.mean(np.abs(error.mean(axis=0)) ** 2) - variance / runs
    return math.sqrt(variance), math.sqrt(max(shared, 0))
