"""Runs a module's loops, branches, calls and unencrypted arithmetic while its program is traced.

A tensor is a NumPy array, of objects if it holds ciphertexts or plaintexts.
"""

# ruff: noqa: ANN401

from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import eq, ge, gt, le, lt, ne
from typing import Any

import numpy as np

from ringsmith._api.heir.parsing import Block, Operation, Variable
from ringsmith._base import locations
from ringsmith._base.errors import CompileError, Error

Rule = Callable[..., Any]  # of the Operation and its operands' values

_STEPS = 20_000_000  # the most operations that are run
_DYNAMIC = -(2**63)  # stands for an offset, a size or a stride that is an operand
_DTYPES: dict[str, type] = {
    "i1": np.bool_,
    "index": np.int64,
    **{f"i{bits}": np.dtype(f"int{bits}").type for bits in (8, 16, 32, 64)},
    **{f"f{bits}": np.dtype(f"float{bits}").type for bits in (16, 32, 64)},
}
# By MLIR's numbers for them. Those of floats come twice, and differ only in what they make of NaN.
_PREDICATES = {
    "arith.cmpi": dict(enumerate((eq, ne, lt, le, gt, ge))),
    "arith.cmpf": dict(
        zip([*range(1, 7), *range(8, 14)], (eq, gt, ge, lt, le, ne) * 2, strict=True)
    ),
}
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("addi", "addf"), np.add),
    **dict.fromkeys(("subi", "subf"), np.subtract),
    **dict.fromkeys(("muli", "mulf"), np.multiply),
    **dict.fromkeys(("minsi", "minimumf"), np.minimum),
    **dict.fromkeys(("maxsi", "maximumf"), np.maximum),
    **dict.fromkeys(("extf", "truncf", "trunci", "fptosi"), np.asarray),
    **dict.fromkeys(("index_cast", "extsi", "sitofp"), lambda x: -1 * x if x.dtype == bool else x),
    **dict.fromkeys(("extui", "uitofp"), lambda x: x.view(f"u{x.itemsize}")),
    "negf": np.negative,
    "divf": np.divide,
    "floordivsi": np.floor_divide,
    "ceildivsi": lambda a, b: -(-a // b),
    "divsi": lambda a, b: (a - np.fmod(a, b)) // b,
    "remsi": np.fmod,
    "andi": np.bitwise_and,
    "ori": np.bitwise_or,
    "xori": np.bitwise_xor,
}
_MATH: dict[str, Callable[..., Any]] = {
    "sqrt": np.sqrt,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "exp": np.exp,
    "absf": np.abs,
}


class Interpreter:
    def __init__(self, functions: Mapping[str, Operation], rules: Mapping[str, Rule]) -> None:
        """`rules` has the operations on ciphertexts."""
        self._functions, self._steps = functions, 0
        self._values: dict[Variable, Any] = {}
        self._rules = {**_RULES, **rules}

    def call(self, name: str, arguments: Sequence[Any]) -> list[Any]:
        if not self._functions[name].blocks:
            raise CompileError(f"the function {name} has no body")
        return self._run(self._functions[name].blocks[0], arguments)

    def _run(self, block: Block, arguments: Sequence[Any]) -> list[Any]:
        """The operands of the block's last operation, which returns or yields them."""
        values = self._values
        values.update(zip(block.arguments, arguments, strict=True))
        *operations, last = block.operations
        self._steps += len(block.operations)
        if self._steps > _STEPS:
            raise CompileError(
                f"the program's loops run over {_STEPS:,} operations; let HEIR pack its constants, "
                "with codegen-strategy=fold-when-possible"
            )
        for op in operations:
            operands = [values[x] for x in op.operands]
            results = self._nested(op, operands) if op.name in _NESTED else self._flat(op, operands)
            values.update(zip(op.results, results, strict=False))
        return [values[x] for x in last.operands]

    def _nested(self, op: Operation, operands: list[Any]) -> list[Any]:
        if op.name == "func.call":
            return self.call(op.attributes["callee"], operands)
        if op.name == "scf.if":
            taken = op.blocks[:1] if operands[0] else op.blocks[1:]
            return self._run(taken[0], []) if taken else []
        start, stop, step, *carried = operands
        for index in map(type(start), range(start, stop, max(step, 1))):
            carried = self._run(op.blocks[0], [index, *carried])
        return carried

    def _flat(self, op: Operation, operands: list[Any]) -> list[Any]:
        try:
            return [self._rules.get(op.name, _unsupported)(op, *operands)]
        except Error:
            with locations.at(op.at):  # Entering it for every operation would double the time.
                raise
        except (
            ArithmeticError,
            AttributeError,
            LookupError,
            MemoryError,
            TypeError,
            ValueError,
        ) as error:
            raise CompileError(
                f"{locations.prefix(op.at)}{op.name} cannot be evaluated: {error}"
            ) from None


