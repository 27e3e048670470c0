"""Compiles a program for one target and compares it with the oracle on every pattern of inputs."""

import functools
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

import operands
import oracle
import recipe_oracle
import ringsmith as rs
import scheme_oracle
from ringsmith._cli import main
from ringsmith._driver import compiler
from ringsmith._poly import conversions, limbs, values
from ringsmith._runtime.bare_kernel import bundle_of
from seal_oracle import Words
from setting import Setting

EMULATED_DEVICES = ("v100", "rtx4090", "h100")

# A program whose first argument is the module that has `ntt`, `intt` and the like.
Pipeline = Callable[..., Any]
# The public functions, and those that only the schemes use.
OPERATIONS = SimpleNamespace(
    **{name: getattr(rs, name) for name in rs.__all__},
    convert_to_multiple=conversions.convert_to_multiple,
    remainder=conversions.remainder,
    raise_digits=conversions.raise_digits,
    offset=limbs.offset,
    repeat=values.repeat,
)


class Outcome(NamedTuple):
    """What a command line did."""

    status: int
    out: str
    err: str

    def succeeded(self) -> str:
        assert self.status == 0, self.err
        return self.out

    def refused(self) -> str:
        """Check that it failed with one line and no other output, and give that line."""
        assert self.status in {1, 2}, self
        assert not self.out, self
        assert self.err.startswith("error: "), self
        assert self.err.count("\n") == 1, self
        return self.err


Command = Callable[[str], Outcome]


@functools.cache
def gpu_target() -> str | None:
    name = compiler.resolve_target("auto")
    return None if name == "cpu" else name


def recipe_inputs(name: str, ring: rs.Ring) -> list[rs.Ring]:
    """The types of a recipe's inputs, without a batch."""
    if name in {"poly.ntt", "poly.intt"}:
        return [ring]
    return [ring, ring] if name == "poly.multiply" else [ring.array(2), ring.array(2)]


