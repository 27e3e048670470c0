"""Reads an ONNX file, and runs its graph on NumPy's arrays or on tensors."""

# ruff: noqa: ANN401 - An operand is an array or a tensor, and `onnx` has no types for its messages.

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator

from ringsmith._api.networks.operators import FLOATS, OPERATORS, Node
from ringsmith._base import files, limits
from ringsmith._base.errors import CompileError, Error, FileError
from ringsmith._base.files import PathName
from ringsmith._base.text import excerpt
from ringsmith._he.packing import Shape, checked_shape

_LEAST_OPSET = 11  # Slice and Pad have had their present operands since then.
_STANDARD = ("", "ai.onnx")
_OF_SHAPES = ("Shape", "Size")

# Computes a node from the values so far, by their names. It may replace those by equal ones.
Step = Callable[[Node, dict[str, Any]], Any]


def computed(node: Node, values: dict[str, Any]) -> Any:
    with np.errstate(all="ignore"):
        return OPERATORS[node.operator].compute(node, *map(values.get, node.inputs))


class Model:
    """A graph with static shapes. Whatever does not depend on its inputs is a constant."""

    def __init__(self, path: PathName) -> None:
        self.path = os.fspath(path)
        with _Refusing(f"{self.path} is not a whole ONNX model", FileError):
            self._proto = _load(path)
            graph = self._proto.graph
            self.constants = {x.name: _widened(numpy_helper.to_array(x)) for x in graph.initializer}
        with _Refusing(self.path):
            self._opsets = {each.domain: each.version for each in self._proto.opset_import}
            if (opset := max(self._opsets.get(x, 0) for x in _STANDARD)) < _LEAST_OPSET:
                raise CompileError(f"its opset is {opset}; export it with {_LEAST_OPSET} or later")
            self.inputs = {x.name: _shape(x) for x in graph.input if x.name not in self.constants}
        self.outputs = [output.name for output in graph.output]
        self.nodes: list[Node] = []  # those that depend on an input
        self._read_nodes()

    def run(self, inputs: Sequence[Any], step: Step = computed) -> list[Any]:
        values = self.constants | dict(zip(self.inputs, inputs, strict=True))
        for node in self.nodes:
            with self._at(node):
                values[node.output] = step(node, values)
        return [values[name] for name in self.outputs]

    def _read_nodes(self) -> None:
        """A run on zeros gives the shapes, from which exporters compute further constants."""
        values = self.constants | {name: np.zeros(shape) for name, shape in self.inputs.items()}
        for number, proto in enumerate(self._proto.graph.node, 1):
            outputs = list(filter(None, proto.output))
            node = Node(number, proto.name, proto.op_type, list(proto.input), outputs, 0, {})
            with self._at(node):
                if proto.domain not in _STANDARD:
                    raise CompileError(f"operators of the domain {proto.domain} are not supported")
                varying = [i for i, x in enumerate(node.inputs) if x and x not in self.constants]
                if not varying or node.operator in _OF_SHAPES:
                    self.constants |= self._folded(proto, values)
                    values |= self.constants
                    continue
                _require_support(node, varying)
                node.attributes = {each.name: _value(each) for each in proto.attribute}
                for each in (replace(node, part=part) for part in range(len(outputs))):
                    values[each.output] = computed(each, values)
                    checked_shape(np.shape(values[each.output]))
                    self.nodes.append(each)
        if fixed := [name for name in self.outputs if name in self.constants]:
            raise CompileError(f"{self.path}: the output {excerpt(fixed[0])} depends on no input")

    def _folded(self, proto: Any, values: dict[str, Any]) -> dict[str, Any]:
        if any(each.HasField("g") or each.HasField("sparse_tensor") for each in proto.attribute):
            raise CompileError("a subgraph or a sparse tensor is not supported")
        given = {name: values[name] for name in proto.input if name}
        results = ReferenceEvaluator(proto, opsets=self._opsets).run(None, given)
        return dict(zip(proto.output, map(_widened, results), strict=False))

    def _at(self, node: Node) -> "_Refusing":
        name = f" {excerpt(node.name)}" if node.name else ""
        where = f"{self.path}:{node.number}: the {excerpt(node.operator)} node{name}"
        return _Refusing(where)


def _load(path: PathName) -> Any:
    """`onnx` refuses external data that lies outside the model's folder, even by way of a link."""
    proto = onnx.load_model_from_string(files.read_bytes(path, limits.MODEL_BYTES))
    onnx.load_external_data_for_model(proto, str(Path(path).absolute().parent))
    onnx.checker.check_model(proto)
    return proto


@dataclass(frozen=True)
class _Refusing:
    """A model can hold anything, so whatever goes wrong in using one is the model's fault."""

    what: str
    kind: type[Error] = CompileError

    def __enter__(self) -> None:
        pass

    def __exit__(self, _class: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, FileError):
            cause = error if isinstance(error, Error) else excerpt(str(error) or repr(error))
            raise self.kind(f"{self.what}: {cause}") from error


def _shape(given: Any) -> Shape:
    kind, name = given.type.tensor_type, excerpt(given.name)
    if kind.elem_type not in FLOATS:
        raise CompileError(f"the input {name} is not a tensor of floats")
    extents = [axis.dim_value or axis.dim_param or "?" for axis in kind.shape.dim]
    if not all(isinstance(extent, int) and extent > 0 for extent in extents):
        raise CompileError(
            f"the input {name} has the dynamic shape {excerpt(extents)}; export the model with "
            "fixed sizes, its batch's too"
        )
    return checked_shape(extents)


def _require_support(node: Node, varying: Sequence[int]) -> None:
    if node.operator not in OPERATORS:
        raise CompileError(f"this operator is not supported; these are: {', '.join(OPERATORS)}")
    if varying[-1] >= OPERATORS[node.operator].encrypted:
        name = excerpt(node.inputs[varying[-1]])
        raise CompileError(f"its operand {name} must be a constant, but depends on an input")
    if len(node.outputs) > 1 and not OPERATORS[node.operator].has_parts:
        raise CompileError("only its first output is supported")


def _value(attribute: Any) -> Any:
    value = onnx.helper.get_attribute_value(attribute)
    return value.decode() if isinstance(value, bytes) else value


def _widened(values: Any) -> Any:
    array = np.asarray(values)
    return array if array.dtype.kind in "biu" else array.astype(np.float64)
