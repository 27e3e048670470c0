"""Whatever is wrong with a SEAL file, or with an object to be written, the message says which."""

import itertools
import math
import random
import resource
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import seal
from seal_support import (
    COMPRESSIONS,
    HEADER,
    KINDS,
    SCHEMES,
    deflated,
    make_parameters,
    patched,
    plain_client,
    read,
    record,
    rewrite,
    saved,
    seeded,
    seeding_client,
)

import ringsmith as rs
from ringsmith._formats import seal_files as files

each_kind = pytest.mark.parametrize("kind", KINDS)
each_compression = pytest.mark.parametrize("compression", COMPRESSIONS)

TINY = (8, (30, 30, 30))
NAMES = dict(
    zip(
        KINDS,
        ["parameters", "a ciphertext", "a plaintext", "a relinearization key", "Galois keys"],
        strict=True,
    )
)
HUGE = 2**40


def refused(kind: str, data: bytes, parameters: files.SealParameters, pattern: str) -> None:
    with pytest.raises(rs.FileError, match=pattern):
        read(kind, data, parameters)


def tiny(kind: str, compression: str = "none") -> tuple[bytes, files.SealParameters]:
    client = plain_client("bgv", *TINY)
    data = rewrite(kind, client.files[kind], client.parameters, compression=compression)
    return data, client.parameters


def resized(data: bytes) -> bytes:
    return patched(data, 8, "Q", len(data))


@pytest.mark.parametrize("data", [b"", b"x", b"\x93NUMPY" + bytes(200), b"\xa1\x5e" + bytes(200)])
def test_not_a_seal_file(data: bytes) -> None:
    assert not files.is_seal(data)
    with pytest.raises(rs.FileError, match="not a SEAL file"):
        files.read_parameters(data)


@each_kind
@each_compression
def test_every_truncation(kind: str, compression: str) -> None:
    data, parameters = tiny(kind, compression)
    for size in range(1, len(data)):
        refused(kind, data[:size], parameters, "cut short")
    for size in range(HEADER, len(data)):
        too_short_to_tell = compression == "none" and size < HEADER + 89
        pattern = "cut short|something other than" if too_short_to_tell else "cut short"
        refused(kind, resized(data[:size]), parameters, pattern)


def test_every_truncation_of_a_seed() -> None:
    data, parameters = tiny("ciphertext")
    data = seeded(data, 1, bytes(64))
    for size in range(len(data) - 81, len(data)):
        refused("ciphertext", resized(data[:size]), parameters, "cut short")
    refused("ciphertext", patched(data, len(data) - 65, "B", 3), parameters, "generator, 3,")


@each_kind
@each_compression
def test_trailing_bytes(kind: str, compression: str) -> None:
    data, parameters = tiny(kind, compression)
    refused(kind, data + b"\0", parameters, "trailing bytes")
    refused(kind, resized(data + b"\0"), parameters, "trailing bytes")
    refused(kind, deflated(tiny(kind)[0] + b"\0"), parameters, "trailing bytes")


@pytest.mark.parametrize(("actual", "expected"), list(itertools.permutations(KINDS, 2)))
def test_another_kind(actual: str, expected: str) -> None:
    for scheme, make_client in itertools.product(SCHEMES, [plain_client, seeding_client]):
        client = make_client(scheme)
        pattern = f"seems to hold {NAMES[actual]}, not {NAMES[expected]}"
        refused(expected, client.files[actual], client.parameters, pattern)


def test_kinds_that_are_never_read() -> None:
    client = plain_client("ckks")
    generator, parameters = client.generator, client.parameters
    refused("ciphertext", saved(generator.create_public_key()), parameters, "a public key")
    refused("plaintext", saved(generator.secret_key()), parameters, "a secret key")
    refused("ciphertext", saved(seal.Ciphertext()), parameters, "an empty ciphertext")
    refused("ciphertext", record(bytes(8)), parameters, "something other than a ciphertext")


