"""SEAL as people use it: with its default keys, and through the libraries that are built on it."""

import base64
import functools
import math
from pathlib import Path

import numpy as np
import pytest
import seal
import tenseal as ts

import ringsmith as rs
from seal_client import Client
from setting import Setting
from slot_model import Slots

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

SAVED = Path(__file__).parents[1] / "saved/wrappers"
MATRIX = np.arange(30).reshape(5, 6) % 7 - 3


def client_of(scheme, n, bits, t=None):
    primes = tuple(q.value() for q in seal.CoeffModulus.Create(n, bits))
    count = max(len(primes) - 1, 1)
    return Client(Setting(scheme, n, primes[:count], primes[count:], t))


@functools.cache
def negation(context):
    return rs.compile(lambda x: -x, [context.ciphertext()], target="emulator")


@functools.cache
def with_default_keys(scheme, n, bits, t=None):
    client = client_of(scheme, n, bits, t)
    keys = client.keys.create_relin_keys(), client.keys.create_galois_keys()
    return client, [key.to_string() for key in keys]


def small(scheme):
    return with_default_keys(scheme, 64, (60, 40, 40, 60), None if scheme == "ckks" else 257)


def context_of(client, scale=2**40, **options):
    own = {"scale": scale} if client.setting.scheme == "ckks" else {}
    return rs.from_seal(client.parameters.to_bytes(), **own, **options)


def compiled(function, context, **options):
    return rs.compile(function, [context.ciphertext()], target="emulator", **options)


def slots_of(client, file):
    plaintext = seal.Decryptor(client.context, client.keys.secret_key()).decrypt(
        client.context.from_cipher_str(file)
    )
    encoder = seal.CKKSEncoder if client.setting.scheme == "ckks" else seal.BatchEncoder
    slots, t = encoder(client.context).decode(plaintext), client.setting.t
    return slots % t if t else slots


def assert_served(function, client, keys, values, scale=2**40):
    context = context_of(client, scale)
    program = compiled(function, context, keys=keys)
    answer = program(client.encrypt(values, scale).to_string(), keys=keys)
    expected = function(Slots(context, np.pad(values, (0, context.slots - len(values))))).values
    assert slots_of(client, answer) == pytest.approx(expected, abs=1e-3)
    return program


@pytest.mark.parametrize("scheme", ["bfv", "bgv", "ckks"])
def test_default_keys_serve_any_rotation_sum_and_matrix(scheme):
    def function(x):
        return (MATRIX @ (x * x).rotate(11)).sum(7) + x.rotate(-5).conjugate() + x.sum(10)

    assert_served(function, *small(scheme), np.arange(32) % 5)


def test_one_key_serves_every_rotation_but_no_conjugation():
    client, _ = small("ckks")
    keys = client.galois_keys(3).to_string()
    program = assert_served(lambda x: x.rotate(7) + x.rotate(6), client, keys, np.arange(32))
    assert list(program.signature.keys) == [27]
    with pytest.raises(rs.CompileError, match=r"habits.py:\d+: the keys have no conjugation"):
        compiled(lambda x: x.conjugate(), context_of(client), keys=keys)


def test_a_composed_rotation_has_seals_bits_in_manual_mode():
    client, keys = small("bfv")
    steps, x = [3, -7, 11, 13, 27], client.encrypt(np.arange(64))
    program = compiled(
        lambda x: [x.rotate(k) for k in steps], context_of(client, manual=True), keys=keys
    )
    theirs = client.context.from_galois_str(keys[1])
    expected = [client.evaluator.rotate_rows(x, k, theirs).to_string() for k in steps]
    assert list(program(x.to_string(), keys=keys)) == expected


def test_a_program_whose_keys_are_all_there_does_not_change():
    context = rs.BGV(16, bits=[50, 50], special_bits=[50], plain_modulus=97)

    def function(x):
        return (MATRIX @ x).sum(7).rotate(3)

    program = compiled(function, context)
    keys = context.client(insecure=True).evaluation_keys(program)
    for given in (keys, bytes(keys)):
        assert compiled(function, context, keys=given).description == program.description


