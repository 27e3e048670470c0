"""Pickles of earlier releases load whole, and new pickles name only public paths.

`samples` made the files in each release's folder, under that release. They are never written again.
"""

import pickle
import pickletools
import platform
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs

FOLDERS = sorted(Path(__file__).parent.glob("[0-9]*/pickles"))
RING = rs.Ring(16, [97, 193], roots=[28, 8]).eval.array(2)
PRIMES = {"bits": [50, 40, 40], "special_bits": [50]}
ERRORS = [name for name in rs.__all__ if name.endswith("Error")]
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the kernels are for x86-64")


def contexts():
    return {
        "ckks": rs.CKKS(16, **PRIMES, scale=2**39, exact_scale=True),
        "bfv": rs.BFV(16, **PRIMES, plain_modulus=97, manual=True),
        "bgv": rs.BGV(16, **PRIMES, plain_modulus=97),
    }


def types():
    ckks, bfv, bgv = contexts().values()
    return [
        ckks.ciphertext(limbs=2, scale=2**35),
        ckks.plaintext(limbs=1),
        bfv.plaintext(),
        bgv.ciphertext(correction_factor=5, parts=3),
    ]


def integers():
    return [rs.Integers(70, signed=True).array(2, 3), rs.Integers(below=1000)]


def raised(function, *arguments):
    with pytest.raises(rs.Error) as caught:
        function(*arguments)
    return caught.value


def samples():
    ckks = contexts()["ckks"]
    client = ckks.client(insecure=True)
    kinds = [ckks.ciphertext(), ckks.plaintext()]
    program = rs.compile(lambda x, m: (x * x).rotate(1) + m, kinds, target="x86-64")
    kernel = rs.compile(lambda a: a * a, [RING], target="x86-64")
    heaan, fv, cmnt = rs.HEAAN(16, 90, 25), rs.CyclotomicFV(31, 2**40 + 1), rs.CMNT.client(2400)
    wide = {"heaan": heaan.client(), "fv": fv.client(), "cmnt": cmnt}
    messages = {"heaan": [1.5, 2], "fv": [1, 0, 1, 1, 0, 0], "cmnt": [1, 0]}
    return {
        **contexts(),
        **{f"{name}-client": each for name, each in wide.items()},
        **{f"{name}-words": each.encrypt(messages[name]) for name, each in wide.items()},
        "heaan": heaan,
        "fv": fv,
        "cmnt": cmnt.scheme,
        "ring": RING,
        "types": types(),
        "integers": integers(),
        "client": client,
        "public-key": client.public_key(),
        "keys": client.evaluation_keys(program),
        "ciphertext": client.encrypt([1, 2, 3]),
        "plaintext": ckks.encode([10, 20]),
        "program": program,
        "kernel": kernel,
        "device-array": kernel.upload(np.full(RING.shape, 20)),
        "errors": [getattr(rs, name)(name) for name in ERRORS],
        "too-deep": raised(rs.compile, lambda x: x**16, kinds[:1]),
        "too-many-values": raised(ckks.encode, range(100)),
        "exports": {name: getattr(rs, name) for name in rs.__all__},
        "methods": [ckks.ciphertext, heaan.multiply, rs.Integers.of_result, rs.Ciphertext.load],
    }


@pytest.fixture(scope="module")
def new():
    return samples()


@pytest.fixture(
    scope="module", params=[*FOLDERS, None], ids=lambda f: f.parent.name if f else "new"
)
def load(request):
    if request.param:
        return lambda name: pickle.loads((request.param / f"{name}.pickle").read_bytes())
    new = request.getfixturevalue("new")
    return lambda name: pickle.loads(pickle.dumps(new[name]))


def test_types_and_contexts_keep_every_field(load):
    assert (load("ring"), load("types"), load("integers")) == (RING, types(), integers())
    for name, context in contexts().items():
        loaded = load(name)
        assert (loaded, loaded.scale, loaded.manual) == (context, context.scale, context.manual)
        assert loaded.ciphertext(limbs=2) == context.ciphertext(limbs=2)
    client = load("types")[2].context.client(insecure=True)
    assert client.decrypt(client.encrypt([5, 100]))[:3].tolist() == [5, 3, 0]


