"""Runs the compiler, which is a separate program so that no LLVM symbol enters this process."""

import json
import os
import re
import signal
import subprocess
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ringsmith._base import capabilities, files, limits, tools
from ringsmith._base.errors import CompileError, ParameterError
from ringsmith._base.files import PathName
from ringsmith._base.text import readable
from ringsmith._driver import process
from ringsmith._runtime import binding

STORAGES = ("u32", "u64")
TWIDDLES = tuple(capabilities.SCHEDULE_KEYS["twiddles"]["names"])
# A GPU whose f32 is at most this many times as fast as its f64 has f64 at the integer rate.
_FAST_F64_RATIO = 4


class ScheduleError(CompileError):
    """A refusal that another schedule would avoid. `keys` are the entries to blame, if any are."""

    def __init__(self, message: str, keys: Sequence[str]) -> None:
        super().__init__(message)
        self._keys = tuple(keys)

    @property
    def keys(self) -> tuple[str, ...]:
        return self._keys


@dataclass(frozen=True)
class Source:
    """A module of MLIR, the name that messages give it, and what its bundle is to remember."""

    text: str
    name: str
    metadata: Mapping[str, object] | None = None
    is_file: bool = False  # If not, the user never sees its lines, so no message cites one.
    constants: tuple[bytes, ...] = ()  # of an HE program, as sections of its bundle
    expanders: tuple["Source", ...] = ()  # the kernels that make operands of those
    storage: str = "u64"  # unless the options say otherwise

    @staticmethod
    def read(path: PathName) -> "Source":
        return Source(files.read_text(path, limits.PROGRAM_BYTES), os.fspath(path), is_file=True)


@dataclass(frozen=True)
class ScheduleText:
    """The name that messages give a schedule, and its JSON."""

    name: str
    text: str

    @staticmethod
    def of(schedule: "PathName | Mapping[str, object] | ScheduleText") -> "ScheduleText":
        if isinstance(schedule, ScheduleText):
            return schedule
        if not isinstance(schedule, Mapping):
            return ScheduleText(str(schedule), files.read_text(schedule))
        try:
            return ScheduleText("<schedule>", json.dumps(dict(schedule)))
        except (RecursionError, TypeError, ValueError) as error:
            raise ParameterError(f"a schedule may hold only what JSON can: {error}") from None


@dataclass(frozen=True)
class Options:
    target: str = "auto"
    device: PathName | None = None
    schedule: PathName | Mapping[str, object] | ScheduleText | None = None
    storage: str | None = None
    checked: bool = False
    twiddles: str | None = None


def resolve_target(target: str) -> str:
    """Turn `auto` into the newest target that the first GPU can run, or `cpu` if there is none."""
    if not isinstance(target, str):
        raise ParameterError(f"a target is a name such as 'cpu' or 'sm_90', not {target!r}")
    if target != "auto":
        return target
    architecture = binding.gpu_architecture() or 0
    runnable = [known for known in capabilities.GPU_ARCHITECTURES if known <= architecture]
    return f"sm_{max(runnable)}" if runnable else "cpu"


def device_at_hand(target: str) -> dict[str, object] | None:
    """The device description of the first GPU, if the target is the one for that GPU."""
    gpu = binding.gpu_info() if target == resolve_target("auto") else None
    if gpu is None:
        return None
    # The built-in devices span the rates of f64, so this GPU's is one of the two ends.
    rate = min if gpu.f32_to_f64_ratio <= _FAST_F64_RATIO else max
    fma64 = rate(device["costs"]["fma64"] for device in capabilities.DEVICES)
    return {
        "version": 1,
        "name": gpu.name.decode(errors="replace"),
        "architecture": gpu.architecture,
        "multiprocessors": gpu.multiprocessors,
        "shared_bytes": gpu.shared_bytes,
        "costs": {"fma64": fma64},
    }


def run(source: Source, options: Options, emit: str = "bundle", start: str | None = None) -> bytes:
    """Compile as far as the stage `emit`. `start` is the stage of a source that is not `poly`."""
    output, messages = attempt(source, options, emit, start)
    for message in messages:
        warnings.warn(message, stacklevel=4)
    return output


def describe(
    source: Source, options: Options, *, abandon: Callable[[], bool] | None = None
) -> dict[str, Any]:
    """What the bundle's description would be, in a fraction of a compile's time."""
    return dict(json.loads(attempt(source, options, "description", abandon=abandon)[0]))


