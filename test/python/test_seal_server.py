"""SEAL files through `ringsmith run` and through a kernel's call."""

import functools
import itertools
import re
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import seal
from tenseal import sealapi

import ringsmith as rs
import seal_evaluator
import seal_oracle
from harness import Command
from operands import fill
from ringsmith._formats import seal_files
from seal_client import Client
from seal_oracle import Native
from setting import SCHEMES, Setting

N = 64
RAMP = np.arange(N // 2)


@functools.cache
def client_of(scheme: str, bits: tuple[int, ...] = (50, 40, 40)) -> Client:
    return Client(Setting.of(scheme, N, bits, [55]))


@functools.cache
def kernel_of(recipe: str, **parameters: Native) -> rs.Kernel:
    stored = client_of(recipe.partition(".")[0]).parameters.to_bytes()
    return rs.compile(recipe, seal_parameters=stored, target="cpu", **parameters)


def file_of(thing: Native) -> bytes:
    return bytes(thing.to_bytes() if hasattr(thing, "to_bytes") else thing.to_string())


def step(recipe: str, *inputs: Native, steps: int | None = None) -> Native:
    """Do one operation both ways, require the same file, and give SEAL's result."""
    scheme, _, operation = recipe.partition(".")
    expected = seal_evaluator.apply(client_of(scheme).evaluator, operation, inputs, scheme, steps)
    kernel = kernel_of(recipe, limbs=inputs[0].coeff_modulus_size(), steps=steps)
    assert kernel(*map(file_of, inputs)) == file_of(expected), recipe
    return expected


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_computation_gives_seals_files_at_every_step(scheme: str) -> None:
    client = client_of(scheme)
    down = f"{scheme}.{'rescale' if scheme == 'ckks' else 'mod_switch'}"
    x = step(f"{scheme}.add_plain", client.encrypt(RAMP), client.encode([1] * 32))
    x = step(f"{scheme}.multiply_plain", x, client.encode([2] * 32))
    x = step(down, x)
    x = step(f"{scheme}.relinearize", step(f"{scheme}.square", x), client.keys.create_relin_keys())
    x = step(f"{scheme}.conjugate", x, client.galois_keys(1, 0))
    assert x.coeff_modulus_size() == 2


@pytest.mark.parametrize(("scheme", "steps"), [("ckks", 1), ("bfv", -3), ("bgv", 0)])
def test_a_rotation_moves_seals_slots(scheme: str, steps: int) -> None:
    client = client_of(scheme)
    keys = client.galois_keys(1, 2, -3)
    rotated = step(f"{scheme}.rotate", client.encrypt(RAMP), keys, steps=steps)
    assert client.decrypt(file_of(rotated)) == np.roll(RAMP, -steps).tolist()


@pytest.mark.parametrize("t", [65537, 2**20, 2**59 - 1, 3 * 5 * 7 * 11])
def test_bgv_with_unequal_correction_factors(t: int) -> None:
    setting = Setting.of("bgv", N, [60, 40], [55], t=t)
    parameters = seal_oracle.make_parameters("bgv", N, setting.key.moduli, t)
    context = seal_oracle.make_context(parameters)
    evaluator = seal.Evaluator(context)
    plain = seal.Plaintext(f"{t - 1:X}x^5 + {t // 2:X}x^1 + 3")
    units = [f for f in np.random.default_rng(0).integers(1, t, 60).tolist() if np.gcd(f, t) == 1]
    files = [
        seal_oracle.ciphertext_file(
            context.first_parms_id(),
            fill(setting.level.array(2), seed=i),
            in_ntt_form=True,
            correction_factor=factor,
        )
        for i, factor in enumerate([1, t - 1, *units])
    ]
    for operation in ("subtract", "add_plain"):
        kernel = rs.compile(f"bgv.{operation}", target="cpu", **setting.keywords)
        for a, b in itertools.pairwise(files):
            second = plain if operation == "add_plain" else context.from_cipher_str(b)
            inputs = [context.from_cipher_str(a), second]
            expected = seal_evaluator.apply(evaluator, operation, inputs, "bgv")
            assert kernel(a, file_of(second)) == file_of(expected)


def test_a_monomial_in_a_file_is_not_centred() -> None:
    client = client_of("bfv")
    product = step("bfv.multiply_plain", client.encrypt(RAMP), client.encode([-2] * N))
    assert client.decrypt(file_of(product)) == (-2 * RAMP).tolist()


def test_the_first_input_decides_the_kind_of_the_result(tmp_path: Path) -> None:
    client, kernel = client_of("bfv"), kernel_of("bfv.add")
    a, b = client.encrypt(RAMP), client.encrypt(RAMP)
    (tmp_path / "a").write_bytes(file_of(a))
    total = client.evaluator.add(a, b)
    array = seal_oracle.rows_of(b, N).reshape(2, 3, N)
    assert kernel(tmp_path / "a", array) == file_of(total)
    assert kernel(bytearray(file_of(b)), str(tmp_path / "a")) == file_of(total)
    assert np.array_equal(kernel(array, file_of(a)).reshape(-1, N), seal_oracle.rows_of(total, N))


def test_an_older_client_that_compresses_and_seeds(ringsmith: Command) -> None:
    parameters = sealapi.EncryptionParameters(sealapi.SCHEME_TYPE.BFV)
    parameters.set_poly_modulus_degree(N)
    parameters.set_coeff_modulus(sealapi.CoeffModulus.Create(N, [50, 50, 55]))
    parameters.set_plain_modulus(sealapi.Modulus(257))
    context = sealapi.SEALContext(parameters, True, sealapi.SEC_LEVEL_TYPE.NONE)
    keys = sealapi.KeyGenerator(context)
    parameters.save("parameters")
    keys.create_relin_keys().save("key")
    encryptor = sealapi.Encryptor(context, keys.secret_key())
    encryptor.encrypt_symmetric(sealapi.Plaintext("3x^1 + 1")).save("a")

    line = "compile bfv.multiply_relinearize --seal-parameters parameters --target cpu -o k.rsk"
    ringsmith(line).succeeded()
    ringsmith("run k.rsk a a key -o c").succeeded()
    request, answer = Path("a").read_bytes(), Path("c").read_bytes()
    assert answer[3:6] == request[3:6] != bytes([4, 4, 0])  # the version and the compression
    result, plain = sealapi.Ciphertext(), sealapi.Plaintext()
    result.load(context, "c")
    sealapi.Decryptor(context, keys.secret_key()).decrypt(result, plain)
    assert plain.to_string() == "9x^2 + 6x^1 + 1"


@functools.cache
def bad_files() -> dict[str, bytes]:
    client = client_of("ckks")
    a, evaluator = client.encrypt(RAMP, 2.0**40), client.evaluator
    square = evaluator.square(a)
    evaluator.mod_switch_to_next_inplace(low_plain := client.encode(RAMP, 2.0**40))
    rescaled = evaluator.rescale_to_next(
        evaluator.relinearize(square, client.keys.create_relin_keys())
    )
    bomb = zlib.compress(file_of(a)[16:] + bytes(1 << 26))
    things = {
        "a": a,
        "low": evaluator.mod_switch_to_next(a),
        "low_plain": low_plain,
        "rescaled": rescaled,
        "square": square,
        "loud": client.encrypt(RAMP, 2.0**70),
        "foreign": client_of("ckks", (50, 40, 41)).encrypt(RAMP),
        "galois": client.galois_keys(1, -1),
    }
    return {name: file_of(thing) for name, thing in things.items()} | {
        "cut": file_of(a)[:-1],
        "empty": b"",
        "bomb": file_of(a)[:5] + struct.pack("<BHQ", 1, 0, 16 + len(bomb)) + bomb,
    }


@pytest.mark.parametrize(
    ("recipe", "parameters", "inputs", "cause"),
    [
        ("add", {}, "a cut", "cut: .*cut short"),
        ("add", {}, "empty a", "empty is cut short"),
        ("add", {}, "a foreign", "foreign: .*other parameters"),
        ("add", {}, "a low", "low: the ciphertext is at the wrong level: it has 2 of the 3 limbs"),
        ("add", {}, "a square", "square: the ciphertext has 3 parts, but the kernel takes 2"),
        ("add", {}, "a galois", "galois: .*not a ciphertext"),
        ("add", {}, "a bomb", "bomb: "),
        ("add", {}, "a array.npy", "array.npy is an array, which has no scale"),
        ("add", {"limbs": 2}, "low rescaled", r"scales do not match: .*40\.00.* and .*40\.00"),
        ("add", {"batch": 2}, "a a", "the kernel takes a batch"),
        ("add_plain", {}, "a low_plain", "low_plain: the plaintext is at the wrong level"),
        ("square", {}, "loud", r"2\^140\.00\), is out of bounds for a modulus of 130 bits"),
        ("rotate", {"steps": 2}, "a galois", "galois: .*no key .* element 9, .* steps = 2"),
        ("conjugate", {}, "a galois", "no key for the Galois element 127, which conjugation needs"),
    ],
)
def test_a_refusal_says_what_is_wrong_and_writes_nothing(
    ringsmith: Command, recipe: str, parameters: dict[str, int], inputs: str, cause: str
) -> None:
    for name, data in bad_files().items():
        Path(name).write_bytes(data)
    np.save("array.npy", fill(client_of("ckks").setting.level.array(2)))
    kernel_of(f"ckks.{recipe}", **parameters).save("k.rsk")
    assert re.search(cause, ringsmith(f"run k.rsk {inputs} -o out").refused())
    assert not Path("out").exists()


def test_kernels_that_cannot_take_a_file(mac: rs.Kernel) -> None:
    client = client_of("bgv")
    a, moduli = file_of(client.encrypt(RAMP)), client.setting.moduli
    with pytest.raises(rs.InputError, match="not compiled from a scheme's recipe"):
        mac(a, a)
    with pytest.raises(rs.InputError, match="compile with the plain modulus"):
        rs.compile("bgv.negate", n=N, moduli=moduli, target="cpu")(a)
    with pytest.raises(rs.InputError, match="compile with the form eval"):
        kernel_of("bgv.negate", form="coeff")(a)
    hybrid = rs.compile(
        "bgv.conjugate",
        n=N,
        moduli=moduli,
        special_bits=[60, 60],
        plain_modulus=65537,
        target="cpu",
    )
    with pytest.raises(rs.InputError, match="takes a hybrid key"):
        hybrid(a, file_of(client.galois_keys(0)))


def test_a_plaintext_array_is_reduced_modulo_t() -> None:
    a = file_of(client_of("bfv").encrypt(RAMP))
    with pytest.raises(rs.InputError, match=r"65537 at \[0, 0\] is not in \[0, 65537\)"):
        kernel_of("bfv.add_plain")(a, np.full((1, N), 65537))


@pytest.mark.parametrize(
    ("recipe", "parameters", "cause"),
    [
        ("bfv.multiply", {"n": N, "bits": [40]}, "bfv.multiply needs plain_modulus"),
        ("bfv.multipy", {"n": N}, "did you mean bfv.multiply?"),
        ("ckks.add", {"degree": N}, "degree is not a parameter"),
        ("ckks.add", {"n": N, "bits": 40}, "bits must be a list of integers"),
        ("ckks.add", {"n": N, "bits": [40], "moduli": [257]}, "moduli or bits, not both"),
        ("ckks.add", {"n": N, "bits": [40], "limbs": 0}, "limbs must be at least 1"),
    ],
)
def test_bad_parameters(recipe: str, parameters: dict[str, Native], cause: str) -> None:
    with pytest.raises(rs.ParameterError, match=re.escape(cause)):
        rs.compile(recipe, target="cpu", **parameters)


def test_seal_parameters_that_do_not_suit_the_recipe() -> None:
    stored = seal_files.write_parameters(seal_files.SealParameters("ckks", N, (257,)))
    with pytest.raises(rs.ParameterError, match="are for ckks"):
        rs.compile("bfv.add", seal_parameters=stored, target="cpu")
    with pytest.raises(rs.ParameterError, match="needs a special prime"):
        rs.compile("ckks.relinearize", seal_parameters=stored, target="cpu")
