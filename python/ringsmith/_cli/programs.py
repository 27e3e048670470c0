"""Turns the WHAT of a command line into MLIR: a recipe, a .mlir file or FILE.py:NAME."""

import argparse
import contextlib
import inspect
import sys
import types
import typing
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import ringsmith
from ringsmith._api import heir_files, model_files, recipes, sources
from ringsmith._api.arguments import Keys
from ringsmith._api.contexts import from_seal
from ringsmith._api.encrypted import Encrypted
from ringsmith._api.parameters import NAMES, Parameters
from ringsmith._base import files, limits
from ringsmith._base.errors import CompileError, ParameterError
from ringsmith._base.locations import user_code
from ringsmith._base.text import readable
from ringsmith._cli import parameters
from ringsmith._driver.compiler import Options, Source
from ringsmith._he.types import Type
from ringsmith._poly.ring import Ring, with_form
from ringsmith._poly.values import Program
from ringsmith._serving.kernel import Kernel
from ringsmith._wide.integers import Integers

_MODULE = "__ringsmith_program__"


def source(arguments: argparse.Namespace) -> Source:
    what: str = arguments.what
    given = parameters.given(arguments)
    options = Options(arguments.target, arguments.device, storage=arguments.storage)
    own = {name: x for name in model_files.FLAGS if (x := vars(arguments)[name]) is not None}
    if model_files.is_model(what):
        _refuse_types(what, given, NAMES)
        return model_files.source(what, own, options, arguments.keys)
    if own:
        raise ParameterError(f"only a .onnx file takes --{min(own)}")
    if not (file_of(what) or "").lower().endswith((".py", ".mlir")):
        sources.refuse_unused_keys(arguments.keys)
    if what in recipes.RECIPES:
        return recipes.source(what, given, options)
    if what.lower().endswith(".mlir"):
        _refuse_types(what, given, NAMES)
        return heir_files.source(what, None, options, arguments.keys)
    file, _, name = what.rpartition(":")
    if file.lower().endswith(".py"):
        return _function(file, name, given, options, arguments.keys)
    if what.lower().endswith(".py"):
        raise ParameterError(f"name the function to compile, as in {what}:NAME")
    hint = recipes.hint(what)
    raise ParameterError(f"{what} is not a recipe, a .mlir file or FILE.py:NAME; {hint}")


def file_of(what: str) -> str | None:
    if what in recipes.RECIPES:
        return None
    return what if what.lower().endswith((".mlir", ".onnx")) else what.rpartition(":")[0]


def _refuse_types(what: str, given: Parameters, names: Iterable[str]) -> None:
    """An option that would be ignored is a mistake."""
    if option := given.first_of(names):
        raise ParameterError(f"{what} states its own types, so {option} is not used")


def _function(file: str, name: str, given: Parameters, options: Options, keys: Keys) -> Source:
    what = f"{file}:{name}"
    if option := given.first_of(("steps", "parts", "to_moduli")):
        raise ParameterError(f"only a recipe takes {option}")
    with _module(file) as module:
        program = getattr(module, readable(name), None)
        if not callable(program):
            raise CompileError(f"{file} has no function named {name!r}")
        if isinstance(program, Kernel):
            raise CompileError(f"{what} is compiled already; name its function, or call its save")
        annotated = _annotated_types(what, program, module)
        if Encrypted in annotated:
            fresh = _fresh_ciphertext(what, given)
            annotated = [fresh if kind is Encrypted else kind for kind in annotated]
            given = replace(given, seal_parameters=None)
        if all(annotated):
            _refuse_types(what, given, (option for option in NAMES if option != "batch"))
            inputs = annotated
        elif any(isinstance(kind, Integers | Type) for kind in annotated):
            takes = "ciphertexts" if any(isinstance(t, Type) for t in annotated) else "integers"
            raise CompileError(f"{what} takes {takes}, so annotate the type of every argument")
        else:
            default = with_form(given.chain(what).level, given.form or "coeff")
            inputs = [ring or default for ring in annotated]
        traced = sources.of_function(program, name, inputs, options, given.batch, keys=keys)
        return replace(traced, name=what)


def _fresh_ciphertext(what: str, given: Parameters) -> Type:
    if given.seal_parameters is None:
        raise ParameterError(
            f"{what} takes ciphertexts, so give --seal-parameters, or annotate each argument as in "
            "Annotated[rs.Encrypted, context.ciphertext()]"
        )
    return from_seal(given.seal_parameters).ciphertext()


@contextlib.contextmanager
def _module(file: str) -> Iterator[types.ModuleType]:
    """Run a file as a module that can import its neighbours. What it prints goes to stderr."""
    code = files.read_bytes(file, limits.PROGRAM_BYTES)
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


def _annotated_types(what: str, program: Program, module: types.ModuleType) -> list[typing.Any]:
    """For each positional parameter without a default, its annotation's type, Encrypted or None."""
    with user_code():
        signature = inspect.signature(program)
    # A file may import these for its type checker alone.
    names = {"Annotated": typing.Annotated, "rs": ringsmith, "ringsmith": ringsmith}
    names |= {name: getattr(ringsmith, name) for name in ("Poly", "Int", "Encrypted")}
    names |= getattr(inspect.unwrap(program), "__globals__", vars(module))
    found = []
    for parameter in signature.parameters.values():
        positional = parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
        if positional and parameter.default is parameter.empty:
            annotation = _evaluated(parameter, names, what)
            parts = (annotation, *typing.get_args(annotation))
            bare = Encrypted if any(part is Encrypted for part in parts) else None
            found.append(
                next((part for part in parts if isinstance(part, Ring | Integers | Type)), bare)
            )
    return found


def _evaluated(parameter: inspect.Parameter, names: dict[str, typing.Any], what: str) -> object:
    if not isinstance(parameter.annotation, str):
        return parameter.annotation
    try:
        return eval(parameter.annotation, names)
    except Exception as error:
        raise CompileError(
            f"{what}: cannot evaluate the annotation of {parameter.name}: {error}"
        ) from error
