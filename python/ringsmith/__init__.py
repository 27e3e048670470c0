"""Ringsmith compiles polynomial programs into kernels for one ring and one device."""

from ringsmith._compile import compile  # noqa: A004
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
from ringsmith._poly import Poly, intt, ntt, stack
from ringsmith._ring import Ring, primes

__all__ = [
    "BundleError",
    "CompileError",
    "DeviceError",
    "Error",
    "FileError",
    "InputError",
    "Kernel",
    "KernelError",
    "ParameterError",
    "Poly",
    "Ring",
    "compile",
    "intt",
    "load",
    "ntt",
    "primes",
    "stack",
]
