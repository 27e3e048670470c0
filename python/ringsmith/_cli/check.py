"""`ringsmith check`."""

import argparse
import subprocess
import sys
from pathlib import Path

from ringsmith._api.loading import load
from ringsmith._base import files, limits, text, tools
from ringsmith._base.errors import Error, FileError

SUMMARY = "check that code is constant-time: exit 0 if so, 1 on a leak, 2 on any error"

_CLEAN, _LEAK, _FAILURE = 0, 1, 2


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="BUNDLE|FILE.ptx")
    parser.set_defaults(failure=_FAILURE)


def execute(arguments: argparse.Namespace) -> int:
    file: str = arguments.file
    if Path(file).is_char_device():
        raise FileError(f"cannot read {file}: it is a device")
    if Path(file).is_file():
        files.check_size(file, Path(file).stat().st_size, limits.BUNDLE_BYTES)
    checker = tools.native("ringsmith-check")
    command = [str(checker), f"./{file}" if file.startswith("-") else file]
    if nvdisasm := _disassembler(file):
        command.append(f"--nvdisasm={nvdisasm}")
    try:
        done = subprocess.run(command, capture_output=True, check=False)
    except OSError as error:
        raise Error(f"cannot start {checker}: {error.strerror}") from None
    for output, stream in ((done.stdout, sys.stdout), (done.stderr, sys.stderr)):
        for line in output.splitlines():
            print(text.shortened(line.decode(errors="replace")), file=stream)
    if (status := done.returncode) not in (_CLEAN, _LEAK, _FAILURE):
        raise Error(f"the checker stopped unexpectedly (status {status})")
    return status


def _disassembler(file: str) -> Path | None:
    """An nvdisasm that reads the bundle's cubin. The checker itself reports a bad file."""
    try:
        # A pipe can be read only once.
        description = load(file).description if Path(file).is_file() else {}
    except (Error, OSError):
        return None
    return tools.disassembler(str(description.get("target"))) if description else None
