"""The state that a pickle holds: a dictionary of a version and a few documented fields.

A class's attributes may change freely, since none is pickled as it stands.
"""

from collections.abc import Mapping
from typing import Any

from ringsmith._base.errors import FileError

State = Mapping[str, Any]

# A new field may be added freely; a change of meaning needs a new version.
_VERSION = 1


def stamped(**fields: object) -> State:
    return {"version": _VERSION, **fields}


def check_version(state: State) -> None:
    """Release 0.1.0 pickled an object's attributes, with no version."""
    if state.get("version", _VERSION) != _VERSION:
        raise FileError(
            f"the pickle is of version {state['version']}, "
            f"but this Ringsmith reads version {_VERSION}"
        )


def fields(state: State, *names: str) -> dict[str, Any]:
    """The named fields. In a pickle of release 0.1.0 a name may have a leading underscore."""
    check_version(state)
    return {name: state[name] if name in state else state[f"_{name}"] for name in names}
