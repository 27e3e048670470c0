"""`ringsmith compile`."""

import argparse
import sys

from ringsmith._api import model_files, recipes
from ringsmith._base import files
from ringsmith._base.errors import ParameterError
from ringsmith._cli import parameters, programs
from ringsmith._driver import cached_build, compiler

SUMMARY = "compile a program into a bundle"


def configure(parser: argparse.ArgumentParser) -> None:
    configure_program(parser, schedule_help="choices that override the compiler's")
    parser.add_argument("-o", "--output", metavar="OUT.rsk", help="where to write the bundle")
    parser.add_argument(
        "--emit",
        choices=("poly", "tile", "llvm", "ptx"),
        help="print this stage instead of making a bundle",
    )
    parser.add_argument(
        "--checked",
        action="store_true",
        help="assert the bound of every value at run time, on the CPU or the emulator",
    )


def configure_program(parser: argparse.ArgumentParser, *, schedule_help: str) -> None:
    """The arguments that `tune` has too."""
    parser.add_argument(
        "what",
        metavar="WHAT",
        help=f"a .mlir or .onnx file, FILE.py:NAME, or a recipe: {recipes.SUMMARY}",
    )
    parameters.configure(parser)
    parser.add_argument(
        "--keys",
        metavar="FILE",
        action="append",
        help="make every rotation from those of a client's keys; give it once for each file",
    )
    group = parser.add_argument_group("a .onnx file")
    group.add_argument(
        "--samples",
        metavar="FILE.npy",
        action="append",
        help="typical inputs, stacked along the first axis; give it once for each of the model's",
    )
    group.add_argument(
        "--margin",
        type=float,
        help=f"the share by which to widen their intervals (default: {model_files.MARGIN})",
    )
    group.add_argument(
        "--error", type=float, help="the most by which approximations may change an output"
    )
    group = parser.add_argument_group("code generation")
    group.add_argument(
        "--target",
        default="auto",
        help="auto (the GPU if there is one, else cpu), cpu, x86-64, avx2, avx512, avx512ifma, "
        "neon, emulator, or sm_70 and later",
    )
    group.add_argument(
        "--device", metavar="NAME|FILE", help="the device description, for a GPU or the emulator"
    )
    group.add_argument("--schedule", metavar="FILE", help=schedule_help)
    group.add_argument(
        "--storage",
        choices=compiler.STORAGES,
        help="the operands' word; u32 needs moduli below 2^31, and is the default only for a "
        "context with prime_bits",
    )
    group.add_argument(
        "--twiddles",
        choices=compiler.TWIDDLES,
        help="the tables of the transforms: compact ones take a few KB a limb",
    )
    group.add_argument(
        "--no-cache",
        dest="cache",
        action="store_false",
        help="leave alone the bundles compiled earlier, and the tuned schedules",
    )


def options(arguments: argparse.Namespace, *, checked: bool = False) -> compiler.Options:
    return compiler.Options(
        arguments.target,
        arguments.device,
        arguments.schedule,
        arguments.storage,
        checked,
        arguments.twiddles,
    )


def sources(arguments: argparse.Namespace) -> dict[str, str | None]:
    """The files that say what is compiled, which no output may replace."""
    return {
        "the program": programs.file_of(arguments.what),
        "SEAL's parameters": arguments.seal_parameters,
        "the device description": arguments.device,
        "the schedule": arguments.schedule,
        **{f"the samples {file}": file for file in arguments.samples or ()},
        **{f"the keys in {path}": path for path in arguments.keys or ()},
    }


def execute(arguments: argparse.Namespace) -> int:
    source = programs.source(arguments)
    if arguments.output is None and arguments.emit is None:
        raise ParameterError("say where the bundle goes with -o, or print a stage with --emit")
    if arguments.output is not None:
        files.check_writable([arguments.output], sources(arguments))
    settings = options(arguments, checked=arguments.checked)
    result = cached_build.build(source, settings, arguments.emit or "bundle", cache=arguments.cache)
    if arguments.output is None:
        sys.stdout.buffer.write(result)
    else:
        files.write([(arguments.output, result)])
    return 0
