"""What tracing a function of ciphertexts decides and refuses. Nothing here is compiled."""

# ruff: noqa: ANN401

import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
import seal

import ringsmith as rs
import seal_oracle
from ringsmith._api import tracing
from ringsmith._he import lowering, security
from ringsmith._he.interface import Interface, key_name
from ringsmith._he.types import Context
from ringsmith._schemes import rlwe
from seal_client import Client
from setting import Setting
from slot_model import random_program

CKKS = rs.CKKS(64, bits=[60, 40, 40], special_bits=[60], scale=2**40)
DEEP = rs.CKKS(64, bits=[60] + [40] * 7, special_bits=[60], scale=2**40)
MANUAL = rs.CKKS(64, bits=[60, 40, 40], special_bits=[60], scale=2**40, manual=True)
BFV = rs.BFV(64, bits=[50, 50], special_bits=[50], plain_modulus=257)
BGV = rs.BGV(64, bits=[50, 50], special_bits=[50], plain_modulus=257)


def traced(function: Callable[..., Any], context: Context = DEEP) -> Interface:
    types = [context.ciphertext()] * len(inspect.signature(function).parameters)
    return lowering.describe(tracing.trace(function, "f", types))


def test_a_sum_of_products_is_relinearized_and_rescaled_once() -> None:
    operations = traced(lambda x, y, z: x * y + y * z - z * x + 0.5 * x + y).operations
    assert (operations["multiply"], operations["relinearize"], operations["divide"]) == (3, 1, 1)


@pytest.mark.parametrize("context", [DEEP, BFV, BGV], ids=lambda context: context.scheme)
def test_a_product_that_is_rotated_and_added_is_relinearized_once(context: Context) -> None:
    assert traced(lambda x, y: (x * y).sum(), context).operations["relinearize"] == 1


@pytest.mark.parametrize(
    ("function", "count"),
    [
        (lambda x, y: [(x * y + k).rotate(1) for k in range(1, 5)], 1),
        (lambda x, y: [x * x + y * y + x * y + k for k in range(1, 5)], 1),
        (lambda x, y: (x * x + y * y, x * x - y * y, x * x + 2 * (y * y), x * y + x * (x + y)), 3),
    ],
)
def test_relinearizations_are_as_few_as_can_be(function: Callable[..., Any], count: int) -> None:
    for context in (DEEP, BFV, BGV):
        assert traced(function, context).operations["relinearize"] == count


def test_a_random_program_never_relinearizes_more_than_it_multiplies() -> None:
    types = [DEEP.ciphertext(), DEEP.ciphertext(), DEEP.plaintext()]
    for seed in range(50):
        nodes = tracing.trace(random_program(DEEP, seed, 25, 7), "f", types).nodes
        products = [n for n in nodes if n.operation == "multiply" and n.operands[1].type.parts > 1]
        switches = [n for n in nodes if n.operation == "relinearize"]
        assert len(switches) <= len(products)
        assert all(n.operands[0].type.parts == 3 for n in switches)
        assert all(x.type.parts == 2 for n in products for x in n.operands)


def test_equal_subexpressions_are_shared_and_unused_ones_need_no_key() -> None:
    def function(x: Any, y: Any) -> Any:
        x.rotate(7)
        return (x * y).rotate(1) * [1, 2], (y * x).rotate(33) + [1, 2] * x

    interface = traced(function)
    assert (interface.operations["relinearize"], interface.operations["galois"]) == (1, 1)
    assert [key_name(interface.context, key.element) for key in interface.keys] == [
        "relinearization",
        "rotation by 1",
    ]


def test_rotations_of_one_value_share_their_digits_except_in_manual_mode() -> None:
    def raisings(context: Context) -> int:
        circuit = tracing.trace(
            lambda x: x.rotate(1) + x.rotate(2) + x.rotate(3), "f", [context.ciphertext()]
        )
        return lowering.source(circuit, 60).text.count("raise_digits")

    assert (raisings(CKKS), raisings(MANUAL)) == (1, 3)


def test_a_matrix_needs_about_twice_the_root_of_its_diagonals_in_keys() -> None:
    assert len(traced(lambda x: np.ones((32, 32)) @ x).keys) <= 2 * math.sqrt(32)


def test_whole_numbers_use_no_level() -> None:
    assert traced(lambda x: 3 * x - x * 2.0 + 0.5).depth == 0


@pytest.mark.parametrize("degree", [1, 2, 3, 4, 7, 8, 15, 16, 31, 50, 63, 127])
def test_a_polynomial_has_the_least_depth_and_few_products(degree: int) -> None:
    interface = traced(lambda x: x.polynomial([0.3] * (degree + 1)))
    assert interface.depth == math.ceil(math.log2(degree + 1))
    assert interface.operations.get("multiply", 0) <= 2 * math.sqrt(degree) + math.log2(degree)
    assert traced(lambda x: x**degree).depth == math.ceil(math.log2(degree))


