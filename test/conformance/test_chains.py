"""CKKS on chains whose levels drop several primes or trade some, against Python's integers."""

import itertools
import math
import pickle
from dataclasses import replace

import numpy as np
import pytest

import operands
import oracle
import ringsmith as rs
from harness import assert_equal
from ringsmith._he.types import chain_of, moduli_of, scheme_at, scheme_of, with_chain
from ringsmith._schemes.chains import Chain, Level
from seal_client import Client
from setting import Setting
from slot_model import Slots

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

N = 64


def by_hand(special_primes):
    """Levels of 40 bits, of which the second has no prime of the first, then one of 60."""
    wide = rs.primes(N, [30] * 9 + [31] * special_primes)
    moduli = (*rs.primes(N, [25] * 4), *wide[:9])
    spans = [(0, 4), (2, 7), (4, 10), (0, 8), (2, 11), (2, 13)]
    chain = Chain(moduli, (Level(4, 6, 2.0**40), *(Level(*span) for span in spans)), 1, 6)
    return with_chain(rs.CKKS(N, moduli=moduli, special_moduli=wide[9:], scale=2**40), chain)


TRADING = by_hand(5)
CHAIN = chain_of(TRADING)


@pytest.fixture(scope="module")
def client():
    return TRADING.client(insecure=True)


def ring_on(level):
    return rs.Ring(N, CHAIN.primes(level)).eval


def integers(ring, words):
    signed = oracle.crt_sum(oracle.intt(oracle.Residues(ring, np.asarray(words, np.uint64))))
    return oracle.centred(signed, math.prod(ring.moduli))


def nearest(numerators, denominator):
    return (2 * numerators + denominator) // (2 * denominator)


def test_a_rescaling_between_any_two_levels_rounds_to_nearest(target):
    rings = [ring_on(level) for level in range(1, CHAIN.top + 1)]
    pairs = list(itertools.combinations(range(CHAIN.top), 2))
    kernel = rs.compile(
        lambda *xs: [scheme_of(TRADING).divide_down(xs[b], rings[a]) for a, b in pairs],
        rings,
        target=target.name,
        device=target.device,
        storage="u32",
    )
    inputs = [operands.fill(ring) for ring in rings]
    for (a, b), found in zip(pairs, kernel(*(x.astype(np.uint32) for x in inputs)), strict=True):
        low, high = rings[a], rings[b]
        exact = nearest(integers(high, inputs[b]) * math.prod(low.moduli), math.prod(high.moduli))
        assert_equal(found, oracle.ntt(oracle.residues(exact, low, low.moduli)).words)


def phase(client, ciphertext_type, words):
    """c0 + c1 s + ..., as signed integers."""
    ring = rs.Ring(N, moduli_of(ciphertext_type)).eval
    s = oracle.ntt(oracle.residues(client._ternary.astype(object) - 1, ring, ring.moduli))
    total, *lower = (oracle.Residues(ring, np.asarray(part, np.uint64)) for part in words[::-1])
    for part in lower:
        total = total * s + part
    return integers(ring, total.words)


def test_one_key_serves_every_level_with_the_special_primes_that_it_needs(client, target):
    """The ciphertexts are uniform, and so stand for plaintexts that fill their moduli."""
    limbs = [CHAIN.limbs(level) for level in range(1, CHAIN.top + 1)]
    assert [len(scheme_at(TRADING, x).special_moduli) for x in limbs[:3]] == [5, 4, 5]
    types = [TRADING.ciphertext(limbs=x, parts=3) for x in limbs]
    types += [TRADING.ciphertext(limbs=x, parts=3, scale=2**80) for x in limbs[1:-1]]
    program = rs.compile(lambda *xs: xs, types, target=target.name, device=target.device)
    assert program.signature.keys == {0: len(TRADING.moduli)}
    words = [operands.fill(rs.Ring(N, moduli_of(kind)).array(3)) for kind in types]
    inputs = map(rs.Ciphertext.from_residues, types, words)
    results = program(*inputs, keys=client.evaluation_keys(program))
    for kind, given, result in zip(types, words, results, strict=True):
        before, after = math.prod(moduli_of(kind)), math.prod(moduli_of(result.type))
        assert (after < before) == (kind.scale == 2**80)
        expected = nearest(phase(client, kind, given) * after, before)
        found = phase(client, result.type, np.asarray(result.residues))
        # A rounding of the second part has a deviation of sqrt(N / 18), and five add up in ModDown.
        assert np.abs(oracle.centred(found - expected, after)).max() < (
            12 if after < before else 30
        )


def mixed(x, plain):
    """Terms meet on each level, whether or not dropping limbs leads there."""
    matrix, y, results = np.arange(64).reshape(8, 8) / 400, x, []
    for step in range(5):
        y = (matrix @ y if step % 2 else y * x + 0.3 * x) + x
        results.append(y.rotate(1) - y.rotate(2) + plain)
    return results


