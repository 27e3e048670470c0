"""Runs a traced HE program one operation at a time: in Ringsmith's kernels, or in SEAL.

Both take the operations that the whole program was compiled from, so they share its lazy
relinearization and its baby and giant steps. Neither hoists a rotation.
"""

import functools
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import seal

import ringsmith as rs
from bench.runner import CORES
from ringsmith._api import measurement
from ringsmith._client.constants import Constants
from ringsmith._driver import cached_build, compiler
from ringsmith._driver.compiler import Options, Source
from ringsmith._he import lowering
from ringsmith._he.evaluator import Evaluator
from ringsmith._he.graph import Circuit, Node
from ringsmith._he.interface import Interface
from ringsmith._he.slots import Slots
from ringsmith._runtime.bare_kernel import bundle_of
from ringsmith._schemes import rlwe
from seal_client import Client
from seal_oracle import Native
from setting import Setting

_BATCH_MICROSECONDS = 10_000
_SEAL_RUNS = 5


def flattened(circuit: Circuit) -> Circuit:
    """The same, with each matrix product as its rotations, products and sums."""
    evaluator = Evaluator(circuit.context)
    new: dict[Node, Node] = {}
    for node in circuit.nodes:
        operands = tuple(new[operand] for operand in node.operands)
        if node.operation == "matrix":
            new[node] = _matrix(
                evaluator, operands[0], operands[1], node.detail.elements(circuit.context.n)
            )
        else:
            new[node] = evaluator.record(node.operation, operands, node.type, node.detail)
    return replace(circuit, results=[new[node] for node in circuit.results])


def _matrix(
    evaluator: Evaluator, x: Node, diagonals: Node, elements: Sequence[Sequence[int]]
) -> Node:
    def rotated(a: Node, g: int) -> Node:
        return a if g == 1 else evaluator.galois(a, g)

    (babies, giants), kind = elements, diagonals.type
    sums, repeats = [], kind.context.slots // diagonals.detail.shape[-1]
    for giant, row in zip(giants, diagonals.detail.values, strict=True):
        terms = [
            evaluator.multiply(
                rotated(x, baby), evaluator.constant(values, kind.limbs, kind.scale, lifted=True)
            )
            for baby, values in zip(babies, np.tile(row, repeats), strict=True)
            if values.any()
        ]
        sums.append(rotated(functools.reduce(evaluator.add, terms), giant))
    return functools.reduce(evaluator.add, sums)


def steps(circuit: Circuit) -> list[Node]:
    """The operations on ciphertexts."""
    return [node for node in circuit.nodes if node.operands and node.type.parts > 1]


def time_us(kernel: rs.Kernel, threads: int) -> float:
    """Of a call on the device, with no copy and no Python between the calls."""
    inputs = measurement.random_inputs(kernel)
    return measurement.measure(
        kernel, inputs, threads=threads, batch_us=_BATCH_MICROSECONDS
    ).median_us


class OneByOne:
    """A kernel for each operation. Equal operations share one."""

    def __init__(self, circuit: Circuit, options: Options) -> None:
        def compiled(text: str) -> rs.Kernel:
            return rs.Kernel(cached_build.build(Source(text, "step"), options, cache=True))

        self._circuit = circuit
        self._steps = {node: _alone(circuit, node, options) for node in steps(circuit)}
        texts = list(dict.fromkeys(text for text, _ in self._steps.values()))
        with ThreadPoolExecutor(CORES) as pool:
            self._kernels = dict(zip(texts, pool.map(compiled, texts), strict=True))

    def run(self, client: rs.Client, inputs: Sequence[Any], threads: int) -> tuple[float, Slots]:
        """The sum of the operations' microseconds, and the result. The client has made its keys."""
        upload = next(iter(self._kernels.values())).upload
        values = {
            node: upload(client.encrypt(inputs[node.detail]).residues)
            for node in self._circuit.nodes
            if node.operation == "input"
        }
        for node, (text, interface) in self._steps.items():
            kernel = self._kernels[text]
            keys = [client._keys[key.element].for_use_at(key.limbs) for key in interface.keys]
            values[node] = kernel(
                *(values[operand] for operand in _ciphertexts(node)),
                *(key.operand().on(kernel, 0) for key in keys),
                *Constants(bundle_of(kernel), interface).on(0),
            )
        times = {text: time_us(kernel, threads) for text, kernel in self._kernels.items()}
        (result,) = self._circuit.results
        slots = client.decrypt(rs.Ciphertext(result.type, values[result]))
        return sum(times[text] for text, _ in self._steps.values()), slots


