"""`ringsmith inspect`."""

import argparse
import json
from collections.abc import Callable, Mapping
from typing import Any

from ringsmith._api.loading import load
from ringsmith._base import files
from ringsmith._base.errors import BundleError
from ringsmith._cli import report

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
        files.check_writable([arguments.html], {"the bundle": arguments.bundle})
        files.write([(arguments.html, render(report.page).encode())])
    if arguments.json:
        print(json.dumps(description, indent=2))
    elif arguments.html is None:
        print(render(report.summary))
    return 0