def test_types_of_release_0_2_keep_what_is_known_of_their_values():
    """They are of (x * x).T for a tensor in [-2, 1], of a sum of squares, and of an argument."""
    tensor, total, deep = pickle.loads((Path(__file__).parent / "0.2/types.pickle").read_bytes())
    assert (tensor.shape, tensor.interval) == ((3, 2), (0, 4))
    assert tensor.scale.ratio == Fraction(2**80, tensor.context.moduli[1])
    assert 0 < tensor.error < 1e-8
    assert (total.noise_margin, total.noise_is_gathered) == (pytest.approx(1.4, abs=0.02), True)
    assert deep == rs.CKKS.bootstrappable(1024, 1, slots=4).ciphertext(levels=0)


@on_x86
def test_a_program_runs_with_its_keys_and_values(load):
    for x in (load("ciphertext"), load("public-key").encrypt([1, 2, 3])):
        result = load("program")(x, load("plaintext"), keys=load("keys"))
        assert load("client").decrypt(result)[:3] == pytest.approx([14, 29, 0], abs=1e-4)


@on_x86
def test_a_kernel_runs_on_its_array(load):
    assert (load("kernel")(load("device-array")) == [[400 % 97], [400 % 193]]).all()


def test_the_clients_of_the_schemes_on_integers_keep_their_secrets(load):
    for name, message in (("heaan", [1.5, 2]), ("fv", [1, 0, 1, 1, 0, 0]), ("cmnt", [1, 0])):
        client = load(f"{name}-client")
        assert (client.public_key == load(f"{name}-client").public_key).all()
        for words in (load(f"{name}-words"), client.encrypt(message)):
            assert words.shape[-len(shape := load(name).ciphertext().shape) :] == shape
            assert client.decrypt(words)[: len(message)] == pytest.approx(message, abs=1e-3)
    assert (load("heaan").log_scale, load("fv").slots) == (25, 6)
    assert load("cmnt") == load("cmnt-client").scheme


def test_errors_keep_their_class_and_message(load):
    assert [type(error) for error in load("errors")] == [
        getattr(rs, str(e)) for e in load("errors")
    ]
    assert isinstance(load("too-deep"), rs.CompileError)
    assert "too little depth" in str(load("too-deep"))
    assert isinstance(load("too-many-values"), rs.InputError)


def test_classes_functions_and_methods_are_found(load):
    assert all(item is getattr(rs, name) for name, item in load("exports").items())
    ciphertext, multiply, *rest = load("methods")
    assert ciphertext() == contexts()["ckks"].ciphertext()
    assert multiply.__func__ is rs.HEAAN.multiply
    assert rest == [rs.Integers.of_result, rs.Ciphertext.load]


@pytest.mark.parametrize("name", ["ring", "types", "heaan-client", "program"])
@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.parent.name)
def test_an_old_pickle_loads_before_ringsmith_is_imported(folder, name):
    code = "import pickle, sys; pickle.load(sys.stdin.buffer)"
    data = (folder / f"{name}.pickle").read_bytes()
    assert subprocess.run([sys.executable, "-c", code], input=data, check=False).returncode == 0


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_new_pickle_names_nothing_private(new, protocol):
    for name, sample in new.items():
        opcodes = pickletools.genops(pickle.dumps(sample, protocol))
        texts = [text for _, text, _ in opcodes if isinstance(text, str) and text.isprintable()]
        assert not [text for text in texts if text.startswith("ringsmith.")], name
        attributes = [text for text in texts if text.startswith("_") and text.isidentifier()]
        assert set(attributes) <= {"_reconstruct", "_frombuffer"}, name  # These are NumPy's.


def test_a_pickle_of_a_later_version_is_refused():
    for sample in (RING, *types(), *integers(), *contexts().values(), rs.HEAAN(16, 90)):
        later = pickle.dumps(sample, 4).replace(b"version\x94K\x01", b"version\x94K\x02")
        with pytest.raises(rs.FileError, match="pickle is of version 2"):
            pickle.loads(later)
