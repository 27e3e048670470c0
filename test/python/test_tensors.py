"""Functions of tensors equal NumPy's, in the clear and encrypted."""

import pickle
import random
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import ringsmith as rs
from ringsmith._api import tracing
from ringsmith._he import lowering
from ringsmith._he.interface import Interface
from ringsmith._he.passes import pipeline
from slot_model import Value

CKKS = rs.CKKS(128, bits=[60] + [40] * 6, special_bits=[60])
DEEP = rs.CKKS(128, bits=[60] + [45] * 30, special_bits=[60] * 8)
LARGE = rs.CKKS(65536, bits=[60] + [40] * 4, special_bits=[60])
WIDE = rs.primes(64, [40])[0]


def uniform(*shape: int, seed: int = 0) -> Value:
    return np.random.default_rng(seed).uniform(-1, 1, shape)


def simulated(
    function: Callable[..., Value], *arrays: Value, interval: Value = (-1, 1), within: float = 1e-4
) -> None:
    types = [DEEP.tensor(x.shape, interval=interval) for x in arrays]
    report, expected = rs.simulate(function, types, *arrays), function(*arrays)
    assert report.results[0].shape == np.shape(expected)
    np.testing.assert_allclose(report.results[0], expected, rtol=1e-9, atol=1e-9)
    assert report.errors[0] < within * max(1, np.abs(expected).max())


def interface(
    function: Callable[..., Value], *shapes: Value, context: Value = LARGE, interval: Value = None
) -> Interface:
    types = [context.tensor(shape, interval=interval) for shape in shapes]
    recording = tracing.record(function, "f", types)
    assert recording.boundary
    return recording.boundary.around(lowering.describe(pipeline.planned(recording).circuit))


def random_step(choose: random.Random, x: Value, y: Value) -> Value:
    """`y` is an earlier value."""
    axis, seed = choose.randrange(max(x.ndim, 1)), choose.randrange(99)
    if x.ndim == 0 or x.size == 1:
        return x + y
    order = choose.sample(range(x.ndim), x.ndim)
    cut = slice(choose.randrange(x.shape[axis]), None, choose.choice([1, 2, 3, -1]))
    steps: list[Callable[[], Value]] = [
        lambda: x.transpose(order),
        lambda: x[(slice(None),) * axis + (cut,)],
        lambda: x.reshape(x.shape[-1], -1),
        lambda: x.sum(axis, keepdims=bool(seed % 2)),
        lambda: x - x.mean(axis, keepdims=True),
        lambda: x * uniform(*x.shape[axis:], seed=seed) + uniform(x.shape[-1], seed=seed),
        lambda: x @ uniform(x.shape[-1], 1 + seed % 7, seed=seed) / 2,
        lambda: np.concatenate([x, x * x], axis),
        lambda: np.pad(x, [(0, 0)] * (x.ndim - 1) + [(1, 2)]),
        lambda: np.roll(x, seed, axis) * x,
        lambda: x * y.ravel()[np.arange(x.shape[-1]) % y.size],
        lambda: x[..., np.newaxis] * np.array([0.5, 1]) - x[..., np.newaxis] ** 2,
        lambda: x @ x.swapaxes(-1, -min(2, x.ndim)) / x.shape[-1],
    ]
    return choose.choice(steps if x.size < 150 else steps[:5])()


def random_program(seed: int, length: int) -> tuple[Callable[..., Value], list[Value]]:
    def function(x: Value, y: Value) -> Value:
        choose, pool = random.Random(seed), [y, x]
        for _ in range(length):
            pool.append(random_step(choose, pool[-1], choose.choice(pool)))
        return pool[-1]

    shapes = random.Random(-seed).sample([(5,), (13, 6), (3, 4, 5), (150,), (8, 8), (2, 1, 33)], 2)
    return function, [uniform(*shape, seed=seed) for shape in shapes]


@pytest.mark.parametrize("seed", range(40))
def test_a_random_program_equals_numpy(seed: int) -> None:
    function, arrays = random_program(seed, 5)
    simulated(function, *arrays)


@pytest.mark.parametrize("seed", range(3))
def test_an_encrypted_random_program_is_within_its_error(seed: int) -> None:
    function, arrays = random_program(seed, 3)
    types = [CKKS.tensor(x.shape, interval=(-1, 1)) for x in arrays]
    program, client = rs.compile(function, types, target="emulator"), CKKS.client(insecure=True)
    y = program(*map(client.encrypt, arrays, types), keys=client.evaluation_keys(program))
    assert y.type.error < 1e-5
    np.testing.assert_allclose(client.decrypt(y), function(*arrays), rtol=0, atol=y.type.error)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.log(x.sum(axis=1)),
        lambda x: np.sqrt(x[1:4] * [1, 2, 3]),
        lambda x: x / x.sum(0),
        lambda x: np.exp(x) / np.exp(x).sum(1, keepdims=True),
        lambda x: np.stack([np.tanh(x), x**3, np.ones((5, 3))])[::-1],
        lambda x: sparse.csr_array(uniform(4, 5)) @ x @ sparse.eye_array(3, k=1),
        lambda x: np.dot(uniform(5), x).var() + sum(x) + np.pad(x, 1, "reflect")[0, :3],
    ],
)
def test_spare_slots_do_not_spoil_a_function(function: Callable[..., Value]) -> None:
    simulated(function, 1.5 + uniform(5, 3) / 2, interval=(1, 2), within=1e-3)


