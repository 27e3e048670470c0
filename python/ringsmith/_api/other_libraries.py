"""The contexts of OpenFHE's and Lattigo's clients, from their files."""

import os
from dataclasses import replace

from ringsmith._api.contexts import BGV, CKKS, ClientContext
from ringsmith._base import files
from ringsmith._base.errors import FileError, InputError, ParameterError
from ringsmith._base.files import File
from ringsmith._formats import detection
from ringsmith._formats.format import START_BYTES, naming
from ringsmith._formats.interop import native
from ringsmith._formats.interop.common import InteropFormat
from ringsmith._formats.interop.lattigo import Lattigo
from ringsmith._formats.interop.openfhe import OpenFhe
from ringsmith._he.types import with_conventions

_ONE_PRIME_SCALE_BITS = 64  # Beyond it, Lattigo divides by two primes at a time.


def from_openfhe(
    context: File, keys: File | None = None, *, slots: int | None = None, manual: bool = False
) -> ClientContext:
    """The context of OpenFHE's CryptoContext for CKKS or BGV. A file is a path or bytes.

    keys: any file of the client's relinearization or rotation keys. Only those hold the special
        primes, without which a program can neither relinearize nor rotate.
    slots: the most that a CKKS ciphertext has, if that is not the batch size.
    """
    found = _parameters(OpenFhe(), context, "context")
    if keys is not None:
        whole = _parameters(OpenFhe(), keys, "keys")
        if not whole.special_moduli:
            raise InputError(f"{files.name_of(keys, 'keys')} holds a context, not keys")
        if replace(whole, special_moduli=()) != replace(found, special_moduli=()):
            raise InputError(f"{files.name_of(keys, 'keys')} is for another context")
        found = whole
    return _context(OpenFhe(), found, _openfhe_scale(found), slots, manual=manual)


def from_lattigo(
    parameters: File, *, slots: int | None = None, manual: bool = False
) -> ClientContext:
    """The context of Lattigo's ckks.Parameters, given as a path or as bytes.

    slots: how many the client encodes, if they are fewer than N/2.
    """
    found = _parameters(Lattigo(), parameters, "parameters")
    if found.scale_bits > _ONE_PRIME_SCALE_BITS:
        raise ParameterError(
            f"LogDefaultScale is {found.scale_bits}, but levels of two primes are not read; "
            f"make it at most {_ONE_PRIME_SCALE_BITS}"
        )
    return _context(Lattigo(), found, 2.0**found.scale_bits, slots, manual=manual)


def _parameters(library: InteropFormat, file: File, unnamed: str) -> native.Parameters:
    if not isinstance(file, str | os.PathLike | bytes | bytearray | memoryview):
        raise InputError(f"{unnamed} must be a path or bytes, not {type(file).__name__}")
    name = files.name_of(file, unnamed)
    with files.opened(file, name) as stream:
        found = detection.format_of(stream.read(START_BYTES))
        if not isinstance(found, type(library)):
            other = f", but of {found.name}" if found else ""
            raise FileError(f"{name} is not a file of {library.name}{other}")
        stream.seek(0)
        data = files.whole(stream, name)
    with naming(name):
        return native.read_parameters(data)


def _openfhe_scale(parameters: native.Parameters) -> float:
    """A flexible technique starts from the first prime that a product is divided by."""
    moduli = parameters.moduli[:-1] if parameters.scales == "extended" else parameters.moduli
    if parameters.scales == "fixed" or len(moduli) <= 1:
        return 2.0**parameters.scale_bits
    return float(moduli[-1])


def _context(
    library: InteropFormat,
    parameters: native.Parameters,
    scale: float,
    slots: int | None,
    *,
    manual: bool,
) -> ClientContext:
    n, t = parameters.n, parameters.plain_modulus
    if slots is not None:
        if t or slots not in [1 << bit for bit in range(n.bit_length() - 1)]:
            raise ParameterError(f"slots is for CKKS, and a power of two up to N/2, not {slots!r}")
        parameters = replace(parameters, slots=int(slots))
    data, special = parameters.moduli, parameters.special_moduli
    context = (
        BGV(n, moduli=data, special_moduli=special, plain_modulus=t, manual=manual)
        if t
        else CKKS(
            n, moduli=data, special_moduli=special, scale=scale, exact_scale=True, manual=manual
        )
    )
    return with_conventions(context, library.conventions_of(parameters))
