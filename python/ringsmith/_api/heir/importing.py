"""Records the server's function of a HEIR module.

HEIR's rescalings, modulus switches and relinearizations are left out, and placed again by the
passes. Its vectors are repeated to fill the slots, as its clients repeat theirs.
"""

# ruff: noqa: ANN401

import json
import math
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev

from ringsmith._api.heir import parsing
from ringsmith._api.heir.interpreter import Interpreter, Rule
from ringsmith._api.heir.parsing import Operation
from ringsmith._api.other_libraries import from_lattigo
from ringsmith._base import locations
from ringsmith._base.errors import CompileError, ParameterError
from ringsmith._circuits import matrices, series
from ringsmith._circuits.bootstrap import bootstrap
from ringsmith._he.recording import Recorder, Recording, Value
from ringsmith._he.slots import Slots
from ringsmith._he.types import Context, Type

_DIALECTS = "ckks.", "bgv.", "lwe.r"  # the last one's are radd, rmul and so on
_ARITHMETIC = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_LEFT_OUT = "relinearize", "rescale", "modulus_switch", "level_reduce"


@dataclass(frozen=True)
class _Plaintext:
    slots: Slots


@dataclass(frozen=True)
class _Transform:
    diagonals: dict[int, Slots]
    ratio: float  # of baby steps to giant steps, which Lattigo aims at


def recorded(text: str, name: str, context: Context | None) -> tuple[Recording, set[int]]:
    """The program, and the Galois elements for which HEIR's client makes keys."""
    module = parsing.module(text, name)
    context = _checked(module, name, context or _own_context(module, name))
    operations = [op for block in module.blocks for op in block.operations]
    functions = {op.attributes["sym_name"]: op for op in operations if op.name == "func.func"}
    entry = _entry(functions, name)
    marks = entry.attributes.get("arg_attrs", [])
    zeros = sum("client.enc_zero_arg" in each for each in marks)  # They come last.
    parameters = entry.blocks[0].arguments[: -zeros or None]
    shapes = [x.shape for x in parameters]
    with locations.at(entry.at):
        types = [_type(context, x.element) for x in parameters]
    flat = [kind for kind, shape in zip(types, shapes, strict=True) for _ in np.ndindex(shape)]
    tracer = _Tracer(Recorder(context, flat, bootstrap))
    inputs = (tracer.recorder.record("input", detail=i) for i in range(len(flat)))
    arguments = [np.fromiter(inputs, object, math.prod(s)).reshape(s)[()] for s in shapes]
    arguments += [np.ravel(arguments[0])[0] * 0] * zeros
    try:
        returned = Interpreter(functions, tracer.rules()).call(
            entry.attributes["sym_name"], arguments
        )
    except RecursionError:
        raise CompileError(f"{name}: its calls nest too deep") from None
    results = [x for each in returned for x in np.ravel(each)]
    if not results or not all(isinstance(x, Value) for x in results):
        raise CompileError(f"{name}: the server's function must return only ciphertexts")
    return Recording(entry.attributes["sym_name"], results, len(results) > 1), tracer.elements


def _own_context(module: Operation, name: str) -> Context:
    """Only HEIR's Lattigo client takes the module's primes."""
    stated = module.attributes.get("ckks.schemeParam")
    if stated is None or "backend.lattigo" not in module.attributes:
        raise ParameterError(
            f"{name} is not for Lattigo's CKKS, so its client chooses the primes; "
            "give rs.compile that client's context=, such as rs.from_openfhe makes"
        )
    found = {key: json.loads(x) for key, x in re.findall(r"(\w+) = (\d+|\[[\d, ]*\])", stated)}
    parameters = {
        "LogN": found["logN"],
        "Q": found["Q"],
        "P": found.get("P", []),
        "LogDefaultScale": found["logDefaultScale"],
    }
    slots = module.attributes.get("scheme.requested_slot_count")
    return from_lattigo(json.dumps(parameters, separators=(",", ":")).encode(), slots=slots)