@pytest.mark.parametrize("mix", [lambda x: x, lambda x: x @ np.eye(3)[::-1], lambda x: x * x])
def test_spare_slots_keep_to_a_stated_interval(mix: Callable[..., Value]) -> None:
    x, kind = 2 + uniform(5, 3), DEEP.tensor((5, 3), interval=(-4, 4))
    for function in (
        lambda x: np.log(mix(x).within(1, 9)),
        lambda x: mix(x).within(1, 9).approximate(np.log, (1, 9)),
    ):
        report = rs.simulate(function, [kind], x)
        np.testing.assert_allclose(report.results[0], np.log(mix(x)))
        assert report.errors[0] < 1e-3


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.dot(x.copy().reshape(4, 6, order="F")),
        lambda x: np.outer(x[0], x[:, 1]) + np.outer([1, 2, 3, 4], x.T[0]),
        lambda x: np.diff(x, 2, 0) + np.trace(x, 1) * np.size(x),
        lambda x: np.split(x, [1, 3], axis=1)[1] - np.split(x, 2, axis=-1)[0],
        lambda x: np.pad(x, [(1, 0), (2, 1)], constant_values=(0.5, 2)),
    ],
)
def test_further_functions_of_numpy(function: Callable[..., Value]) -> None:
    simulated(function, uniform(6, 4))


def test_corners() -> None:
    simulated(lambda x: x.max(axis=1) + (x[:, 0] > x[:, 1]), uniform(3, 3), within=0.01)


@pytest.mark.parametrize("shapes", [((6, 5), (5, 7)), ((2, 3, 4), (4, 2)), ((7,), (2, 7, 3))])
def test_a_product_of_encrypted_matrices(shapes: Value) -> None:
    simulated(np.matmul, uniform(*shapes[0]), uniform(*shapes[1], seed=1))


@pytest.mark.parametrize(
    "context",
    [
        rs.BFV(64, bits=[60] * 5, special_bits=[60], plain_modulus=WIDE),
        rs.BGV(64, bits=[50] * 6, special_bits=[50], plain_modulus=257),
    ],
)
def test_integers_are_exact(context: Value) -> None:
    t, generator = context.plain_modulus, np.random.default_rng(0)
    x, w, m = (generator.integers(t, size=s).astype(object) for s in ((3, 12), (12,), (12, 12)))

    def function(x: Value, w: Value) -> Value:
        return np.concatenate([-(x @ m) @ m - w, (x * x * w)[:2]])

    types = [context.tensor(x.shape), context.tensor(w.shape, encrypted=False)]
    program, client = rs.compile(function, types, target="emulator"), context.client(insecure=True)
    y = program(client.encrypt(x, types[0]), w, keys=client.evaluation_keys(program))
    assert client.decrypt(y).tolist() == (function(x, w) % t).tolist()


def test_a_plaintext_matrix_and_tensors_in_files(tmp_path: Path) -> None:
    """The second program takes the first one's result, which is not in row-major order."""
    w, x = uniform(12, 8), uniform(8, seed=1)
    types = [CKKS.tensor(w.shape, encrypted=False), CKKS.tensor(x.shape)]
    first = rs.compile(lambda w, x: (w @ x, (w * x).T), types, target="emulator")
    second = rs.compile(lambda y: y * y, first.results[1:], target="emulator")
    assert "relinearization" not in [key["name"] for key in first.description["keys"]]

    signature = rs.Signature.load(bytes(first.signature))
    assert pickle.loads(pickle.dumps(signature.results)) == first.results
    client = signature.context.client(insecure=True)
    keys = client.evaluation_keys(signature, second)
    client.encrypt(x, signature.inputs[1]).save(tmp_path / "x")
    product, terms = first(w, tmp_path / "x", keys=keys)
    assert (product.type.shape, terms.type.shape) == ((12,), (8, 12))
    np.testing.assert_allclose(client.decrypt(product), w @ x, atol=1e-6)
    squares = rs.Ciphertext.load(bytes(second(bytes(terms), keys=keys)))
    np.testing.assert_allclose(client.decrypt(squares), (w * x).T ** 2, atol=1e-6)
    with pytest.raises(rs.InputError, match=r"has the type tensor\(\(8, 12\), .* takes .*packing"):
        second(client.encrypt(0, CKKS.tensor((8, 12))), keys=keys)


def test_a_result_comes_down_to_a_second_programs_level() -> None:
    x, kind = uniform(100), CKKS.tensor(100)
    first = rs.compile(lambda x: x * 0.5, [kind], target="emulator")
    lower = rs.compile(lambda x: x * x * 0.5 * x * x, [kind], target="emulator").results
    second, client = rs.compile(np.negative, lower, target="emulator"), CKKS.client(insecure=True)
    np.testing.assert_allclose(
        client.decrypt(second(first(client.encrypt(x, kind)))), -x / 2, atol=1e-6
    )


