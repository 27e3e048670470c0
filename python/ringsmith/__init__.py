"""Ringsmith compiles polynomial programs into kernels for one ring and one device."""

from ringsmith._api import pickles as _pickles
from ringsmith._api.compilation import compile, tune  # noqa: A004
from ringsmith._api.contexts import BFV, BGV, CKKS, from_seal
from ringsmith._api.encrypted import Encrypted
from ringsmith._api.loading import load
from ringsmith._api.other_libraries import from_lattigo, from_openfhe
from ringsmith._api.program import Program
from ringsmith._api.simulation import simulate
from ringsmith._api.split import split
from ringsmith._api.subroutines import subroutine
from ringsmith._base.errors import (
    BundleError,
    CompileError,
    DeviceError,
    Error,
    FileError,
    InputError,
    KernelError,
    ParameterError,
)
from ringsmith._base.version import VERSION as _VERSION
from ringsmith._client.client import Client, PublicKey
from ringsmith._client.objects import Ciphertext, EvaluationKeys, Plaintext
from ringsmith._client.signature import Signature
from ringsmith._poly.conversions import (
    centred_convert_basis,
    exact_convert_basis,
    fast_convert_basis,
)
from ringsmith._poly.limbs import join_limbs, scale_limbs, take_limbs
from ringsmith._poly.ring import Ring, primes
from ringsmith._poly.values import Poly, automorphism, intt, ntt, stack
from ringsmith._runtime.device_arrays import DeviceArray
from ringsmith._serving.cluster import Cluster
from ringsmith._serving.kernel import Kernel
from ringsmith._wide.cmnt import CMNT
from ringsmith._wide.fv import CyclotomicFV
from ringsmith._wide.heaan import HEAAN
from ringsmith._wide.integers import Integers
from ringsmith._wide.values import Int

__version__ = _VERSION

__all__ = [
    "BFV",
    "BGV",
    "CKKS",
    "CMNT",
    "HEAAN",
    "BundleError",
    "Ciphertext",
    "Client",
    "Cluster",
    "CompileError",
    "CyclotomicFV",
    "DeviceArray",
    "DeviceError",
    "Encrypted",
    "Error",
    "EvaluationKeys",
    "FileError",
    "InputError",
    "Int",
    "Integers",
    "Kernel",
    "KernelError",
    "ParameterError",
    "Plaintext",
    "Poly",
    "Program",
    "PublicKey",
    "Ring",
    "Signature",
    "automorphism",
    "centred_convert_basis",
    "compile",
    "exact_convert_basis",
    "fast_convert_basis",
    "from_lattigo",
    "from_openfhe",
    "from_seal",
    "intt",
    "join_limbs",
    "load",
    "ntt",
    "primes",
    "scale_limbs",
    "simulate",
    "split",
    "stack",
    "subroutine",
    "take_limbs",
    "tune",
]


_exported = {name: globals()[name] for name in __all__}
_pickles.name_publicly(_exported)
_pickles.accept_old_names(_exported)
