"""Files pass between SEAL and libringsmith_seal unchanged."""

import gc
import hashlib
import itertools
import re
import struct
import subprocess
import zlib
from dataclasses import replace

import numpy as np
import pytest
import seal
from runtime_support import ROOT, library_path
from seal_support import (
    COMPRESSIONS,
    HEADER,
    KINDS,
    SCHEMES,
    Client,
    deflated,
    make_parameters,
    plain_client,
    read,
    rewrite,
    saved,
    seeded,
    seeding_client,
)

from ringsmith._base import tools
from ringsmith._formats import seal_files as files

each_scheme = pytest.mark.parametrize("scheme", SCHEMES)
each_kind = pytest.mark.parametrize("kind", KINDS)


def words_of(thing: object, count: int) -> list[int]:
    """The residues of an object of `sealapi`, by SEAL's own indexing."""
    array = thing.dyn_array()
    return [array.at(i) for i in range(count)]


def test_the_library_exports_exactly_its_header() -> None:
    path = tools.native("libringsmith_seal.so")
    listing = subprocess.check_output(["nm", "-D", "--defined-only", path], text=True)
    header = (ROOT / "runtime/include/ringsmith_seal.h").read_text()
    exported = {line.split()[-1] for line in listing.splitlines()}
    assert exported == set(re.findall(r"\b(rs_\w+)\(", header))


def test_the_runtime_needs_no_compressor() -> None:
    assert "libz" not in subprocess.check_output(["readelf", "-d", library_path()], text=True)


@each_scheme
@each_kind
def test_a_file_is_written_back_byte_for_byte(scheme: str, kind: str) -> None:
    client = plain_client(scheme)
    data = client.files[kind]
    assert files.is_seal(data)
    assert rewrite(kind, data, client.parameters) == data


@each_scheme
@pytest.mark.parametrize("make_client", [plain_client, seeding_client])
def test_parameters(scheme: str, make_client: type[Client]) -> None:
    client = make_client(scheme)
    assert files.read_parameters(client.files["parameters"]) == client.parameters


@each_kind
def test_zlib_streams_are_ordinary_ones(kind: str) -> None:
    client = plain_client("bgv")
    data, parameters = client.files[kind], client.parameters
    assert read(kind, deflated(data), parameters).compression == "zlib"
    assert rewrite(kind, deflated(data), parameters, compression="none") == data
    assert zlib.decompress(rewrite(kind, deflated(data), parameters)[HEADER:]) == data[HEADER:]


@each_scheme
@each_kind
@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_an_older_seal_loads_the_answer(scheme: str, kind: str, compression: str) -> None:
    """It expands its own seeds on one side, and loads our expansion of them on the other."""
    client = seeding_client(scheme)
    data = client.files[kind]
    request = read(kind, data, client.parameters)
    assert request.compression == "zstd"
    assert request.version == (data[3], data[4]) < (4, 4)
    answer = rewrite(kind, data, client.parameters, compression=compression)
    assert answer[3:6] == bytes([*request.version, COMPRESSIONS.index(compression)])
    assert saved(client.load(kind, answer)) == saved(client.load(kind, data))


@each_scheme
def test_every_level_of_a_ciphertext(scheme: str) -> None:
    client = plain_client(scheme)
    theirs = client.evaluator.square(client.ciphertext())
    factor, t = 1, client.parameters.plain_modulus
    for limbs in (3, 2, 1):
        ours = files.read_ciphertext(saved(theirs), client.parameters)
        assert ours.residues.shape == (3, limbs, 64)
        assert (ours.is_ntt, ours.scale) == (theirs.is_ntt_form(), theirs.scale())
        assert ours.correction_factor == factor
        assert files.parms_id(client.parameters, limbs) == tuple(theirs.parms_id())
        assert files.write_ciphertext(ours, client.parameters) == saved(theirs)
        if limbs > 1:
            theirs = client.evaluator.mod_switch_to_next(theirs)
        if scheme == "bgv":
            factor = factor * pow(client.parameters.moduli[limbs - 1], -1, t) % t


