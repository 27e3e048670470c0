"""Whole programs decrypt to what NumPy computes."""

import functools
import math

import numpy as np
import pytest

import ringsmith as rs
from harness import Target
from ringsmith._he.types import Context
from slot_model import Value, check, random_program, random_values

CONTEXTS: dict[str, Context] = {
    "ckks": rs.CKKS(32, bits=[60, 40, 40, 40], special_bits=[60], scale=2**40),
    "bfv": rs.BFV(32, bits=[55] * 3, special_bits=[55], plain_modulus=257),
    "bgv": rs.BGV(32, bits=[50] * 4, special_bits=[50], plain_modulus=257),
    "ckks-hybrid-uneven": rs.CKKS(32, bits=[60, 45, 52, 38], special_bits=[60, 60], scale=2**38),
    "bgv-hybrid": rs.BGV(32, bits=[40] * 5, special_bits=[40, 41], plain_modulus=193),
}
CKKS = CONTEXTS["ckks"]


@functools.cache
def client_of(context: Context) -> rs.Client:
    return context.client(insecure=True)


@pytest.mark.parametrize("name", CONTEXTS)
def test_a_random_program(target: Target, name: str) -> None:
    context = CONTEXTS[name]
    seed = list(CONTEXTS).index(name) + 100 * len(target.name)
    types = [context.ciphertext(), context.ciphertext(), context.plaintext()]
    function = random_program(context, seed, length=12, depth=3)
    check(function, client_of(context), types, target=target.name, device=target.device)


@pytest.mark.parametrize("name", ["ckks", "bfv", "bgv-hybrid"])
def test_matrix_products_and_sums(target: Target, name: str) -> None:
    context, generator = CONTEXTS[name], np.random.default_rng(0)
    wide, whole = (random_values(context, generator, *shape) for shape in ((3, 7), (16, 9)))

    def function(x: Value) -> tuple[Value, ...]:
        return wide @ x, x @ whole if name == "ckks" else x.sum()

    options = {"target": target.name, "device": target.device}
    check(function, client_of(context), [context.ciphertext()], **options)


def test_matrices_with_few_diagonals_need_few_keys() -> None:
    def function(x: Value) -> tuple[Value, ...]:
        return np.eye(16, k=5) @ x, np.diag([1.5, 2, 3]) @ x, np.zeros((2, 2)) @ x

    program = check(function, client_of(CKKS), [CKKS.ciphertext()])
    assert [key["name"] for key in program.description["keys"]] == ["rotation by 5"]


def test_scales_that_look_equal_are_aligned() -> None:
    """Taking the scale of x^3 for 2^40 would be wrong by 2^-29 of the result, at the least."""
    types = [CKKS.ciphertext()] * 2
    check(lambda x, y: x**3 + y, client_of(CKKS), types, values=[8.0, 100.0], tolerance=2**-33)


def test_inputs_of_other_scales_and_levels_are_aligned() -> None:
    types = [CKKS.ciphertext(scale=3e11), CKKS.ciphertext(), CKKS.ciphertext(limbs=2, scale=2**35)]
    check(lambda x, y, z: (x + y, x * y + z, z * x - y), client_of(CKKS), types)


def test_programs_that_do_next_to_nothing() -> None:
    def function(x: Value, _unused: Value) -> tuple[Value, ...]:
        return x, x, x * 0, x - x, x**0, x.rotate(16), x.sum(1), x.polynomial([0, 1])

    assert not check(function, client_of(CKKS), [CKKS.ciphertext()] * 2).description["keys"]


def test_complex_values_and_constants() -> None:
    def function(x: Value) -> Value:
        return x * x.conjugate() + 1j * x.rotate(2) / 3 + [1, 2j]

    check(function, client_of(CKKS), [CKKS.ciphertext()], values=[[1 + 2j, -0.5j, 3]])


def test_a_polynomial_of_degree_7_fits_three_levels() -> None:
    coefficients = random_values(CKKS, np.random.default_rng(0), 8)
    program = check(lambda x: x.polynomial(coefficients), client_of(CKKS), [CKKS.ciphertext()])
    assert program.description["depth"] == 3


@pytest.mark.parametrize("name", ["ckks", "bgv"])
def test_a_result_feeds_a_program_compiled_for_its_type(name: str) -> None:
    context = CONTEXTS[name]
    client = client_of(context)
    first = rs.compile(lambda x: (x * x).mod_switch(), [context.ciphertext()], target="cpu")
    second = rs.compile(lambda x: x * x + 1, first.results, target="cpu")
    keys = client.evaluation_keys(first, second)
    result = second(first(client.encrypt([2, 3]), keys=keys), keys=keys)
    assert client.decrypt(result)[:3] == pytest.approx([17, 82, 1])


def test_words_of_32_bits(target: Target) -> None:
    bfv = rs.BFV(32, bits=[30] * 3, special_bits=[30], plain_modulus=257)
    check(
        lambda x, w: (x * x).rotate(1) * [1, 2] + w,
        client_of(bfv),
        [bfv.ciphertext(), bfv.plaintext()],
        storage="u32",
        target=target.name,
        device=target.device,
    )


def test_poly_can_raise_the_modulus(target: Target) -> None:
    """The first step of bootstrapping: the result decrypts to m + q0 I, for a small I."""
    chain = rs.Ring(CKKS.n, CKKS.moduli)

    def raise_modulus(c: rs.Poly) -> rs.Poly:
        return rs.ntt(rs.centred_convert_basis(rs.intt(c), chain))

    last = rs.Ring(CKKS.n, CKKS.moduli[:1]).eval.array(2)
    kernel = rs.compile(raise_modulus, [last], target=target.name, device=target.device)
    client, low = client_of(CKKS), CKKS.ciphertext(limbs=1, scale=2**40)
    raised = kernel(client.encrypt(1.5, low).residues)

    # Read at the scale q0, the slots are those of I, and of the message made tiny.
    q0 = CKKS.moduli[0]
    slots = client.decrypt(rs.Ciphertext(CKKS.ciphertext(scale=q0), raised, is_complex=True))
    roots = np.exp(
        1j * np.pi * np.array([pow(3, j, 2 * CKKS.n) for j in range(CKKS.slots)]) / CKKS.n
    )
    coefficients = (slots @ np.vander(roots.conj(), CKKS.n, increasing=True)).real / CKKS.slots
    multiples = np.rint(coefficients)
    assert 0 < np.abs(multiples).max() < 4 * math.sqrt(CKKS.n)
    message = (coefficients - multiples) * q0 / 2**40
    assert message == pytest.approx([1.5] + [0] * (CKKS.n - 1), abs=1e-6)
