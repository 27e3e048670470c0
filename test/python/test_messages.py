"""No message repeats more than a line of its input."""

import base64
import json
import pickle
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs

CKKS = rs.CKKS(32, bits=[60, 40], special_bits=[60], scale=2**40)
LONG_TEXTS = {
    "word": base64.b64encode(bytes(range(256)) * 100).decode(),
    "words": "some words of a client's " * 1000,
    "lines": "a line\n" * 4000,
}
LONG_VALUES = {**LONG_TEXTS, "numbers": [[0.5, -1]] * 5000, "bytes": [b"\0 a" * 5000]}


@pytest.fixture(scope="module")
def program():
    return rs.compile(lambda x: x * x, [CKKS.ciphertext()], target="cpu")


def assert_short(message):
    assert len(re.sub(r"^(error: |/\S+:\d+: )", "", message.strip())) < 600, message
    assert "\n" not in message.strip(), message


@pytest.mark.parametrize("name", LONG_VALUES)
def test_python_repeats_little_of_a_long_value(name, program, mac, ring):
    value, client = LONG_VALUES[name], CKKS.client(insecure=True)
    calls = [
        lambda: program(value),
        lambda: program(client.encrypt(1), keys=value),
        lambda: list(program.map([(value,)], keys=client.evaluation_keys(program))),
        lambda: program.save(value),
        lambda: mac(value, value),
        lambda: mac.map([], streams=value),
        lambda: client.encrypt(1, value),
        lambda: rs.load(value),
        lambda: rs.from_seal(value),
        lambda: rs.Ciphertext.load(value),
        lambda: rs.Signature.load(value),
        lambda: rs.Ring(value, [97]),
        lambda: rs.Ring(16, value),
        lambda: rs.CKKS(32, bits=[40], scale=value),
        lambda: CKKS.ciphertext(limbs=value),
        lambda: rs.compile(value),
        lambda: rs.compile(rs.ntt, value),
        lambda: rs.compile(lambda x: x.rotate(value), [CKKS.ciphertext()]),
        *(
            lambda key=key: rs.compile(rs.ntt, [ring], **{"target": "sm_90", key: value})
            for key in ("target", "device", "schedule", "storage", "twiddles")
        ),
        lambda: rs.compile(rs.ntt, [ring], target="cpu", schedule={str(value): 1}),
        lambda: rs.compile(rs.ntt, [ring], target="cpu", schedule={"twiddles": value}),
    ]
    for call in calls:
        with pytest.raises(rs.Error) as caught:
            call()
        assert_short(str(caught.value))


@pytest.mark.parametrize("name", LONG_TEXTS)
def test_a_command_repeats_little_of_a_long_argument_or_line(name, ringsmith):
    text = LONG_TEXTS[name]
    Path("long.mlir").write_text(f"func.func @f() {{ {json.dumps(text)}() : () -> () }}")
    Path("long.ptx").write_text(f".version 8.0\n.target sm_90\n.entry f() {{ {text}; }}")
    Path("long.py").write_text(f"raise ValueError({text!r})")
    lines = ["{}", "inspect {}", "check {}", "compile {} -o f", "compile poly.ntt --n {} -o f"]
    lines += ["compile poly.ntt --n 16 --bits {} -o f", "inspect f {}", "check long.ptx"]
    lines += ["compile long.mlir -o f", "compile long.py:f -o f", "compile {}.py -o f"]
    for line in lines:
        outcome = ringsmith(line.format(shlex.quote(text)))
        assert outcome.status != 0, line
        assert_short(outcome.out + outcome.err)


def test_the_cause_and_an_ordinary_message_are_kept(program):
    with pytest.raises(rs.FileError, match=r"cannot read AAECAw.*\.\.\..*: File name too long$"):
        program(LONG_TEXTS["word"])
    ordinary = (
        f"the kernel's input 'x' {'is in no way short, ' * 20}nor is the client's {np.eye(2)}"
    )
    assert str(pickle.loads(pickle.dumps(rs.InputError(ordinary)))) == ordinary
