"""The names by which pickles refer to Ringsmith's classes and functions.

A new pickle names only what `ringsmith` exports. Those of release 0.1.0 name the private modules
of that release, which are therefore given stand-ins in `sys.modules`.
"""

import sys
from collections.abc import Mapping
from types import FunctionType, ModuleType

from ringsmith._he.passes.findings import DepthError
from ringsmith._wide.heaan import HEAANClient


class _Discarded:
    """What an object of release 0.1.0 had derived from its fields. It is derived again."""


# Where release 0.1.0 defined what it exported. Modules that still define theirs are left out.
_MOVED = {
    "_arrays": "DeviceArray",
    "_cluster": "Cluster",
    "_compile": "compile tune",
    "_conversions": "centred_convert_basis exact_convert_basis fast_convert_basis",
    "_errors": "BundleError CompileError DeviceError Error FileError InputError KernelError "
    "ParameterError",
    "_he.context": "BFV BGV CKKS from_seal",
    "_he.encrypted": "Encrypted",
    "_he.program": "Program",
    "_kernel": "Kernel",
    "_limbs": "join_limbs scale_limbs take_limbs",
    "_loading": "load",
    "_poly": "Poly automorphism intt ntt stack",
    "_ring": "Ring primes",
    "_split": "split",
}
# The private classes whose objects its pickles hold.
_RENAMED = {
    "_he.policy.DepthError": DepthError,
    "_schemes.bfv.BFV": _Discarded,
    "_schemes.bgv.BGV": _Discarded,
    "_schemes.ckks.CKKS": _Discarded,
    "_wide.heaan_client.HEAANClient": HEAANClient,
    "_wide.slots.Slots": _Discarded,
}


def name_publicly(exported: Mapping[str, object]) -> None:
    """Make `ringsmith` the module of these classes and functions, and of the classes' methods."""
    for item in exported.values():
        item.__module__ = "ringsmith"
        for name in vars(item):
            if isinstance(method := getattr(item, name, None), FunctionType):
                method.__module__ = "ringsmith"


def accept_old_names(exported: Mapping[str, object]) -> None:
    moved = {f"{old}.{name}": exported[name] for old in _MOVED for name in _MOVED[old].split()}
    for path, item in {**moved, **_RENAMED}.items():
        module, _, name = f"ringsmith.{path}".rpartition(".")
        setattr(sys.modules.setdefault(module, ModuleType(module)), name, item)