@dataclass(frozen=True)
class Target:
    name: str
    device: str | None
    folder: Path

    @property
    def on_host(self) -> bool:
        return not self.name.startswith("sm_")

    def with_multiprocessors(self, count: int, emulated_architecture: int = 90) -> "Target":
        """Describes a GPU of this size to the compiler. A real GPU keeps its own architecture."""
        architecture = emulated_architecture if self.on_host else int(self.name.removeprefix("sm_"))
        description = {"version": 1, "name": "resized", "architecture": architecture}
        file = self.folder / "device.json"
        file.write_text(json.dumps(description | {"multiprocessors": count}))
        return replace(self, device=str(file))

    def check_recipe(
        self,
        name: str,
        ring: rs.Ring,
        *,
        batch: int | None = None,
        storage: str = "u64",
        schedule: Mapping[str, object] | None = None,
        checked: bool = False,
    ) -> rs.Kernel:
        """Compile a recipe from the command line, for inputs in the ring's form, and compare it."""
        bundle, schedule_file = self.folder / "kernel.rsk", self.folder / "schedule.json"
        schedule_file.write_text(json.dumps(schedule))
        options = {
            "n": ring.n,
            "moduli": ",".join(map(str, ring.moduli)),
            "roots": ring.roots and ",".join(map(str, ring.roots)),
            "form": ring.form,
            "batch": batch,
            "storage": storage,
            "schedule": schedule and schedule_file,
            "target": self.name,
            "device": self.device,
            "output": bundle,
        }
        switches = {"cyclic": ring.cyclic, "checked": checked and self.on_host}
        line = ["compile", name]
        line += [f"--{option}={value}" for option, value in options.items() if value]
        line += [f"--{switch}" for switch, on in switches.items() if on]
        assert main(line) == 0, " ".join(line)
        kernel = rs.load(bundle)
        types = [t.array(batch) if batch else t for t in recipe_inputs(name, ring)]
        self._compare(kernel, types, storage, lambda inputs: [oracle.recipe(name, ring, inputs)])
        return kernel

    @property
    def has_byte_tensor_cores(self) -> bool:
        if self.name == "emulator":
            return self.device not in {"v100", "xavier", "t4"}
        return not self.on_host and int(self.name.removeprefix("sm_")) >= 80

    def compile_scheme(
        self,
        operation: str,
        setting: Setting,
        *,
        batch: int | None = None,
        storage: str = "u64",
        schedule: Mapping[str, object] | None = None,
        checked: bool = False,
    ) -> rs.Kernel:
        return rs.compile(
            f"{setting.scheme}.{operation}",
            target=self.name,
            device=self.device,
            schedule=schedule,
            storage=storage,
            checked=checked and self.on_host,
            batch=batch,
            **setting.keywords,
        )

    def check_scheme(
        self,
        operation: str,
        setting: Setting,
        *,
        batch: int | None = None,
        storage: str = "u64",
        schedule: Mapping[str, object] | None = None,
        checked: bool = False,
    ) -> rs.Kernel:
        """Compile a scheme's recipe and compare it."""
        kernel = self.compile_scheme(
            operation, setting, batch=batch, storage=storage, schedule=schedule, checked=checked
        )
        for pattern, inputs in setting.rounds(operation, batch):
            where = f"{operation} on {self.name} ({self.device or 'default'}) for {pattern}"
            assert_equal(kernel(*inputs), scheme_oracle.evaluate(operation, setting, inputs), where)
        return kernel

    def check(
        self,
        pipeline: Pipeline,
        types: Sequence[rs.Ring],
        *,
        storage: str = "u64",
        schedule: Mapping[str, object] | None = None,
        checked: bool = False,
    ) -> rs.Kernel:
        """Compile a pipeline through the Python API and compare it."""
        kernel = rs.compile(
            functools.partial(pipeline, OPERATIONS),
            types,
            target=self.name,
            device=self.device,
            schedule=schedule,
            storage=storage,
            checked=checked and self.on_host,
        )

        def expect(inputs: Sequence[Words]) -> list[Words]:
            results = pipeline(oracle, *map(oracle.Residues, types, inputs))
            return [r.words for r in (results if isinstance(results, tuple) else [results])]

        self._compare(kernel, types, storage, expect)
        return kernel

    def _compare(
        self,
        kernel: rs.Kernel,
        types: Sequence[rs.Ring],
        storage: str,
        expect: Callable[[Sequence[Words]], list[Words]],
    ) -> None:
        word = np.uint32 if storage == "u32" else np.uint64
        for pattern, inputs in operands.rounds(types):
            returned = kernel(*(words.astype(word) for words in inputs))
            results = returned if isinstance(returned, tuple) else [returned]
            for i, (result, expected) in enumerate(zip(results, expect(inputs), strict=True)):
                where = f"result {i} on {self.name} ({self.device or 'default'}) for {pattern}"
                assert result.dtype == word, f"{where} is {result.dtype}"
                assert_equal(result, expected, where)


def assert_is_right(arguments: str, kernel: rs.Kernel) -> None:
    """Compares the kernel of `ringsmith compile ARGUMENTS` with the oracle on every pattern."""
    given = bundle_of(kernel).inputs
    types = [rs.Ring(each.shape[-1], each.moduli).array(*each.shape[:-2]) for each in given]
    for pattern, inputs in operands.rounds(types):
        result = kernel(*(words.astype(given[0].word, copy=False) for words in inputs))
        assert_equal(result, recipe_oracle.evaluate(arguments, kernel, inputs), pattern)


def assert_equal(result: Words, expected: Words, where: str = "the result") -> None:
    assert result.shape == expected.shape, f"{where} is {result.shape}, not {expected.shape}"
    wrong = result != expected
    if wrong.any():
        first = np.unravel_index(wrong.argmax(), wrong.shape)
        raise AssertionError(
            f"{where} has {wrong.sum()} of {wrong.size} residues wrong; "
            f"{[int(i) for i in first]} is {result[first]}, not {expected[first]}"
        )
