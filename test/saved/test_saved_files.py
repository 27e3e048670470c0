"""Files that earlier releases wrote must keep their meaning, so these are never written again.

A release that changes a format adds a folder. The secret keys here protect nothing.
"""

import platform
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import oracle
import ringsmith as rs
from harness import assert_equal, gpu_target
from operands import fill

HERE = Path(__file__).parent


def each_release_with(name):
    folders = sorted(path.parent for path in HERE.glob(f"[0-9]*/{name}"))
    assert folders
    return pytest.mark.parametrize("folder", folders, ids=lambda path: path.name)


def can_run(chip):
    if chip == "avx2":
        return platform.machine() == "x86_64"
    return int((gpu_target() or "sm_0").removeprefix("sm_")) >= 90


@each_release_with("program-sm_90.rsk")
@pytest.mark.parametrize("chip", ["avx2", "sm_90"])
def test_a_program_with_its_keys_and_a_ciphertext(folder, chip):
    program, client = rs.load(folder / f"program-{chip}.rsk"), rs.Client.load(folder / "secret.key")
    x, keys = rs.Ciphertext.load(folder / "x.ciphertext"), folder / "evaluation.keys"
    assert client.decrypt(x)[:4].tolist() == [5, 6, 7, 20]
    assert program.description["key_bytes"] == 2 * 2 * 3 * 16 * 8
    assert program.load_keys(keys).context == client.context == program.context
    if can_run(chip):
        assert client.decrypt(program(x, keys=keys))[:4].tolist() == [26, 38, 52, 400 % 97]


@each_release_with("program-sm_90.rsk")
def test_an_old_program_takes_new_keys(folder):
    program = rs.load(folder / "program-avx2.rsk")
    client = rs.Signature.load(bytes(program.signature)).context.client(insecure=True)
    x, keys = bytes(client.encrypt([5, 6, 7, 20])), bytes(client.evaluation_keys(program))
    if can_run("avx2"):
        assert client.decrypt(program(x, keys=keys))[:4].tolist() == [26, 38, 52, 400 % 97]


@each_release_with("signature.json")
@pytest.mark.parametrize("compiled_again", [False, True])
def test_a_signature_with_seeded_files_and_short_keys(folder, compiled_again):
    """The program squares, goes down a level and rotates. Its context has two special primes."""
    signature, client = (
        rs.Signature.load(folder / "signature.json"),
        rs.Client.load(folder / "secret.key"),
    )
    program = rs.load(folder / "short-keys-avx2.rsk")
    assert signature.keys == program.signature.keys == {0: 5, 3: 4}
    assert signature.context == client.context == program.context
    if compiled_again:
        program = rs.compile(
            lambda x: (x * x).relinearize().mod_switch().rotate(1), signature.inputs, target="cpu"
        )
    fresh = rs.PublicKey.load(folder / "public.key").encrypt([5, 6, 7, 20])
    for x in (rs.Ciphertext.load(folder / "x.ciphertext"), fresh):
        assert client.decrypt(x)[:4].tolist() == [5, 6, 7, 20]
        if compiled_again or can_run("avx2"):
            y = program(x, keys=folder / "evaluation.keys")
            assert client.decrypt(y)[:4].tolist() == [36, 49, 400 % 97, 0]


@each_release_with("recipe-avx2.rsk")
def test_a_recipes_bundle(folder, ringsmith):
    path = folder / "recipe-avx2.rsk"
    assert "ckks.rescale" in ringsmith(f"inspect '{path}'").succeeded()
    ringsmith(f"check '{path}'").succeeded()
    if can_run("avx2"):
        # The constant 5000 has that value at every point, and 5000 / 193 rounds to 26.
        x = np.broadcast_to([[5000 % 97], [5000 % 193]], (2, 2, 16))
        assert_equal(rs.load(path)(x), np.full((2, 1, 16), 26))


@each_release_with("schedule.json")
def test_a_schedule_and_its_mlir_file(folder):
    kernel = rs.compile(folder / "mac.mlir", schedule=folder / "schedule.json", target="emulator")
    chosen = kernel.description["schedule"]
    assert (chosen["passes"], chosen["twiddles"]) == ([4, 6], "compact")
    ring = rs.Ring(1024, [12289, 2147473409])
    a, b = (oracle.Residues(ring, fill(ring, seed=seed)) for seed in (0, 1))
    assert_equal(kernel(a.words, b.words), (a * b + a).words)


@each_release_with("bounded.ciphertext")
def test_what_is_known_of_a_results_values(folder):
    """The first is a fourth power of values in [-2, 1], and the second a sum of all the slots."""
    bounded, noisy = (
        rs.Ciphertext.load(folder / f"{x}.ciphertext").type for x in ("bounded", "noisy")
    )
    _, p, q = bounded.context.moduli
    assert (bounded.interval, bounded.scale.ratio) == ((0, 16), Fraction(2**160, q * q * p))
    assert 0 < bounded.error < 1e-7
    assert 10 < noisy.noise < 20
    assert noisy.noise_is_gathered
    (line,) = rs.load(folder / "lines-avx2.rsk").description["lines"]
    assert (line["interval"], line["limbs"], line["keys"]) == ([0, 16], 1, ["relinearization"])


@each_release_with("constants-avx2.rsk")
def test_a_program_with_its_constants_in_sections(folder):
    """It multiplies by 1, 2, 1, 2 and so on, and adds 3 to the first slot."""
    program = rs.load(folder / "constants-avx2.rsk")
    assert program.description["constant_bytes"] == (2 * 16 + 2 * 64) * 8
    if can_run("avx2"):
        client = program.context.client(insecure=True)
        y = client.decrypt(program(client.encrypt(5.0)))
        np.testing.assert_allclose(y[[0, 1, 2, 31]], [8, 10, 5, 10], atol=1e-6)


@each_release_with("tensor.ciphertext")
def test_a_transposed_tensor_of_several_ciphertexts(folder):
    client, x = (
        rs.Client.load(folder / "secret.key"),
        rs.Ciphertext.load(folder / "tensor.ciphertext"),
    )
    assert len(x.residues) == 3
    assert_equal(client.decrypt(x), np.arange(15).reshape(3, 5).T)


@each_release_with("hybrid-schedule.json")
def test_a_schedule_for_a_program_that_has_been_corrected_since(folder):
    primes = rs.primes(4096, [50] * 15)
    options = {"n": 4096, "moduli": primes[:10], "special_moduli": primes[10:]}
    schedule = folder / "hybrid-schedule.json"
    with pytest.warns(UserWarning, match='dropping "(program|mix)"') as warned:
        kernel = rs.compile("ckks.relinearize", schedule=schedule, target="emulator", **options)
    assert len(warned) == 2  # Its mixes are staged now, so the list has none to choose for.
    chosen = kernel.description["schedule"]
    assert (chosen["passes"], chosen["register_bits"]) == ([4, 8], [2, 3])


@each_release_with("chain-secret.key")
def test_files_of_32_bit_words_for_a_chain_that_trades_primes(folder):
    client = rs.Client.load(folder / "chain-secret.key")
    x = rs.Ciphertext.load(folder / "chain-x.ciphertext")
    assert client.context == rs.CKKS(16, bits=[60] + [40] * 6, special_bits=[31] * 3, prime_bits=30)
    program = rs.compile(lambda x: x * x * x, [x.type], target="emulator")
    y = client.decrypt(program(x, keys=folder / "chain-evaluation.keys"))
    np.testing.assert_allclose(y[:3], [0.125, -8, 0], atol=1e-7)
