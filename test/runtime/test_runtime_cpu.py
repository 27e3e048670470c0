"""The interface's checks, and running on the CPU."""

import ctypes
import multiprocessing
import os
import resource
import time
from array import array
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from runtime_support import (
    CPU,
    EMULATOR,
    HOST_ISA,
    MODULUS,
    NEON,
    NUMBER,
    OPERAND,
    Execution,
    ExecutionOptions,
    Kernel,
    Launch,
    Operand,
    Plan,
    Status,
    affine_plan,
    call,
    fails,
    host_code,
    library,
    open_bundle,
    open_execution,
    open_module,
    zeros,
)


def computes(execution: Execution, start: int = 100, step: int = 1) -> bool:
    output = zeros(24)
    execution.run(array("Q", [start] * 24), output)
    return list(output) == [start + 2 * step * i for i in range(24)]


@pytest.mark.parametrize("threads", [0, 1, 2, 7, 40])
def test_every_block_of_every_launch_runs(threads: int) -> None:
    with open_execution(affine_plan(), threads=threads) as execution:
        assert all(computes(execution, start) for start in range(20))


def test_constants_fill_the_tables_without_a_set_up_launch() -> None:
    plan = affine_plan()
    plan.launches = [plan.launches[1], replace(plan.launches[2], after=[0])]
    plan.setup_count = 0
    plan.constants = array("Q", range(0, 24 * 5, 5)).tobytes()
    with open_execution(plan) as execution:
        assert computes(execution, step=5)


def test_the_set_up_launches_come_after_the_constants() -> None:
    plan = replace(affine_plan(), constants=array("Q", [9] * 24).tobytes())
    with open_execution(plan) as execution:
        assert computes(execution)


def test_threads_run_at_once_each_with_its_own_scratch() -> None:
    launch = Launch(0, [(OPERAND, 0, 0), (OPERAND, 1, 0), (NUMBER, 0, 3)], grid=(3, 1, 1))
    operands = [Operand((1, 1)), Operand((1, 3), is_output=1)]
    scratches = zeros(3)
    with open_execution(Plan(host_code(), operands, [Kernel("meet")], [launch]), threads=3) as made:
        made.run(zeros(1), scratches)
    assert len(set(scratches)) == 3
    assert all(address % 64 == 0 for address in scratches)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.forks
def test_threads_survive_a_fork() -> None:
    launch = Launch(0, [(OPERAND, 0, 0), (OPERAND, 1, 0), (NUMBER, 0, 3)], grid=(3, 1, 1))
    operands = [Operand((1, 1)), Operand((1, 3), is_output=1)]
    with open_execution(Plan(host_code(), operands, [Kernel("meet")], [launch]), threads=3) as made:

        def meet() -> None:
            made.run(zeros(1), scratches := zeros(3))
            assert len(set(scratches)) == 3

        meet()
        child = multiprocessing.get_context("fork").Process(target=meet, daemon=True)
        child.start()
        child.join(timeout=30)
        assert child.exitcode == 0
        meet()


def test_threads_keep_to_the_affinity_of_their_maker() -> None:
    allowed, before = os.sched_getaffinity(0), set(Path("/proc/self/task").iterdir())
    os.sched_setaffinity(0, {min(allowed)})
    try:
        with open_execution(affine_plan(), threads=4) as execution:
            assert computes(execution)
            workers = set(Path("/proc/self/task").iterdir()) - before
            assert len(workers) >= 3
            assert all(os.sched_getaffinity(int(each.name)) == {min(allowed)} for each in workers)
    finally:
        os.sched_setaffinity(0, allowed)


def test_threads_share_a_module() -> None:
    with open_module(affine_plan()) as module:

        def work(start: int) -> bool:
            with open_execution(module) as execution:
                return all(computes(execution, start + i) for i in range(50))

        with ThreadPoolExecutor(8) as pool:
            assert all(pool.map(work, range(0, 8000, 1000)))


