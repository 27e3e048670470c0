"""The one fact about a device that tracing needs: which primes are cheap on it."""

import json

from ringsmith import _compiler, _files
from ringsmith._errors import FileError

# The chips whose f64 units run at full rate, and their compute capabilities.
_FAST_F64 = {"v100": 70, "a100": 80, "h100": 90, "b200": 100}
_SLOW_FMA64 = 4  # in a device description's costs, where full rate is 1


def cheap_prime_bits(options: _compiler.Options) -> int:
    """The width of the primes that carry the most bits for the least work."""
    if options.storage == "u32":
        return 30
    target = _compiler.resolve_target(options.target)
    if target != "emulator" and not target.startswith("sm_"):
        return 60
    return 50 if _has_fast_f64(target, options.device) else 30


def _has_fast_f64(target: str, device: _files.PathName | None) -> bool:
    if device is None:
        return target == "emulator" or target in {f"sm_{chip}" for chip in _FAST_F64.values()}
    if str(device).lower() in _FAST_F64:
        return True
    try:
        description = json.loads(_files.read_text(device))
        if "costs" in description:
            return bool(description["costs"]["fma64"] < _SLOW_FMA64)
        return description["architecture"] in _FAST_F64.values()
    except (FileError, KeyError, TypeError, ValueError):
        return False  # Another built-in device, or a file that the compiler will refuse.
