"""Programs on a SEAL client's files: manual ones give SEAL's bytes, automatic ones its slots."""

# ruff: noqa: ANN401

import functools
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import seal

import ringsmith as rs
from harness import Target
from seal_client import SCALE, Client
from setting import Setting
from slot_model import Slots, Value

N, T = 64, 257
STEPS = (1, -3, 0)


class Seal:
    """Has the operators of rs.Encrypted, and each is one call of SEAL's Evaluator."""

    def __init__(self, client: Client, keys: tuple[Any, Any], native: Any) -> None:
        self.client, self.keys, self.native = client, keys, native
        self.approximate = client.setting.scheme == "ckks"

    def _call(self, method: str, *arguments: Any) -> "Seal":
        result = getattr(self.client.evaluator, method)(self.native, *arguments)
        return Seal(self.client, self.keys, result)

    def _binary(self, method: str, other: Any, scale: float) -> "Seal":
        if isinstance(other, Seal):
            return self._call(method, other.native)
        if not self.approximate and isinstance(other, int | list):
            other = self.client.encode(
                np.broadcast_to(other, N) if isinstance(other, int) else other
            )
        elif isinstance(other, float | int):
            encoder = seal.CKKSEncoder(self.client.context)
            other = (
                encoder.encode(other) if isinstance(other, int) else encoder.encode(other, scale)
            )
        elif isinstance(other, list):
            other = self.client.encode(other, scale)
        if self.approximate:
            other = self.client.evaluator.mod_switch_to(other, self.native.parms_id())
        return self._call(f"{method}_plain", other)

    def __add__(self, other: Any) -> "Seal":
        return self._binary("add", other, self.native.scale())

    def __sub__(self, other: Any) -> "Seal":
        return self._binary("sub", other, self.native.scale())

    def __mul__(self, other: Any) -> "Seal":
        return self._binary("multiply", other, SCALE)

    def __neg__(self) -> "Seal":
        return self._call("negate")

    def relinearize(self) -> "Seal":
        return self._call("relinearize", self.keys[0])

    def rescale(self) -> "Seal":
        return self._call("rescale_to_next")

    def mod_switch(self) -> "Seal":
        return self._call("mod_switch_to_next")

    def rotate(self, steps: int) -> "Seal":
        method = "rotate_vector" if self.approximate else "rotate_rows"
        return self._call(method, steps, self.keys[1])

    def conjugate(self) -> "Seal":
        method = "complex_conjugate" if self.approximate else "rotate_columns"
        return self._call(method, self.keys[1])

    def with_scale(self, scale: float) -> "Seal":
        copy = seal.Ciphertext(self.native)
        copy.scale(scale)
        return Seal(self.client, self.keys, copy)


@functools.cache
def seal_client(scheme: str) -> tuple[Client, tuple[Any, Any]]:
    *moduli, special = rs.primes(N, [60, 30, 30, 30, 60] if scheme == "ckks" else [50] * 5)
    client = Client(Setting(scheme, N, tuple(moduli), (special,), None if scheme == "ckks" else T))
    return client, (client.keys.create_relin_keys(), client.galois_keys(*STEPS))


def context_of(scheme: str, *, manual: bool) -> Any:
    parameters = seal_client(scheme)[0].parameters.to_bytes()
    return rs.from_seal(parameters, manual=manual, scale=SCALE if scheme == "ckks" else None)


def compare(target: Target, scheme: str, function: Callable[..., Value], weights: Any) -> None:
    client, keys = seal_client(scheme)
    context = context_of(scheme, manual=True)
    types = [context.ciphertext(), context.ciphertext(), context.plaintext()]
    program = rs.compile(function, types, target=target.name, device=target.device)
    inputs = [client.encrypt([1, 2, 3]), client.encrypt([4, 5]), client.encode(weights)]
    request = inputs[0].to_string(), inputs[1].to_string(), inputs[2].to_bytes()
    files = program(*request, keys=[key.to_string() for key in keys])
    expected = function(Seal(client, keys, inputs[0]), Seal(client, keys, inputs[1]), inputs[2])
    for i, (file, value) in enumerate(zip(files, expected, strict=True)):
        assert file == value.native.to_string(), f"result {i}"


def approximate(x: Value, y: Value, w: Value) -> tuple[Value, ...]:
    product = x * y - 0.75
    lowered = (product + x * w).relinearize().rescale()
    turned = lowered.rotate(1) - lowered.rotate(-3).conjugate() + [0.5, -2.0, 8.0]
    cubic = (turned * x.mod_switch()).relinearize().rescale().with_scale(SCALE)
    linear = (y * -1.3).rescale().mod_switch().with_scale(SCALE)
    return product, (cubic + linear - w) * -3, x * [1.5, 2.5] - y * y, -lowered * w


def exact(x: Value, y: Value, w: Value) -> tuple[Value, ...]:
    product = x * y - 200
    lowered = (product + x * w).relinearize().mod_switch()
    turned = lowered.rotate(1) - lowered.rotate(-3).conjugate() + [5, 250, 8]
    # In BGV these terms have different correction factors.
    cubic = (turned * x.mod_switch()).relinearize() - y.mod_switch()
    return product, (cubic - w + 7) * 255, x * [1, 2] - y * y, -lowered * w