@pytest.mark.parametrize("kind", list(KINDS)[1:])
@pytest.mark.parametrize(
    "changes",
    [{"scheme": "bfv"}, {"n": 128}, {"plain_modulus": 257}, {"moduli": (786433, 1179649)}],
    ids=str,
)
def test_other_parameters(kind: str, changes: dict[str, object]) -> None:
    client = plain_client("bgv")
    data = client.files[kind]
    if kind == "plaintext":  # only one in NTT form names its parameters
        data = files.write_plaintext(files.SealPlaintext(np.ones((3, 64), "u8")), client.parameters)
    with pytest.raises(rs.InputError, match="is for other parameters"):
        read(kind, data, replace(client.parameters, **changes))


def test_other_sizes_are_named() -> None:
    client = plain_client("bgv")
    with pytest.raises(rs.InputError, match="its N is 64, not 128"):
        files.read_ciphertext(client.files["ciphertext"], make_parameters("bgv", 128))
    with pytest.raises(rs.InputError, match="3 limbs, more than their 2 moduli"):
        files.read_ciphertext(client.files["ciphertext"], make_parameters("bgv", 64, (50, 50)))


def test_a_missing_key() -> None:
    data, parameters = tiny("galois_keys")
    with pytest.raises(rs.InputError, match="no key for the Galois element 15"):
        files.read_galois_keys(data, parameters, [3, 15])
    with pytest.raises(rs.InputError, match="relinearization key is empty"):
        files.read_relin_key(record(data[HEADER:48] + struct.pack("<2Q", 1, 0)), parameters)


@pytest.mark.parametrize(
    ("kind", "offset", "layout", "value", "pattern"),
    [
        ("ciphertext", 2, "B", 0, r"version 3\.4"),
        ("ciphertext", 2, "B", 32, "header is not valid"),
        ("ciphertext", 3, "B", 3, r"version 3\.4; only 4\.x"),
        ("ciphertext", 3, "B", 5, r"version 5\.4; only 4\.x"),
        ("ciphertext", 5, "B", 1, "damaged: zlib says"),
        ("ciphertext", 5, "B", 2, "damaged: zstd says"),
        ("ciphertext", 5, "B", 3, "compression, 3, is unknown"),
        ("ciphertext", 8, "Q", 15, "header is not valid"),
        ("ciphertext", 8, "Q", HUGE, f"cut short: it has 369 of {HUGE} bytes"),
        ("ciphertext", 48, "B", 2, "NTT flag is 2"),
        ("ciphertext", 49, "Q", 1, "2 to 16 polynomials, not 1"),
        ("ciphertext", 49, "Q", HUGE, f"2 to 16 polynomials, not {HUGE}"),
        ("ciphertext", 49, "Q", 3, "32 residues where 48 belong"),
        ("ciphertext", 57, "Q", HUGE, f"claims 2 limbs of {HUGE} words"),
        ("ciphertext", 65, "Q", HUGE, f"claims {HUGE} limbs"),
        ("ciphertext", 73, "d", 2.0, "scale 2"),
        ("ciphertext", 81, "Q", 0, "correction factor 0"),
        ("ciphertext", 81, "Q", 65537, "correction factor 65537"),
        ("ciphertext", 92, "B", 5, r"version 5\.4"),
        ("ciphertext", 94, "B", 1, "no uncompressed record starts at byte 73"),
        ("ciphertext", 97, "Q", 2**64 - 1, "states another size"),
        ("ciphertext", 105, "Q", HUGE, f"claims {HUGE} residues"),
        ("plaintext", 48, "Q", HUGE, f"{HUGE} coefficients, but N is 8"),
        ("plaintext", 56, "d", math.nan, "scale nan"),
        ("plaintext", 80, "Q", HUGE, f"claims {HUGE} residues"),
        ("parameters", 16, "B", 0, "scheme from 1 to 3, not 0"),
        ("parameters", 16, "B", 2, "no plain modulus in CKKS"),
        ("parameters", 17, "Q", 12, "power of two"),
        ("parameters", 17, "Q", HUGE, "power of two"),
        ("parameters", 25, "Q", HUGE, "1 to 256 moduli"),
        ("parameters", 49, "Q", 2**60, "moduli of 2 to 60 bits"),
        ("parameters", 97, "Q", 0, "special prime"),
        ("parameters", 121, "Q", 1, "plain modulus of 2 to 60 bits"),
        ("relin_key", 56, "Q", 3, "3 digits where 2 belong"),
        ("relin_key", 112, "B", 0, "digit 0 of a key is not"),
        ("relin_key", 113, "Q", 3, "digit 0 of a key is not"),
        ("galois_keys", 48, "Q", 9, "9 entries for keys, but N is 8"),
        ("galois_keys", 64, "Q", HUGE, f"{HUGE} digits"),
    ],
)
def test_a_bad_field(kind: str, offset: int, layout: str, value: float, pattern: str) -> None:
    data, parameters = tiny(kind)
    refused(kind, patched(data, offset, layout, value), parameters, pattern)


