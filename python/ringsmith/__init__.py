"""Ringsmith compiles polynomial programs into kernels for one ring and one device."""

from ringsmith._arrays import DeviceArray
from ringsmith._compile import compile, tune  # noqa: A004
from ringsmith._conversions import centred_convert_basis, exact_convert_basis, fast_convert_basis
from ringsmith._errors import (
    BundleError,
    CompileError,
    DeviceError,
    Error,
    FileError,
    InputError,
    KernelError,
    ParameterError,
)
from ringsmith._kernel import Kernel, load
from ringsmith._limbs import join_limbs, scale_limbs, take_limbs
from ringsmith._poly import Poly, automorphism, intt, ntt, stack
from ringsmith._ring import Ring, primes

__all__ = [
    "BundleError",
    "CompileError",
    "DeviceArray",
    "DeviceError",
    "Error",
    "FileError",
    "InputError",
    "Kernel",
    "KernelError",
    "ParameterError",
    "Poly",
    "Ring",
    "automorphism",
    "centred_convert_basis",
    "compile",
    "exact_convert_basis",
    "fast_convert_basis",
    "intt",
    "join_limbs",
    "load",
    "ntt",
    "primes",
    "scale_limbs",
    "stack",
    "take_limbs",
    "tune",
]