def test_scales_do_not_run_away_in_a_long_chain() -> None:
    context = rs.CKKS(4096, bits=[60] + [30] * 40, special_bits=[60], scale=2**30)
    (result,) = traced(lambda x: x ** (2**40), context).results
    assert 2**28 < result.scale <= context.scale <= 2**30
    assert CKKS.scale == 2**40


def test_a_galois_element_is_named_by_its_steps() -> None:
    for n in (16, 64, 4096):
        for steps in range(-n // 4 + 1, n // 4 + 1):
            for g in (3, 5):
                assert rlwe.rotation_steps(n, rlwe.rotation_element(n, steps, g), g) == steps


@pytest.mark.parametrize(
    ("context", "function", "message"),
    [
        (CKKS, lambda x: x * x * x * x, "too little depth.* add a prime of 40 bits"),
        (CKKS, lambda x: x**4 * 0.5, "too little depth"),
        (CKKS, lambda x: x**4 + 1e9, "does not fit the 100 bits"),
        (BFV, lambda x: x**1024, "too little depth: the noise.* BFV.propose"),
        (BGV, lambda x: x**64, "too little depth: the noise"),
        (BGV, lambda x: x.mod_switch().mod_switch(), "too little depth: this is the last level"),
        (CKKS, lambda x: -x if x else x, "cannot be compared or decide an `if`.* blend"),
        (CKKS, lambda x: x if x > 0 else -x, "decide an `if`"),
        (CKKS, lambda x: max(0, x), "decide an `if`"),
        (CKKS, lambda x: np.sort(x), "NumPy cannot see"),  # noqa: PLW0108
        (CKKS, lambda x: x[0], "slots cannot be indexed"),
        (CKKS, lambda x: 1 / x, "cannot divide by a ciphertext"),
        (CKKS, lambda x: x / 0, "cannot divide by zero"),
        (CKKS, lambda x: x * math.nan, "must be finite"),
        (CKKS, lambda x: x * 1e300, "does not fit"),
        (CKKS, lambda x: x + "1", "must be numbers"),
        (CKKS, lambda x: x * np.ones(33), "33 values do not fit the 32 slots"),
        (CKKS, lambda x: np.ones((2, 33)) @ x, "raise n"),
        (CKKS, lambda x: x * np.ones((2, 2)), "must be a flat list"),
        (CKKS, lambda _: 3, "must return a ciphertext"),
        (BFV, lambda x: x * 0.5, "compute with integers"),
        (BFV, lambda x: x / 2, "only CKKS divides"),
        (MANUAL, lambda x: x * x * x, r"call .relinearize\(\)"),
        (MANUAL, lambda x: x * x + x, "the scales do not match: 2..80 and 2..40"),
        (MANUAL, lambda x: x.mod_switch() + x, r"different levels.* .mod_switch\(\)"),
        (MANUAL, lambda x: x * 0.5 * 0.5 * 0.5, r"too little depth.* .rescale\(\)"),
        (rs.CKKS(64, bits=[60, 40]), lambda x: x.rotate(1), r"special_bits=\[60\]"),
        (rs.CKKS(64, bits=[60, 40]), lambda x: x * x, r"special_bits=\[60\]"),
        (rs.BFV(64, bits=[60], plain_modulus=256), lambda x: x * [1, 2], "slots need a plain"),
    ],
)
def test_a_mistake_is_refused_at_its_line(
    context: Context, function: Callable[..., Any], message: str
) -> None:
    with pytest.raises(rs.Error, match=message) as caught:
        rs.compile(function, [context.ciphertext()], target="cpu")
    assert str(caught.value).startswith(f"{__file__}:{function.__code__.co_firstlineno}: ")


def test_mixed_contexts_are_refused_where_they_meet() -> None:
    def function(x: Any, y: Any) -> Any:
        z = x * x
        return z + y

    line = function.__code__.co_firstlineno + 2
    with pytest.raises(rs.CompileError, match=f":{line}: mixed contexts: CKKS.* and BFV"):
        rs.compile(function, [CKKS.ciphertext(), BFV.ciphertext()])
    with pytest.raises(rs.CompileError, match="mixed contexts"):
        rs.compile(lambda x, y: (x, y), [CKKS.ciphertext(), DEEP.ciphertext()])


def test_other_misuses_are_refused() -> None:
    kept = []
    traced(lambda x: kept.append(x) or x)
    with pytest.raises(rs.CompileError, match="kept from another compilation"):
        traced(lambda x: x + kept[0])
    with pytest.raises(rs.CompileError, match="a plaintext argument can only be"):
        rs.compile(lambda x, w: x + w * w, [CKKS.ciphertext(), CKKS.plaintext()])
    with pytest.raises(rs.ParameterError, match=r"a Ring for each argument, .*or else"):
        rs.compile(lambda x, _: x, [CKKS.ciphertext(), rs.Ring(64, [257])])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rs.CKKS(64), "CKKS needs moduli or bits"),
        (lambda: rs.CKKS(64, bits=[30], scale=2**40), "a scale must be"),
        (lambda: rs.CKKS(64, bits=[30], scale="2"), "a scale must be"),
        (lambda: rs.BGV(64, bits=[30]), "BGV needs plain_modulus"),
        (lambda: rs.BFV(64, bits=[30], plain_modulus=1), "a plain modulus is from 2"),
        (lambda: CKKS.ciphertext(limbs=4), "limbs must be from 1 to 3"),
        (lambda: BFV.ciphertext(scale=2), "only CKKS has a scale"),
        (lambda: BFV.ciphertext(correction_factor=2), "only BGV"),
        (lambda: rs.from_seal(b"\x5e\xa1 cut"), "cut short"),
    ],
)
def test_bad_parameters_are_refused(make: Callable[[], object], message: str) -> None:
    with pytest.raises(rs.Error, match=message):
        make()