def cheap_prime_bits(options: Options) -> int:
    """The width of the primes that carry the most bits for the least work."""
    settings, _ = attempt(Source("", "<settings>"), replace(options, schedule=None), "settings")
    return int(json.loads(settings)["cheap_prime_bits"])


def attempt(
    source: Source,
    options: Options,
    emit: str = "bundle",
    start: str | None = None,
    *,
    abandon: Callable[[], bool] | None = None,
) -> tuple[bytes, list[str]]:
    """The compiler's output and warnings. It is killed, and so fails, once `abandon` is true."""
    if options.storage not in (None, *STORAGES):
        raise ParameterError(f"storage must be 'u32' or 'u64', not {options.storage!r}")
    if options.twiddles not in (None, *TWIDDLES):
        raise ParameterError(f"twiddles must be 'full' or 'compact', not {options.twiddles!r}")
    target = resolve_target(options.target)
    flags = {
        "target": target,
        "device": options.device,
        "storage": options.storage or source.storage,
        "twiddles": options.twiddles,
        "emit": emit,
        "from": start,
    }
    gpu_bundle = emit == "bundle" and target.startswith("sm_")
    if gpu_bundle and (pair := tools.assembler_and_disassembler(target)):
        flags["ptxas"], flags["nvdisasm"] = pair
    arguments = [f"--{name}={value}" for name, value in flags.items() if value is not None]
    if options.checked:
        arguments.append("--checked")
    texts = {}
    if options.schedule is not None:
        schedule = ScheduleText.of(options.schedule)
        texts["schedule"] = schedule.name, schedule.text
    if options.device is not None:
        _check_limits(options.device)
    if options.device is None and target.startswith("sm_") and (gpu := device_at_hand(target)):
        texts["device"] = "of this machine's GPU", json.dumps(gpu)
    return _execute(source, arguments, texts, abandon)


def _check_limits(device: object) -> None:
    """The compiler reads a device's file by itself, and a pipe can be read only once."""
    with suppress(OSError, ValueError):
        if (path := Path(str(device))).is_file() or path.is_char_device():
            files.read_text(path)


def _run_process(
    source: Source,
    arguments: list[str],
    texts: Mapping[str, tuple[str, str]],
    abandon: Callable[[], bool] | None,
) -> tuple[subprocess.CompletedProcess[bytes], dict[str, str]]:
    """`texts` has each flag's file, as a name and a text. Also give the names by their paths."""
    compiler = str(tools.native("ringsmith-compile"))
    try:
        with ExitStack() as stack:
            lifeline = stack.enter_context(process.lifeline())
            # The locale may be unable to encode a function's name.
            command: list[str | bytes] = [compiler, "-", _utf8(f"--source-name={source.name}")]
            command += ["--json-messages", f"--lifeline={lifeline}", *arguments]
            descriptors, names = [lifeline], {}
            for flag, (name, text) in texts.items():
                descriptors.append(stack.enter_context(process.memory_file(_utf8(text))))
                path = f"/proc/self/fd/{descriptors[-1]}"
                command.append(f"--{flag}={path}")
                names[path] = name
            return process.run(command, _utf8(source.text), abandon, descriptors), names
    except (OSError, ValueError) as error:
        raise CompileError(f"cannot start {compiler}: {error}") from None


def _utf8(text: str) -> bytes:
    return readable(text).encode(errors="replace")


def _execute(
    source: Source,
    arguments: list[str],
    texts: Mapping[str, tuple[str, str]],
    abandon: Callable[[], bool] | None,
) -> tuple[bytes, list[str]]:
    done, names = _run_process(source, arguments, texts, abandon)
    lines = done.stderr.decode(errors="replace").splitlines()
    messages = [json.loads(line) for line in lines if line.startswith('{"')]

    def wording(message: dict[str, Any]) -> str:
        text = str(message["text"]).partition("\n")[0]
        text = re.sub(r"/proc/self/fd/\d+", lambda path: names.get(path[0], path[0]), text)
        if "file" not in message:
            return text
        has_line = message["line"] and (source.is_file or message["file"] != readable(source.name))
        line = f":{message['line']}:{message['column']}" if has_line else ""
        return f"{message['file']}{line}: {text}"

    if done.returncode == 0:
        return done.stdout, [wording(message) for message in messages]
    for message in messages:
        if "schedule_keys" in message:
            raise ScheduleError(wording(message), message["schedule_keys"])
        if message["severity"] == "error":
            raise CompileError(wording(message))
    status = done.returncode
    cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    raise CompileError(": ".join([f"the compiler stopped unexpectedly ({cause})", *lines[:1]]))
