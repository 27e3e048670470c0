"""OpenFHE and Lattigo, each as a process that obeys calls. The tests and benchmarks share them.

A call is a line of JSON, [name, argument...], and so is its reply. A ciphertext is a number that
stands for one in that process. `scripts/peers.sh` installs both libraries.
"""

# ruff: noqa: ANN401

from __future__ import annotations

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

_HERE = Path(__file__).parent
PEERS = Path(os.environ.get("RINGSMITH_PEERS", _HERE.parents[1] / ".peers")).absolute()
_COMMANDS = {
    "openfhe": [PEERS / "bin/python", _HERE / "openfhe_peer.py"],
    "lattigo": [PEERS / "bin/lattigo-peer"],
}


def are_installed() -> bool:
    return (PEERS / "installed").exists()


class Peer:
    """A client with new keys, on one thread. It saves its parameters and keys in `folder`."""

    def __init__(self, library: str, folder: Path, **settings: Any) -> None:
        self.library, self.folder = library, folder
        self._process = subprocess.Popen(
            _COMMANDS[library],
            cwd=folder,
            env={**os.environ, "OMP_NUM_THREADS": "1", "GOMAXPROCS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.call("start", settings)

    def call(self, name: str, *arguments: Any) -> Any:
        assert self._process.stdin
        assert self._process.stdout
        print(json.dumps([name, *arguments]), file=self._process.stdin, flush=True)
        if not (reply := self._process.stdout.readline()):
            raise RuntimeError(f"{self.library} failed in {name}")
        return json.loads(reply)

    def encrypt(self, values: npt.ArrayLike) -> Theirs:
        """In CKKS it has as many slots as there are values."""
        return Theirs(self, self.call("encrypt", np.asarray(values).tolist()))

    def load(self, data: bytes) -> Theirs:
        (self.folder / "passed.bin").write_bytes(data)
        return Theirs(self, self.call("load", "passed.bin"))

    def seconds(self) -> float:
        """The CPU time of the library's operations on ciphertexts, and of nothing else."""
        return float(self.call("seconds"))

    def keep(self, count: int) -> None:
        """Free all but the first ciphertexts, so that later calls can reuse their memory."""
        self.call("keep", count)

    def close(self) -> None:
        self._process.communicate()


@dataclass(frozen=True)
class Theirs:
    """A ciphertext with the operators of manual mode. Each is one call of the library."""

    peer: Peer
    number: int

    def _then(self, name: str, *arguments: Any) -> Theirs:
        return Theirs(self.peer, self.peer.call(name, self.number, *arguments))

    def _binary(self, name: str, other: Any) -> Theirs:
        if isinstance(other, Theirs):
            return self._then(name, other.number)
        return self._then(name, self.peer.call("encode", np.asarray(other).tolist(), self.number))

    def __add__(self, other: Any) -> Theirs:
        return self._binary("add", other)

    def __sub__(self, other: Any) -> Theirs:
        return self._binary("subtract", other)

    def __mul__(self, other: Any) -> Theirs:
        return self._binary("multiply", other)

    def relinearize(self) -> Theirs:
        return self._then("relinearize")

    def rescale(self) -> Theirs:
        return self._then("rescale")

    def mod_switch(self) -> Theirs:
        return self._then("mod_switch")

    def rotate(self, steps: int) -> Theirs:
        return self._then("rotate", steps)

    def conjugate(self) -> Theirs:
        return self._then("conjugate")

    def decrypt(self) -> npt.NDArray[Any]:
        """The real parts in CKKS, and signed integers in BGV."""
        return np.array(self.peer.call("decrypt", self.number))

    def __bytes__(self) -> bytes:
        self.peer.call("save", self.number, "passed.bin")
        return (self.peer.folder / "passed.bin").read_bytes()
