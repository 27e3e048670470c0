"""Matrices that are given by their diagonals or their nonzero entries."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import ringsmith as rs
from ringsmith._api import tracing
from ringsmith._circuits import matrices
from ringsmith._he import lowering
from ringsmith._he.interface import Interface
from ringsmith._he.passes import pipeline
from ringsmith._he.types import Context
from slot_model import Value, random_values

SMALL = rs.CKKS(64, bits=[60, 40, 40], special_bits=[60])
EXACT = rs.BFV(64, bits=[55, 55], special_bits=[55], plain_modulus=257)
LARGE = rs.CKKS(65536, bits=[60, 40], special_bits=[60])


def interface(matrix: Value, context: Context = LARGE) -> Interface:
    recording = tracing.record(lambda x: matrix @ x, "f", [context.ciphertext()])
    return lowering.describe(pipeline.planned(recording).circuit)


def banded(offsets: Value) -> Value:
    shape = (LARGE.slots, LARGE.slots)
    return sparse.diags_array(np.arange(1.0, len(offsets) + 1), offsets=offsets, shape=shape)


@pytest.mark.parametrize("context", [SMALL, EXACT])
def test_a_sparse_product_equals_scipys(context: Value) -> None:
    random = np.random.default_rng(0)
    near = sum(np.eye(32, k=8 * y + x) for y in (-1, 0, 1) for x in (-1, 0, 1))
    whole = sparse.csr_array(random_values(context, random, 32, 32) * near)
    rows, columns = [0, 0, 2, 4, 4], [6, 6, 1, 0, 3]  # Two entries share a place.
    narrow = sparse.coo_matrix((random_values(context, random, 5), (rows, columns)), shape=(5, 7))
    client, x = context.client(insecure=True), random_values(context, random, context.slots)
    program = rs.compile(
        lambda x: (whole @ x, x @ narrow, sparse.csr_array((4, 4)) @ x),
        [context.ciphertext()],
        target="emulator",
    )
    results = program(client.encrypt(x), keys=client.evaluation_keys(program))
    first = x.reshape(-1, 32) @ whole.T
    second = np.pad(x.reshape(-1, 8)[:, :5] @ narrow, [(0, 0), (0, 1)])
    for result, expected in zip(results, (first, second, 0 * x), strict=True):
        reduced = expected % 257 if context.plain_modulus else expected
        np.testing.assert_allclose(client.decrypt(result), reduced.ravel(), rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("offsets", "keys"),
    [
        (list(range(-15, 16)), 10),
        ([128 * k for k in range(-15, 16)], 10),
        ([5 + 96 * k for k in range(16)], 7),
        ([784 * c + 28 * y + x for c in range(4) for y in (-1, 0, 1) for x in (-1, 0, 1)], 11),
    ],
)
def test_steps_follow_the_offsets_and_nothing_is_dense(offsets: list[int], keys: int) -> None:
    matrix = banded(offsets)
    tracemalloc.start()
    found = interface(matrix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found.keys) <= keys
    assert peak < LARGE.slots**2 // 4


def test_scattered_entries_are_refused_before_their_diagonals_are_made() -> None:
    matrix = sparse.eye_array(LARGE.slots).tocsr()[::-1]
    with pytest.raises(rs.CompileError, match=r"takes \d+ diagonals .* limit is 4096; order its"):
        interface(matrix)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (sparse.csr_array(np.ones(4)), "takes a matrix"),
        (sparse.csr_array([[np.nan, 1]]), "must be finite"),
        (sparse.eye_array(33), "do not fit the 32 slots"),
    ],
)
def test_a_wrong_sparse_matrix_is_refused(matrix: Value, message: str) -> None:
    with pytest.raises(rs.Error, match=message):
        interface(matrix, SMALL)


def test_diagonals_in_the_order_of_another_generator() -> None:
    """The oracle evaluates the plaintext polynomials at the powers of 5."""
    random, n = np.random.default_rng(0), SMALL.n
    diagonals = {k: random.normal(size=(4, 2)) @ [1, 1j] for k in range(-3, 4)}

    def at_powers(generator: int) -> Value:
        points = np.exp(
            1j * np.pi / n * np.array([pow(generator, j, 2 * n) for j in range(n // 2)])
        )
        return np.vander(points, n, increasing=True)

    def function(x: Value) -> Value:
        return 1.5j * x._new(matrices.by_diagonals(x._value, diagonals, generator=5, babies=3))

    polynomial = random.normal(size=n) / 8
    x, theirs = at_powers(3) @ polynomial, at_powers(5) @ polynomial
    product = sum(np.resize(d, n // 2) * np.roll(theirs, -k) for k, d in diagonals.items())
    both = np.concatenate([at_powers(5), at_powers(5).conj()])
    expected = 1.5j * at_powers(3) @ np.linalg.solve(both, np.append(product, np.conj(product)))

    client = SMALL.client(insecure=True)
    program = rs.compile(function, [SMALL.ciphertext()], target="emulator")
    result = program(client.encrypt(x), keys=client.evaluation_keys(program))
    np.testing.assert_allclose(client.decrypt(result), expected, rtol=0, atol=1e-6)
    report = rs.simulate(function, [SMALL.ciphertext()], x)
    np.testing.assert_allclose(report.results[0], expected, rtol=0, atol=1e-6)
    keys = {key["element"]: key["name"] for key in program.description["keys"]}
    assert set(keys) == {pow(5, k, 2 * n) for k in (1, 2, -3, 3)}
    assert keys[5].endswith("with conjugation")


def test_offsets_count_modulo_the_period_of_the_vector() -> None:
    diagonals = {k: np.arange(16.0) + k for k in (-1, 0, 3, 7)}

    def function(x: Value) -> Value:
        return x._new(matrices.by_diagonals(x._value, diagonals, period=4))

    x = np.resize([0.5, -1, 0.25, 2], SMALL.slots)
    expected = sum(np.resize(d, len(x)) * np.roll(x, -k) for k, d in diagonals.items())
    report = rs.simulate(function, [SMALL.ciphertext()], x)
    np.testing.assert_allclose(report.results[0], expected, rtol=0, atol=1e-6)
    recording = tracing.record(function, "f", [SMALL.ciphertext()])
    assert len(lowering.describe(pipeline.planned(recording).circuit).keys) == 1
