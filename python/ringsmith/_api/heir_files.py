"""Compiles a `.mlir` file that HEIR wrote. The packages that read one are optional."""

import importlib.util
import re

from ringsmith._api import sources
from ringsmith._api.arguments import Keys
from ringsmith._base.errors import CompileError, ParameterError
from ringsmith._base.files import PathName
from ringsmith._driver.compiler import Options, Source
from ringsmith._he.types import Context

_SCHEME = re.compile(r"^[^/\n]*\b(ckks|bgv)\.schemeParam = #", re.MULTILINE)
_OTHER_LEVEL = re.compile(r"^[^/\n]*\b(heir\.interface|secret\.secret)\b", re.MULTILINE)


def source(path: PathName, context: object, options: Options, keys: Keys) -> Source:
    """Any other `.mlir` file is in Ringsmith's own dialects, and is left as it is."""
    file = Source.read(path)
    if not _SCHEME.search(file.text):
        if _OTHER_LEVEL.search(file.text):
            raise CompileError(
                f"{path} is not at HEIR's ckks or bgv level; "
                "give what heir-opt makes with --mlir-to-ckks or --mlir-to-bgv"
            )
        sources.refuse_unused_keys(keys)
        if context is not None:
            raise ParameterError(f"{path} is not a program from HEIR, so it takes no context")
        return file
    if context is not None and not isinstance(context, Context):
        raise ParameterError(f"context must be a context such as rs.CKKS(...), not {context!r}")
    if not all(map(importlib.util.find_spec, ("heir", "xdsl"))):
        raise CompileError(f"reading {path} needs heir_py and xdsl; install ringsmith[heir]")
    from ringsmith._api.heir import importing  # noqa: PLC0415

    recording, elements = importing.recorded(file.text, str(path), context)
    return sources.of_recording(recording, options, keys, elements)
