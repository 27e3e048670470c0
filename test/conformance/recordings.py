"""What OpenFHE and Lattigo gave for each operation, for a GPU machine that has neither.

`recordings.py FOLDER N` records new clients.
"""

import hashlib
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np

import ringsmith as rs
from other_libraries import Files, client, every_operation, read
from slot_model import random_values

SAVED = Path(__file__).with_name("recorded")
NAMES = ("lattigo-3", "openfhe-bgv-manual", "openfhe-ckks-manual")


def _digests(files: Any, context: Any) -> list[str]:  # noqa: ANN401
    return [hashlib.sha256(read(bytes(x), context).residues.tobytes()).hexdigest() for x in files]


def _weights(context: Any) -> Any:  # noqa: ANN401
    return np.arange(context.slots) % 7


def record(name: str, folder: Path, n: int) -> None:
    degree = {"LogN": n.bit_length() - 1} if "lattigo" in name else {"RingDim": n}
    theirs = client(name, steps=(1, 2, -3), **degree)
    context = theirs.context(manual=True)
    values = random_values(context, np.random.default_rng(0), 2, context.slots)
    x, y = map(theirs.peer.encrypt, values)
    folder.mkdir(parents=True, exist_ok=True)
    for path in (theirs.parameters, *theirs.keys):
        shutil.copyfile(path, folder / path.name)
    (folder / "x.bin").write_bytes(bytes(x))
    (folder / "y.bin").write_bytes(bytes(y))
    digests = _digests(every_operation(context, x, y, _weights(context)), context)
    (folder / "residues.sha256").write_text("".join(f"{digest}\n" for digest in digests))


def replayed(folder: Path, **options: Any) -> tuple[list[str], list[str]]:  # noqa: ANN401
    """The digests of Ringsmith's residues, and of the library's."""
    files = Files(folder)
    context = files.context(manual=True)
    program = rs.compile(
        lambda x, y: every_operation(context, x, y, _weights(context)),
        [context.ciphertext()] * 2,
        **options,
    )
    answers = program(files.path("x"), files.path("y"), keys=files.keys)
    return _digests(answers, context), (folder / "residues.sha256").read_text().split()


if __name__ == "__main__":
    for each in NAMES:
        record(each, Path(sys.argv[1], each), int(sys.argv[2]))
