"""`ringsmith compile`."""

import argparse
import sys

from ringsmith import _compiler, _files, _recipes
from ringsmith._cli import parameters, programs
from ringsmith._errors import ParameterError

SUMMARY = "compile a program into a bundle"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "what",
        metavar="WHAT",
        help=f"a .mlir file, FILE.py:NAME, or a recipe: {_recipes.SUMMARY}",
    )
    parser.add_argument("-o", "--output", metavar="OUT.rsk", help="where to write the bundle")
    parser.add_argument(
        "--emit",
        choices=("poly", "tile", "llvm", "ptx"),
        help="print this stage instead of making a bundle",
    )
    parameters.configure(parser)
    group = parser.add_argument_group("code generation")
    group.add_argument(
        "--target",
        default="auto",
        help="auto (the GPU if there is one, else cpu), cpu, avx2, avx512, avx512ifma, neon, "
        "emulator, or sm_70 and later",
    )
    group.add_argument(
        "--device", metavar="NAME|FILE", help="the device description, for a GPU or the emulator"
    )
    group.add_argument("--schedule", metavar="FILE", help="choices that override the compiler's")
    group.add_argument(
        "--storage",
        choices=_compiler.STORAGES,
        default="u64",
        help="the operands' word; u32 needs moduli below 2^31",
    )
    group.add_argument(
        "--checked",
        action="store_true",
        help="assert the bound of every value at run time, on the CPU or the emulator",
    )


def execute(arguments: argparse.Namespace) -> int:
    source = programs.source(arguments)
    if arguments.output is None and arguments.emit is None:
        raise ParameterError("say where the bundle goes with -o, or print a stage with --emit")
    options = _compiler.Options(
        arguments.target, arguments.device, arguments.schedule, arguments.storage, arguments.checked
    )
    result = _compiler.run(source, options, arguments.emit or "bundle")
    if arguments.output is None:
        sys.stdout.buffer.write(result)
    else:
        _files.write([(arguments.output, result)])
    return 0