def test_a_program_is_as_right_as_simulated_and_runs_in_32_bit_words(client, target):
    types = [TRADING.ciphertext(interval=(-1, 1)), TRADING.plaintext(interval=(-1, 1))]
    x, plain = np.random.default_rng(0).uniform(-1, 1, (2, N // 2))
    program = rs.compile(mixed, types, target=target.name, device=target.device)
    assert (program.description["storage"], program.description["depth"]) == ("u32", 5)
    assert program.results[::2] == [TRADING.ciphertext(levels=k) for k in (4, 2, 0)]
    keys = bytes(client.evaluation_keys(rs.Signature.load(bytes(program.signature))))
    results = program(bytes(client.public_key().encrypt(x, types[0])), plain, keys=keys)
    models = mixed(Slots(TRADING, x), Slots(TRADING, plain))
    errors = rs.simulate(mixed, types, x, plain).errors
    for result, model, error in zip(results, models, errors, strict=True):
        found = client.decrypt(rs.Ciphertext.load(bytes(result)))
        assert np.abs(found - model.values).max() < error < 1e-8


def test_a_long_polynomial_leaves_no_kernel_without_a_result():
    """Fusion cuts some products off here, and all their users compute them again."""
    context = rs.CKKS(1024, bits=[60] + [40] * 11, special_bits=[30] * 7, prime_bits=30)
    kind, values = context.ciphertext(interval=(-1, 1)), np.linspace(-1, 1, 64)
    program, client = rs.compile(np.sign, [kind], target="emulator"), context.client(insecure=True)
    y = program(client.encrypt(values, kind), keys=client.evaluation_keys(program))
    assert client.decrypt(y)[:64] == pytest.approx(np.sign(values), abs=1e-4)


def test_both_storages_give_the_same_bits(client):
    def function(x):
        return (x * x * x).lowest_level()

    kind = TRADING.ciphertext(interval=(0, 2))
    narrow = rs.compile(function, [kind], target="cpu")
    wide = rs.compile(function, [kind], target="cpu", storage="u64")
    x, keys = client.encrypt(1.5, kind), client.evaluation_keys(narrow)
    a, b = (np.asarray(program(x, keys=keys).residues) for program in (narrow, wide))
    assert (a.dtype, b.dtype, a.shape) == (np.uint32, np.uint64, (2, 2, N))
    assert_equal(a, b)
    assert client.decrypt(narrow(x, keys=keys)) == pytest.approx(1.5**3, abs=1e-7)


def test_each_segment_has_its_own_scale():
    """Products by constants cross from one to the next, and squares keep to each."""
    stated = {3: 2.0**30, 4: 2.0**35, 7: 2.0**55}
    levels = [x._replace(scale=stated.get(i, x.scale)) for i, x in enumerate(CHAIN.levels, 1)]
    context = with_chain(TRADING, replace(CHAIN, levels=tuple(levels), fresh=7))

    def function(x):
        a = x * 0.9
        b = (a * a) * (a * a)
        return a, b, b * 0.9

    report = rs.simulate(function, [context.ciphertext()], 0.9)
    program = rs.compile(function, [context.ciphertext()], target="emulator")
    assert program.results == [context.ciphertext(levels=k) for k in (5, 3, 2)]
    assert [kind.scale for kind in program.results[1:]] == [2**35, 2**30]
    client = context.client(insecure=True)
    results = program(client.encrypt(0.9), keys=client.evaluation_keys(program))
    for result, power, error in zip(results, (2, 8, 9), report.errors, strict=True):
        assert np.abs(client.decrypt(result) - 0.9**power).max() < error < 1e-6


def test_a_context_keeps_its_chain():
    assert pickle.loads(pickle.dumps(TRADING.ciphertext(levels=1))) == TRADING.ciphertext(limbs=4)
    plain = rs.CKKS(N, moduli=TRADING.moduli, special_moduli=TRADING.special_moduli, scale=2**40)
    assert plain != TRADING
    assert repr(TRADING).startswith("CKKS(n=64, bits=[60, 40, 40, 40, 40, 40, 60], special_bits=")


def test_keys_and_files_have_32_bit_words(client):
    program = rs.compile(lambda x: x.rotate(1), [TRADING.ciphertext(levels=2)], target="cpu")
    keys = client.evaluation_keys(program)
    (words,) = rs.EvaluationKeys.load(bytes(keys)).residues.values()
    assert (words.dtype, words.shape) == (np.uint32, (2, 2, 7 + 5, N))
    assert_equal(words, *keys.residues.values())
    assert words.nbytes / 2 < len(bytes(keys)) < words.nbytes / 2 + 1200
    x = rs.Client.load(bytes(client)).encrypt([1, 2], program.inputs[0])
    for y in (program(x, keys=keys), *program.map([x], keys=bytes(keys))):
        assert client.decrypt(y)[:2] == pytest.approx([2, 0], abs=1e-8)


def test_another_librarys_file_is_refused():
    program = rs.compile(lambda x: -x, [TRADING.ciphertext(levels=1)], target="cpu")
    *moduli, special = TRADING.moduli[:5]
    theirs = Client(Setting("ckks", N, tuple(moduli), (special,), None))
    with pytest.raises(rs.InputError, match="a file of SEAL, whose levels are not those"):
        program(theirs.parameters.to_bytes())


@pytest.mark.parametrize("kind", [rs.CKKS, rs.BGV])
def test_on_seals_chain_a_transform_that_two_divisions_share_changes_no_bit(kind):
    """A matrix product that is returned too is divided by P on its own."""
    own = {"plain_modulus": 97} if kind is rs.BGV else {}
    context = kind(16, bits=[60, 40, 40], special_bits=[60, 60], manual=True, **own)

    def function(x):
        product = [[1, 2], [3, 4]] @ x
        return product.mod_switch() if own else product.rescale(), product

    shared, apart = (
        rs.compile(f, [context.ciphertext()], target="cpu")
        for f in (lambda x: function(x)[:1], function)
    )
    client = context.client(insecure=True)
    x, keys = client.encrypt([5, 6]), client.evaluation_keys(apart)
    a, b = (np.asarray(program(x, keys=keys)[0].residues) for program in (shared, apart))
    assert_equal(a, b)
