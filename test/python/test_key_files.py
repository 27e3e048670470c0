"""Keys that are seeded, no longer than their use, and streamed."""

import hashlib
import itertools
import json
import os
import struct
import threading
import tracemalloc

import numpy as np
import pytest

import ringsmith as rs
from ringsmith._client import sampling

EACH_KIND_OF_KEY = pytest.mark.parametrize("special", [1, 2], ids=["seal", "hybrid"])


def bgv(special):
    return rs.BGV(16, bits=[40] * 5, special_bits=[41] * special, plain_modulus=97)


def rotation(context, limbs, steps=1):
    return rs.compile(lambda x: x.rotate(steps), [context.ciphertext(limbs=limbs)], target="cpu")


def rotates(program, client, keys):
    x = client.encrypt([1, 2, 3], program.inputs[0])
    return client.decrypt(program(x, keys=keys))[:3].tolist() == [2, 3, 0]


def parts_of(item):
    """A file's header and words."""
    data = bytes(item)
    (length,) = struct.unpack_from("<I", data, 12)
    return json.loads(data[16 : 16 + length]), np.frombuffer(data[16 + length : -32], "<u8")


def expanded(seed, digit, q, n):
    """The rule of docs/reference/client.md, in Python's integers."""
    stream = hashlib.shake_128(bytes.fromhex(seed) + struct.pack("<QQ", digit, q)).digest(80 * n)
    drawn = (word >> 64 - q.bit_length() for (word,) in struct.iter_unpack("<Q", stream))
    return list(itertools.islice((x for x in drawn if x < q), n))


@pytest.mark.parametrize("scheme", [rs.BFV, rs.BGV, rs.CKKS])
def test_a_fresh_ciphertext_is_saved_as_one_part_and_a_seed(scheme):
    own = {} if scheme is rs.CKKS else {"plain_modulus": 97}
    context = scheme(16, moduli=[2**40 + 97, *rs.primes(16, [30])], **own)
    client = context.client(insecure=True)
    x = client.encrypt([1, 2])
    header, words = parts_of(x)
    assert words.tolist() == x.residues[0].ravel().tolist()
    assert x.residues[1].tolist() == [expanded(header["seed"], 0, q, 16) for q in context.moduli]
    loaded = rs.Ciphertext.load(bytes(x))
    assert bytes(loaded) == bytes(x)
    assert client.decrypt(loaded)[:2] == pytest.approx([1, 2], abs=1e-4)

    x.residues[1, 0, 0] ^= np.uint64(1)
    assert np.array_equal(rs.Ciphertext.load(bytes(x)).residues, x.residues)
    assert parts_of(client.public_key().encrypt(1))[0]["seed"] is None
    assert parts_of(client.public_key())[1].size == 2 * 16


def test_a_seed_gives_nothing_secret(monkeypatch):
    context = bgv(1)
    client = context.client(insecure=True)
    program = rs.compile(lambda x: (x * x).rotate(1), [context.ciphertext()], target="cpu")
    headers = [
        parts_of(item)[0] for item in (client.encrypt(0), client.encrypt(0), client.public_key())
    ]
    seeds = [header["seed"] for header in headers] + parts_of(client.evaluation_keys(program))[0][
        "seeds"
    ]
    assert len(set(seeds)) == 5

    monkeypatch.setattr(sampling, "new_seed", lambda: bytes(32))
    first, second = (client.encrypt(0).residues for _ in range(2))
    assert (np.array_equal(first[0], second[0]), np.array_equal(first[1], second[1])) == (
        False,
        True,
    )
    assert len({parts_of(context.client(insecure=True))[1].tobytes() for _ in range(3)}) == 3