def test_modules_loaded_together_keep_their_own_code() -> None:
    with open_execution(affine_plan()) as first:
        for step, flags in [(5, ["-DSTEP=5"]), (1, []), (5, ["-DSTEP=5"])]:
            with open_execution(affine_plan(*flags)) as other:
                assert computes(other, step=step)
        assert computes(first)


def test_launches_follow_their_operands_and_use_the_callers_workspace() -> None:
    size = ctypes.c_size_t(192)
    with open_execution(affine_plan()) as owner:
        source, first, second, workspace = (owner.allocate(208) for _ in range(4))
        call("rs_module_upload", owner.module, ctypes.c_void_p(source), bytes(192), size)
        with open_execution(owner.module, workspace=workspace) as execution:
            execution.launch(source, first)
            assert execution.time(3, first, second) > 0
            with fails(Status.INVALID_ARGUMENT, "output 0 overlaps the workspace"):
                execution.launch(source, workspace)
        for address, slope in [(first, 2), (workspace + 16, 3), (second, 4)]:
            words = (ctypes.c_uint64 * 24)()
            call("rs_module_download", owner.module, words, ctypes.c_void_p(address), size)
            assert list(words) == [slope * i for i in range(24)]


def test_bad_operands_are_refused() -> None:
    with open_execution(affine_plan()) as execution:
        memory = execution.allocate(1024)
        execution.launch(memory, memory + 192)
        for addresses, pattern in [
            ([memory], r"expected 2 operands \(1 in, 1 out\), but got 1"),
            ([0, memory], "input 0 is NULL"),
            ([memory, memory + 200], "output 0 is not aligned to 16 bytes"),
            ([memory, memory], "output 0 overlaps input 0"),
            ([memory + 176, memory], "output 0 overlaps input 0"),
        ]:
            with fails(Status.INVALID_ARGUMENT, pattern):
                execution.launch(*addresses)
        with fails(Status.INVALID_ARGUMENT, "at least one call"):
            execution.time(0, memory, memory + 192)


@pytest.mark.parametrize("backend", [CPU, EMULATOR])
def test_each_launch_has_its_own_time(backend: int) -> None:
    launches = [Launch(0, [(NUMBER, 0, microseconds)]) for microseconds in (0, 1000, 20_000, 0)]
    plan = Plan(host_code(), [], [Kernel("nap")], launches, backend=backend, setup_count=1)
    with open_bundle(plan) as bundle:
        assert library().rs_bundle_launch_count(bundle) == 3
    with open_execution(plan) as execution:
        start = time.monotonic()
        short, long, empty = execution.time_launches(4, 3)
        assert 4 * (short + long + empty) <= (time.monotonic() - start) * 1e6
        assert short >= 1000
        assert long >= 20_000
        assert empty > 0
        with fails(Status.INVALID_ARGUMENT, "a call has 3 launches, not 4"):
            execution.time_launches(1, 4)
        with fails(Status.INVALID_ARGUMENT, "at least one call"):
            execution.time_launches(0, 3)


@pytest.mark.parametrize(
    ("options", "pattern"),
    [({"threads": -1}, "threads"), ({"replay": 3}, "rs_replay"), ({"workspace": 8}, "aligned")],
)
def test_bad_options_are_refused(options: dict[str, int], pattern: str) -> None:
    with fails(Status.INVALID_ARGUMENT, pattern), open_execution(affine_plan(), **options):
        pass


def test_options_need_their_size_and_handles_must_exist() -> None:
    made = ctypes.byref(ctypes.c_void_p())
    with open_module(affine_plan()) as module, fails(Status.INVALID_ARGUMENT, "sizeof"):
        call("rs_execution_create", module, ctypes.byref(ExecutionOptions()), made)
    with fails(Status.INVALID_ARGUMENT, "rs_module_create: bundle is NULL"):
        call("rs_module_create", None, None, made)


