"""A program's constants are sections of its bundle, and are expanded where it runs."""

import pickle
import zlib

import numpy as np
import pytest

import ringsmith as rs
from harness import Target
from ringsmith._api.program import constants_of
from ringsmith._driver import sections
from ringsmith._runtime.bare_kernel import bundle_of
from slot_model import Value, check, random_values

N = 128
CONTEXTS = {
    "ckks": rs.CKKS(N, bits=[60, 40, 40], special_bits=[60]),
    "ckks-u32": rs.CKKS(N, bits=[31, 30, 30], special_bits=[31, 31], scale=2**30),
    "bfv": rs.BFV(N, bits=[55, 55], special_bits=[55], plain_modulus=257),
    "bgv-wide-t": rs.BGV(N, bits=[60] * 4, special_bits=[60], plain_modulus=rs.primes(N, [45])[0]),
}
CKKS = CONTEXTS["ckks"]


@pytest.mark.parametrize("name", CONTEXTS)
def test_a_periodic_constant_takes_one_period(target: Target, name: str) -> None:
    context, random = CONTEXTS[name], np.random.default_rng(0)
    matrix, term = random_values(context, random, 2, 2), random_values(context, random, 5)
    factor = np.resize(random_values(context, random, 4), context.slots)

    def function(x: Value) -> tuple[Value, Value]:
        return x * factor / 4 + term / 4 if name == "ckks-u32" else x * factor + term, matrix @ x

    program = check(
        function,
        context.client(insecure=True),
        [context.ciphertext()],
        tolerance=1e-4,
        target=target.name,
        device=target.device,
        storage="u32" if name == "ckks-u32" else "u64",
    )
    degrees = sorted(operand.shape[-1] for operand in bundle_of(program).inputs[-3:])
    assert degrees == [16, 16, N]
    for here, there in zip(
        constants_of(program).by_this_cpu(), constants_of(program).on(0), strict=True
    ):
        np.testing.assert_array_equal(here, there.numpy())


def test_a_period_has_the_words_of_the_whole_plaintext() -> None:
    """The client encodes all the slots, by other code."""
    values = np.resize(np.arange(16) - 3j, CKKS.slots)
    program = rs.compile(lambda x: x + values, [CKKS.ciphertext()], target="emulator")
    (words,) = constants_of(program).on_host(0)
    np.testing.assert_array_equal(np.repeat(words, N // 32, -1), CKKS.encode(values).residues)


def test_a_coefficient_of_more_than_three_digits() -> None:
    context = rs.CKKS(16, bits=[60, 60, 40], scale=2**40)
    term = np.array([3e17, -1e17, 0, 2e16])
    check(lambda x: x + term, context.client(insecure=True), [context.ciphertext()])


def test_copies_and_queues_have_the_constants(target: Target) -> None:
    client, weights = CKKS.client(insecure=True), np.linspace(-1, 1, CKKS.slots)
    program = rs.compile(
        lambda x: x * weights, [CKKS.ciphertext()], target=target.name, device=target.device
    )
    x = client.encrypt(2.0)
    results = [pickle.loads(pickle.dumps(program))(x), *program.map([x, x], progress=False)]
    for result in results:
        np.testing.assert_allclose(client.decrypt(result), 2 * weights, atol=1e-6)


@pytest.mark.parametrize("damage", [b"", b"x\x01 not zlib", zlib.compress(bytes(9999))], ids=len)
def test_a_damaged_constant_is_refused(damage: bytes) -> None:
    program = rs.compile(lambda x: x + np.arange(3), [CKKS.ciphertext()], target="emulator")
    data = bundle_of(program).data
    changed = [
        (kind, damage if kind == sections.PROGRAM_CONSTANT else own)
        for kind, own in sections._sections(data)
    ]
    with pytest.raises(rs.BundleError, match="program is damaged"):
        rs.load(sections._joined(data[:12], changed))
