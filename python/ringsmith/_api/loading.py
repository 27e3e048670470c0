"""Opens a bundle as the kind of callable that it was compiled from."""

from ringsmith._api.program import Program
from ringsmith._base import files, limits
from ringsmith._base.errors import BundleError
from ringsmith._base.files import PathName
from ringsmith._runtime.bare_kernel import bundle_of
from ringsmith._serving.kernel import Kernel


def load(path: PathName | bytes, *, require_cubin: bool = False) -> Kernel:
    """Open a bundle, or its bytes. It holds machine code, so call only one that you trust.

    require_cubin: on a GPU, raise DeviceError rather than let the driver compile the bundle's PTX,
        which gives machine code that was not checked for constant time.
    """
    kernel = _read(path)
    bundle_of(kernel).requires_cubin = bool(require_cubin)
    return kernel


def _read(path: PathName | bytes) -> Kernel:
    if isinstance(path, bytes | bytearray | memoryview):
        files.check_size("the bundle", len(data := bytes(path)), limits.BUNDLE_BYTES)
        return opened(data)
    data = files.read_binary(path, limits.BUNDLE_BYTES)
    try:
        return opened(data)
    except BundleError as error:
        raise BundleError(f"{path}: {error}") from None


def opened(bundle: bytes) -> Kernel:
    kernel = Kernel(bundle)
    try:
        is_program = "program" in kernel.description["metadata"]
    except (BundleError, KeyError, TypeError):
        return kernel  # It can run without a description.
    return Program(bundle) if is_program else kernel
