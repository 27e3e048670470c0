"""Runs clang-tidy on C and C++ files, but not again on a file that was clean with the same input.

The record of clean files is in the user's cache folder and names no folder of the checkout, so a
fresh clone benefits from it.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ringsmith/clang-tidy")

# For the C files that the tests compile themselves.
TEST_C_FLAGS = (
    "-std=c11",
    "-DMOCK_VERSION=13000",
    *(f"-I{ROOT}/runtime/{folder}" for folder in ("include", "core", "cuda")),
    f"-isystem{sysconfig.get_path('purelib')}/nvidia/cu13/include",
)


class Result(NamedTuple):
    cached: bool = False
    complaint: str | None = None


class Linter:
    def __init__(self, build: Path, llvm: Path) -> None:
        self.build, self.llvm = build, llvm
        self.tidy = llvm / "bin/clang-tidy"
        version = self._output([self.tidy, "--version"])
        self.version = [line for line in version.splitlines() if "version" in line]
        entries = json.loads((build / "compile_commands.json").read_bytes())
        self.flags = {Path(entry["file"]).resolve(): _flags(entry["command"]) for entry in entries}

    def check(self, source: Path) -> Result:
        is_c = source.suffix == ".c"
        flags = self.flags.get(source, TEST_C_FLAGS if is_c else None)
        if flags is None:
            return Result(complaint=f"{source}: no target of CMake compiles this file")
        tidy: list[str | Path] = [self.tidy, "--quiet", source]
        if is_c:
            tidy.append(f"--config-file={ROOT}/runtime/.clang-tidy")
        try:
            configuration = self._output([*tidy, "--dump-config", "--"])
            record = CACHE / self._key(source, flags, configuration)
            if record.exists():
                return Result(cached=True)
            self._output([*tidy, "--", *flags])
            # A file that was edited meanwhile may not be the one that was found clean.
            if record.name == self._key(source, flags, configuration):
                CACHE.mkdir(parents=True, exist_ok=True)
                record.touch()
        except subprocess.CalledProcessError as error:
            return Result(complaint=f"{error.stdout}{error.stderr}".strip() or f"{source}: {error}")
        return Result()

    def _key(self, source: Path, flags: Sequence[str], configuration: str) -> str:
        files = {
            self._portable(str(path)): hashlib.sha256(path.read_bytes()).hexdigest()
            for path in self._inputs(source, flags)
            if path.name != "cmake_pch.hxx"  # a list of headers by absolute path
        }
        settings = re.sub(r"(?m)^User:.*$", "", configuration)
        state = [self.version, settings, [self._portable(flag) for flag in flags], files]
        return hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()

    def _inputs(self, source: Path, flags: Sequence[str]) -> list[Path]:
        """The file, and the project's own and generated headers that it includes."""
        driver = self.llvm / "bin" / ("clang" if source.suffix == ".c" else "clang++")
        rule = self._output([driver, *flags, "-M", "-MT", "unit", source])
        words = re.findall(r"(?:\\.|[^\s\\])+", rule.removeprefix("unit:"))
        paths = (self.build / re.sub(r"[\\$]([ #$])", r"\1", word) for word in words)
        return [
            path
            for path in paths
            if (path.is_relative_to(ROOT) or path.is_relative_to(self.build))
            and not path.is_relative_to(self.llvm)
        ]

    def _portable(self, text: str) -> str:
        return text.replace(str(self.build), "<build>").replace(str(ROOT), "<root>")

    def _output(self, command: Sequence[str | Path]) -> str:
        return subprocess.run(
            command, cwd=self.build, capture_output=True, text=True, errors="replace", check=True
        ).stdout


def _flags(command: str) -> list[str]:
    """The options of one of CMake's commands, which end in `-o OBJECT -c SOURCE`."""
    words = shlex.split(command)
    return words[1 : words.index("-o")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a finished build")
    parser.add_argument("--llvm", type=Path, required=True, help="has bin/clang-tidy")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("sources", type=Path, nargs="+", metavar="FILE")
    options = parser.parse_args()

    linter = Linter(options.build.resolve(), options.llvm.resolve())
    sources = [source.resolve() for source in options.sources]
    cached = faulty = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        for result in pool.map(linter.check, sources):
            cached += result.cached
            if result.complaint:
                faulty += 1
                print(result.complaint, flush=True)
    print(f"{len(sources)} files: {cached} unchanged and clean, {faulty} with findings")
    return 1 if faulty else 0


if __name__ == "__main__":
    sys.exit(main())