@pytest.mark.parametrize("scale", [0.0, -1.0, math.inf, math.nan])
def test_a_bad_ckks_scale(scale: float) -> None:
    client = plain_client("ckks")
    data = patched(client.files["ciphertext"], 73, "d", scale)
    refused("ciphertext", data, client.parameters, "cannot have the scale")


@pytest.mark.parametrize(
    ("kind", "place"),
    [
        ("ciphertext", "1, limb 1, coefficient 7"),
        ("plaintext", "0, limb 0, coefficient 3"),
        ("relin_key", "1, limb 2, coefficient 7"),
    ],
)
def test_an_unreduced_residue(kind: str, place: str) -> None:
    data, parameters = tiny(kind)
    q = {"ciphertext": parameters.moduli[1], "plaintext": 65537, "relin_key": parameters.moduli[2]}[
        kind
    ]
    assert (
        read(kind, patched(data, len(data) - 8, "Q", q - 1), parameters).residues.flat[-1] == q - 1
    )
    pattern = f"unreduced residue: {q} at polynomial {place}"
    refused(kind, patched(data, len(data) - 8, "Q", q), parameters, pattern)


@contextmanager
def little_memory() -> Iterator[None]:
    """Limit the address space, so that even an allocation that is never touched fails."""
    limits = resource.getrlimit(resource.RLIMIT_AS)
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**25, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)


def zstd_of_zeros(start: bytes, blocks: int, window_log: int = 17) -> bytes:
    """A frame (RFC 8878) of a raw block, then run-length blocks of 128 KiB in 4 bytes each."""
    frame = struct.pack("<IBB", 0xFD2FB528, 0, (window_log - 10) << 3)
    frame += (len(start) << 3).to_bytes(3, "little") + start
    return record(frame + struct.pack("<I", 2**17 << 3 | 2) * blocks + b"\1\0\0", 2)


@each_kind
@pytest.mark.measures_memory
def test_a_stream_that_inflates_to_gigabytes(kind: str) -> None:
    data, parameters = tiny(kind)
    assert rewrite(kind, zstd_of_zeros(data[HEADER:], 0), parameters, compression="none") == data
    bomb = zstd_of_zeros(data[HEADER:], 2**17)
    with little_memory():
        refused(kind, bomb, parameters, "trailing bytes")


@pytest.mark.measures_memory
def test_a_stream_that_asks_for_a_huge_window() -> None:
    data, parameters = tiny("ciphertext")
    with little_memory():
        refused("ciphertext", zstd_of_zeros(data[HEADER:], 0, 27), parameters, "too much memory")


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.measures_memory
def test_a_claim_that_the_parameters_allow_is_not_allocated(is_compressed: bool) -> None:
    n, limbs = 2**17, 255
    parameters = files.SealParameters("ckks", n, tuple(range(2**59, 2**59 + limbs + 1)))
    fields = struct.pack("<4QB3QdQ", *files.parms_id(parameters, limbs), 1, 16, n, limbs, 1.0, 1)
    data = record(fields + record(struct.pack("<Q", 16 * limbs * n) + bytes(2**21)))
    data = deflated(data) if is_compressed else data
    with little_memory():
        refused("ciphertext", data, parameters, "cut short")


@pytest.mark.measures_memory
def test_a_small_file_with_a_key_in_every_slot() -> None:
    parameters = make_parameters("bfv", 4096, (30, 30))
    key = files.SealRelinKey(np.zeros(parameters.key_shape, np.uint64))
    data = files.write_relin_key(key, parameters)
    body = data[HEADER:48] + struct.pack("<Q", 4096) + data[56:] * 64
    bomb = record(zlib.compress(body), 1)
    with little_memory():
        refused("galois_keys", bomb, parameters, "inflates too far")