def test_the_bounds_of_security_are_seals() -> None:
    for level in (128, 192, 256):
        for n in (1024, 2048, 4096, 8192, 16384, 32768):
            bound = seal.CoeffModulus.MaxBitCount(n, getattr(seal.sec_level_type, f"tc{level}"))
            assert security.of_modulus(n, bound) == level != security.of_modulus(n, bound + 1)


@pytest.mark.parametrize("scheme", ["bfv", "bgv"])
def test_the_estimate_of_the_noise_is_close_to_seals_measurement(scheme: str) -> None:
    *moduli, special = rs.primes(1024, [45] * 5)
    client = Client(Setting(scheme, 1024, tuple(moduli), (special,), 12289))
    context = rs.from_seal(client.parameters.to_bytes())
    weights = np.random.default_rng(0).integers(12289, size=1024)
    program = rs.compile(lambda x: x**4 * weights, [context.ciphertext()], target="cpu")
    keys = client.keys.create_relin_keys().to_string()
    answer = client.context.from_cipher_str(program(client.encrypt(weights).to_string(), keys=keys))
    measured = seal.Decryptor(client.context, client.keys.secret_key()).invariant_noise_budget(
        answer
    )
    assert abs(measured - program.description["noise_budget_bits"]) <= 8


def test_proposed_parameters_are_secure_and_the_least() -> None:
    context = rs.CKKS.propose(lambda x, w: (x * w) ** 2, plaintexts=[1])
    assert context == rs.CKKS(8192, bits=[60, 40, 40], special_bits=[60])
    assert rs.CKKS.propose(lambda x: x**8).n == 16384
    assert rs.CKKS.propose(lambda x: x * np.ones(9000)).n == 32768
    assert rs.CKKS.propose(lambda x: -x, slots=5000).n == 16384
    for kind in (rs.BFV, rs.BGV):
        proposed = kind.propose(lambda x: x**8 + x.sum())
        assert (proposed.n, proposed.security) == (8192, 128)
    with pytest.raises(rs.CompileError, match=r"no secure parameters fit .* too deep"):
        rs.BFV.propose(lambda x: x ** (2**50))
    with pytest.raises(rs.CompileError, match="decide an `if`"):
        rs.CKKS.propose(lambda x: x or x)


@pytest.mark.parametrize("bits", [27, 36, 50])
def test_a_proposal_avoids_the_plain_modulus(bits: int) -> None:
    (t,) = rs.primes(8192, [bits])
    assert rs.BFV.propose(lambda x: x * x, plain_modulus=t).n == 8192


def test_a_seal_clients_scale_is_kept_in_a_long_chain() -> None:
    moduli = rs.primes(8192, [40] + [21] * 6 + [40])
    assert rs.CKKS(8192, moduli=moduli[:-1], scale=2**21).scale < 2**21
    parameters = seal_oracle.make_parameters("ckks", 8192, moduli, 0).to_bytes()
    context = rs.from_seal(parameters, scale=2**21)
    program = rs.compile(lambda x: x + x, [context.ciphertext()], target="cpu")
    assert program.context.scale == program.inputs[0].scale == 2**21


def test_a_constant_that_rounds_to_zero_is_reported() -> None:
    context = rs.CKKS(16, bits=[60, 40])
    with pytest.warns(UserWarning, match=r"tracing.py:\d+: 1e-13 rounds to 0 at a scale of 2\^40"):
        rs.compile(lambda x: x / 1e13, [context.ciphertext()], target="cpu")
