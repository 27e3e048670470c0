"""Parses HEIR's text. `heir-opt` checks it and prints MLIR's generic form, which xDSL reads."""

import functools
import importlib.util
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from xdsl import ir
from xdsl.context import Context
from xdsl.dialects import builtin
from xdsl.parser import Parser
from xdsl.utils.exceptions import ParseError

from ringsmith._base.errors import CompileError
from ringsmith._base.locations import Location
from ringsmith._base.text import excerpt

_OPTIONS = (
    "--lower-affine",
    "--mlir-print-op-generic",
    "--mlir-print-debuginfo",
    "--mlir-print-local-scope",
)


@dataclass(frozen=True, eq=False)
class Variable:
    """An SSA value."""

    shape: tuple[int, ...]  # An extent that is known only when the program runs is negative.
    element: str  # its type, or that of a tensor's elements


@dataclass(frozen=True)
class Block:
    arguments: list[Variable]
    operations: list["Operation"]


@dataclass(frozen=True)
class Operation:
    name: str
    operands: list[Variable]
    results: list[Variable]
    attributes: dict[str, Any]  # as Python's values; one of HEIR's own is the text in its brackets
    blocks: list[Block]
    at: Location | None


def module(text: str, name: str) -> Operation:
    context = Context(allow_unregistered=True)
    context.load_dialect(builtin.Builtin)
    try:
        return _Converter(name).operation(Parser(context, _generic(text, name)).parse_module())
    except ParseError as error:
        raise CompileError(f"{name}: {excerpt(error.msg)}") from None


def _generic(text: str, name: str) -> str:
    package = importlib.util.find_spec("heir")
    tool = Path((package and package.origin) or "").with_name("heir-opt")
    try:
        done = subprocess.run(
            [tool, *_OPTIONS], input=text.encode(), capture_output=True, check=False
        )
    except OSError as error:
        raise CompileError(f"cannot run {tool}: {error.strerror}") from None
    if done.returncode:
        first = done.stderr.decode(errors="replace").partition("\n")[0].removeprefix("<stdin>:")
        raise CompileError(f"{name}:{excerpt(first)}; is it of the installed release of heir_py?")
    return done.stdout.decode()


class _Converter:
    """Makes plain objects of xDSL's."""

    def __init__(self, file: str) -> None:
        self._file, self._variable = file, functools.cache(_variable)

    def operation(self, op: ir.Operation) -> Operation:
        name = op.op_name.data if isinstance(op, builtin.UnregisteredOp) else op.name
        operands, results = (list(map(self._variable, x)) for x in (op.operands, op.results))
        attributes = {key: _plain(x) for key, x in (op.attributes | op.properties).items()}
        blocks = [self._block(block) for region in op.regions for block in region.blocks]
        place, at = op.location, None
        if isinstance(place, builtin.FileLineColLoc):
            at = Location(self._file, place.line.data, place.column.data)
        return Operation(name, operands, results, attributes, blocks, at)

    def _block(self, block: ir.Block) -> Block:
        return Block(list(map(self._variable, block.args)), list(map(self.operation, block.ops)))


def _variable(value: ir.SSAValue) -> Variable:
    if isinstance(value.type, builtin.TensorType):
        return Variable(value.type.get_shape(), str(value.type.element_type))
    return Variable((), str(value.type))


def _plain(x: ir.Attribute) -> Any:  # noqa: ANN401, PLR0911
    match x:
        case builtin.IntegerAttr() | builtin.FloatAttr() | builtin.UnregisteredAttr():
            return x.value.data
        case builtin.StringAttr():
            return x.data
        case builtin.SymbolRefAttr():
            return x.root_reference.data
        case builtin.DenseArrayBase():
            return list(x.get_values())
        case builtin.DenseIntOrFPElementsAttr():
            return np.array(x.get_values()).reshape(x.get_shape())
        case builtin.ArrayAttr():
            return list(map(_plain, x.data))
        case builtin.DictionaryAttr():
            return {key: _plain(each) for key, each in x.data.items()}
    return x