def test_a_missing_key_names_the_remedy_which_the_command_line_has_too(ringsmith):
    client, (_, keys) = small("bfv")
    request = client.encrypt(np.arange(64)).to_string()
    with pytest.raises(rs.InputError, match=r"missing key for rotation by 3.* compile .*keys="):
        compiled(lambda x: x.rotate(3), context_of(client))(request, keys=keys)

    for name, data in {"p": client.parameters.to_bytes(), "keys": keys, "x": request}.items():
        Path(name).write_bytes(base64.encodebytes(data))
    Path("f.py").write_text("def f(x: 'rs.Encrypted'): return x.rotate(3)")
    ringsmith("compile f.py:f --seal-parameters p --keys keys --target cpu -o f.rsk").succeeded()
    ringsmith("run f.rsk x keys -o y").succeeded()
    assert client.decrypt(base64.b64decode(Path("y").read_bytes()))[:2] == [3, 4]


@pytest.mark.parametrize("program", ["bfv.add", abs])
def test_only_a_function_of_ciphertexts_takes_keys(program):
    types = [rs.Ring(16, [97])] if callable(program) else None
    with pytest.raises(rs.ParameterError, match="only a function of ciphertexts takes keys"):
        rs.compile(program, types, keys=b"")


BFV_DEFAULT = "bfv", 8192, (43, 43, 44, 44, 44), 1032193
FORTIES = "ckks", 8192, (40,) * 5


def eighth_power(x):
    return (((x * x) ** 2).mod_switch() ** 2).mod_switch()


@pytest.mark.parametrize(
    ("parameters", "scale", "function"),
    [
        (BFV_DEFAULT, 1, lambda x: (x + [1, 2] * 4096) ** 2),
        (FORTIES, 2**30, lambda x: x * x),
        (("bfv", 8192, (50, 30, 30, 50, 50), 1032193), 1, eighth_power),
        (("ckks", 8192, (60, 40, 40, 60)), 2**40, lambda x: math.pi * x**3 + 0.4 * x + 1),
        (BFV_DEFAULT, 1, lambda x: x.rotate(3).conjugate().rotate(-4)),
        (FORTIES, 2**50, lambda x: x.rotate(2)),
    ],
    ids=["batch-encoder", "ckks-encoder", "levels", "ckks", "bfv-rotation", "ckks-rotation"],
)
def test_the_programs_of_seals_examples_are_served(parameters, scale, function):
    """With the examples' parameters and SEAL's default keys."""
    values = np.arange(8) if parameters[0] == "bfv" else np.linspace(0, 3.3, 4096)
    assert_served(function, *with_default_keys(*parameters), values, scale)


def test_a_bfv_ciphertext_in_ntt_form_is_answered_in_the_form_that_decrypts():
    client, keys = small("bfv")
    x = client.evaluator.transform_to_ntt(client.encrypt([2, 3]))
    answer = compiled(lambda x: x * x, context_of(client))(x.to_string(), keys=keys)
    assert client.decrypt(answer)[:2] == [4, 9]


@pytest.mark.parametrize("scheme", ["bfv", "ckks"])
def test_with_one_prime_a_product_keeps_its_three_parts(scheme):
    client = client_of(scheme, 64, [60], 257 if scheme == "bfv" else None)
    program = compiled(lambda x: x * x + x, context_of(client, 2**24))
    assert program.results[0].parts == 3
    assert client.decrypt(program(client.encrypt([2, 3], 2**24).to_string()))[:2] == [6, 12]


def test_node_seals_text_is_answered_with_text():
    names = "parameters", "relin", "x"
    parameters, keys, x = ((SAVED / f"node-seal.{name}").read_bytes() for name in names)
    program = compiled(lambda x: x * x, rs.from_seal(parameters))
    assert program.context == context_of(client_of("bfv", 64, [50, 50], 257))
    binary = program(base64.b64decode(x), keys=base64.b64decode(keys))
    assert program(x, keys=keys) == base64.b64encode(binary)
    with pytest.raises(rs.FileError, match=r"a str is a path, so pass base64 text as text.encode"):
        program(x.decode(), keys=keys)
    with pytest.raises(rs.FileError, match="base64 text is cut short or damaged"):
        program(x[:-5], keys=keys)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be"])
def test_node_seals_text_is_read_however_it_was_saved(encoding, tmp_path):
    def saved(name):
        mark = "\ufeff" * encoding.startswith("utf-16")
        text = (SAVED / f"node-seal.{name}").read_text()
        (tmp_path / name).write_bytes(f"{mark}\n {text}\t\r\n".encode(encoding))
        return tmp_path / name

    program = negation(rs.from_seal(saved("parameters")))
    assert program(saved("x"), keys=saved("relin")) == program(SAVED / "node-seal.x")


