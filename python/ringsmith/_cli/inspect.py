"""`ringsmith inspect`."""

import argparse
import json
from collections.abc import Callable, Mapping
from typing import Any

from ringsmith import _files, _report
from ringsmith._errors import BundleError
from ringsmith._loading import load

SUMMARY = "say what a bundle holds"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bundle", metavar="BUNDLE")
    parser.add_argument("--json", action="store_true", help="print the whole description as JSON")
    parser.add_argument("--html", metavar="FILE", help="write a page that draws the kernels")


def execute(arguments: argparse.Namespace) -> int:
    description = load(arguments.bundle).description

    def render(view: Callable[[Mapping[str, Any]], str]) -> str:
        try:
            return view(description)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            raise BundleError(
                f"{arguments.bundle} has a description of an unknown shape; --json prints it"
            ) from None

    if arguments.html is not None:
        _files.check_writable([arguments.html], {"the bundle": arguments.bundle})
        _files.write([(arguments.html, render(_report.page).encode())])
    if arguments.json:
        print(json.dumps(description, indent=2))
    elif arguments.html is None:
        print(render(_report.summary))
    return 0
