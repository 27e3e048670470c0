"""What HE programs compute, in NumPy, and random programs that run on either."""

# ruff: noqa: ANN401

import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import ringsmith as rs
from ringsmith._he.types import Context

Value = Any  # an rs.Encrypted or a Slots


class Slots:
    """Has the operators of rs.Encrypted. Integers are Python's, so nothing overflows."""

    __array_ufunc__ = None

    def __init__(self, context: Context, values: Any) -> None:
        self.context, t = context, context.plain_modulus
        array = np.array(values, object if t else None)
        if array.ndim == 0:
            array = np.full(context.slots, array)
        array = np.concatenate([array, np.zeros(context.slots - len(array), array.dtype)])
        self.values = array % t if t else array

    def _of(self, other: Any) -> Any:
        return (other if isinstance(other, Slots) else Slots(self.context, other)).values

    def _new(self, values: Any) -> "Slots":
        return Slots(self.context, np.ravel(values))

    def __add__(self, other: Any) -> "Slots":
        return self._new(self.values + self._of(other))

    def __sub__(self, other: Any) -> "Slots":
        return self._new(self.values - self._of(other))

    def __mul__(self, other: Any) -> "Slots":
        return self._new(self.values * self._of(other))

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other: Any) -> "Slots":
        return self._new(self._of(other) - self.values)

    def __neg__(self) -> "Slots":
        return self._new(-self.values)

    def __truediv__(self, other: Any) -> "Slots":
        return self._new(self.values / other)

    def __pow__(self, exponent: int) -> "Slots":
        return self._new(self.values**exponent)

    def __rmatmul__(self, matrix: Any) -> "Slots":
        matrix = np.asarray(matrix)
        rows, columns = matrix.shape
        blocks = self.values.reshape(-1, 1 << (max(rows, columns) - 1).bit_length())
        products = np.zeros(blocks.shape, np.result_type(blocks, matrix))
        products[:, :rows] = blocks[:, :columns] @ matrix.T
        return self._new(products)

    def __matmul__(self, matrix: Any) -> "Slots":
        return self.__rmatmul__(matrix.T)

    def rotate(self, steps: int) -> "Slots":
        return self._new(np.roll(self.values.reshape(-1, self.context.n // 2), -steps, axis=1))

    def conjugate(self) -> "Slots":
        exact = self.context.plain_modulus
        return self._new(self.values.reshape(2, -1)[::-1] if exact else self.values.conj())

    def sum(self, width: int | None = None) -> "Slots":
        if width is None:
            return Slots(self.context, self.values.sum())
        return self._new(sum(self.rotate(k).values for k in range(width)))

    def approximate(self, function: Callable[[Any], Any]) -> "Slots":
        return self._new(function(self.values))

    def polynomial(self, coefficients: Any) -> "Slots":
        if callable(coefficients):
            return self._new(coefficients(self.values))
        return self._new(sum(c * self.values**i for i, c in enumerate(coefficients)))

    def mod_switch(self) -> "Slots":
        return self

    lowest_level = mod_switch


def random_values(context: Context, generator: np.random.Generator, *shape: int) -> Any:
    t = context.plain_modulus
    return generator.integers(t, size=shape) if t else generator.uniform(-1, 1, shape)


def random_program(context: Context, seed: int, length: int, depth: int) -> Callable[..., Value]:
    """A function of two ciphertexts and a plaintext. Each step uses the one before it."""

    def program(x: Value, y: Value, plain: Value) -> tuple[Value, Value]:
        choose, generator = random.Random(seed), np.random.default_rng(seed)
        pool = [(x, 0), (y, 0)]
        while len(pool) < length:
            (a, depth_a), (b, depth_b) = choose.sample([pool[-1], choose.choice(pool)], 2)
            last, depth_last = pool[-1]
            cost, step = choose.choice(_steps(context, generator, plain))
            binary = step.__code__.co_argcount == 2
            if (reached := cost + (max(depth_a, depth_b) if binary else depth_last)) <= depth:
                pool.append((step(a, b) if binary else step(last), reached))
        return pool[-1][0], choose.choice(pool)[0]

    return program


def _steps(
    context: Context, generator: np.random.Generator, plain: Value
) -> list[tuple[int, Callable[..., Value]]]:
    """Each with the levels that it uses."""
    number, *coefficients = random_values(context, generator, 5).tolist()
    vector = random_values(context, generator, int(generator.integers(1, context.slots + 1)))
    matrix = random_values(context, generator, *generator.integers(1, 4, size=2))
    steps, width = generator.integers(-context.n, context.n), generator.integers(2, 4)
    return [
        *[(0, lambda a, b: a + b), (0, lambda a, b: a - b), (1, lambda a, b: a * b)] * 3,
        (1, lambda a, b: a * b + b * b - a),
        (0, lambda a: number - a),
        (0, lambda a: vector + a),
        (0, lambda a: plain - a),
        (0, lambda a: a * -2),
        (0, lambda a: a.rotate(steps)),
        (0, lambda a: a.rotate(1) - a.conjugate()),
        (0, lambda a: a.sum(width)),
        (1, lambda a: number * a),
        (1, lambda a: a * vector),
        (1, lambda a: plain * a),
        (1, lambda a: a.mod_switch()),
        (1, lambda a: matrix @ a),
        (2, lambda a: a**3),
        (2, lambda a: a.polynomial(coefficients)),
    ]


def check(
    function: Callable[..., Value],
    client: rs.Client,
    types: Sequence[Any],
    *,
    tolerance: float = 1e-6,
    values: Sequence[Any] | None = None,
    **options: Any,
) -> rs.Program:
    """Compile a function, and compare what it decrypts to with NumPy's result.

    The emulator is the default target, since its code compiles fastest.
    """
    context, generator = types[0].context, np.random.default_rng(1)
    program: rs.Program = rs.compile(function, types, **{"target": "emulator", **options})
    values = values or [random_values(context, generator, context.slots) for _ in types]
    inputs = [
        client.encrypt(v, kind) if kind.parts > 1 else v
        for v, kind in zip(values, types, strict=True)
    ]
    results = program(*inputs, keys=client.evaluation_keys(program))
    models = function(*(Slots(context, v) for v in values))
    pairs = zip(results, models, strict=True) if isinstance(results, tuple) else [(results, models)]
    for result, model in pairs:
        if context.plain_modulus:
            assert client.decrypt(result).tolist() == model.values.tolist()
        else:
            error = tolerance * max(1, np.abs(model.values).max())
            np.testing.assert_allclose(client.decrypt(result), model.values, rtol=0, atol=error)
    return program
