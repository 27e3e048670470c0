"""The client, its files, and calls of a program with what it makes."""

# ruff: noqa: ANN401

import hashlib
import inspect
import json
import os
import pickle
import stat
import struct
from pathlib import Path
from typing import Any

import gmpy2
import numpy as np
import pytest
import seal

import ringsmith as rs
import seal_oracle
from harness import Command
from ringsmith._client import kernels, sampling
from ringsmith._formats import seal_files
from ringsmith._formats.seal_operands import seal_parameters_of
from ringsmith._he.types import Context

CKKS = rs.CKKS(32, bits=[60, 40], special_bits=[60], scale=2**40)
BFV = rs.BFV(32, bits=[50, 50], special_bits=[50], plain_modulus=193)
BGV = rs.BGV(32, bits=[50, 50], special_bits=[50], plain_modulus=193)


@pytest.fixture(scope="module")
def client() -> rs.Client:
    return CKKS.client(insecure=True)


@pytest.fixture(scope="module")
def program() -> rs.Program:
    def turn(x: rs.Encrypted, w: rs.Encrypted) -> rs.Encrypted:
        return (x * x + x * w).rotate(1) + np.array([10, 20])

    return rs.compile(turn, [CKKS.ciphertext(), CKKS.plaintext()], target="cpu")


def seal_decrypts(client: rs.Client, ciphertext: rs.Ciphertext) -> Any:
    """With SEAL's decryptor and decoder, given the same secret."""
    context, parameters = client.context, seal_parameters_of(client.context)
    native = seal_oracle.make_context(
        seal_oracle.make_parameters(
            context.scheme, context.n, parameters.moduli, context.plain_modulus
        )
    )
    secret = client._powers[0]
    header = struct.pack("<5Qd", *native.key_context_data().parms_id(), secret.size, 1.0)
    key = native.from_secret_str(seal_oracle.record(header + seal_oracle.array_record(secret)))
    file = seal_files.SealCiphertext(
        np.asarray(ciphertext.residues), context.scheme != "bfv", ciphertext.type.scale
    )
    loaded = native.from_cipher_str(seal_files.write_ciphertext(file, parameters))
    plaintext = seal.Decryptor(native, key).decrypt(loaded)
    if context.plain_modulus:
        return seal.BatchEncoder(native).decode(plaintext) % context.plain_modulus
    return seal.CKKSEncoder(native).decode_complex(plaintext)


@pytest.mark.parametrize("context", [CKKS, BFV, BGV], ids=lambda context: context.scheme)
def test_seal_decrypts_what_either_key_encrypts(context: Context) -> None:
    client = context.client(insecure=True)
    values = np.arange(context.slots) * (5 if context.plain_modulus else 0.25 - 1j)
    for key in (client, client.public_key()):
        first, second = key.encrypt(values), key.encrypt(values)
        assert not (np.asarray(first.residues) == np.asarray(second.residues)).any()
        assert seal_decrypts(client, first) == pytest.approx(values, abs=1e-8)
        assert client.decrypt(first) == pytest.approx(values, abs=1e-8)


