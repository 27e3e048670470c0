"""Turns the WHAT of a command line into MLIR: a recipe, a .mlir file or FILE.py:NAME."""

import argparse
import contextlib
import difflib
import inspect
import sys
import types
import typing
from collections.abc import Iterator
from pathlib import Path

from ringsmith import _files
from ringsmith._cli import parameters
from ringsmith._compiler import Source
from ringsmith._errors import CompileError, ParameterError
from ringsmith._locations import user_code
from ringsmith._poly import Program, trace
from ringsmith._recipes import RECIPES
from ringsmith._ring import Form, Ring

_MODULE = "__ringsmith_program__"


def source(arguments: argparse.Namespace) -> Source:
    what: str = arguments.what
    if what in RECIPES:
        return _recipe(what, arguments)
    if what.endswith(".mlir"):
        parameters.refuse_ring(arguments)
        if arguments.batch is not None:
            raise ParameterError(f"{what} states its own types, so --batch is not used")
        return Source.read(what)
    file, _, name = what.rpartition(":")
    if file.endswith(".py"):
        return _function(file, name, arguments)
    if what.endswith(".py"):
        raise ParameterError(f"name the function to compile, as in {what}:NAME")
    close = difflib.get_close_matches(what, RECIPES, n=1, cutoff=0.93)
    hint = f"did you mean {close[0]}?" if close else f"the recipes are {', '.join(RECIPES)}"
    raise ParameterError(f"{what} is not a recipe, a .mlir file or FILE.py:NAME; {hint}")


def _in_form(ring: Ring, form: Form) -> Ring:
    return ring.eval if form == "eval" else ring


def _recipe(name: str, arguments: argparse.Namespace) -> Source:
    recipe = RECIPES[name]
    form = arguments.form or recipe.forms[0]
    if form not in recipe.forms:
        raise ParameterError(f"{name} does not take --form {form}")
    if arguments.cyclic and not recipe.allows_cyclic:
        raise ParameterError(f"{name} works modulo X^N + 1, so it does not take --cyclic")
    ring = _in_form(parameters.ring(arguments), form)
    inputs = [ring.array(*axes) for axes in recipe.inputs]
    return Source(trace(recipe.program, name, inputs, arguments.batch), name)


def _function(file: str, name: str, arguments: argparse.Namespace) -> Source:
    with _module(file) as module:
        program = getattr(module, name, None)
        if not callable(program):
            raise CompileError(f"{file} has no function named {name!r}")
        annotated = _annotated_types(program)
        if all(annotated):
            parameters.refuse_ring(arguments)
            inputs = [ring for ring in annotated if ring]
        else:
            default = _in_form(parameters.ring(arguments), arguments.form)
            inputs = [ring or default for ring in annotated]
        return Source(trace(program, name, inputs, arguments.batch), file)


@contextlib.contextmanager
def _module(file: str) -> Iterator[types.ModuleType]:
    """Run a file as a module that can import its neighbours. What it prints goes to stderr."""
    code = _files.read_bytes(file)
    module = types.ModuleType(_MODULE)
    module.__file__ = file
    search_path = sys.path.copy()
    sys.path.insert(0, str(Path(file).resolve().parent))
    sys.modules[_MODULE] = module
    try:
        with contextlib.redirect_stdout(sys.stderr):
            with user_code():
                exec(compile(code, file, "exec"), vars(module))
            yield module
    finally:
        sys.path[:] = search_path
        del sys.modules[_MODULE]


def _annotated_types(program: Program) -> list[Ring | None]:
    """For each positional parameter without a default, the ring in its annotation, if any."""
    with user_code():
        signature = inspect.signature(program, eval_str=True)
    found = []
    for parameter in signature.parameters.values():
        positional = parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
        if positional and parameter.default is parameter.empty:
            parts = (parameter.annotation, *typing.get_args(parameter.annotation))
            found.append(next((part for part in parts if isinstance(part, Ring)), None))
    return found
