"""What tracing and tuning need to know of a device: its generation, and its cheap primes."""

import json

from ringsmith._base import files
from ringsmith._base.errors import FileError
from ringsmith._driver import compiler

# The compute capabilities of the built-in devices, by whether their f64 units run at full rate.
_FAST_F64 = {"v100": 70, "a100": 80, "h100": 90, "b200": 100}
_SLOW_F64 = {"xavier": 72, "t4": 75, "rtx3090": 86, "orin": 87, "rtx4090": 89, "rtx5090": 120}
_SLOW_FMA64 = 4  # in a device description's costs, where full rate is 1


def architecture(target: str, device: str) -> int:
    """The compute capability that code may use, or 0 on a CPU. `device` is a description's name."""
    if target == "emulator":
        return (_FAST_F64 | _SLOW_F64).get(device, _FAST_F64["v100"])
    return int(target.removeprefix("sm_")) if target.startswith("sm_") else 0


def cheap_prime_bits(options: compiler.Options) -> int:
    """The width of the primes that carry the most bits for the least work."""
    if options.storage == "u32":
        return 30
    target = compiler.resolve_target(options.target)
    if target != "emulator" and not target.startswith("sm_"):
        return 60 if target == "x86-64" else 50
    return 50 if _has_fast_f64(target, options.device) else 30


def _has_fast_f64(target: str, device: files.PathName | None) -> bool:
    if device is None:
        return target == "emulator" or target in {f"sm_{chip}" for chip in _FAST_F64.values()}
    if str(device).lower() in _FAST_F64:
        return True
    try:
        description = json.loads(files.read_text(device))
        if "fma64" in description.get("costs", {}):
            return bool(description["costs"]["fma64"] < _SLOW_FMA64)
        return description["architecture"] in _FAST_F64.values()
    except (AttributeError, FileError, KeyError, TypeError, ValueError):
        return False  # Another built-in device, or a file that the compiler will refuse.
