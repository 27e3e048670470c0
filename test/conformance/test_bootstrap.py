"""Bootstraps of real ciphertexts. Python's integers and NumPy decrypt them."""

import functools
import math
import re

import numpy as np
import pytest
from numpy.polynomial import polynomial

import oracle
import ringsmith as rs
from bench.bootstrap import MAX_ERROR, bootstrap, data, repeated
from harness import assert_equal
from ringsmith._he.types import moduli_of

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

N = 1024
CKKS = rs.CKKS.bootstrappable(n=N, levels=1)
SPENT = CKKS.ciphertext(levels=0)


@functools.cache
def compiled(target, device, /):
    return rs.compile(bootstrap, [SPENT], target=target, device=device)


@pytest.fixture(scope="module")
def client():
    return CKKS.client(insecure=True)


@pytest.fixture(scope="module")
def keys(client):
    """They are made from the signature alone, and pass through a file."""
    program = compiled("cpu", None)
    signature = rs.Signature.load(bytes(program.signature))
    return program.load_keys(bytes(rs.Client.load(bytes(client)).evaluation_keys(signature)))


def decrypted(client, y):
    """With every limb, since a bootstrap that left a multiple of q0 would be right in the first."""
    ring = rs.Ring(N, moduli_of(y.type)).eval
    s = oracle.ntt(oracle.residues(client._ternary.astype(object) - 1, ring, ring.moduli))
    c0, c1 = oracle.Residues(ring.array(2), np.asarray(y.residues, np.uint64))
    m = oracle.centred(oracle.crt_sum(oracle.intt(c0 + c1 * s)), math.prod(ring.moduli))
    roots = np.exp(1j * np.pi * np.array([pow(3, j, 2 * N) for j in range(N // 2)]) / N)
    return polynomial.polyval(roots, m.astype(float) / y.type.scale)


@pytest.mark.parametrize("name", data(2, is_real=False))
def test_a_bootstrap_keeps_the_values_and_gives_back_the_levels(name, client, keys):
    values = data(CKKS.slots, is_real=False)[name]
    y = compiled("cpu", None)(client.encrypt(values, SPENT), keys=keys)
    assert y.type == CKKS.ciphertext(levels=1)
    (predicted,) = rs.simulate(bootstrap, [SPENT], values).errors
    assert np.abs(decrypted(client, y) - values).max() < predicted < MAX_ERROR


def test_every_target_gives_the_same_bits(client, keys, target):
    program, x = compiled(target.name, target.device), client.encrypt(0.5 - 1j, SPENT)
    assert_equal(*(np.asarray(p(x, keys=keys).residues) for p in (program, compiled("cpu", None))))


def test_the_code_is_constant_time_and_inspect_shows_the_bootstrap(ringsmith):
    compiled("cpu", None).save("bootstrap.rsk")
    ringsmith("check bootstrap.rsk").succeeded()
    assert re.search(r"bootstraps +1\n", ringsmith("inspect bootstrap.rsk").succeeded())


def test_a_hundred_bootstraps_in_a_row_err_as_simulated(client, keys):
    values = data(CKKS.slots, is_real=False)["random"]
    y = repeated(
        functools.partial(compiled("cpu", None), keys=keys), 100, client.encrypt(values, SPENT)
    )
    (predicted,) = rs.simulate(lambda x: repeated(bootstrap, 100, x), [SPENT], values).errors
    assert predicted / 5 < np.abs(decrypted(client, y) - values).max() < predicted


def test_fewer_complex_slots_share_one_sine_and_are_scaled_by_their_interval():
    """The examples have the forms for real values."""
    context = rs.CKKS.bootstrappable(n=N, levels=1, slots=16)
    kind, values = context.ciphertext(interval=(20, 50)), np.linspace(20, 50, 16)

    def function(x):
        return (x * (0.6 + 0.8j)) * x

    program, client = rs.compile(function, [kind], target="emulator"), context.client(insecure=True)
    y = program(client.encrypt(values, kind), keys=client.evaluation_keys(program))
    (predicted,) = rs.simulate(function, [kind], values).errors
    assert program.description["metadata"]["program"]["operations"]["bootstrap"] == 1
    assert (
        np.abs(decrypted(client, y) - np.resize(function(values), N // 2)).max() < predicted < 0.01
    )


def test_missing_keys_are_named(client):
    x = client.encrypt(1, SPENT)
    signature = compiled("cpu", None).signature
    others = {element: limbs for element, limbs in signature.keys.items() if element != 2}
    keys = client.evaluation_keys(rs.Signature(CKKS, [], [], others))
    with pytest.raises(rs.InputError, match=r"missing key for the sparse secret.*evaluation_keys"):
        compiled("cpu", None)(x, keys=keys)
