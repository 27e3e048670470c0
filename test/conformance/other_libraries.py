"""Clients of OpenFHE and Lattigo with small parameters, which the tests of a process share."""

# ruff: noqa: ANN401

import atexit
import functools
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

import ringsmith as rs
from bench import libraries
from ringsmith._formats import detection

N, T = 32, 65537
STEPS = [k for k in range(1 - N // 4, N // 4 + 1) if k]  # every rotation


def _openfhe(scheme: str, technique: str, **more: Any) -> dict[str, Any]:
    own = {"ScalingModSize": 45} if scheme == "ckks" else {"PlaintextModulus": T}
    common = {"RingDim": N, "SecurityLevel": "HEStd_NotSet", "MultiplicativeDepth": 4}
    return {"scheme": scheme, "ScalingTechnique": technique, **common, **own, **more}


def _lattigo(special: int) -> dict[str, Any]:
    widths = {"LogQ": [58, 45, 45, 45, 45], "LogP": [60] * special}
    return {"LogN": N.bit_length() - 1, "LogDefaultScale": 45, **widths}


# A name starts with the library. OpenFHE's digits here have from 1 to 5 limbs.
SETTINGS = {
    "lattigo-1": _lattigo(1),
    "lattigo-3": _lattigo(3),
    "openfhe-ckks-extended": _openfhe("ckks", "FLEXIBLEAUTOEXT"),
    "openfhe-ckks-flexible": _openfhe("ckks", "FLEXIBLEAUTO", NumLargeDigits=1),
    "openfhe-ckks-fixed": _openfhe("ckks", "FIXEDAUTO", NumLargeDigits=5),
    "openfhe-ckks-manual": _openfhe("ckks", "FIXEDMANUAL", NumLargeDigits=2, ScalingModSize=30),
    "openfhe-bgv-extended": _openfhe("bgv", "FLEXIBLEAUTOEXT", NumLargeDigits=2),
    "openfhe-bgv-flexible": _openfhe("bgv", "FLEXIBLEAUTO", NumLargeDigits=1),
    "openfhe-bgv-fixed": _openfhe("bgv", "FIXEDAUTO", NumLargeDigits=5),
    "openfhe-bgv-manual": _openfhe("bgv", "FIXEDMANUAL", NumLargeDigits=2),
}


@dataclass(frozen=True)
class Files:
    """The folder in which a client has saved its parameters and keys."""

    folder: Path

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.bin"

    def file(self, name: str) -> bytes:
        return self.path(name).read_bytes()

    @property
    def parameters(self) -> Path:
        return self.path("context" if self.path("context").exists() else "parameters")

    @property
    def keys(self) -> list[Path]:
        return [self.path("relin"), self.path("rotations")]

    def context(self, **options: Any) -> Any:
        if self.parameters.stem == "parameters":
            return rs.from_lattigo(self.parameters, **options)
        return rs.from_openfhe(self.parameters, self.path("relin"), **options)


@dataclass(frozen=True)
class Client(Files):
    peer: libraries.Peer


@functools.cache
def client(name: str, **changes: Any) -> Client:
    library = name.partition("-")[0]
    if not libraries.are_installed():
        pytest.skip("scripts/peers.sh has not installed OpenFHE and Lattigo")
    folder = tempfile.TemporaryDirectory()
    settings = SETTINGS[name] | {"steps": STEPS} | changes
    given = {key: value for key, value in settings.items() if value is not None}
    peer = libraries.Peer(library, Path(folder.name), **given)
    atexit.register(folder.cleanup)
    atexit.register(peer.close)
    return Client(peer.folder, peer)


def read(data: bytes, context: Any) -> Any:
    """A library's ciphertext, with its type and residues."""
    library = detection.format_of(data)
    assert library
    return library.ciphertext(data, context.ciphertext())


def every_operation(context: Any, x: Any, y: Any, weights: Any) -> tuple[Any, ...]:
    """On the top level, and on lower ones, where the last digit is short."""

    def down(a: Any) -> Any:
        return a.mod_switch() if context.plain_modulus else a.rescale()

    product = (x * y).relinearize()
    low = down(product)
    lower = down((low * low).relinearize())
    rotations = x.rotate(1), x.rotate(-3), y.conjugate(), low.rotate(2), lower.conjugate()
    plain = x * weights, x + weights
    return x + y, x - y, x * y, product, low, lower, x.mod_switch(), *rotations, *plain
