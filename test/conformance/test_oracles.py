"""The oracles agree with each other and with the definitions."""

import numpy as np
import pytest

import flint_oracle
import oracle
import ringsmith as rs
import scheme_model
import seal_evaluator
import seal_oracle
from harness import assert_equal
from operands import GOLDILOCKS, fill, ring_of
from setting import SCHEMES, Setting


@pytest.mark.parametrize("cyclic", [False, True])
@pytest.mark.parametrize("q", [97, GOLDILOCKS])
def test_a_transform_evaluates_at_bit_reversed_powers(q: int, cyclic: bool) -> None:
    ring = rs.Ring(16, [q], cyclic=cyclic)
    a = fill(ring)
    root = flint_oracle.smallest_root(q, 16 if cyclic else 32)
    reversal = [int(f"{j:04b}"[::-1], 2) for j in range(16)]
    points = [pow(root, r if cyclic else 2 * r + 1, q) for r in reversal]
    values = [sum(c * x**i for i, c in enumerate(a[0].tolist())) % q for x in points]
    transformed = oracle.ntt(oracle.Residues(ring, a))
    assert transformed.words.tolist() == [values]
    assert_equal(oracle.intt(transformed).words, a)


@pytest.mark.parametrize("inverse", [False, True])
def test_flint_and_seal_transform_alike(inverse: bool) -> None:
    ring = ring_of(256, 60).array(17)
    (q,) = ring.moduli
    rows, root = fill(ring)[:, 0], flint_oracle.smallest_root(q, 512)
    by_flint = [flint_oracle.transform(r, q, root, cyclic=False, inverse=inverse) for r in rows]
    assert_equal(np.array(by_flint), seal_oracle.transform(rows, q, inverse=inverse))


@pytest.mark.parametrize(("scheme", "form"), [("ckks", "eval"), ("bgv", "eval"), ("bgv", "coeff")])
def test_seal_multiplies_by_the_tensor_product(scheme: str, form: str) -> None:
    ring = getattr(ring_of(64, 20, 60), form)
    a, b = (oracle.Residues(ring, fill(ring.array(2), seed=seed)) for seed in (0, 1))
    tensor = oracle.stack([a[0] * b[0], a[0] * b[1] + a[1] * b[0], a[1] * b[1]])
    assert_equal(seal_oracle.multiply(scheme, a.words, b.words, ring.moduli, form), tensor.words)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("operation", ["multiply_relinearize", "rotate", "mod_switch"])
def test_the_model_with_one_special_prime_is_seal(scheme: str, operation: str) -> None:
    steps = -3 if operation == "rotate" else None
    setting = Setting.of(scheme, 32, [50, 30, 60], [55], limbs=2, steps=steps)
    for pattern, inputs in setting.rounds(operation):
        if (by_seal := seal_evaluator.evaluate(operation, setting, inputs)) is not None:
            assert_equal(scheme_model.evaluate(operation, setting, inputs), by_seal, pattern)
        else:
            assert pattern != "random"
