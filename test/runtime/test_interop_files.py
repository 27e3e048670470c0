"""libringsmith_interop on files that OpenFHE's and Lattigo's releases wrote, whole and damaged."""

import re
import struct
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs
from ringsmith._base import tools
from ringsmith._formats.interop import native

HERE = Path(__file__).parent
LATTIGO, OPENFHE, BGV = "lattigo-6.2.0", "openfhe-1.6.1", "openfhe-1.6.1-bgv"
READ = [LATTIGO, OPENFHE, BGV, "openfhe-1.5.1", "openfhe-1.4.2"]
REFUSALS = (rs.FileError, rs.InputError)
EVERY_ELEMENT = range(32)


def file(folder, name):
    return (HERE / "interop_files" / folder / f"{name}.bin").read_bytes()


def parameters(folder):
    return native.read_parameters(file(folder, "parameters" if folder == LATTIGO else "relin"))


def reader(folder, name, other_parameters=None):
    codec = native.Codec(other_parameters or parameters(folder))
    if name in {"parameters", "context"}:
        return native.read_parameters
    if name == "ciphertext":
        return codec.read_ciphertext
    return lambda data: codec.read_keys(data, EVERY_ELEMENT)


each_file = pytest.mark.parametrize(
    ("folder", "name"),
    [
        (folder, path.stem)
        for folder in (LATTIGO, OPENFHE)
        for path in sorted((HERE / "interop_files" / folder).iterdir())
    ],
)


def test_the_library_exports_exactly_its_header():
    path = tools.native("libringsmith_interop.so")
    listing = subprocess.check_output(["nm", "-D", "--defined-only", path], text=True)
    header = (HERE.parents[1] / "runtime/include/ringsmith_interop.h").read_text()
    exported = {line.split()[-1] for line in listing.splitlines()}
    assert exported == set(re.findall(r"\b(rs_\w+)\(", header))


@pytest.mark.parametrize("folder", READ)
def test_a_ciphertext_is_written_as_its_library_wrote_it(folder):
    codec, data = native.Codec(parameters(folder)), file(folder, "ciphertext")
    written = codec.write_ciphertext(first := codec.read_ciphertext(data), data)
    assert np.array_equal(codec.read_ciphertext(written).residues, first.residues)
    assert written == data or folder == "openfhe-1.4.2"  # which repeats what others point to