def _unsupported(op: Operation, *_operands: Any) -> None:
    raise CompileError(f"HEIR's operation {op.name} is not supported")


def _filled(op: Operation, element: Any, extents: Sequence[int]) -> Any:
    given = iter(extents)
    shape = [next(given) if extent < 0 else extent for extent in op.results[0].shape]
    return np.full(shape, element, _dtype(op))


def _dtype(op: Operation) -> type:
    name = op.results[0].element
    if name not in _DTYPES and not name.startswith("!"):
        raise CompileError(f"HEIR's type {name} is not supported")
    return _DTYPES.get(name, object)


def _elementwise(function: Callable[..., Any]) -> Rule:
    return lambda op, *operands: _dtype(op)(function(*operands))


def _selected(_: Operation, test: Any, a: Any, b: Any) -> Any:
    if np.ndim(test):
        return np.where(test, a, b)
    return a if test else b


def _slices(op: Operation, dynamic: Sequence[int]) -> tuple[slice, ...]:
    given: Iterator[int] = iter(dynamic)
    offsets, sizes, strides = (
        [next(given) if x == _DYNAMIC else x for x in op.attributes[f"static_{name}"]]
        for name in ("offsets", "sizes", "strides")
    )
    return tuple(
        slice(offset, offset + size * stride, stride)
        for offset, size, stride in zip(offsets, sizes, strides, strict=True)
    )


def _reshaped(op: Operation, x: Any, *_extents: int) -> Any:
    """Of a slice that keeps all its axes, any number of extents may be unknown."""
    shape = op.results[0].shape
    is_kept = op.name == "tensor.extract_slice" and len(shape) == x.ndim
    return x if is_kept else x.reshape([max(extent, -1) for extent in shape])


def _inserted(tensor: Any, place: tuple[Any, ...], part: Any) -> Any:
    result = tensor.copy()
    result[place] = part.reshape(result[place].shape) if np.ndim(part) else part
    return result


def _compared(op: Operation, a: Any, b: Any) -> Any:
    if not (comparison := _PREDICATES[op.name].get(op.attributes["predicate"])):
        raise CompileError(f"this predicate of {op.name} is not supported")
    return comparison(a, b)


def _store(op: Operation, x: Any, storage: dict[object, Any], *indices: int) -> None:
    storage[op.attributes["site_id"], indices] = x


_NESTED = frozenset({"func.call", "scf.for", "scf.if"})
_RULES: dict[str, Rule] = {
    **{f"arith.{name}": _elementwise(f) for name, f in _ARITHMETIC.items()},
    **{f"math.{name}": _elementwise(f) for name, f in _MATH.items()},
    **dict.fromkeys(_PREDICATES, _compared),
    "arith.constant": lambda op: _dtype(op)(op.attributes["value"]),
    "arith.select": _selected,
    "tensor.empty": lambda op, *extents: _filled(op, 0, extents),
    "tensor.splat": lambda op, x, *extents: _filled(op, x, extents),
    "tensor.from_elements": lambda op, *x: _reshaped(op, np.array(x, _dtype(op))),
    "tensor.extract": lambda _, x, *indices: x[indices],
    "tensor.insert": lambda _, part, x, *indices: _inserted(x, indices, part),
    "tensor.extract_slice": lambda op, x, *dynamic: _reshaped(op, x[_slices(op, dynamic)]),
    "tensor.insert_slice": lambda op, part, x, *dynamic: _inserted(x, _slices(op, dynamic), part),
    "tensor.concat": lambda op, *parts: np.concatenate(parts, op.attributes["dim"]),
    **dict.fromkeys(("tensor.collapse_shape", "tensor.expand_shape"), _reshaped),
    "preprocessing.empty": lambda _: {},
    "preprocessing.store": _store,
    "preprocessing.load": lambda op, storage, *indices: storage[op.attributes["site_id"], indices],
}
