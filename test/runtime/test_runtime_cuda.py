"""The CUDA back end, against a mock of the driver."""

import ctypes
from ctypes import byref, c_int, c_size_t, c_void_p
from dataclasses import replace
from pathlib import Path

import pytest
import runtime_support as support
from mock_driver import CUDA_11_4, CUDA_13, Driver, cuda_include_flag, with_driver
from runtime_support import (
    NUMBER,
    OPERAND,
    TABLES,
    WORKSPACE,
    Kernel,
    Launch,
    Operand,
    Plan,
    Status,
    call,
    fails,
    open_execution,
    open_module,
    zeros,
)

AUTO, GRAPH, DIRECT = range(3)


def gpu_plan(*parents: list[int]) -> Plan:
    """A set-up launch, then a launch for each list of parents. All but the second one wait."""
    parents = parents or ([], [1], [2])
    launches = [Launch(0, [(TABLES, 0, 0), (NUMBER, 0, 0)])]
    for index, after in enumerate(parents):
        memory = {0: (OPERAND, 0, 0), len(parents) - 1: (OPERAND, 1, 16)}
        arguments = [memory.get(index, (WORKSPACE, 0, 0)), (NUMBER, 0, index)]
        launches.append(Launch(int(index == 1), arguments, (2, 3, 40), after))
    return Plan(
        code=b"ptx\0",
        operands=[Operand((2, 4)), Operand((2, 4), is_output=1)],
        kernels=[Kernel("waits", 128, 100_000, flags=support.WAITS), Kernel("simple", 64)],
        launches=launches,
        backend=support.CUDA,
        architecture=90,
        ptx_version=74,
        setup_count=1,
        table_bytes=64,
    )


def refused(plan: Plan, status: Status, pattern: str, **options: int) -> None:
    with fails(status, pattern), open_module(plan, **options):
        pass


def test_declarations_agree_with_nvidias_header(tmp_path: Path) -> None:
    output = tmp_path / "declarations.so"
    assert support.compile_library("cuda_declarations.c", output, cuda_include_flag()).exists()


def test_a_missing_driver() -> None:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        refused(gpu_plan(), Status.UNAVAILABLE, r"no NVIDIA driver.*libcuda\.so\.1")
        with fails(Status.UNAVAILABLE, "no NVIDIA driver"):
            call("rs_gpu_architecture", 0, byref(c_int()))
    else:
        pytest.skip("this machine has a driver")


@with_driver(CUDA_13)
def test_no_device(driver: Driver) -> None:
    driver["device_count"] = 0
    refused(gpu_plan(), Status.UNAVAILABLE, "finds no GPU")


@with_driver(CUDA_13)
def test_the_description_of_a_gpu(driver: Driver) -> None:
    driver["device_count"] = 2
    info = support.GpuInfo(ctypes.sizeof(support.GpuInfo))
    call("rs_gpu_describe", 1, byref(info))
    assert (info.name, info.architecture, info.multiprocessors) == (b"Mock GPU 1", 90, 132)
    assert (info.shared_bytes, info.f32_to_f64_ratio) == (driver["shared_limit"], 2)
    with fails(Status.UNAVAILABLE, "no GPU 2"):
        call("rs_gpu_describe", 2, byref(info))
    with fails(Status.INVALID_ARGUMENT, r"sizeof\(rs_gpu_info\)"):
        call("rs_gpu_describe", 0, byref(support.GpuInfo()))


@with_driver(CUDA_13)
def test_constants_arrive_before_the_set_up_launch(driver: Driver) -> None:
    with open_module(replace(gpu_plan(), constants=b"constants")):
        wait, run, _ = (line.split() for line in driver.take("wait", "run"))
        assert (wait[0], run[0]) == ("wait", "run")
        assert ctypes.string_at(int(run[4]), 9) == b"constants"


@with_driver(CUDA_13)
def test_a_device_that_does_not_fit(driver: Driver) -> None:
    architecture = c_int()
    driver["architecture"] = 89
    call("rs_gpu_architecture", 0, byref(architecture))
    assert architecture.value == 89
    refused(gpu_plan(), Status.UNAVAILABLE, "no GPU 1", device=1)
    refused(gpu_plan(), Status.INCOMPATIBLE, "compiled for sm_90, a later chip.*sm_89")
    driver["shared_limit"] = 99_999
    older = replace(gpu_plan(), architecture=80)
    refused(older, Status.INCOMPATIBLE, "waits.*100000 bytes of shared memory.*99999")


@with_driver(CUDA_13)
def test_the_cubin_is_used_when_it_can_be(driver: Driver) -> None:
    for architecture, cubin, images in [
        (90, "cubin", ["cubin"]),
        (80, "cubin", ["ptx"]),
        (90, "bad", ["bad", "ptx"]),
        (90, "lazy", ["lazy", "ptx"]),
    ]:
        plan = replace(gpu_plan(), architecture=architecture, cubin=f"{cubin}\0".encode())
        with open_module(plan):
            assert driver.take("load") == [f"load {image}" for image in images]


