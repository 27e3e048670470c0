"""`ringsmith.compile` and `ringsmith.tune`: from a function, a file or a recipe to a kernel."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, cast, overload

from ringsmith._api import heir_files, loading, model_files, recipes, sources
from ringsmith._api.arguments import Keys
from ringsmith._api.parameters import Parameters
from ringsmith._api.program import Program
from ringsmith._api.tracing import Function
from ringsmith._base import files
from ringsmith._base.errors import ParameterError
from ringsmith._base.files import PathName
from ringsmith._driver import cached_build, compiler, schedule_files
from ringsmith._driver.tuning import tuner
from ringsmith._he.types import Type
from ringsmith._poly.ring import Ring
from ringsmith._serving.kernel import Kernel
from ringsmith._wide.integers import Integers


class _Default(str):
    """A default that can be told from an equal argument."""

    __slots__ = ()


_UNSTATED = _Default("u64")


@overload
def compile(program: Function, types: Sequence[Type], **options: Any) -> Program: ...  # noqa: A001, ANN401
@overload
def compile(  # noqa: A001
    program: Function | PathName,
    types: Sequence[Ring] | Sequence[Integers] | None = None,
    **options: Any,  # noqa: ANN401
) -> Kernel: ...
def compile(  # noqa: A001
    program: Function | PathName,
    types: Sequence[Ring] | Sequence[Integers] | Sequence[Type] | None = None,
    *,
    target: str = "auto",
    device: PathName | None = None,
    schedule: PathName | Mapping[str, object] | None = None,
    storage: str = _UNSTATED,
    twiddles: str | None = None,
    checked: bool = False,
    cache: bool = True,
    keys: Keys = None,
    **parameters: object,
) -> Kernel:
    """Compile a function with a type for each argument, a `.mlir` or `.onnx` file or a recipe.

    A function of polynomials or of integers gives a Kernel, and one of ciphertexts a Program.

    target: `auto`, `cpu`, `avx2`, `avx512`, `avx512ifma`, `neon`, `emulator`, or `sm_70` and later.
    device: the name or file of a device description, for a GPU or the emulator.
    schedule: choices that override the compiler's, as a JSON file or its contents.
    storage: `u32` makes operands uint32, for moduli below 2^31. A context with `prime_bits` and
        such moduli has it unless `u64` is stated.
    twiddles: `compact` keeps the tables of the transforms to a few KB a limb.
    checked: assert the bound of every value at run time, on the CPU or the emulator.
    cache: reuse the bundle of an equal compile and, without a `schedule`, use one that was tuned
        earlier or ships with Ringsmith.
    keys: a client's keys, as a call takes them. Each rotation is then made from theirs.
    parameters: those of a recipe such as `bfv.multiply`, named as on the command line: `n`, `bits`,
        `plain_modulus`, `seal_parameters`, `limbs` and so on. A `.onnx` file takes `samples`,
        `margin`, `error` and `context`, and a file from HEIR `context`. Both give a Program.

    Compiling for a GPU needs none: the device is first touched when the kernel is called.
    """
    options = compiler.Options(target, device, schedule, _stated(storage), checked, twiddles)
    source = _source(program, types, parameters, options, keys)
    return loading.opened(cached_build.build(source, options, cache=cache))


def tune(
    program: Function | PathName,
    types: Sequence[Ring] | Sequence[Integers] | Sequence[Type] | None = None,
    *,
    target: str = "auto",
    device: PathName | None = None,
    schedule: PathName | Mapping[str, object] | None = None,
    storage: str = _UNSTATED,
    twiddles: str | None = None,
    cache: bool = True,
    keys: Keys = None,
    budget: float = tuner.DEFAULT_BUDGET,
    threads: int = 1,
    save_schedule: PathName | None = None,
    progress: bool = True,
    **parameters: object,
) -> Kernel:
    """Time schedules for a program on this machine, and compile it with the fastest.

    The arguments are those of `compile`, except for these:

    schedule: a schedule to start from.
    cache: start from the remembered schedules too, and remember the result for `compile`.
    budget: the seconds that tuning may take. Ctrl-C ends it early and keeps the best so far.
    threads: how many CPU threads will share a call.
    save_schedule: where to write the fastest schedule.
    progress: report on standard error.
    """
    options = compiler.Options(target, device, schedule, _stated(storage), twiddles=twiddles)
    source = _source(program, types, parameters, options, keys)
    paths = [] if save_schedule is None else [save_schedule]
    files.check_writable(paths, {"the program": source.name if source.is_file else None})
    tuned = tuner.tune(
        source, options, budget=budget, threads=threads, cache=cache, progress=progress
    )
    files.write([(path, schedule_files.encode(tuned.schedule)) for path in paths])
    return loading.opened(tuned.bundle)


def _stated(storage: str) -> str | None:
    return None if storage is _UNSTATED else storage


def _source(
    program: Function | PathName,
    types: Sequence[Ring] | Sequence[Integers] | Sequence[Type] | None,
    parameters: Mapping[str, object],
    options: compiler.Options,
    keys: Keys,
) -> compiler.Source:
    if model_files.is_model(program):
        if types is not None:
            raise ParameterError(f"{program} states its own types, so none may be given")
        return model_files.source(cast("PathName", program), parameters, options, keys)
    is_mlir = isinstance(program, str | os.PathLike) and str(program).lower().endswith(".mlir")
    if is_mlir and types is None and parameters.keys() <= {"context"}:
        return heir_files.source(
            cast("PathName", program), parameters.get("context"), options, keys
        )
    sources.refuse_unused_keys(keys, types)
    if isinstance(program, str) and (parameters or _is_meant_as_recipe(program)):
        if types is not None:
            raise ParameterError(f"{program} takes parameters, not a list of types")
        return recipes.source(program, Parameters.from_keywords(parameters), options)
    if parameters:
        raise ParameterError(f"only a recipe takes {', '.join(parameters)}")
    if isinstance(program, str | os.PathLike):
        if types is not None:
            raise ParameterError(f"{program} states its own types, so none may be given")
        return compiler.Source.read(program)
    if not callable(program):
        raise ParameterError(f"a program is a function or a .mlir file's path, not {program!r}")
    name = getattr(program, "__name__", "program")
    return sources.of_function(program, name, types, options, keys=keys)


def _is_meant_as_recipe(name: str) -> bool:
    families = tuple(recipe[: recipe.index(".") + 1] for recipe in recipes.RECIPES)
    is_file = name.lower().endswith(".mlir") or os.path.lexists(name)
    return name in recipes.RECIPES or (name.startswith(families) and not is_file)
