"""Runs the compiler, which is a separate program so that no LLVM symbol enters this process."""

import json
import os
import re
import signal
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ringsmith._base import files, limits, tools
from ringsmith._base.errors import CompileError, ParameterError
from ringsmith._base.files import PathName
from ringsmith._driver import process
from ringsmith._runtime import binding

STORAGES = ("u32", "u64")
TWIDDLES = ("full", "compact")
_OLDEST_GPU = 70
# A GPU whose f32 is at most this many times as fast as its f64 has f64 at the integer rate.
_FAST_F64_RATIO = 4


@dataclass(frozen=True)
class Source:
    """A module of MLIR, the name that messages give it, and what its bundle is to remember."""

    text: str
    name: str
    metadata: Mapping[str, object] | None = None
    is_file: bool = False  # If not, the user never sees its lines, so no message cites one.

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
    storage: str = "u64"
    checked: bool = False
    twiddles: str | None = None


def resolve_target(target: str) -> str:
    """Turn `auto` into the first GPU's architecture, or `cpu` if there is none."""
    if not isinstance(target, str):
        raise ParameterError(f"a target is a name such as 'cpu' or 'sm_90', not {target!r}")
    if target != "auto":
        return target
    architecture = binding.gpu_architecture()
    return f"sm_{architecture}" if architecture and architecture >= _OLDEST_GPU else "cpu"


def device_at_hand(target: str) -> dict[str, object] | None:
    """The device description of the first GPU, if that is of the target's architecture."""
    gpu = binding.gpu_info() if target == f"sm_{binding.gpu_architecture()}" else None
    if gpu is None:
        return None
    fma64 = 1 if gpu.f32_to_f64_ratio <= _FAST_F64_RATIO else 32
    return {
        "version": 1,
        "name": gpu.name.decode(errors="replace"),
        "architecture": gpu.architecture,
        "multiprocessors": gpu.multiprocessors,
        "shared_bytes": gpu.shared_bytes,
        "costs": {"add": 0.2, "multiply_wide": 2.25, "fma64": fma64},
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


def attempt(
    source: Source,
    options: Options,
    emit: str = "bundle",
    start: str | None = None,
    *,
    abandon: Callable[[], bool] | None = None,
) -> tuple[bytes, list[str]]:
    """The compiler's output and warnings. It is killed, and so fails, once `abandon` is true."""
    if options.storage not in STORAGES:
        raise ParameterError(f"storage must be 'u32' or 'u64', not {options.storage!r}")
    if options.twiddles not in (None, *TWIDDLES):
        raise ParameterError(f"twiddles must be 'full' or 'compact', not {options.twiddles!r}")
    target = resolve_target(options.target)
    flags = {
        "source-name": source.name,
        "target": target,
        "device": options.device,
        "storage": options.storage,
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
    if source.metadata is not None:
        texts["metadata"] = "<metadata>", json.dumps(dict(source.metadata))
    with _copies(texts) as paths:
        arguments += [f"--{flag}={path}" for flag, path in paths.items()]
        renames = {paths[flag]: texts[flag][0] for flag in texts}
        return _execute(source, arguments, renames, abandon)


def _check_limits(device: object) -> None:
    """The compiler reads a device's file by itself, and a pipe can be read only once."""
    with suppress(OSError, ValueError):
        if (path := Path(str(device))).is_file() or path.is_char_device():
            files.read_text(path)


@contextmanager
def _copies(texts: Mapping[str, tuple[str, str]]) -> Iterator[dict[str, str]]:
    """Put the text for each flag in a temporary file, and give the paths."""
    if not texts:
        yield {}
        return
    try:
        with tempfile.TemporaryDirectory(prefix="ringsmith-") as folder:
            paths = {flag: Path(folder, f"{flag}.json") for flag in texts}
            for flag, (_, text) in texts.items():
                paths[flag].write_bytes(text.encode())
            yield {flag: str(path) for flag, path in paths.items()}
    except OSError as error:
        what = " and the ".join(texts)
        raise CompileError(f"cannot hand the {what} to the compiler: {error}") from None


def _execute(
    source: Source,
    arguments: list[str],
    renames: Mapping[str, str],
    abandon: Callable[[], bool] | None,
) -> tuple[bytes, list[str]]:
    command = [str(tools.native("ringsmith-compile")), "-", *arguments]
    try:
        done = process.run(command, source.text.encode(), abandon)
    except (OSError, ValueError) as error:
        raise CompileError(f"cannot start {command[0]}: {error}") from None
    log = done.stderr.decode(errors="replace")
    for temporary, name in renames.items():
        log = log.replace(temporary, name)
    if not source.is_file:
        log = re.sub(rf"(?<= {re.escape(source.name)}):\d+:\d+(?=: )", "", log)
    lines = log.splitlines()
    if done.returncode != 0:
        raise CompileError(_failure(done.returncode, lines))
    prefix = "warning: "
    return done.stdout, [line.removeprefix(prefix) for line in lines if line.startswith(prefix)]


def _failure(status: int, lines: list[str]) -> str:
    for line in lines:
        if line.startswith("error: "):
            return line.removeprefix("error: ")
    cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return ": ".join([f"the compiler stopped unexpectedly ({cause})", *lines[:1]])
