"""What a client made for a program under an earlier release serves it when it is compiled again.

Running this file under a release writes its folder, once. The secret keys there protect nothing.
"""

import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs

HERE = Path(__file__).parent
MATRIX = np.arange(35).reshape(5, 7) % 4
WEIGHTS = np.arange(1, 9)
X, Y = np.arange(8) % 3, np.arange(8) % 2
CONTEXTS = {
    # The scale of the first is lowered, and the second's drifts.
    "lowered": rs.CKKS(16, bits=[50] + [30] * 4, special_bits=[50], scale=1.1 * 2**30),
    "narrow": rs.CKKS(16, bits=[60, 39, 39, 39], special_bits=[60], scale=2**40),
    "bgv": rs.BGV(16, bits=[50] * 4, special_bits=[50], plain_modulus=97),
    "hybrid": rs.BGV(16, bits=[50] * 5, special_bits=[51, 51], plain_modulus=97),
}
UNEVEN = rs.CKKS(16, bits=[50, 30, 28, 27], special_bits=[60], scale=2**30)


def program_of(context):
    factor = 3 if context.plain_modulus else 0.125

    def function(x, y):
        return ((MATRIX @ (x * factor)) * y).sum(3), (x * WEIGHTS).polynomial([1, 0, 2]).rotate(-3)

    types = [context.ciphertext(), context.ciphertext(limbs=3)]
    product = np.pad(MATRIX @ (X[:7] * factor), (0, 3)) * Y
    expected = sum(np.roll(product, -k) for k in range(3)), np.roll(1 + 2 * (X * WEIGHTS) ** 2, 3)
    return rs.compile(function, types, target="emulator"), expected


@pytest.mark.parametrize("name", CONTEXTS)
@pytest.mark.parametrize(
    "folder", sorted(HERE.glob("*/compiled-again")), ids=lambda f: f.parent.name
)
def test_old_keys_and_ciphertexts_serve_a_program_that_is_compiled_again(folder, name, ringsmith):
    program, expected = program_of(CONTEXTS[name])
    keys = rs.EvaluationKeys.load(folder / f"{name}.keys")
    assert [key["element"] for key in program.description["keys"]] == list(keys.residues)
    inputs = [folder / f"{name}.{suffix}" for suffix in ("x", "y", "keys")]
    program.save("program.rsk")
    ringsmith(f"run program.rsk {shlex.join(map(str, inputs))} -o first -o second").succeeded()
    results = program(*inputs[:2], keys=keys)
    assert [Path(file).read_bytes() for file in ("first", "second")] == list(map(bytes, results))
    client, t = rs.Client.load(folder / f"{name}.secret"), program.context.plain_modulus
    for result, values in zip(results, expected, strict=True):
        assert client.decrypt(result)[:8] == pytest.approx(values % t if t else values, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "first", "limbs"),
    [
        ("lowered", lambda x: 0.5 * x * x * x, 2),
        ("lowered", lambda x: x * 1j, 4),
        ("lowered", lambda x: x + x * 1j, 4),
        ("lowered", lambda x: x * np.full(len(X), 2.0), 4),
        ("narrow", lambda x: x * 0.5, 3),
        ("narrow", lambda x: x * 0.5 * 0.25, 2),
        ("uneven", lambda x: x * x * x, 2),
    ],
)
def test_a_result_fits_a_program_for_the_type_that_release_0_1_gave_it(name, first, limbs):
    context = CONTEXTS.get(name, UNEVEN)
    producer = rs.compile(first, [context.ciphertext()], target="emulator")
    consumer = rs.compile(lambda y: y + 1, [context.ciphertext(limbs=limbs)], target="emulator")
    assert producer.results != consumer.inputs
    client = context.client(insecure=True)
    y = producer(client.encrypt(X), keys=client.evaluation_keys(producer))
    for z in (consumer(y), consumer(bytes(y)), *consumer.map([y])):
        assert client.decrypt(z) == pytest.approx(first(X) + 1, abs=1e-4)
    with pytest.raises(rs.InputError, match="has the type"):
        consumer(client.encrypt(X))


if __name__ == "__main__":
    for name, context in CONTEXTS.items():
        program, client = program_of(context)[0], context.client(insecure=True)
        x, y = map(client.encrypt, (X, Y), program.inputs)
        files = {"secret": client, "keys": client.evaluation_keys(program), "x": x, "y": y}
        for suffix, item in files.items():
            item.save(Path(sys.argv[1], f"{name}.{suffix}"))
