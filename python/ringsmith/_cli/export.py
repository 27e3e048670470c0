"""`ringsmith export`."""

import argparse
from pathlib import Path

from ringsmith._api.loading import load
from ringsmith._base import files
from ringsmith._base.errors import BundleError, FileError
from ringsmith._cli import c_source

SUMMARY = "write a bundle as a C header and source file, with CMake files"

_MARK = b"Written by `ringsmith export`"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bundle", metavar="BUNDLE")
    parser.add_argument("-o", "--output", metavar="DIR", required=True, help="made if need be")
    parser.add_argument(
        "--name", help="of the files, and the prefix of the C names (default: the bundle's)"
    )


def execute(arguments: argparse.Namespace) -> int:
    kernel, folder = load(arguments.bundle), Path(arguments.output)
    name = arguments.name
    if name is None:
        name = c_source.name_from(Path(arguments.bundle).stem)
    try:
        texts = c_source.files(kernel, name)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        raise BundleError(f"{arguments.bundle} has a description of an unknown shape") from None
    files.make_folder(arguments.output)
    for file in [file for file in texts if _is_someone_elses(folder / file)]:
        if file != c_source.SHARED_FILE:
            raise FileError(
                f"{folder / file} was not written by this command, so it is not replaced; "
                "choose another folder or --name"
            )
        del texts[file]
    files.write([(folder / file, text.encode()) for file, text in texts.items()])
    return 0


def _is_someone_elses(path: Path) -> bool:
    return path.is_file() and _MARK not in files.read_bytes(path).partition(b"\n")[0]
