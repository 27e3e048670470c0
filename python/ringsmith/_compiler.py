"""Runs the compiler, which is a separate program so that no LLVM symbol enters this process."""

import json
import os
import signal
import subprocess
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ringsmith import _files, _runtime, _tools
from ringsmith._errors import CompileError, ParameterError
from ringsmith._files import PathName

STORAGES = ("u32", "u64")
_OLDEST_GPU = 70


@dataclass(frozen=True)
class Source:
    """A module of MLIR, the name that messages give it, and what its bundle is to remember."""

    text: str
    name: str
    metadata: Mapping[str, object] | None = None

    @staticmethod
    def read(path: PathName) -> "Source":
        return Source(_files.read_text(path), os.fspath(path))


@dataclass(frozen=True)
class Options:
    target: str = "auto"
    device: PathName | None = None
    schedule: PathName | Mapping[str, object] | None = None
    storage: str = "u64"
    checked: bool = False


def resolve_target(target: str) -> str:
    """Turn `auto` into the first GPU's architecture, or `cpu` if there is none."""
    if not isinstance(target, str):
        raise ParameterError(f"a target is a name such as 'cpu' or 'sm_90', not {target!r}")
    if target != "auto":
        return target
    architecture = _runtime.gpu_architecture()
    return f"sm_{architecture}" if architecture and architecture >= _OLDEST_GPU else "cpu"


def run(source: Source, options: Options, emit: str = "bundle", start: str | None = None) -> bytes:
    """Compile as far as the stage `emit`. `start` is the stage of a source that is not `poly`."""
    if options.storage not in STORAGES:
        raise ParameterError(f"storage must be 'u32' or 'u64', not {options.storage!r}")
    target = resolve_target(options.target)
    flags = {
        "source-name": source.name,
        "target": target,
        "device": options.device,
        "storage": options.storage,
        "emit": emit,
        "from": start,
    }
    gpu_bundle = emit == "bundle" and target.startswith("sm_")
    if gpu_bundle and (tools := _tools.assembler_and_disassembler(target)):
        flags["ptxas"], flags["nvdisasm"] = tools
    arguments = [f"--{name}={value}" for name, value in flags.items() if value is not None]
    if options.checked:
        arguments.append("--checked")
    files = {}
    if options.schedule is not None:
        files["schedule"] = _schedule(options.schedule)
    if source.metadata is not None:
        files["metadata"] = "<metadata>", json.dumps(dict(source.metadata))
    with _copies(files) as paths:
        arguments += [f"--{flag}={path}" for flag, path in paths.items()]
        return _execute(source, arguments, {paths[flag]: files[flag][0] for flag in files})


@contextmanager
def _copies(files: Mapping[str, tuple[str, str]]) -> Iterator[dict[str, str]]:
    """Put the text for each flag in a temporary file, and give the paths."""
    if not files:
        yield {}
        return
    try:
        with tempfile.TemporaryDirectory(prefix="ringsmith-") as folder:
            paths = {flag: Path(folder, f"{flag}.json") for flag in files}
            for flag, (_, text) in files.items():
                paths[flag].write_bytes(text.encode())
            yield {flag: str(path) for flag, path in paths.items()}
    except OSError as error:
        what = " and the ".join(files)
        raise CompileError(f"cannot hand the {what} to the compiler: {error}") from None


def _schedule(schedule: PathName | Mapping[str, object]) -> tuple[str, str]:
    """The name that messages give a schedule, and its text."""
    if not isinstance(schedule, Mapping):
        return str(schedule), _files.read_text(schedule)
    try:
        return "<schedule>", json.dumps(dict(schedule))
    except (TypeError, ValueError) as error:
        raise ParameterError(f"a schedule may hold only what JSON can: {error}") from None


def _execute(source: Source, arguments: list[str], renames: Mapping[str, str]) -> bytes:
    command = [str(_tools.native("ringsmith-compile")), "-", *arguments]
    try:
        done = subprocess.run(command, input=source.text.encode(), capture_output=True, check=False)
    except (OSError, ValueError) as error:
        raise CompileError(f"cannot start {command[0]}: {error}") from None
    log = done.stderr.decode(errors="replace")
    for temporary, name in renames.items():
        log = log.replace(temporary, name)
    lines = log.splitlines()
    if done.returncode != 0:
        raise CompileError(_failure(done.returncode, lines))
    for line in lines:
        if line.startswith("warning: "):
            warnings.warn(line.removeprefix("warning: "), stacklevel=4)
    return done.stdout


def _failure(status: int, lines: list[str]) -> str:
    for line in lines:
        if line.startswith("error: "):
            return line.removeprefix("error: ")
    cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return ": ".join([f"the compiler stopped unexpectedly ({cause})", *lines[:1]])