def test_every_level_of_a_plaintext() -> None:
    client = plain_client("ckks")
    theirs = client.plaintext()
    for limbs in (3, 2, 1):
        ours = files.read_plaintext(saved(theirs), client.parameters)
        assert (ours.is_ntt, ours.residues.shape, ours.scale) == (True, (limbs, 64), 2.0**20)
        assert files.write_plaintext(ours, client.parameters) == saved(theirs)
        if limbs > 1:
            theirs = client.evaluator.mod_switch_to_next(theirs)


@pytest.mark.parametrize(("text", "coefficients"), [("7x^3 + Ax^1", [0, 10, 0, 7]), (None, [])])
def test_a_plaintext_in_coefficient_form(text: str | None, coefficients: list[int]) -> None:
    parameters = plain_client("bfv").parameters
    data = saved(seal.Plaintext(text) if text else seal.Plaintext())
    ours = files.read_plaintext(data, parameters)
    assert (ours.is_ntt, ours.residues.tolist()) == (False, coefficients)
    assert files.write_plaintext(ours, parameters) == data


@each_scheme
def test_a_sum_of_arrays_is_seals_sum(scheme: str) -> None:
    client = plain_client(scheme)
    a, b = client.ciphertext(), client.ciphertext()
    x, y = (files.read_ciphertext(saved(c), client.parameters) for c in (a, b))
    moduli = np.array(client.parameters.moduli[:-1], np.uint64)[:, None]
    total = replace(x, residues=np.asfortranarray((x.residues + y.residues) % moduli))
    assert files.write_ciphertext(total, client.parameters) == saved(client.evaluator.add(a, b))


@each_scheme
def test_the_axes_of_keys(scheme: str) -> None:
    client = seeding_client(scheme)
    relin, galois = (client.load(kind, client.files[kind]) for kind in ("relin_key", "galois_keys"))
    keys = files.read_galois_keys(client.files["galois_keys"], client.parameters)
    assert list(keys) == [3, 9]
    key = files.read_relin_key(client.files["relin_key"], client.parameters).residues
    for ours, theirs in [(key, relin.key(2)), *((keys[g], galois.key(g)) for g in keys)]:
        assert ours.shape == (3, 2, 4, 64)
        assert ours.reshape(3, -1).tolist() == [words_of(digit.data(), 512) for digit in theirs]


@pytest.mark.parametrize("make_client", [plain_client, seeding_client])
@pytest.mark.parametrize("elements", [[], [3], [9], [9, 3, 9]])
def test_only_the_chosen_galois_keys_are_kept(
    make_client: type[Client], elements: list[int]
) -> None:
    client = make_client("bfv")
    every = files.read_galois_keys(client.files["galois_keys"], client.parameters)
    chosen = files.read_galois_keys(client.files["galois_keys"], client.parameters, elements)
    assert set(chosen) == set(elements)
    assert all(np.array_equal(chosen[g], every[g]) for g in elements)


@pytest.mark.parametrize("elements", [[], [1], [127, 1, 5]])
def test_galois_keys_in_the_first_and_last_slots(elements: list[int]) -> None:
    client = plain_client("bfv")
    key = files.read_relin_key(client.files["relin_key"], client.parameters).residues
    data = files.write_galois_keys(
        files.SealGaloisKeys(dict.fromkeys(elements, key)), client.parameters
    )
    theirs = client.load("galois_keys", data)
    assert [g for g in range(1, 128, 2) if theirs.has_key(g)] == sorted(elements)
    assert list(files.read_galois_keys(data, client.parameters)) == sorted(elements)


def test_real_keys_of_narrow_primes_are_not_taken_for_a_bomb() -> None:
    client = Client(seeding_client("ckks").api, files.SealParameters("ckks", 8, (17, 97, 113)))
    data = saved(client.generator.create_galois_keys(list(range(1, 16, 2))))
    assert len(files.read_galois_keys(data, client.parameters)) == 8