@each_kind
@pytest.mark.measures_memory
def test_reading_and_writing_leak_nothing(kind: str) -> None:
    client = plain_client("ckks", 4096, (30, 30))
    data, cut = client.files[kind], resized(client.files[kind][:-1])
    with little_memory():
        for _ in range(1200):
            assert rewrite(kind, data, client.parameters) == data
            refused(kind, cut, client.parameters, "cut short")


@each_kind
def test_a_mutant_is_refused_or_gives_an_object_that_seal_accepts(kind: str) -> None:
    client = plain_client("bfv", *TINY)
    originals = [
        rewrite(kind, client.files[kind], client.parameters, compression=c) for c in COMPRESSIONS
    ]
    if kind == "ciphertext":
        originals.append(seeded(originals[0], 1, bytes(64)))
    generator = random.Random(kind)
    accepted = 0
    for _ in range(3000):
        mutant = bytearray(generator.choice(originals))
        for _ in range(generator.randint(1, 3)):
            place = generator.randrange(len(mutant))
            mutant[place] = generator.choice(
                [0, 1, 255, mutant[place] ^ 1 << generator.randrange(8)]
            )
        try:
            clean = rewrite(
                kind, bytes(mutant), client.parameters, compression="none", version=(4, 4)
            )
        except (rs.FileError, rs.InputError):
            continue
        accepted += 1
        assert saved(client.load(kind, clean)) == clean
    assert 0 < accepted < 3000


@pytest.mark.parametrize(
    ("kind", "changes", "pattern"),
    [
        ("parameters", {"scheme": "tfhe"}, "one of bfv, ckks, bgv"),
        ("parameters", {"moduli": (17,) * 257}, "1 to 256 moduli, not 257"),
        ("parameters", {"moduli": (2**64 + 17,)}, "unsigned 64-bit integer"),
        ("parameters", {"moduli": (17, 0)}, "special prime"),
        ("ciphertext", {"version": (3, 7)}, r"cannot write SEAL version 3\.7"),
        ("ciphertext", {"version": (4, 256)}, "unsigned 8-bit integer"),
        ("ciphertext", {"compression": "gzip"}, "one of none, zlib, zstd"),
        ("ciphertext", {"scale": 2.0}, "scale 2"),
        ("ciphertext", {"correction_factor": 0}, "correction factor 0"),
        ("ciphertext", {"residues": np.zeros((1, 2, 8), "u8")}, "2 to 16 polynomials"),
        ("ciphertext", {"residues": np.zeros((2, 3, 8), "u8")}, "no level of 3 limbs"),
        ("ciphertext", {"residues": np.zeros((2, 0, 8), "u8")}, "no level of 0 limbs"),
        ("ciphertext", {"residues": np.zeros((2, 2, 4), "u8")}, r"\[parts, limbs, 8\]"),
        ("ciphertext", {"residues": np.zeros((2, 2, 8))}, "unsigned words, not float64"),
        ("ciphertext", {"residues": np.full((2, 2, 8), 2**30, "u4")}, "unreduced"),
        ("plaintext", {"residues": np.zeros(9, "u8")}, "9 coefficients, but N is 8"),
        ("plaintext", {"residues": np.full(1, 65537, "u8")}, "unreduced"),
        ("relin_key", {"residues": np.zeros((1, 2, 3, 8), "u8")}, r"\[2, 2, 3, 8\]"),
        ("relin_key", {"residues": np.full((2, 2, 3, 8), 2**30, "u8")}, "unreduced"),
        ("galois_keys", {"residues": {4: np.zeros((2, 2, 3, 8), "u8")}}, "odd and below 16"),
        ("galois_keys", {"residues": {17: np.zeros((2, 2, 3, 8), "u8")}}, "odd and below 16"),
    ],
)
def test_what_cannot_be_written(kind: str, changes: dict[str, object], pattern: str) -> None:
    data, parameters = tiny(kind)
    with pytest.raises(rs.InputError, match=pattern):
        rewrite(kind, data, parameters, **changes)


@pytest.mark.parametrize("moduli", [(786433,), (786433, 0)])
def test_keys_need_the_special_prime(moduli: tuple[int, ...]) -> None:
    data, parameters = tiny("relin_key")
    with pytest.raises(rs.InputError, match="special prime"):
        files.read_relin_key(data, replace(parameters, moduli=moduli))