def test_host_arrays_need_only_word_alignment() -> None:
    words = zeros(50)
    address = words.buffer_info()[0]
    first = 1 if address % 16 == 0 else 0
    with open_execution(affine_plan()) as execution:
        execution.on_addresses("rs_execution_run", [address + 8 * first, address + 8 * first + 192])
    assert list(words[first + 24 : first + 48]) == list(range(0, 48, 2))


@pytest.mark.parametrize(("code", "value"), [("Q", 97), ("Q", 2**64 - 1), ("I", 97), ("I", 2**31)])
def test_an_unreduced_residue_is_located(code: str, value: int) -> None:
    word_bytes = array(code).itemsize
    plan = Plan(host_code(), [Operand((3, 2, 4), 0, word_bytes)] * 2, [], [], moduli=[193, 97])
    largest = array(code, ([192] * 4 + [96] * 4) * 3)
    wrong = largest[:]
    wrong[2 * 8 + 1 * 4 + 3] = value
    pattern = rf"input 1 is not reduced: at index \[2, 1, 3\] it holds {value}, .* limb 1 is 97$"
    with open_execution(plan) as execution:
        execution.run(largest, largest)
        with fails(Status.INVALID_ARGUMENT, pattern):
            execution.run(largest, wrong)


def test_a_broken_bound_leaves_the_outputs_alone_and_the_execution_usable() -> None:
    plan = affine_plan()
    plan.kernels.append(Kernel("bounded"))
    plan.launches.append(Launch(2, [(OPERAND, 1, 0), (NUMBER, 0, 1000)], (24, 1, 1), after=[2]))
    output = zeros(24)
    with open_execution(plan, threads=2) as execution:
        with fails(Status.KERNEL_FAULT, "kernel bounded.*a value exceeded its bound"):
            execution.run(array("Q", [MODULUS - 1] * 24), output)
        assert output == zeros(24)
        assert computes(execution)


def test_another_instruction_set_is_refused() -> None:
    isa, name = (1, "avx2") if HOST_ISA == NEON else (NEON, "neon")
    plan = replace(affine_plan(), architecture=isa)
    with fails(Status.INCOMPATIBLE, f"compiled for {name}.*lacks"), open_module(plan):
        pass


def test_code_that_cannot_be_used_is_refused() -> None:
    plan = affine_plan()
    with fails(Status.INCOMPATIBLE, "cannot load"), open_module(replace(plan, code=b"\x7fELF")):
        pass
    plan.kernels[1].name = "absent"
    with fails(Status.INVALID_BUNDLE, "no kernel absent"), open_module(plan):
        pass


def test_running_out_of_memory_is_an_error() -> None:
    plan = replace(affine_plan(), workspace_bytes=2**62)
    with fails(Status.OUT_OF_MEMORY, str(2**62)), open_execution(plan):
        pass


def assert_levels_off(action: Callable[[], bool], count: int) -> None:
    def usage() -> tuple[int, int, int]:
        process = Path("/proc/self")
        resident = int((process / "statm").read_text().split()[1]) * resource.getpagesize()
        libraries = (process / "maps").read_text().count("memfd:ringsmith")
        return resident, libraries, len(list((process / "fd").iterdir()))

    assert all(action() for _ in range(count // 10))
    before = usage()
    assert all(action() for _ in range(count))
    after = usage()
    assert after[0] - before[0] < 512 * 1024
    assert after[1] <= before[1]
    assert after[2] <= before[2]


@pytest.mark.measures_memory
def test_memory_levels_off_over_calls() -> None:
    with open_execution(affine_plan(), threads=2) as execution:
        assert_levels_off(lambda: computes(execution), 10_000)


@pytest.mark.measures_memory
def test_memory_levels_off_over_loads() -> None:
    def load_and_run() -> bool:
        with open_execution(affine_plan(), threads=2) as execution:
            return computes(execution)

    assert_levels_off(load_and_run, 1_000)