def test_pyfhels_context_gives_the_parameters_and_the_scale():
    context = rs.from_seal(SAVED / "pyfhel-ckks.context")
    assert (context.n, context.scale) == (8192, 2**30)
    assert context == context_of(client_of("ckks", 8192, [60, 30, 30, 60]))
    assert rs.from_seal(SAVED / "pyfhel-ckks.context", scale=2**25).scale == 2**25
    assert rs.from_seal(SAVED / "pyfhel-bfv.context").plain_modulus == 1032193


@functools.cache
def tenseal_context(width):
    first = 60 if width == 40 else 40
    bits = [first, width, width, first]
    context = ts.context(ts.SCHEME_TYPE.CKKS, 8192, coeff_mod_bit_sizes=bits)
    context.global_scale = 2**width
    return context, context.serialize()


@pytest.mark.parametrize(
    ("width", "function", "limbs", "error"),
    [
        (40, lambda x: x * x, 2, 1e-5),
        (40, lambda x: x * x * x * 0.5, 1, 1e-6),
        (28, lambda x: x * 0.5, 2, 1e-3),
        (28, lambda x: x * x, 1, 1e-3),
    ],
)
def test_tenseal_goes_on_computing_with_an_answer(width, function, limbs, error):
    """Under narrow primes, a mere renaming of the square's scale would be an error of over 1e-3."""
    secret, public = tenseal_context(width)
    program, x = compiled(function, rs.from_seal(public)), np.array([1.0, 2, 3])
    answer = ts.ckks_vector_from(
        secret, program(ts.ckks_vector(secret, x).serialize(), keys=public)
    )
    (ciphertext,) = answer.ciphertext()
    assert (ciphertext.scale, ciphertext.coeff_modulus_size()) == (2**width, limbs)
    assert (answer + 1).decrypt() == pytest.approx(function(x) + 1, abs=error)


def test_a_tenseal_vector_that_it_has_computed_on_fits_a_lower_type():
    secret, public = tenseal_context(40)
    kind = rs.from_seal(public).ciphertext(limbs=2)
    request = (ts.ckks_vector(secret, [1, 2]) * 0.5).serialize()
    answer = rs.compile(lambda x: x + 1, [kind], target="emulator")(request)
    assert ts.ckks_vector_from(secret, answer).decrypt() == pytest.approx([1.5, 2], abs=1e-5)


def test_tenseals_bfv_is_served_from_files_with_its_own_keys(tmp_path):
    secret = ts.context(ts.SCHEME_TYPE.BFV, 4096, plain_modulus=1032193)
    secret.generate_galois_keys()
    public, request = tmp_path / "context", tmp_path / "request"
    public.write_bytes(secret.serialize())
    request.write_bytes(ts.bfv_vector(secret, [1, 2, 3, 4, 5]).serialize())
    program = compiled(lambda x: (x * x).rotate(3), rs.from_seal(public), keys=public)
    assert ts.bfv_vector_from(secret, program(request, keys=public)).decrypt()[:2] == [16, 25]


def test_what_tenseal_should_not_have_sent_is_refused():
    secret, public = tenseal_context(40)
    program, x = compiled(lambda x: x * x, rs.from_seal(public)), ts.ckks_vector(secret, [1])
    cases = {
        "holds 2 ciphertexts": (ts.ckks_tensor(secret, [1, 2]).serialize(), public),
        "a TenSEAL context, not a vector": (public, public),
        "keys are in a context": (x.serialize(), x.serialize()),
        "secret key": (x.serialize(), secret.serialize(save_secret_key=True)),
        "missing key for relin": (x.serialize(), secret.serialize(save_relin_keys=False)),
        "cut short": (x.serialize()[:-20], public),
        "over 65536 fields": (x.serialize() + b"\x28\x00" * 2**16, public),
    }
    for message, (request, keys) in cases.items():
        with pytest.raises(rs.Error, match=message):
            program(request, keys=keys)


def test_damage_to_a_wrapper_is_refused_or_harmless():
    secret, public = tenseal_context(40)
    program = compiled(lambda x: -x, rs.from_seal(public))
    bare = secret.serialize(save_public_key=False, save_relin_keys=False)
    readers = [
        (program, ts.ckks_vector(secret, [1]).serialize()),
        (rs.from_seal, bare),
        (rs.from_seal, (SAVED / "pyfhel-ckks.context").read_bytes()),
    ]
    random, refusals = np.random.default_rng(0), 0
    for read, data in readers:
        for _ in range(100):
            damaged = bytearray(data[: random.choice([len(data), random.integers(21, 40)])])
            damaged[random.integers(-20, 20)] = random.integers(256)
            try:
                read(bytes(damaged))
            except rs.Error:
                refusals += 1
    assert refusals > 150
