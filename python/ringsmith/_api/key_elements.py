"""Which keys a client has, for a program that is to use no others."""

import os

from ringsmith._api.arguments import Keys
from ringsmith._base import files
from ringsmith._base.errors import InputError
from ringsmith._client.objects import EvaluationKeys, keys_by_element, require_context
from ringsmith._formats import detection
from ringsmith._formats.format import START_BYTES, naming
from ringsmith._he.types import Context


def elements_of(keys: Keys, context: Context) -> set[int]:
    """Their Galois elements, with 0 for relinearization."""
    if isinstance(keys, list | tuple):
        return {element for each in keys for element in elements_of(each, context)}
    name = "keys"
    if isinstance(keys, str | os.PathLike | bytes | bytearray | memoryview):
        name = files.name_of(keys, name)
        with files.opened(keys, name) as stream:
            start = stream.read(START_BYTES)
            if library := detection.format_of(start):
                with naming(name):
                    return library.key_elements(start + files.whole(stream, name), context)
        keys = EvaluationKeys.load(keys)
    if not isinstance(keys, EvaluationKeys):
        raise InputError(f"keys must be EvaluationKeys or files, not {type(keys).__name__}")
    require_context(context, keys.context, f"each of the {name}", "the program")
    return set(keys_by_element(keys))