@pytest.mark.parametrize("folder", READ)
def test_only_the_keys_that_are_asked_for_are_kept(folder):
    given = parameters(folder)
    keys = native.Codec(given).read_keys(file(folder, "rotations"), [5, 7])
    assert keys.elements == {5, 31}
    digits, limbs = -(-len(given.moduli) // given.digit_size), given.moduli + given.special_moduli
    assert {g: key.shape for g, key in keys.residues.items()} == {5: (digits, 2, len(limbs), 16)}


@pytest.mark.parametrize(
    ("folder", "name"),
    [("openfhe-1.3.1", "relin"), ("openfhe-1.3.1", "rotations")]
    + [("openfhe-1.2.3", name) for name in ("context", "relin", "rotations")],
)
def test_an_earlier_release_is_told_which_are_read(folder, name):
    with pytest.raises(rs.FileError, match=r"not of a release from 1\.4\.2 to 1\.6"):
        native.read_parameters(file(folder, name))


@each_file
def test_a_file_that_is_cut_or_extended_is_refused(folder, name):
    read, data = reader(folder, name), file(folder, name)
    read(data)
    for length in [*range(min(len(data), 900)), *range(900, len(data), 7), len(data) - 1]:
        with pytest.raises(rs.FileError, match=r"cut short|not a file of|damaged"):
            read(data[:length])
    with pytest.raises(rs.FileError, match="1 bytes follow its end"):
        read(data + b"\0")


@each_file
def test_no_word_makes_a_reader_want_more_memory_or_give_an_unreduced_residue(folder, name):
    """A count that was believed would end in a lack of memory, which is not a refusal."""
    read, data, given = reader(folder, name), file(folder, name), parameters(folder)
    moduli = np.array(given.moduli + given.special_moduli, np.uint64)[:, None]
    refused = 0
    for at in range(min(len(data) - 8, 1500)):
        try:
            found = read(data[:at] + struct.pack("<Q", 2**62 - 1) + data[at + 8 :])
        except REFUSALS:
            refused += 1
            continue
        residues = getattr(found, "residues", {})
        for array in residues.values() if isinstance(residues, dict) else [residues]:
            assert (array < moduli[: array.shape[-2]]).all()
    assert refused > min(len(data), 1500) / 2


@pytest.mark.parametrize("folder", [LATTIGO, OPENFHE])
def test_a_file_of_another_kind_is_named(folder):
    with pytest.raises(rs.FileError, match=r"holds a? ?relinearization keys?, not a ciphertext"):
        reader(folder, "ciphertext")(file(folder, "relin"))
    for wanted in ("relin", "parameters"):
        with pytest.raises(rs.FileError, match="holds a ciphertext, not "):
            reader(folder, wanted)(file(folder, "ciphertext"))


@pytest.mark.parametrize("name", ["ciphertext", "relin"])
def test_a_file_for_other_parameters_is_refused(name):
    with pytest.raises(rs.InputError, match="is for other parameters: a prime is"):
        reader(OPENFHE, name)(file(BGV, name))
    given = parameters(LATTIGO)
    for n, moduli, message in (
        (16, given.moduli[:2], "other parameters|at most 3 of 2 are taken"),
        (32, (193, 641, 769), "N = 16"),
        (16, (193, 641, 769), "unreduced residue, or is for other primes"),
    ):
        other = replace(given, n=n, moduli=moduli, special_moduli=(257, 449))
        with pytest.raises(REFUSALS, match=message):
            reader(LATTIGO, name, other)(file(LATTIGO, name))


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("parameters", b'"Standard"', b'"ConjugateInvariant"', "ConjugateInvariant; only Standard"),
        ("parameters", b'"LogDefaultScale"', b'"PlaintextModulus"', "BGV or BFV; only CKKS"),
        ("parameters", b'"Xe":', b'"Xe":' + b"[" * 10**6, "nest more than 4 deep"),
        ("parameters", b'"Q":[', b'"Q":[' + b"97," * 10**5, "more than 256 primes"),
        ("parameters", b'"Q":[', b'"Q":[65,', "not a prime"),
        ("parameters", b'"Q":[', b'"Q":[97,97,', "repeated"),
        ("parameters", b'"Q":[', b'"Q":[' + b"9" * 30, "a number is wrong"),
        ("parameters", b'"LogN":4', b'"LogN":40', "N is not a power of two"),
        ("ciphertext", b'"Mod":"0.', b'"Mod":"6.', "BGV or BFV; only CKKS"),
        ("ciphertext", b'"IsBatched":"0x01', b'"IsBatched":"0x00', "see IsBatched"),
        ("ciphertext", b'"IsNTT":"0x01', b'"IsNTT":"0x00', "see IsNTT"),
        ("ciphertext", b'"0x00","0x03"', b'"0x00","0x04"', "the number of slots is wrong"),
        ("ciphertext", b"e+12", b"e+99", "the scale is wrong"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_wrong_with_lattigos_text_is_named(name, old, new, message):
    data = file(LATTIGO, name)
    assert old in data
    with pytest.raises(REFUSALS, match=message):
        reader(LATTIGO, name)(data.replace(old, new, 1))


@pytest.mark.parametrize("folder", [LATTIGO, OPENFHE])
def test_the_writer_refuses_what_the_reader_would(folder):
    codec, data = native.Codec(parameters(folder)), file(folder, "ciphertext")
    sound = codec.read_ciphertext(data)
    for wrong in (
        {"residues": sound.residues + np.uint64(2**61)},
        {"residues": np.tile(sound.residues, (2, 1, 1))},
        {"residues": np.tile(sound.residues, (1, 2, 1))},
        {"scale": float("nan")},
        {"slots": 3},
        {"scale_degree": 2**32},
    ):
        with pytest.raises(rs.InputError, match="cannot write the ciphertext"):
            codec.write_ciphertext(replace(sound, **wrong), data)
    with pytest.raises(rs.FileError, match="not a ciphertext"):
        codec.write_ciphertext(sound, file(folder, "relin"))