def rejecting_client() -> Client:
    """Its first prime is just above 2^64 / 17, so that one word in 17 is drawn again."""
    candidates = itertools.count((2**64 // 17 // 2048 + 1) * 2048 + 1, 2048)
    prime = next(q for q in candidates if seal.Modulus(q).is_prime())
    parameters = make_parameters("ckks", 1024, (40, 50))
    return Client(seal, replace(parameters, moduli=(prime, *parameters.moduli)))


@pytest.mark.parametrize("generator", [1, 2], ids=["blake2xb", "shake256"])
def test_a_seed_expands_as_in_seal(generator: int) -> None:
    client = rejecting_client()
    data = seeded(saved(client.ciphertext()), generator, bytes(range(64)))
    assert rewrite("ciphertext", data, client.parameters) == saved(client.load("ciphertext", data))


def test_shake_agrees_with_hashlib() -> None:
    client, seed = plain_client("bfv", 1024, (30, 30)), bytes(range(64, 128))
    blocks = (hashlib.shake_256(seed + struct.pack("<Q", i)).digest(4096) for i in range(2))
    expected = np.frombuffer(b"".join(blocks), np.uint64) % np.uint64(client.parameters.moduli[0])
    ours = files.read_ciphertext(seeded(client.files["ciphertext"], 2, seed), client.parameters)
    assert np.array_equal(ours.residues[1, 0], expected)


def test_parms_id_agrees_with_hashlib_at_every_length() -> None:
    parameters = files.SealParameters("bgv", 2, tuple(range(2**59, 2**59 + 256)), 3)
    for limbs in range(1, 257):
        message = struct.pack(f"<{limbs + 3}Q", 3, 2, *parameters.moduli[:limbs], 3)
        digest = hashlib.blake2b(message, digest_size=32).digest()
        assert files.parms_id(parameters, limbs) == struct.unpack("<4Q", digest)


@pytest.mark.parametrize("bits", [(50,), (16, 40)], ids=["one prime", "t above the first prime"])
def test_without_key_switching_a_ciphertext_has_every_prime(bits: tuple[int, ...]) -> None:
    client = plain_client("bfv", 64, bits)
    ours = files.read_ciphertext(saved(client.ciphertext()), client.parameters)
    assert ours.residues.shape == (2, len(bits), 64)


@each_scheme
@pytest.mark.parametrize("kind", ["ciphertext", "plaintext"])
def test_data_does_not_need_the_special_prime(scheme: str, kind: str) -> None:
    client = plain_client(scheme)
    parameters = replace(client.parameters, moduli=(*client.parameters.moduli[:-1], 0))
    assert rewrite(kind, client.files[kind], parameters) == client.files[kind]


def test_a_large_seeded_key() -> None:
    """Its stream spans many of zstd's blocks."""
    client = seeding_client("ckks", 8192, (60, 20, 20, 60))
    data = saved(client.generator.create_relin_keys())
    answer = rewrite("relin_key", data, client.parameters)
    assert saved(client.load("relin_key", answer)) == saved(client.load("relin_key", data))


@pytest.mark.parametrize("compression", ["zlib", "zstd"])
def test_an_array_grows_with_a_stream_that_inflates_far(compression: str) -> None:
    parameters = make_parameters("bfv", 4096)
    residues = np.arange(16 * 3, dtype=np.uint64).repeat(4096).reshape(16, 3, 4096)
    data = files.write_ciphertext(
        files.SealCiphertext(residues, False, compression=compression), parameters
    )
    assert len(data) < residues.nbytes / 100
    assert np.array_equal(files.read_ciphertext(data, parameters).residues, residues)


def test_a_view_keeps_its_memory_alive() -> None:
    client = plain_client("bfv")
    data = client.files["ciphertext"]
    view = files.read_ciphertext(data, client.parameters).residues[0]
    gc.collect()
    other = files.read_ciphertext(saved(client.ciphertext()), client.parameters)
    assert not np.shares_memory(view, other.residues)
    assert view.tobytes() == data[113 : 113 + view.nbytes]
