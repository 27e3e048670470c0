"""The exceptions that a user can cause."""

from ringsmith._base import text


class Error(Exception):
    """The base of every Ringsmith exception."""

    def __init__(self, *arguments: object) -> None:
        """A message goes into a server's log, so it never repeats much of an input."""
        super().__init__(*(text.shortened(a) if isinstance(a, str) else a for a in arguments))

    def __reduce__(self) -> tuple[object, ...]:
        """A private subclass is pickled as the public class that it derives from."""
        kind = next(c for c in type(self).__mro__ if not c.__module__.startswith("ringsmith._"))
        return kind, self.args, {k: v for k, v in vars(self).items() if not k.startswith("_")}


class ParameterError(Error):
    """A degree, modulus, root or option that cannot be used."""


class CompileError(Error):
    """A program, target or schedule that the tracer or the compiler refuses."""


class InputError(Error):
    """Operands of the wrong number, type or shape, or with an unreduced residue."""


class FileError(Error):
    """A file that cannot be read or written."""


class BundleError(Error):
    """A bundle that is damaged or of a later format."""


class DeviceError(Error):
    """A device that is missing, out of memory or not the one that a bundle was compiled for."""


class KernelError(Error):
    """A race, a stray access or a broken bound, found by the emulator or a checked kernel."""