def test_a_ciphertext_and_a_key_have_errors_of_the_right_size() -> None:
    """Without them everything would still decrypt, and nothing would be secret."""
    context = rs.CKKS(1024, bits=[50], special_bits=[50], scale=2**20)
    client = context.client(insecure=True)
    s, q = client._powers[0, 0].astype(object), context.moduli[0]
    for b, a in (np.asarray(client.encrypt(0).residues), client.public_key()._words):
        phase = ((b[0].astype(object) + a[0].astype(object) * s) % q).astype(np.uint64)
        error = seal_oracle.transform(phase[np.newaxis], q, inverse=True).astype(np.int64)
        assert 2.8 < ((error + q // 2) % q - q // 2).std() < 3.7


def test_public_encryption_adds_an_error_to_both_parts(monkeypatch: pytest.MonkeyPatch) -> None:
    context = rs.CKKS(1024, bits=[50], scale=2**20)
    key, (q,) = context.client(insecure=True).public_key(), context.moduli
    monkeypatch.setattr(sampling, "ternary", lambda n: np.full(n, sampling.TERNARY_BIAS, np.uint64))
    errors = seal_oracle.transform(np.asarray(key.encrypt(0).residues)[:, 0], q, inverse=True)
    signed = (errors.astype(np.int64) + q // 2) % q - q // 2
    assert signed.std(axis=1) == pytest.approx([3.24] * 2, abs=0.45)
    assert not np.array_equal(*signed)


def test_the_samples_have_their_distributions() -> None:
    count = 300_000
    thirds = np.bincount(sampling.ternary(count).astype(int)) / count
    assert thirds == pytest.approx([1 / 3] * 3, abs=0.007)
    error = sampling.error(count).astype(int) - sampling.ERROR_BIAS
    assert (error.mean(), error.var()) == pytest.approx((0, 10.5), abs=0.2)
    ring = rs.Ring(2**15, [65537, 786433])
    for limb, q in zip(sampling.uniform(ring, sampling.new_seed()), ring.moduli, strict=True):
        quarters = np.bincount(limb.astype(int) * 4 // q) / ring.n
        assert quarters == pytest.approx([1 / 4] * 4, abs=0.02)


def test_every_kernel_of_the_client_is_constant_time(
    monkeypatch: pytest.MonkeyPatch, ringsmith: Command
) -> None:
    used, compiled = {}, kernels.compiled
    monkeypatch.setattr(kernels, "compiled", lambda *key: used.setdefault(key, compiled(*key)))
    for context in (CKKS, BFV, BGV):
        client = context.client(insecure=True)
        client.decrypt(client.encrypt(1))
        client.public_key().encrypt(1)
    assert len({formula for formula, *_ in used}) == 8
    for kernel in used.values():
        kernel.save("client.rsk")
        ringsmith("check client.rsk").succeeded()


def test_values_of_any_size_and_type(client: rs.Client) -> None:
    values = [1e15, -1e15, 3, 2**50]
    assert client.decrypt(client.encrypt(values))[:4] == pytest.approx(values, abs=10)
    exact = BFV.client(insecure=True)
    integers: Any = [-1, 2**70, np.uint64(2**64 - 1), 3.0, gmpy2.mpz(3) ** 99]
    assert exact.decrypt(exact.encrypt(integers))[:5].tolist() == [int(v) % 193 for v in integers]
    rows = np.arange(32, dtype=np.uint8).reshape(2, 16)
    assert exact.decrypt(exact.encrypt(rows)).tolist() == list(range(32))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.ones(17), "17 values do not fit the 16 slots"),
        ([1, np.inf], "must be finite"),
        (1e20, "hold values below"),
        ("one", "must be numbers"),
        ([[1, 2], [3]], "not an array of numbers"),
        ([None], "must be numbers"),
    ],
)
def test_bad_values_are_refused(client: rs.Client, values: Any, message: str) -> None:
    with pytest.raises(rs.InputError, match=message):
        client.encrypt(values)


def test_weak_parameters_are_refused() -> None:
    with pytest.raises(
        rs.ParameterError, match=r"less than 128-bit.* at most 218 bits, raise n to 16384"
    ):
        rs.CKKS(8192, bits=[60, 40, 40, 40], special_bits=[60]).client()
    assert rs.CKKS(8192, bits=[60, 40, 40], special_bits=[60]).client().context.security == 128
    assert rs.CKKS(65536, bits=[60] * 28, special_bits=[60]).security == 128
    assert rs.CKKS(65536, bits=[60] * 28 + [22], special_bits=[60]).security is None
    with pytest.raises(rs.ParameterError, match="at most 3523 bits, or pass"):
        rs.CKKS(131072, bits=[60] * 60).client()


def test_a_scale_given_in_bits_is_refused() -> None:
    with pytest.raises(rs.ParameterError, match=r"scale of 40 .* such as 2\*\*40"):
        rs.CKKS(4096, bits=[40, 30], scale=40).client().encrypt(1)


def test_a_special_modulus_smaller_than_a_digit_is_named() -> None:
    context = rs.CKKS(32, bits=[60, 60], special_bits=[30, 30], scale=2**40)
    with pytest.warns(UserWarning, match="may drown"):
        rotate = rs.compile(lambda x: x.rotate(1), [context.ciphertext()], target="cpu")
    with pytest.raises(rs.ParameterError, match="of 60 bits is smaller than a digit of 120"):
        context.client(insecure=True).evaluation_keys(rotate)


@pytest.mark.parametrize("context", [BFV, BGV], ids=lambda context: context.scheme)
def test_exhausted_noise_is_refused_and_never_decrypted(context: Context) -> None:
    client = context.client(insecure=True)
    words = np.asarray(client.encrypt(1).residues).copy()
    words[1] = words[1, :, ::-1]
    with pytest.raises(rs.InputError, match="noise has filled its modulus"):
        client.decrypt(rs.Ciphertext(context.ciphertext(), words))


def test_everything_is_saved_and_loaded(
    client: rs.Client, program: rs.Program, tmp_path: Path
) -> None:
    secret = tmp_path / "secret"
    secret.touch(0o666)
    client.save(secret)
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600
    program.save(tmp_path / "program")
    client.evaluation_keys(program).save(tmp_path / "keys")
    rs.PublicKey.load(bytes(client.public_key())).encrypt([1, 2, 3]).save(tmp_path / "x")
    weights = rs.Plaintext.load(bytes(CKKS.encode([4, 5, 6])))

    loaded = pickle.loads(pickle.dumps(rs.load(tmp_path / "program")))
    result = loaded(tmp_path / "x", weights, keys=rs.EvaluationKeys.load(tmp_path / "keys"))
    slots = rs.Client.load(secret).decrypt(pickle.loads(pickle.dumps(result)))
    assert slots[:3] == pytest.approx([24, 47, 0], abs=1e-6)


def test_a_damaged_file_is_refused(client: rs.Client) -> None:
    data = bytes(client.encrypt(1))

    def signed(body: bytes) -> bytes:
        return body + hashlib.blake2b(body, digest_size=32).digest()

    cases = {
        b"": "not a file of Ringsmith",
        data[:20]: "cut short",
        data[:-1]: "checksum",
        data[:-90] + bytes([data[-90] ^ 1]) + data[-89:]: "checksum",
        data[:8] + b"\3" + data[9:]: "of version 3",
        bytes(client): "holds a secret key, not a ciphertext",
        signed(data[:-40]): "is damaged",
        signed(data[:-32] + bytes(8)): "8 bytes too many",
        signed(data[:-40] + b"\xff" * 8): "unreduced residue",
        signed(data[:-32].replace(b'"limbs": 2', b'"limbs": 9')): "limbs must be from",
    }
    for damaged, message in cases.items():
        with pytest.raises(rs.FileError, match=message):
            rs.Ciphertext.load(damaged)


def test_a_wrong_call_is_refused_at_its_line(client: rs.Client, program: rs.Program) -> None:
    x, keys = client.encrypt(1), client.evaluation_keys(program)
    stranger, foreign = CKKS.client(insecure=True), BFV.client(insecure=True)
    low = client.encrypt(1, CKKS.ciphertext(limbs=1))
    cases = {
        r"missing key for relinearization, which test_client.py:\d+ needs, and 1 more; pass": (
            lambda: program(x, 1)
        ),
        "mixed contexts: argument 0 is for BFV": lambda: program(foreign.encrypt(1), 1, keys=keys),
        "mixed contexts: the client is for BFV": lambda: foreign.evaluation_keys(program),
        "mixed contexts: the ciphertext": lambda: foreign.decrypt(x),
        "from different clients": lambda: program(stranger.encrypt(1), 1, keys=keys),
        "another client's key": lambda: stranger.decrypt(x),
        r"has the type ciphertext\(limbs=1": lambda: program(low, 1, keys=keys),
        "must be a ciphertext, not list": lambda: program([1, 2], 1, keys=keys),
        "cannot decide an `if`": lambda: x and x,
        "only a compiled program computes": lambda: 2 * x,
        "decrypt it first": lambda: x > 0,
        "write a function": lambda: -x,
        "give keys as keys=": lambda: program(x, 1, keys),
        "keys must be": lambda: program(x, 1, keys=client),
    }
    for message, call in cases.items():
        with pytest.raises(rs.InputError, match=message) as caught:
            call()
        assert str(caught.value).startswith(f"{__file__}:{call.__code__.co_firstlineno}: ")


def test_keys_and_constants_are_uploaded_once(
    client: rs.Client, program: rs.Program, monkeypatch: pytest.MonkeyPatch
) -> None:
    weights = CKKS.encode(2)
    program(client.encrypt(1), weights, keys=client.evaluation_keys(program))
    uploads, upload = [], program.upload
    monkeypatch.setattr(
        program, "upload", lambda a, gpu: uploads.append(a.shape) or upload(a, gpu=gpu)
    )
    result = program(client.encrypt(1), weights, keys=client.evaluation_keys(program))
    assert uploads == [(2, 2, 32)]
    assert isinstance(result.residues, rs.DeviceArray)


def test_map_answers_each_request(client: rs.Client, program: rs.Program) -> None:
    requests = (client.encrypt(i) for i in range(7))
    results = program.map(requests, 2, keys=client.evaluation_keys(program))
    assert [round(client.decrypt(y)[0]) for y in results] == [i * i + 2 * i + 10 for i in range(7)]


def test_the_command_line_compiles_inspects_and_runs_a_program(
    client: rs.Client, ringsmith: Command
) -> None:
    Path("model.py").write_text(
        inspect.cleandoc(
            """
            import ringsmith as rs
            ckks = rs.CKKS(32, bits=[60, 40], special_bits=[60], scale=2**40)
            def f(x: ckks.ciphertext()):
                return x * x, x.rotate(-2) + [7]
            def deep(x: ckks.ciphertext()):
                return x**3
            """
        )
    )
    assert "model.py:6: too little depth" in ringsmith("compile model.py:deep -o f.rsk").refused()
    ringsmith("compile model.py:f --target cpu -o f.rsk").succeeded()
    summary = ringsmith("inspect f.rsk --html f.html").succeeded() + ringsmith("inspect f.rsk").out
    for line in ("under 128 bits", "rotation by -2, 3.0 KiB, for model.py:4", "peak memory"):
        assert line in summary
    assert "rotation by -2" in Path("f.html").read_text()
    facts = json.loads(ringsmith("inspect f.rsk --json").succeeded())
    assert (facts["depth"], facts["security_bits"], facts["key_bytes"]) == (1, None, 2 * 3072)
    assert facts["peak_bytes"] > facts["key_bytes"] + facts["workspace_bytes"]

    loaded = rs.load("f.rsk")
    assert isinstance(loaded, rs.Program)
    client.encrypt([3]).save("x")
    client.evaluation_keys(loaded).save("keys")
    assert "missing key" in ringsmith("run f.rsk x -o a -o b").refused()
    assert not os.path.lexists("a")
    ringsmith("run f.rsk x keys -o a -o b").succeeded()
    a, b = (client.decrypt(rs.Ciphertext.load(name))[:3] for name in "ab")
    assert [*a, *b] == pytest.approx([9, 0, 0, 7, 0, 3], abs=1e-6)
    ringsmith("bench f.rsk").succeeded()


def test_the_command_line_runs_a_program_on_arrays(
    client: rs.Client, program: rs.Program, ringsmith: Command
) -> None:
    program.save("f.rsk")
    np.save("x.npy", client.encrypt([1, 2, 3]).residues)
    np.save("values.npy", [4, 5, 6])
    np.save("words.npy", CKKS.encode([4, 5, 6]).residues)
    residues = client.evaluation_keys(program).residues
    for i, key in enumerate(program.description["keys"]):
        np.save(f"key{i}.npy", residues[key["element"]])
    for weights in ("values.npy", "words.npy"):
        ringsmith(f"run f.rsk x.npy {weights} key0.npy key1.npy -o y.npy").succeeded()
        y = rs.Ciphertext.from_residues(program.results[0], np.load("y.npy"))
        assert client.decrypt(y)[:3] == pytest.approx([24, 47, 0], abs=1e-6)
    line = "run f.rsk x.npy values.npy key0.npy {} -o z.npy"
    assert "missing key" in ringsmith(line.format("")).refused()
    assert "x.npy has shape" in ringsmith(line.format("x.npy")).refused()
    assert "one too many" in ringsmith(line.format("key1.npy key1.npy")).refused()
    with pytest.raises(rs.InputError, match="has shape"):
        rs.Ciphertext.from_residues(program.results[0], np.load("x.npy"))


def test_bare_residues_keep_their_imaginary_parts(client: rs.Client, tmp_path: Path) -> None:
    add = rs.compile(lambda x, w: x + w, [CKKS.ciphertext(), CKKS.plaintext()], target="cpu")
    imaginary = client.encrypt([1j, 2j]).residues
    np.save(tmp_path / "w.npy", CKKS.encode([1j, 2j]).residues)
    for result in (
        rs.Ciphertext.from_residues(CKKS.ciphertext(), imaginary),
        add(imaginary, 0),
        add(client.encrypt(0), tmp_path / "w.npy"),
    ):
        assert client.decrypt(result)[:2] == pytest.approx([1j, 2j], abs=1e-6)
    assert client.decrypt(add(client.encrypt(1), 0)).dtype == np.float64


def test_a_row_of_values_is_not_taken_for_residues() -> None:
    scale = rs.compile(lambda x, w: x * w, [BFV.ciphertext(), BFV.plaintext()], target="cpu")
    with pytest.raises(rs.InputError, match="must be a flat list"):
        scale(BFV.client(insecure=True).encrypt(1), np.arange(32)[np.newaxis])


def test_a_poly1d_is_not_evaluated_backwards() -> None:
    with pytest.raises(rs.CompileError, match="constant term last"):
        rs.compile(lambda x: x.polynomial(np.poly1d([3, 1])), [CKKS.ciphertext()], target="cpu")