@pytest.mark.parametrize("scheme", ["ckks", "bfv", "bgv"])
def test_manual_mode_gives_seals_files(target: Target, scheme: str) -> None:
    compare(target, scheme, approximate if scheme == "ckks" else exact, [3, 1, 4, 1, 5])


def test_a_plaintext_that_is_a_monomial_is_treated_as_seal_treats_it(tmp_path: Any) -> None:
    compare(Target("cpu", None, tmp_path), "bfv", lambda x, y, w: (x * w, y - w), [T - 1] * N)


@pytest.mark.parametrize("scheme", ["bfv", "bgv"])
def test_a_random_manual_program_gives_seals_files(scheme: str, tmp_path: Any) -> None:
    def function(x: Value, y: Value, w: Value) -> tuple[Value, Value]:
        choose = random.Random(scheme)
        steps = [
            lambda a, b: (a + b, b),
            lambda a, b: (b - w, a * w),
            lambda a, b: ((a * b).relinearize(), b),
            lambda a, b: (a.rotate(1), b * choose.randrange(1, T)),
            lambda a, b: (b + choose.randrange(T), a.conjugate()),
        ]
        for _ in range(2):
            for step in choose.sample(steps, len(steps)):
                x, y = step(x, y)
            x, y = x.mod_switch(), y.mod_switch()
        return x, y

    compare(Target("cpu", None, tmp_path), scheme, function, [2, 7, 1, 8])


@pytest.mark.parametrize("scheme", ["ckks", "bfv", "bgv"])
def test_seal_decrypts_an_automatic_program(scheme: str) -> None:
    def function(x: Value, y: Value) -> Value:
        return x**3 + y * [1, 2] + x.rotate(1) + x.rotate(-3) + 1

    client, keys = seal_client(scheme)
    context = context_of(scheme, manual=False)
    program = rs.compile(function, [context.ciphertext()] * 2, target="cpu")
    loaded = program.load_keys(*(key.to_string() for key in keys))
    x, y = [1, 2, 3], [4, 5]
    answer = program(client.encrypt(x).to_string(), client.encrypt(y).to_string(), keys=loaded)
    expected = function(Slots(context, x), Slots(context, y)).values
    assert client.decrypt(answer) == expected[: N // 2].tolist()


def test_a_key_that_a_seal_client_lacks_is_named() -> None:
    client, keys = seal_client("bfv")
    context = context_of("bfv", manual=True)
    program = rs.compile(lambda x: x.rotate(-5), [context.ciphertext()], target="cpu")
    with pytest.raises(rs.InputError, match="missing key for rotation by -5, which test_manual"):
        program(client.encrypt([1]).to_string(), keys=[key.to_string() for key in keys])


def test_a_file_of_seal_keys_is_refused_for_its_own_fault() -> None:
    client = Client(Setting("bfv", 64, tuple(rs.primes(64, [40])), tuple(rs.primes(64, [41])), 257))
    ours, theirs = (
        rs.BFV(64, bits=[bits], special_bits=[41], plain_modulus=257) for bits in (40, 39)
    )
    program, stranger = (
        rs.compile(lambda x: x.rotate(1), [context.ciphertext()], target="cpu")
        for context in (ours, theirs)
    )
    galois = client.galois_keys(1).to_string()
    assert list(program.load_keys(galois).residues) == [3]
    with pytest.raises(rs.FileError, match="seems to hold a ciphertext"):
        program.load_keys(client.encrypt([1] * 64).to_string())
    for data in (galois, client.keys.create_relin_keys().to_string()):
        with pytest.raises(rs.InputError, match="parameters"):
            stranger.load_keys(data)
        body = data[:8] + (len(data) - 8).to_bytes(8, "little") + data[16:-8]
        with pytest.raises(rs.FileError) as caught:
            program.load_keys(body)
        assert "seems to hold" not in str(caught.value)


def test_a_seal_ciphertext_of_another_scale_is_refused_with_its_type() -> None:
    client, _ = seal_client("ckks")
    program = rs.compile(
        lambda x: -x, [context_of("ckks", manual=False).ciphertext()], target="cpu"
    )
    with pytest.raises(rs.InputError, match=r"has the type ciphertext\(scale=2\*\*25\)"):
        program(client.encrypt([1], 2.0**25).to_string())


def test_the_command_line_serves_a_seal_client_with_a_program(ringsmith):
    client, (relin, galois) = seal_client("bgv")
    client.parameters.save("parameters")
    client.encrypt([1, 2, 3]).save("x")
    relin.save("relin")
    galois.save("galois")
    Path("f.py").write_text(
        "import ringsmith as rs\ndef f(x: rs.Encrypted): return x * x.rotate(1)"
    )
    assert "give --seal-parameters" in ringsmith("compile f.py:f -o f.rsk").refused()
    ringsmith("compile f.py:f --seal-parameters parameters -o f.rsk").succeeded()
    ringsmith("run f.rsk x galois relin -o y").succeeded()
    assert client.decrypt(Path("y").read_bytes())[:3] == [2, 6, 0]
