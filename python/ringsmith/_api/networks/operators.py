"""ONNX's operators in NumPy's terms, so that each serves the samples and the tensors alike."""

# ruff: noqa: ANN401 - An operand is an array or a tensor.

import functools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto
from scipy import special

from ringsmith._api.networks import windows
from ringsmith._base.errors import CompileError

FLOATS = (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16, TensorProto.BFLOAT16)


@dataclass(eq=False)
class Node:
    number: int  # from 1, in the graph's order
    name: str
    operator: str
    inputs: list[str]  # "" for one that is left out
    outputs: list[str]
    part: int  # which of those it computes
    attributes: dict[str, Any]
    _kept: list[Any] = field(default_factory=list, init=False)

    @property
    def output(self) -> str:
        return self.outputs[self.part]

    def get(self, name: str, default: Any = None) -> Any:
        return self.attributes.get(name, default)

    def once(self, make: Callable[[], Any]) -> Any:
        """What depends only on shapes and weights is made once for all the samples."""
        self._kept = self._kept or [make()]
        return self._kept[0]


class Operator(NamedTuple):
    compute: Callable[..., Any]  # of the node and its operands
    encrypted: float = 1  # how many of the first operands may depend on the model's input
    has_parts: bool = False  # whether it may have several outputs
    is_activation: bool = False  # whether it is approximated on its operand's interval