@with_driver(CUDA_13)
def test_failures_carry_the_drivers_reasons(driver: Driver) -> None:
    pattern = r"mock failure \(CUDA error 218\): line 1; syntax error"
    refused(replace(gpu_plan(), code=b"bad\0"), Status.DEVICE_ERROR, pattern)
    refused(replace(gpu_plan(), table_bytes=2**62), Status.OUT_OF_MEMORY, "out of GPU memory")
    assert driver["live_objects"] == 0


@with_driver(12080)
def test_ptx_later_than_the_driver(driver: Driver) -> None:
    later = replace(gpu_plan(), ptx_version=88)
    refused(later, Status.INCOMPATIBLE, r"PTX 8\.8.*CUDA 12\.8.*PTX 8\.7")
    with open_module(replace(later, ptx_version=87)), open_module(replace(later, cubin=b"cubin\0")):
        assert driver.take("load") == ["load ptx", "load cubin"]


@with_driver(CUDA_13)
def test_tables_and_copies_are_complete_on_return(driver: Driver) -> None:
    with open_execution(gpu_plan()) as execution:
        run, wait = (line.split() for line in driver.take("run", "wait"))
        assert run[1:3] == ["plain", "waits"]
        assert wait == ["wait", run[-1]]
        memory, copy = execution.allocate(5), ctypes.create_string_buffer(5)
        call("rs_module_upload", execution.module, c_void_p(memory), b"words", c_size_t(5))
        assert ctypes.string_at(memory, 5) == b"words"
        call("rs_module_download", execution.module, copy, c_void_p(memory), c_size_t(5))
        assert copy.raw == b"words"


@with_driver(CUDA_13)
def test_direct_launches_go_to_the_callers_stream(driver: Driver) -> None:
    stream = zeros(8)
    address = stream.buffer_info()[0]
    with open_execution(gpu_plan(), stream=address, workspace=4096, replay=DIRECT) as execution:
        driver.take()
        execution.launch(1024, 2048)
        assert driver.take("run", "wait") == [
            f"run early waits 2,3,40/128,1,1/100000 1024 0 {address}",
            f"run plain simple 2,3,40/64,1,1/0 4096 1 {address}",
            f"run early waits 2,3,40/128,1,1/100000 2064 2 {address}",
        ]
        assert execution.time(4, 1024, 2048) == 6000
        verbs = [line.split()[0] for line in driver.take("run", "record")]
        assert verbs == ["record", *["run"] * 12, "record"]


@with_driver(CUDA_13)
def test_the_choice_of_replay(driver: Driver) -> None:
    def chain(length: int, blocks: int = 1000) -> Plan:
        plan = gpu_plan([], *([i] for i in range(1, length)))
        for launch in plan.launches:
            launch.grid = (blocks, 1, 1)
        return plan

    fork = gpu_plan([], [1], [1])
    for plan, replay, is_graph in [
        (chain(16), AUTO, False),
        (chain(17), AUTO, True),
        (chain(1, blocks=1), AUTO, False),
        (chain(2, blocks=250), AUTO, True),
        (chain(2, blocks=270), AUTO, False),
        (chain(4, blocks=270), AUTO, True),
        (fork, AUTO, True),
        (fork, DIRECT, False),
        (chain(2), GRAPH, True),
    ]:
        with open_execution(plan, replay=replay):
            assert bool(driver.take("instantiate")) == is_graph


def spread_plan(*blocks: int, cluster: int = 0) -> Plan:
    """A chain of launches of one kernel, of which a multiprocessor holds 16 blocks."""
    plan = gpu_plan([], *([i] for i in range(1, len(blocks))))
    plan.kernels = [Kernel("waits", 128, 4096, flags=support.WAITS, cluster=cluster)]
    for launch, count in zip(plan.launches, (8, *blocks), strict=True):
        launch.kernel, launch.grid = 0, (count, 1, 1)
    return plan


def shared_bytes_asked(driver: Driver, plan: Plan, replay: int = DIRECT) -> list[int]:
    with open_execution(plan, replay=replay) as execution:
        driver.take()
        execution.launch(1024, 2048)
        return [int(run[2].rpartition("/")[2]) for run in driver.take_runs()]


