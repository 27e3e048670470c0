"""Clients of OpenFHE and Lattigo with small parameters, which the tests of a process share."""

import atexit
import functools
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

import ringsmith as rs
from bench import libraries

N, T = 32, 65537
STEPS = [k for k in range(1 - N // 4, N // 4 + 1) if k]  # every rotation


def _openfhe(scheme: str, technique: str, **more: Any) -> dict[str, Any]:  # noqa: ANN401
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
class Client:
    peer: libraries.Peer

    def path(self, name: str) -> Path:
        return self.peer.folder / f"{name}.bin"

    def file(self, name: str) -> bytes:
        return self.path(name).read_bytes()

    @property
    def keys(self) -> list[Path]:
        return [self.path("relin"), self.path("rotations")]

    def context(self, **options: Any) -> Any:  # noqa: ANN401
        if self.peer.library == "lattigo":
            return rs.from_lattigo(self.path("parameters"), **options)
        return rs.from_openfhe(self.path("context"), self.path("relin"), **options)


@functools.cache
def client(name: str, **changes: Any) -> Client:  # noqa: ANN401
    library = name.partition("-")[0]
    if not libraries.is_installed(library):
        pytest.skip("scripts/peers.sh has not installed OpenFHE and Lattigo")
    folder = tempfile.TemporaryDirectory()
    settings = SETTINGS[name] | {"steps": STEPS} | changes
    given = {key: value for key, value in settings.items() if value is not None}
    peer = libraries.Peer(library, Path(folder.name), **given)
    atexit.register(folder.cleanup)
    atexit.register(peer.close)
    return Client(peer)
