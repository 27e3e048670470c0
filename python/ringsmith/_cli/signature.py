"""`ringsmith signature`."""

import argparse
import sys

from ringsmith._api.loading import load
from ringsmith._api.program import Program
from ringsmith._base import files
from ringsmith._base.errors import InputError

SUMMARY = "write what a client must know of an HE program: its context, types and keys"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bundle", metavar="BUNDLE")
    parser.add_argument(
        "-o", "--output", metavar="OUT.json", help="where to write it (default: print it)"
    )


def execute(arguments: argparse.Namespace) -> int:
    program = load(arguments.bundle)
    if not isinstance(program, Program):
        raise InputError(
            f"{arguments.bundle} has no signature, "
            "since it was not compiled from a function of ciphertexts"
        )
    if arguments.output is None:
        sys.stdout.buffer.write(bytes(program.signature))
    else:
        files.check_writable([arguments.output], {"the bundle": arguments.bundle})
        program.signature.save(arguments.output)
    return 0
