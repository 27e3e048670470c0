"""The bootstrap's matrices, sine and parameters, against NumPy and exact fractions."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from numpy.polynomial import chebyshev, polynomial

import ringsmith as rs
from bench.bootstrap import MAX_ERROR, bootstrap, data
from ringsmith._circuits import dft, eval_mod
from ringsmith._he import bootstrapping, sparse_keys
from ringsmith._he.types import chain_of, modulus_bits, with_chain


def applied(factors, x):
    for factor in factors:
        x = sum(np.resize(diagonal, len(x)) * np.roll(x, -k) for k, diagonal in factor.items())
    return x


@pytest.mark.parametrize("stages", [[1, 1], [6], [3, 3], [1, 2, 3], [4, 3, 2]], ids=str)
def test_the_factors_evaluate_a_polynomial_and_their_inverses_interpolate_it(stages):
    bits = sum(stages)
    n = 1 << bits
    m = np.random.default_rng(0).uniform(-1, 1, 2 * n)
    reversal = [int(f"{k:0{bits}b}"[::-1], 2) for k in range(n)]
    packed = (m[:n] + 1j * m[n:])[reversal]
    roots = np.exp(2j * np.pi * np.array([pow(5, j, 4 * n) for j in range(n)]) / (4 * n))
    slots = polynomial.polyval(roots, m)
    assert applied(dft.factors(stages), packed) == pytest.approx(slots, abs=1e-9)
    assert applied(dft.inverse_factors(stages), slots) == pytest.approx(n * packed, abs=1e-8)


def test_the_series_and_its_double_angles_take_any_integer_away():
    ratio, bound = bootstrapping.RATIO, eval_mod.BOUND
    x = np.linspace(-1, 1, 201)
    t = np.add.outer(np.arange(1 - bound, bound), x / ratio)
    terms = eval_mod.series(bootstrapping.SLACK / ratio)
    sine = chebyshev.chebval(2 * ((t - 1 / 4) / bound) ** 2 - 1, terms)
    for _ in range(eval_mod.DOUBLINGS):
        sine = 2 * sine**2 - 1
    assert np.abs(sine * bootstrapping.STRETCH * ratio / (2 * np.pi) - x).max() < 2e-7


def test_the_integer_passes_its_bound_with_a_chance_below_2_to_the_minus_128():
    """It is the nearest to a sum of uniform fractions, which has the Irwin-Hall distribution."""
    weight = sparse_keys.WEIGHT
    end = Fraction(weight + 1, 2) - eval_mod.BOUND
    terms = ((-1) ** k * math.comb(weight, k) * (end - k) ** weight for k in range(int(end) + 1))
    assert 0 < 2**17 * 2 * sum(terms) / math.factorial(weight) < Fraction(1, 2**128)


def test_the_default_parameters_are_secure_and_leave_13_levels_of_40_bits():
    context = rs.CKKS.bootstrappable()
    chain = chain_of(context)
    assert (context.n, context.slots, context.security) == (65536, 32768, 128)
    assert modulus_bits(context) <= 1747
    assert chain.widths[chain.floor : chain.fresh] == pytest.approx([40] * 13, abs=0.75)
    assert context.ciphertext(levels=13) == context.ciphertext()
    assert math.log2(context.ciphertext().scale) == pytest.approx(40, abs=0.75)
    assert modulus_bits(sparse_keys.key_context(context, sparse_keys.TO_SPARSE)) < 120


@pytest.mark.parametrize(
    "keywords",
    [{}, {"slots": 1}, {"slots": 8192}, {"n": 1024, "levels": 1, "scale": 2**55}],
    ids=str,
)
def test_the_circuit_is_precise_on_unencrypted_slots_with_noise(keywords):
    context = rs.CKKS.bootstrappable(**keywords)
    values = data(context.slots, is_real=False)["corners"]
    assert rs.simulate(bootstrap, [context.ciphertext(levels=0)], values).errors[0] < MAX_ERROR


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"n": 512}, "needs an n of at least 1024, not 512"),
        ({"n": 1000}, "power of two"),
        ({"levels": 0}, "levels must be an integer of at least 1, not 0"),
        ({"levels": 2.5}, "levels must be an integer"),
        ({"levels": 30}, r"less than 128-bit security at N = 65536; ask for at most \d+ levels"),
        ({"scale": 40}, r"needs a scale from 2\*\*25 to 2\*\*55, not 40"),
        ({"scale": "large"}, "needs a scale"),
        ({"slots": 3}, "slots must be a power of two up to N/2 = 32768, not 3"),
        ({"slots": 65536}, "slots must be a power of two"),
    ],
)
def test_parameters_that_cannot_bootstrap_are_refused(keywords, message):
    with pytest.raises(rs.ParameterError, match=message):
        rs.CKKS.bootstrappable(**keywords)


def test_parameters_may_be_numpys_integers():
    numbers = 1024, 3, 2**40, 8
    assert rs.CKKS.bootstrappable(*np.array(numbers)) == rs.CKKS.bootstrappable(*numbers)


@pytest.mark.parametrize(
    "context",
    [
        rs.CKKS(64, bits=[60, 40], special_bits=[60]),
        rs.CKKS(64, bits=[60, 40], special_bits=[31, 31], prime_bits=30),
        rs.BGV(64, bits=[60, 40], special_bits=[60], plain_modulus=257),
    ],
)
def test_another_context_says_how_to_get_one_that_bootstraps(context):
    with pytest.raises(rs.CompileError, match=r"cannot bootstrap.*CKKS.bootstrappable\("):
        rs.compile(lambda x: x.bootstrap(), [context.ciphertext()])


def test_a_client_refuses_a_signature_that_would_expose_the_sparse_secret():
    context = rs.CKKS(32768, bits=[60, 40, 40], special_bits=[31] * 3, prime_bits=30)
    context = with_chain(context, replace(chain_of(context), floor=2, fresh=2))
    signature = rs.Signature(context, [], [], {sparse_keys.TO_SPARSE: 2})
    with pytest.raises(
        rs.ParameterError, match="under the sparse secret is not known to be secure"
    ):
        context.client().evaluation_keys(rs.Signature.load(bytes(signature)))