@with_driver(CUDA_13)
def test_a_multiprocessor_holds_only_its_share_of_an_early_launch(driver: Driver) -> None:
    plan = spread_plan(133, 264, 265, 1000, 15 * 132)
    for kilobytes in (228, 164, 100):
        driver["shared_limit"] = (kilobytes - 1) * 1024
        for replay in (DIRECT, GRAPH):
            asked = shared_bytes_asked(driver, plan, replay)
            assert [kilobytes * 1024 // (size + 1024) for size in asked] == [2, 2, 3, 8, 15]


@with_driver(CUDA_13)
def test_other_launches_ask_only_for_the_shared_memory_that_they_use(driver: Driver) -> None:
    fork, never_early = spread_plan(264, 264, 264), spread_plan(264, 264)
    fork.launches[-1].after = [1]
    never_early.kernels[0].flags = 0
    full, clusters = spread_plan(15 * 132 + 1, 10_000), spread_plan(264, 264, cluster=2)
    for plan in (fork, never_early, full, clusters):
        for replay in (DIRECT, GRAPH):
            assert set(shared_bytes_asked(driver, plan, replay)) == {4096}


@with_driver(CUDA_13)
def test_only_a_chain_of_single_waves_gives_up_its_cache(driver: Driver) -> None:
    for blocks, expected in [(16 * 132, {"carve waits 100"}), (16 * 132 + 1, set())]:
        with open_module(spread_plan(264, blocks)):
            assert set(driver.take("carve")) == expected


@with_driver(CUDA_13)
def test_a_graph_has_the_plans_edges(driver: Driver) -> None:
    with open_execution(gpu_plan([], [1], [1], [2, 3, 2])):
        assert driver.take("edge") == [
            f"edge {pair} plain" for pair in ("0 1", "0 2", "1 3", "2 3")
        ]


@with_driver(CUDA_13)
def test_a_chain_has_early_edges_if_the_driver_takes_them(driver: Driver) -> None:
    for refuses, early in [(0, "early"), (1, "plain")]:
        driver["refuses_early_edges"] = refuses
        with open_execution(gpu_plan(), replay=GRAPH):
            assert driver.take("edge") == ["edge 0 1 plain", f"edge 1 2 {early}"]


@with_driver(CUDA_13)
def test_a_graph_is_rebound_only_where_operands_change(driver: Driver) -> None:
    with open_execution(gpu_plan(), replay=GRAPH, workspace=4096) as execution:
        driver.take()
        for source, result, nodes in [(1024, 2048, "012"), (1024, 2048, ""), (1024, 3072, "2")]:
            execution.launch(source, result)
            *updates, first, _, last = driver.take("update", "instantiate", "run")
            assert updates == [f"update {node}" for node in nodes]
            assert first.startswith(f"run node waits 2,3,40/128,1,1/100000 {source} 0 ")
            assert last.startswith(f"run node waits 2,3,40/128,1,1/100000 {result + 16} 2 ")

        driver["failing_update"] = 2
        with fails(Status.DEVICE_ERROR, "graph"):
            execution.launch(512, 2048)
        execution.launch(1024, 3072)
        assert [run[3] for run in driver.take_runs()] == ["1024", "4096", "3088"]


@with_driver(CUDA_13)
def test_launches_are_timed_one_after_another(driver: Driver) -> None:
    for replay in (DIRECT, GRAPH):
        with open_execution(gpu_plan([], [1], [1]), replay=replay, workspace=4096) as execution:
            driver.take()
            assert execution.time_launches(2, 3, 1024, 2048) == [1000, 2000, 3000]
            lines = driver.take("edge", "run")
            assert lines[:6] == [f"edge {node} {node + 1} plain" for node in range(6)]
            assert [line.split()[4] for line in lines[6:]] == ["1024", "4096", "2064"] * 2


@with_driver(CUDA_13)
def test_whole_calls_keep_their_buffers(driver: Driver) -> None:
    with open_execution(gpu_plan()) as execution:
        driver.take()
        execution.run(zeros(8), zeros(8))
        first, objects = driver.take_runs(), driver["live_objects"]
        execution.run(zeros(8), zeros(8))
        assert (driver.take_runs(), driver["live_objects"]) == (first, objects)


@with_driver(CUDA_13)
def test_the_callers_context_is_kept(driver: Driver) -> None:
    other = driver.context("other")
    driver.library.cuCtxPushCurrent_v2(c_void_p(other))
    driver.take()
    with open_module(gpu_plan(), context=other) as module, open_execution(module) as execution:
        execution.launch(1024, 2048)
    assert driver.take("push") == []
    with open_execution(gpu_plan(), replay=DIRECT) as execution:
        driver.take()
        execution.launch(1024, 2048)
        assert driver.take("push") == ["push primary"]
    assert driver["context_depth"] == 1
    driver.library.cuCtxPopCurrent_v2(byref(c_void_p()))


@with_driver(CUDA_11_4)
def test_an_old_driver_runs_without_overlap(driver: Driver) -> None:
    for replay, edges, manner in [(DIRECT, 0, "plain"), (GRAPH, 2, "node")]:
        with open_execution(gpu_plan(), replay=replay) as execution:
            assert [edge.split()[-1] for edge in driver.take("edge")] == ["plain"] * edges
            assert execution.time(1, 1024, 2048) == 6000
            assert [run[0] for run in driver.take_runs()] == [manner] * 3
