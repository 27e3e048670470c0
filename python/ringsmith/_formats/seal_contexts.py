"""SEAL's parameters as they stand, or inside what a library that is built on SEAL saves."""

import io
import re
import struct
import sys
from dataclasses import dataclass

from ringsmith._base import files, limits
from ringsmith._base.errors import FileError
from ringsmith._base.files import PathName
from ringsmith._formats import detection, seal_base64, seal_files, tenseal
from ringsmith._formats.format import naming
from ringsmith._formats.interop.common import InteropFormat
from ringsmith._formats.seal_files import SealParameters

# Pyfhel starts with a 32-bit security level and a 64-bit count. That many 32-bit widths follow,
# then its scale as a double, and then SEAL's file.
_PYFHEL = re.compile(rb"(?:\x00\x00|\x80\x00|\xc0\x00|\x00\x01)\0\0(.)\0{7}", re.DOTALL)


@dataclass(frozen=True)
class SealContext:
    parameters: SealParameters
    scale: float | None = None  # at which the client encodes, if the file says
    has_one_scale: bool = False  # on every level

    @property
    def moduli(self) -> tuple[int, ...]:
        """The last prime is special, unless it is the only one."""
        return self.parameters.moduli[:-1] or self.parameters.moduli

    @property
    def special_moduli(self) -> tuple[int, ...]:
        return self.parameters.moduli[len(self.moduli) :]


def read(file: PathName | bytes) -> SealContext:
    name = files.name_of(file, "seal_parameters")
    with files.opened(file, name, sys.maxsize) as stream:
        data = stream.read(limits.SETTINGS_BYTES)
        # TenSEAL's scale lies among its keys.
        limit = limits.FILE_BYTES if tenseal.is_context(data) else limits.SETTINGS_BYTES
        if isinstance(library := detection.format_of(data), InteropFormat):
            raise FileError(
                f"{name} is a file of {library.name}; read it with {library.context_function}"
            )
        if library:
            files.check_size(name, stream.seek(0, io.SEEK_END), limit)
            stream.seek(0)
            data = files.whole(stream, name)
    with naming(name):
        parameters, scale = _unwrapped(data)
        stored = seal_files.read_parameters(parameters)
    is_ckks = stored.scheme == "ckks"
    return SealContext(stored, scale if is_ckks else None, is_ckks and tenseal.is_context(data))


def _unwrapped(data: bytes) -> tuple[bytes, float | None]:
    if files.SEAL_IN_BASE64.match(data):
        return seal_base64.decoded(data), None
    if tenseal.is_context(data):
        return tenseal.parameters(data)
    if header := _PYFHEL.match(data):
        start = header.end() + 4 * ord(header[1]) + 8
        if seal_files.is_seal(data[start:]):
            (scale,) = struct.unpack_from("<d", data, start - 8)
            return data[start:], scale if scale > 1 else None
    return data, None
