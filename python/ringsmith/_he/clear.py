"""Computes on unencrypted slots: arrays [..., slots], or one number that stands for them all."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from ringsmith._he import embedding
from ringsmith._he.graph import Diagonals
from ringsmith._he.recording import Recording, Value, factor_of, term_of
from ringsmith._he.slots import Slots
from ringsmith._he.types import Context, row_length

_Summand = TypeVar("_Summand")


def evaluate(
    recording: Recording,
    arguments: Sequence[Slots],
    amend: Callable[[Value, Slots], Slots] = lambda _, x: x,
) -> Iterator[tuple[Value, Slots]]:
    """Each value of the graph with its slots. A function is exact, and not its approximation."""
    t, unused = recording.context.plain_modulus, recording.uses.copy()
    live: dict[Value, Slots] = {}
    for value in recording.values:
        operands = [live[x] for x in value.operands] or [arguments[value.detail]]
        if t:  # Python's integers cannot overflow.
            live[value] = computed(value, *(x.astype(object) for x in operands)) % t
        else:
            with np.errstate(all="ignore"):
                live[value] = amend(value, computed(value, *operands))
        yield value, live[value]
        for operand in value.operands:
            unused[operand] -= 1
            if not unused[operand]:
                del live[operand]


def computed(value: Value, a: Slots, b: Any = None) -> Any:  # noqa: ANN401, C901, PLR0911
    """A value's slots, from those of its operands."""
    context = value.recorder.context
    match value.operation:
        case "add":
            return a + b
        case "subtract":
            return a - b
        case "multiply":
            return a * b
        case "negate":
            return -a
        case "add_constant" | "subtract_constant":
            return a + term_of(value)
        case "multiply_integer" if context.plain_modulus:
            return a * value.detail
        case "multiply_constant" | "multiply_integer" | "multiply_monomial":
            return a * factor_of(value)
        case "matrix":
            return matrix_product(context, value.detail, value.detail.values, a)
        case "galois":
            return galois(context, a, value.detail)
        case "sum":
            return window_sum(context, a, value.detail)
        case "function":
            return value.detail.exactly(*[a, b][: len(value.operands)])
        case "with_scale":
            return a * value.detail[1]
    return a


def rotated(context: Context, x: Slots, steps: int) -> Slots:
    if x.ndim == 0:
        return x
    return np.roll(x.reshape(-1, row_length(context)), -steps, axis=-1).reshape(x.shape)


def galois(context: Context, x: Slots, element: int) -> Slots:
    steps, conjugates = embedding.motion(context.n, element, context.conventions.generator)
    x = rotated(context, x, steps) if steps else x
    if not conjugates:
        return x
    return np.roll(x, context.n // 2, axis=-1) if context.plain_modulus else np.conj(x)


def window(
    x: _Summand,
    width: int,
    add: Callable[[_Summand, _Summand], _Summand],
    rotate: Callable[[_Summand, int], _Summand],
) -> _Summand:
    """In slot i, the sum of slots i to i + width - 1, by about log2(width) rotations."""
    if width == 1:
        return x
    if width % 2:
        return add(x, rotate(window(x, width - 1, add, rotate), 1))
    half = window(x, width // 2, add, rotate)
    return add(half, rotate(half, width // 2))


def window_sum(context: Context, x: Slots, width: int) -> Slots:
    return window(x, width, np.add, lambda y, steps: rotated(context, y, steps))


def matrix_product(
    context: Context,
    steps: Diagonals,
    diagonals: Slots,
    x: Slots,
    rotate: Callable[[Slots, int, bool], Slots] | None = None,
) -> Slots:
    """The product by these diagonals, which are laid out for the baby and giant `steps`.

    `rotate` takes the slots, the Galois element, and whether it is a baby step.
    """
    turn = rotate or (lambda y, element, _: galois(context, y, element))
    x = np.broadcast_to(x, (*x.shape[:-1], context.slots))
    babies, giants = steps.elements(context.n)
    turned = np.stack([turn(x, g, True).reshape(-1, diagonals.shape[-1]) for g in babies])
    if np.result_type(diagonals, turned) == np.float64:  # Only then is this the faster way.
        inner = np.einsum("gbp,brp->grp", diagonals, turned)
    else:
        inner = np.matmul(diagonals.transpose(2, 0, 1), turned.transpose(2, 0, 1))
        inner = inner.transpose(1, 2, 0)
    terms = (turn(y.reshape(x.shape), g, False) for y, g in zip(inner, giants, strict=True))
    return sum(terms, np.zeros_like(x))