@EACH_KIND_OF_KEY
def test_a_signatures_key_is_as_long_as_its_highest_use(special):
    context = bgv(special)
    client, program = context.client(insecure=True), rotation(context, 3)
    keys, digits = client.evaluation_keys(program.signature), -(-3 // special)
    header, words = parts_of(keys)
    assert words.size == digits * (3 + special) * 16
    key = rs.EvaluationKeys.load(bytes(keys)).residues[3]
    assert np.array_equal(key, keys.residues[3])
    assert key.shape == (digits, 2, 3 + special, 16)
    for digit in range(digits):
        for limb, q in [(0, context.moduli[0]), (-1, context.special_moduli[-1])]:
            assert key[digit, 1, limb].tolist() == expanded(header["seeds"][0], digit, q, 16)
    for loaded in map(program.load_keys, (keys, bytes(keys))):
        assert loaded.residues[3].nbytes == program.description["key_bytes"]
        assert bytes(loaded) == bytes(keys) == bytes(client.evaluation_keys(program.signature))
        assert rotates(program, client, loaded)
        with pytest.raises(rs.InputError, match="too short"):
            rotates(rotation(context, 4), client, loaded)


@EACH_KIND_OF_KEY
def test_a_key_serves_lower_levels_and_is_refused_at_higher_ones(special):
    context = bgv(special)
    client, programs = context.client(insecure=True), [rotation(context, i) for i in (1, 3, 5)]
    signatures = [program.signature for program in programs]
    made = list(map(client.evaluation_keys, signatures))
    for i, keys in enumerate(made):
        for j, program in enumerate(programs):
            for given in (keys, bytes(keys)):
                if j <= i:
                    assert rotates(program, client, given)
                else:
                    with pytest.raises(rs.InputError, match="rotation by 1 is too short"):
                        rotates(program, client, given)
    assert rotates(programs[2], client, made[::-1])
    assert parts_of(client.evaluation_keys(*signatures[:2]))[0]["limbs"] == [3]
    assert rotates(programs[1], client, bytes(client.evaluation_keys(signatures[1])))


@EACH_KIND_OF_KEY
def test_a_programs_keys_serve_recipes_and_other_programs_at_any_level(special, tmp_path):
    context = bgv(special)
    client, low, top = context.client(insecure=True), rotation(context, 2), rotation(context, 5)
    primes = {"moduli": context.moduli, "special_moduli": context.special_moduli}
    recipe = rs.compile("bgv.rotate", n=16, **primes, plain_modulus=97, steps=1, target="cpu")
    x, short = client.encrypt([1, 2, 3]), client.evaluation_keys(low.signature)
    with pytest.raises(rs.InputError, match="shape"):
        recipe(x.residues, short.residues[3])

    made = client.evaluation_keys(low)
    for keys in (made, rs.EvaluationKeys.load(bytes(made)), low.load_keys(bytes(made))):
        y = rs.Ciphertext.from_residues(x.type, recipe(x.residues, keys.residues[3]))
        assert client.decrypt(y)[:3].tolist() == [2, 3, 0]
        assert rotates(top, client, keys)
    np.save(tmp_path / "key.npy", made.residues[3])
    assert all(rotates(program, client, tmp_path / "key.npy") for program in (low, top))


def test_one_key_is_used_at_two_levels():
    context = rs.CKKS(32, bits=[50, 30, 30, 30, 30], special_bits=[45, 45], scale=2**30)
    matrix = np.arange(16).reshape(4, 4) / 16

    def function(x):
        return matrix @ (x * x).rotate(1)

    program = rs.compile(function, [context.ciphertext(limbs=4)], target="cpu")
    client, values = context.client(insecure=True), np.tile([0.1, 0.2, 0.3, 0.4], 4)
    assert max(program.signature.keys.values()) == 4 > min(program.signature.keys.values())
    y = program(
        client.encrypt(values, program.inputs[0]),
        keys=bytes(client.evaluation_keys(program.signature)),
    )
    assert client.decrypt(y)[:4] == pytest.approx(matrix @ np.roll(values**2, -1)[:4], abs=1e-3)


def test_keys_pass_through_a_pipe(tmp_path):
    context, pipe = bgv(2), tmp_path / "pipe"
    client, program = context.client(insecure=True), rotation(context, 3)
    os.mkfifo(pipe)
    writer = threading.Thread(target=client.evaluation_keys(program).save, args=[pipe])
    writer.start()
    assert rotates(program, client, pipe)
    writer.join()


def peak_of(action):
    """The most bytes that Python and NumPy held at once beyond what they held before."""
    tracemalloc.start()
    try:
        return action(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_keys_are_streamed(tmp_path):
    """One key of 38 MiB, so that a copy of a single key would show too."""
    context, path = rs.CKKS(4096, bits=[30] * 24, special_bits=[30], scale=2**25), tmp_path / "keys"
    client, program = context.client(insecure=True), rotation(context, 24)
    size, x = program.description["key_bytes"], client.encrypt([1, 2])
    client.public_key()  # Compiles the kernel that makes keys.

    keys, peak = peak_of(lambda: client.evaluation_keys(program))
    assert size < peak < 1.2 * size
    assert peak_of(lambda: keys.save(path))[1] < 0.2 * size
    assert path.stat().st_size < 0.51 * size
    loaded, peak = peak_of(lambda: rs.EvaluationKeys.load(path))
    assert peak < 1.2 * size
    assert peak_of(lambda: program(x, keys=loaded))[1] < 0.2 * size
    assert peak_of(lambda: loaded.save(path))[1] < 0.2 * size
    y, peak = peak_of(lambda: program(x, keys=path))
    assert peak < 1.2 * size
    assert client.decrypt(y)[0] == pytest.approx(2, abs=0.1)

    keyless = rs.compile(lambda x: -x, [context.ciphertext()], target="cpu")
    assert peak_of(lambda: keyless.load_keys(path))[1] < 0.2 * size