def _checked(module: Operation, name: str, context: Context) -> Context:
    if ("ckks.schemeParam" in module.attributes) != (context.scheme == "ckks") or context.manual:
        raise ParameterError(f"{name} needs a context of its own scheme in automatic mode")
    t = re.search(r"plaintextModulus = (\d+)", module.attributes.get("bgv.schemeParam", ""))
    if t and int(t[1]) != context.plain_modulus:
        raise ParameterError(f"{name} computes modulo {t[1]}, but {context!r} does not")
    slots = module.attributes.get("scheme.requested_slot_count", 1)
    if slots > min(context.slots, context.n // 2):
        raise ParameterError(f"{name} rotates {slots} slots, which {context!r} does not have")
    return context


def _entry(functions: dict[str, Operation], name: str) -> Operation:
    for role in ("entry", "server.evaluate"):
        found = [
            function
            for function in functions.values()
            if function.blocks
            and role in function.attributes.get("heir.interface", {}).get("roles", [])
        ]
        if len(found) == 1:
            return found[0]
    raise CompileError(f"{name} must have one function whose heir.interface has the role entry")


def _type(context: Context, element: str) -> Type:
    """HEIR's Lattigo client encrypts at the default scale on any level."""
    chain = re.search(r"elements = <([^>]*)>, current = (\d+)", element)
    if not element.startswith("!lwe.lwe_ciphertext") or not chain:
        raise CompileError("an argument is not encrypted; mark it as secret, or make it a constant")
    limbs = int(chain[2]) + 1
    if limbs == len(chain[1].split(",")):
        return context.ciphertext()
    is_free = context.scheme == "ckks" and context.conventions.scales == "any"
    return context.ciphertext(limbs=limbs, scale=context.scale if is_free else None)


class _Tracer:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder, self._context = recorder, recorder.context
        self.elements: set[int] = set()

    def rules(self) -> dict[str, Rule]:
        scheme: dict[str, Rule] = {
            **{name: self._binary(f) for name, f in _ARITHMETIC.items()},
            **{f"{name}_plain": self._binary(f) for name, f in _ARITHMETIC.items()},
            **dict.fromkeys(_LEFT_OUT, lambda _, x: x),
            "rotate": self._rotated,
            "rotate_cols": self._rotated,
            "negate": lambda _, x: -x,
        }
        others: dict[str, Rule] = {
            "lwe.rlwe_encode": lambda _, x: _Plaintext(self._repeated(x)),
            "kernel.prepare_linear_transform": _prepared,
            "kernel.apply_linear_transform": self._transformed,
            "kernel.eval_chebyshev": _chebyshev,
        }
        named = {dialect + name: rule for dialect in _DIALECTS for name, rule in scheme.items()}
        return {name: self._located(rule) for name, rule in (named | others).items()}

    def _located(self, rule: Rule) -> Rule:
        def located(op: Operation, *operands: Any) -> Any:
            self.recorder.at = op.at
            return rule(op, *operands)

        return located

    def _binary(self, function: Callable[[Any, Any], Value]) -> Rule:
        def rule(_: Operation, a: Value | _Plaintext, b: Value | _Plaintext) -> Value:
            if isinstance(a, Value):
                return function(a, b if isinstance(b, Value) else b.slots)
            assert isinstance(b, Value)
            return -b + a.slots if function is operator.sub else function(b, a.slots)

        return rule

    def _repeated(self, x: Any) -> Slots:
        """One number that fills the slots may need no level."""
        flat = _widened(np.ravel(x))
        return np.asarray(flat[0]) if np.ptp(flat) == 0 else np.resize(flat, self._context.slots)

    def _rotated(self, op: Operation, x: Value, steps: int | None = None) -> Value:
        element = self._element(op.attributes["static_shift"] if steps is None else steps)
        return x.then("galois", element) if element != 1 else x

    def _transformed(self, _: Operation, x: Value, transform: _Transform) -> Value:
        offsets, half = list(transform.diagonals), self._context.n // 2
        count = _baby_steps(offsets, len(transform.diagonals[offsets[0]]), transform.ratio)
        for offset in offsets:
            self._element(offset % count)
            self._element(offset - offset % count)
        stride = math.gcd(half, *(offset - offsets[0] for offset in offsets))
        babies = max(count // stride, 1)
        return matrices.by_diagonals(x, transform.diagonals, period=half, babies=babies)

    def _element(self, steps: int) -> int:
        """Notes that the client has its key."""
        element = pow(self._context.conventions.generator, int(steps), 2 * self._context.n)
        self.elements.add(element)
        return element


def _widened(x: Slots) -> Slots:
    return x.astype(np.result_type(x, np.int64))


def _prepared(op: Operation, rows: Slots) -> _Transform:
    offsets = op.attributes["diagonal_indices"]
    sources = op.attributes.get("source_row_indices") or range(len(offsets))
    ratio = re.search(r"log_bsgs_ratio = (-?\d+)", op.results[0].element)
    diagonals = {
        k % rows.shape[-1]: _widened(rows[i]) for k, i in zip(offsets, sources, strict=True)
    }
    bits = int(ratio[1]) if ratio else 0
    return _Transform(diagonals, 2.0**bits if bits >= 0 else math.inf)


def _baby_steps(offsets: Sequence[int], width: int, ratio: float) -> int:
    """Lattigo's count: the last power of two at which the baby steps keep within the ratio."""
    for count in (1 << bit for bit in range(width.bit_length() - 1) if ratio < math.inf):
        babies = len({offset % count for offset in offsets}) - 1
        giants = len({offset // count for offset in offsets}) - 1
        if babies and babies >= ratio * giants:
            return count if babies == ratio * giants else max(count // 2, 1)
    return 1


def _chebyshev(op: Operation, x: Value) -> Value:
    return x.then("function", series.of_series(Chebyshev(op.attributes["coefficients"])))