def _ciphertexts(node: Node) -> list[Node]:
    return [operand for operand in dict.fromkeys(node.operands) if operand.type.parts > 1]


def _alone(circuit: Circuit, node: Node, options: Options) -> tuple[str, Interface]:
    """The program of this one operation."""
    inputs = {
        operand: replace(operand, operation="input", operands=(), detail=position)
        for position, operand in enumerate(_ciphertexts(node))
    }
    result = replace(node, operands=tuple(inputs.get(x, x) for x in node.operands))
    step = replace(circuit, inputs=[operand.type for operand in inputs], results=[result])
    return lowering.source(step, compiler.cheap_prime_bits(options)).text, lowering.describe(step)


class Seal:
    """SEAL on one thread, with its own keys. Plaintexts are encoded before the clock starts."""

    def __init__(self, circuit: Circuit) -> None:
        context, self._circuit = circuit.context, circuit
        self._approximate = context.scheme == "ckks"
        self._client = Client(
            Setting(
                context.scheme,
                context.n,
                context.moduli,
                context.special_moduli,
                context.plain_modulus or None,
            )
        )
        self._evaluator = self._client.evaluator
        self._relin_keys = self._client.keys.create_relin_keys()
        elements = {node.detail for node in circuit.nodes if node.operation == "galois"}
        swap = rlwe.conjugation_element(context.n)
        turns = [
            0 if g == swap else rlwe.rotation_steps(context.n, g, context.conventions.generator)
            for g in elements
        ]
        self._galois_keys = self._client.galois_keys(*turns)

    def run(self, inputs: Sequence[Any]) -> tuple[float, Slots]:
        """The sum of the operations' microseconds, and the result."""
        context, total = self._circuit.context, 0.0
        values = {
            node: self._client.encrypt(
                np.broadcast_to(inputs[node.detail], context.slots), node.type.scale
            )
            for node in self._circuit.nodes
            if node.operation == "input"
        }
        for node in steps(self._circuit):
            call, times = self._call(node, *(values.get(x) for x in node.operands)), []
            for _ in range(_SEAL_RUNS):
                start = time.perf_counter()
                values[node] = call()
                times.append(time.perf_counter() - start)
            values[node].scale(node.type.scale)
            total += 1e6 * statistics.median(times)
        decryptor = seal.Decryptor(self._client.context, self._client.keys.secret_key())
        slots = self._client._encoder.decode(decryptor.decrypt(values[self._circuit.results[0]]))
        return total, slots if self._approximate else slots % context.plain_modulus

    def _call(self, node: Node, a: Native, b: Native = None) -> Callable[[], Native]:
        name, evaluator = node.operation, self._evaluator
        if name in {"times", "plus"} or node.operands[-1].type.parts == 1:
            method = {"times": "multiply", "plus": "add", "subtract": "sub"}.get(name, name)
            return functools.partial(getattr(evaluator, f"{method}_plain"), a, self._plain(node, a))
        divide = evaluator.rescale_to_next if self._approximate else evaluator.mod_switch_to_next
        calls = {
            "add": lambda: evaluator.add(a, b),
            "subtract": lambda: evaluator.sub(a, b),
            "negate": lambda: evaluator.negate(a),
            "multiply": lambda: evaluator.square(a) if a is b else evaluator.multiply(a, b),
            "relinearize": lambda: evaluator.relinearize(a, self._relin_keys),
            "galois": lambda: evaluator.apply_galois(a, node.detail, self._galois_keys),
            "divide": lambda: divide(a),
            "drop": lambda: evaluator.mod_switch_to(a, self._level(node.type.limbs)),
        }
        return calls[name]

    def _plain(self, node: Node, a: Native) -> Native:
        if node.operation in {"times", "plus"}:
            scale = node.type.scale / (a.scale() if node.operation == "times" else 1)
            values = node.detail / scale
        else:
            m = node.operands[1]
            constant = m.operands[0] if m.operands else m
            values, scale = constant.detail.values, constant.type.scale
        if not self._approximate:
            return self._client.encode(np.broadcast_to(values, self._circuit.context.slots))
        return self._evaluator.mod_switch_to(
            self._client._encoder.encode(values, scale), a.parms_id()
        )

    def _level(self, limbs: int) -> Native:
        data = self._client.context.first_context_data()
        while data.chain_index() >= limbs:
            data = data.next_context_data()
        return data.parms_id()
