"""What a client learns of a program, and its file."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs

CKKS = rs.CKKS(32, bits=[60, 40, 40], special_bits=[60], scale=2**40)


def model(weights):
    def secret_model(x, bias):
        return (x * x * np.array(weights)).rotate(1) + bias

    return rs.compile(secret_model, [CKKS.ciphertext(), CKKS.plaintext(limbs=1)], target="cpu")


@pytest.fixture(scope="module")
def program():
    return model([0.123456, 0.654321])


def test_a_client_needs_only_the_signature(program, tmp_path):
    program.signature.save(tmp_path / "client.json")
    signature = rs.Signature.load(tmp_path / "client.json")
    assert signature == program.signature == pickle.loads(pickle.dumps(signature))
    assert (signature.inputs, signature.results) == (program.inputs, program.results)
    assert (signature.context.scale, sorted(signature.keys)) == (CKKS.scale, [0, 3])

    client = signature.context.client(insecure=True)
    x, keys = client.encrypt([1, 2], signature.inputs[0]), client.evaluation_keys(signature)
    answer = bytes(program(bytes(x), 1, keys=bytes(keys)))
    assert client.decrypt(rs.Ciphertext.load(answer))[0] == pytest.approx(1 + 4 * 0.654321)


def test_it_holds_nothing_of_the_code_or_the_constants(program):
    text = bytes(program.signature).decode()
    assert list(json.loads(text)) == ["kind", "version", "context", "inputs", "results", "keys"]
    assert [word for word in ("secret_model", "test_signature", "654321") if word in text] == []
    assert model([0.654321, 0.123456]).signature.keys == program.signature.keys


def test_the_command_writes_it(program, mac, ringsmith):
    program.save("f.rsk")
    mac.save("mac.rsk")
    ringsmith("signature f.rsk -o f.json").succeeded()
    assert rs.Signature.load("f.json") == program.signature
    assert ringsmith("signature f.rsk").succeeded() == Path("f.json").read_text()
    assert "mac.rsk has no signature" in ringsmith("signature mac.rsk").refused()
    assert "would replace the bundle" in ringsmith("signature f.rsk -o f.rsk").refused()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "of version 2, but"),
        ({"kind": "a schedule"}, "is not a signature"),
        ({"context": {}}, "is damaged"),
        ({"inputs": 3}, "is damaged"),
        ({"keys": [{"element": 4, "limbs": 1}]}, "4 is not a Galois element"),
        ({"keys": [{"element": 65, "limbs": 1}]}, "65 is not a Galois element"),
        ({"keys": [{"element": 3, "limbs": 4}]}, "from 1 to 3 limbs, not 4"),
        ({"padding": " " * 2**20}, "larger than the limit"),
    ],
)
def test_a_damaged_signature_is_refused(program, change, message):
    stored = json.loads(bytes(program.signature)) | change
    with pytest.raises(rs.FileError, match=message):
        rs.Signature.load(json.dumps(stored).encode())


def test_another_file_is_refused(program, tmp_path):
    program.save(tmp_path / "bundle")
    for file in (b"", b"[]", b"[" * 100_000, tmp_path / "bundle", bytes(program.signature)[:-9]):
        with pytest.raises(rs.FileError, match="is not a signature"):
            rs.Signature.load(file)


def test_a_signature_cannot_make_a_client_use_weak_parameters(program):
    with pytest.raises(rs.ParameterError, match="less than 128-bit"):
        rs.Signature.load(bytes(program.signature)).context.client()
