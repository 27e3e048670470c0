"""Compiles a `.onnx` file. The package that reads one is optional, and slow to import."""

import importlib.util
import os
from collections.abc import Mapping

from ringsmith._api import sources
from ringsmith._api.arguments import Keys
from ringsmith._base.errors import CompileError, ParameterError
from ringsmith._base.files import PathName
from ringsmith._driver.compiler import Options, Source
from ringsmith._he.types import Context

MARGIN = 0.5
FLAGS = ("samples", "margin", "error")  # the keywords that the command line has too


def is_model(program: object) -> bool:
    return isinstance(program, str | os.PathLike) and str(program).lower().endswith(".onnx")


def source(path: PathName, given: Mapping[str, object], options: Options, keys: Keys) -> Source:
    if others := given.keys() - {*FLAGS, "context"}:
        raise ParameterError(f"a model takes samples, margin, error and context, not {min(others)}")
    context = given.get("context")
    if context is not None and not (isinstance(context, Context) and context.scheme == "ckks"):
        raise ParameterError(f"a model's context is one of CKKS, not {context!r}")
    if keys is not None and context is None:
        raise ParameterError("a client's keys need the client's context; give that too")
    if not importlib.util.find_spec("onnx"):
        raise CompileError(f"reading {path} needs the onnx package; install ringsmith[onnx]")
    from ringsmith._api.networks.importing import Network  # noqa: PLC0415

    network = Network(path, given.get("samples"), given.get("margin", MARGIN), given.get("error"))
    recording = network.recording(context or network.proposed_context())
    return sources.of_recording(recording, options, keys)