def _plain(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda _node, *operands: function(*operands)


def _by_channel(values: Any, x: Any) -> Any:
    return np.reshape(values, (-1, *[1] * (x.ndim - 2)))


def _conv(node: Node, x: Any, weights: Any, bias: Any = None) -> Any:
    y = node.once(lambda: windows.Convolution(x.shape, weights, node.attributes))(x)
    return y if bias is None else y + _by_channel(bias, y)


def _average_pool(node: Node, x: Any) -> Any:
    matrix, shape = node.once(lambda: windows.average(x.shape, node.attributes))
    return (matrix @ x.ravel()).reshape(shape)


def _max_pool(node: Node, x: Any) -> Any:
    return x.ravel()[node.once(lambda: windows.candidates(x.shape, node.attributes))].max(-1)


def _gemm(node: Node, a: Any, b: Any, c: Any = None) -> Any:
    y = node.get("alpha", 1) * (
        (a.T if node.get("transA") else a) @ (b.T if node.get("transB") else b)
    )
    return y if c is None else y + node.get("beta", 1) * c


def _batch_normalization(node: Node, x: Any, *statistics: Any) -> Any:
    if node.get("training_mode"):
        raise CompileError("it is in training mode; export the model after calling its eval()")
    scale, bias, mean, variance = (_by_channel(each, x) for each in statistics)
    return (x - mean) * (scale / np.sqrt(variance + node.get("epsilon", 1e-5))) + bias


def _pad(node: Node, x: Any, pads: Any, value: Any = None, axes: Any = None) -> Any:
    """A negative width cuts."""
    widths, mode = np.zeros((x.ndim, 2), int), node.get("mode", "constant")
    widths[slice(None) if axes is None else axes] = pads.reshape(2, -1).T
    cut = x[tuple(slice(max(-low, 0), high if high < 0 else None) for low, high in widths)]
    fill = {"constant_values": value.item()} if mode == "constant" and value is not None else {}
    return np.pad(cut, widths.clip(0), mode, **fill)


def _slice(_node: Node, x: Any, starts: Any, ends: Any, *rest: Any) -> Any:
    axes, steps = (*rest, None, None)[:2]
    key = [slice(None)] * x.ndim
    for i, (start, end) in enumerate(zip(starts, ends, strict=True)):
        key[i if axes is None else axes[i]] = slice(start, end, 1 if steps is None else steps[i])
    return x[tuple(key)]


def _split(node: Node, x: Any, sizes: Any = None) -> Any:
    """Without sizes, the last part may be shorter than the others."""
    axis, count = node.get("axis", 0), len(node.outputs)
    sizes = node.get("split", [-(-x.shape[axis] // count)] * count) if sizes is None else sizes
    start = sum(sizes[: node.part])
    return np.take(x, range(x.shape[axis])[start : start + sizes[node.part]], axis)


def _expand(_node: Node, x: Any, shape: Any) -> Any:
    return np.broadcast_to(x, np.broadcast_shapes(x.shape, tuple(shape)))


def _cast(node: Node, x: Any) -> Any:
    if node.get("to") not in FLOATS:
        raise CompileError("only a cast to floats is supported")
    return x


def _reshape(node: Node, x: Any, shape: Any) -> Any:
    keeps = not node.get("allowzero")
    return x.reshape([x.shape[i] if keeps and not size else size for i, size in enumerate(shape)])


def _axes(node: Node, axes: Any) -> tuple[int, ...] | None:
    """They were an attribute before they became an operand."""
    return tuple(map(int, node.get("axes", ()) if axes is None else axes)) or None


def _reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    def reduce(node: Node, x: Any, axes: Any = None) -> Any:
        if _axes(node, axes) is None and node.get("noop_with_empty_axes"):
            return x
        return function(x, _axes(node, axes), keepdims=bool(node.get("keepdims", 1)))

    return reduce


def _power(_node: Node, x: Any, exponent: Any) -> Any:
    if exponent.size != 1 or exponent.item() < 0 or exponent.item() % 1:
        raise CompileError("only a whole exponent from 0 up is supported")
    return x ** int(exponent.item())


def _gelu(node: Node, x: Any) -> Any:
    if node.get("approximate") == "tanh":
        return x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2
    return x * special.ndtr(x)


_ALL = math.inf
_activation = functools.partial(Operator, is_activation=True)

OPERATORS = {
    "Add": Operator(_plain(operator.add), _ALL),
    "AveragePool": Operator(_average_pool),
    "BatchNormalization": Operator(_batch_normalization),
    "Cast": Operator(_cast),
    "Concat": Operator(lambda node, *parts: np.concatenate(parts, node.get("axis")), _ALL),
    "Conv": Operator(_conv),
    "Div": Operator(_plain(operator.truediv)),
    "Erf": _activation(_plain(special.erf)),
    "Expand": Operator(_expand),
    "Flatten": Operator(lambda node, x: x.reshape(math.prod(x.shape[: node.get("axis", 1)]), -1)),
    "Gather": Operator(lambda node, x, indices: np.take(x, indices, node.get("axis", 0))),
    "Gelu": _activation(_gelu),
    "Gemm": Operator(_gemm, _ALL),
    "GlobalAveragePool": Operator(lambda _, x: x.mean(tuple(range(2, x.ndim)), keepdims=True)),
    "Identity": Operator(lambda _, x: x),
    "MatMul": Operator(_plain(operator.matmul), _ALL),
    "MaxPool": _activation(_max_pool),
    "Mul": Operator(_plain(operator.mul), _ALL),
    "Neg": Operator(_plain(operator.neg)),
    "Pad": Operator(_pad),
    "Pow": Operator(_power),
    "ReduceMean": Operator(_reduction(np.mean)),
    "ReduceSum": Operator(_reduction(np.sum)),
    "Relu": _activation(lambda _, x: np.maximum(x, 0)),
    "Reshape": Operator(_reshape),
    "Sigmoid": _activation(_plain(special.expit)),
    "Slice": Operator(_slice),
    "Split": Operator(_split, has_parts=True),
    "Squeeze": Operator(lambda node, x, axes=None: x.squeeze(_axes(node, axes))),
    "Sub": Operator(_plain(operator.sub), _ALL),
    "Swish": _activation(lambda node, x: x * special.expit(node.get("alpha", 1) * x)),
    "Tanh": _activation(_plain(np.tanh)),
    "Tile": Operator(_plain(np.tile)),
    "Transpose": Operator(lambda node, x: x.transpose(node.get("perm"))),
    "Unsqueeze": Operator(lambda node, x, axes=None: np.expand_dims(x, _axes(node, axes) or ())),
}
