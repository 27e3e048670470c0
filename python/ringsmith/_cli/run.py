"""`ringsmith run`."""

import argparse
import io

import numpy as np
import numpy.typing as npt

from ringsmith._api.loading import load
from ringsmith._base import files
from ringsmith._base.errors import InputError
from ringsmith._cli.parameters import positive
from ringsmith._runtime.bare_kernel import bundle_of
from ringsmith._serving.kernel import run_on_files

SUMMARY = "run a bundle on .npy files, or on a client's ciphertexts and keys"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bundle", metavar="BUNDLE")
    parser.add_argument(
        "inputs", metavar="IN", nargs="+", help="a file for each input, known by its content"
    )
    parser.add_argument(
        "-o",
        "--output",
        dest="outputs",
        metavar="OUT",
        action="append",
        required=True,
        help="where to write a result; give it once for each",
    )
    parser.add_argument(
        "--threads", type=positive, default=1, metavar="K", help="CPU threads (default: 1)"
    )


def execute(arguments: argparse.Namespace) -> int:
    kernel = load(arguments.bundle)
    paths: list[str] = arguments.outputs
    results = len(bundle_of(kernel).outputs)
    if len(paths) != results:
        raise InputError(
            f"wrong number of outputs: the kernel gives {results}, not {len(paths)}; "
            "give -o once for each"
        )
    files.check_writable(paths, {"the bundle": arguments.bundle})
    outputs = run_on_files(kernel, arguments.inputs, arguments.threads)
    files.write([(path, _encode(result)) for path, result in zip(paths, outputs, strict=True)])
    return 0


def _encode(result: npt.ArrayLike | bytes) -> bytes:
    if isinstance(result, bytes):
        return result
    buffer = io.BytesIO()
    np.save(buffer, result)
    return buffer.getvalue()