def test_a_result_holds_nothing_but_its_elements() -> None:
    kind, client = CKKS.tensor(64), CKKS.client(insecure=True)
    program = rs.compile(lambda x: x[:3], [kind], target="emulator")
    y = program(client.encrypt(np.arange(64.0) + 1, kind), keys=client.evaluation_keys(program))
    whole = rs.Ciphertext.from_residues(
        CKKS.ciphertext(limbs=y.type.limbs), np.asarray(y.residues)[0]
    )
    assert set(np.rint(client.decrypt(whole).real)) <= {0, 1, 2, 3}


def test_linear_steps_merge_into_one_level() -> None:
    def function(x: Value) -> Value:
        return ((x.T[::2] * 0.3 + 1) @ uniform(16, 4)).mean(axis=0) / 7

    assert interface(function, (16, 32)).depth == 1


def test_the_levels_of_products() -> None:
    assert (
        interface(
            np.matmul,
            (64, 64),
            (64, 64),
            context=rs.CKKS(4096, bits=[60] + [40] * 4, special_bits=[60]),
        ).depth
        == 3
    )
    assert interface(np.var, 100).depth == 4


def test_moves_and_whole_sums_take_no_level() -> None:
    found = interface(lambda x: (x.T.reshape(4, 8, 16) * 3 + 1, x.sum()), (16, 32))
    assert (found.depth, len(found.keys)) == (0, 9)


def test_several_ciphertexts_take_one_sum_of_rotations_for_each_mean() -> None:
    found = interface(lambda x: (x.mean(), x.var()), 10**5, interval=(0, 1))
    assert (found.operations["galois"], len(found.keys)) == (30, 16)
    assert "matrix" not in found.operations


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x + np.ones(4), "cannot be broadcast"),
        (lambda x: x @ np.ones((4, 2)), r"shapes \(2, 3\) and \(4, 2\)"),
        (lambda x: x[5], "out of bounds"),
        (lambda x: x[:0], "at least one element"),
        (lambda x: x.sum(axis=2), "axis 2 is out of bounds"),
        (np.sort, "no sort of a tensor: NumPy cannot see"),
        (lambda x: x.mean(dtype=float), "mean of a tensor takes axis, keepdims: .*'dtype'"),
        (lambda x: x.T.ravel("K"), "its order is 'C' or 'F'"),
        (lambda x: x.T.reshape(-1, order="A"), "its order is 'C' or 'F'"),
        (lambda x: x if x.sum() else -x, "cannot see what a tensor holds"),
        (lambda x: x.__setitem__(0, 1), "cannot be assigned to"),
        (lambda x: x / 0, "divide by zero"),
    ],
)
def test_a_mistake_in_a_function(function: Callable[..., Value], message: str) -> None:
    with pytest.raises(rs.Error, match=message):
        interface(function, (2, 3), context=CKKS)


def test_a_variance_conjugates_unless_the_values_are_known_to_be_real() -> None:
    x = uniform(3, 5)
    simulated(lambda x: (x + 1j * x[::-1]).var(0), x)
    report = rs.simulate(np.var, [DEEP.tensor(x.shape)], x * 1j)
    assert report.results[0] == pytest.approx(x.var())
    for interval in (None, (-1, 1)):
        keys = interface(np.var, x.shape, context=DEEP, interval=interval).keys
        assert (2 * DEEP.n - 1 in {key.element for key in keys}) == (interval is None)


def test_clip_takes_one_end_by_name() -> None:
    simulated(lambda x: x.clip(min=0.25), uniform(4), within=1e-2)


def test_wrong_shapes_and_values() -> None:
    client, kind = CKKS.client(insecure=True), CKKS.tensor((1, 2, 3), interval=(0, 1))
    assert client.decrypt(client.encrypt(np.ones((2, 3)), kind)).shape == (1, 2, 3)
    with pytest.raises(rs.InputError, match=r"shape \(3, 2\), but the type \(1, 2, 3\)"):
        client.encrypt(np.ones((3, 2)), kind)
    with pytest.raises(rs.InputError, match="outside the interval"):
        client.encrypt(np.full((2, 3), 2), kind)
    for shape in ((2, 0), "ab", (2.5,), (1 << 40,)):
        with pytest.raises(rs.ParameterError, match="shape"):
            CKKS.tensor(shape)  # type: ignore[arg-type]


@pytest.mark.parametrize(
    ("old", "new"), [(b'"size": 4', b'"size": 2'), (b'"size": 4', b'"size": 5'), (b"3\n", b"9\n")]
)
def test_a_damaged_packing_is_refused(old: bytes, new: bytes) -> None:
    data = bytes(rs.Signature(CKKS, [CKKS.tensor(3)], [], {}))
    assert old in data
    with pytest.raises(rs.FileError, match="damaged: a packing"):
        rs.Signature.load(data.replace(old, new))
