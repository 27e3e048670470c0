"""Calls that are captured into a caller's CUDA graph, against the mock driver."""

import ctypes
import gc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest
import runtime_support as support
from mock_driver import CUDA_11_4, Driver, increment_plan, with_driver
from mock_torch import LEGACY, Torch

import ringsmith as rs

WORDS = np.arange(8, dtype=np.uint64).reshape(2, 4)
GRAPH = 1
on_mock = with_driver(keeps_objects=True)


def increment():
    return rs.load(bytes(replace(increment_plan(), workspace_bytes=1024)))


def started(driver):
    """PyTorch, and a stream to capture on. Ringsmith has not used the GPU yet."""
    driver.library.cuInit(0)
    return Torch(driver), driver.new_stream()


@on_mock
def test_even_a_first_call_can_be_captured(driver: Driver):
    kernel, (torch, stream) = increment(), started(driver)
    tensor = torch.tensor(WORDS)
    with torch.graph(stream) as graph:
        y = kernel(kernel(tensor, WORDS), tensor)
    for start in (10, 20):
        tensor.copy_(WORDS + start)
        graph.replay()
        assert np.array_equal(y, WORDS + start + 2)


@on_mock
def test_a_graph_keeps_what_it_uses_until_it_is_destroyed(driver: Driver):
    other, (torch, stream) = increment(), started(driver)
    key = other.upload(WORDS)
    other(key, key).numpy()
    kernel = increment()
    x = kernel(other.upload(WORDS + 9), key, stream=stream)
    with torch.graph(stream) as graph:
        y = kernel(kernel(x, key), key)
    del kernel, x
    gc.collect()
    # These would take the memory of the dropped arrays, were it not the graph's.
    others = [other(key, key, stream=s) for s in (stream, stream, LEGACY, LEGACY)]
    assert all(np.array_equal(each, WORDS + 1) for each in others)
    graph.replay()
    assert np.array_equal(y, WORDS + 12)
    assert all(np.array_equal(each, WORDS + 1) for each in others)

    held = driver["memory_left"]
    graph.destroy()
    key.numpy()
    # The workspace, the tables and the first result. The second outlives the graph.
    assert driver["memory_left"] == held + 1024 + 1 + WORDS.nbytes
    assert np.array_equal(y, WORDS + 12)
    del y
    assert driver["memory_left"] == held + 1024 + 1 + 2 * WORDS.nbytes


@on_mock
def test_a_chain_of_captured_calls_reuses_its_memory(driver: Driver):
    kernel, (torch, stream) = increment(), started(driver)
    x = key = kernel.upload(WORDS)
    with torch.graph(stream) as graph:
        x = kernel(kernel(x, key), key)
        allocations = driver["allocations"]
        for _ in range(20):
            x = kernel(x, key)
    assert driver["allocations"] == allocations
    graph.replay()
    assert np.array_equal(x, WORDS + 22)


@on_mock
def test_a_call_joins_the_capture_whichever_input_comes_first(driver: Driver):
    kernel, (torch, stream) = increment(), started(driver)
    resident, tensor = kernel.upload(WORDS), torch.tensor(WORDS)
    with torch.graph(stream):
        kernel(resident, tensor)
        kernel(resident, resident)
    driver.call("mock_begin_capture", stream)  # as a library that Ringsmith does not know would
    kernel(resident, kernel(resident, resident, stream=stream))
    assert driver.call("mock_end_capture")
    assert [int(run[-1]) for run in driver.take_runs()] == [stream] * 4


@on_mock
def test_a_capture_may_span_streams_and_read_another_graphs_result(driver: Driver):
    kernel, (torch, stream) = increment(), started(driver)
    tensor, branch = torch.tensor(WORDS), driver.new_stream()
    with torch.graph(stream) as first:
        driver.call("mock_begin_capture", branch)
        y = kernel(kernel(tensor, tensor, stream=branch), tensor, stream=stream)
    with torch.graph(stream) as second:
        z = kernel(y, y)
    first.replay()
    second.replay()
    assert np.array_equal(z, WORDS + 3)


@on_mock
def test_an_ordinary_call_reads_the_latest_replay(driver: Driver):
    kernel, (torch, stream) = increment(), started(driver)
    tensor, results = torch.tensor(WORDS), []
    with torch.graph(stream) as graph:
        y = kernel(tensor, tensor)
    for start in (10, 20):
        tensor.copy_(WORDS + start)
        graph.replay()
        results.append(kernel(y, y))
    tensor.copy_(WORDS)
    graph.replay()
    tensor.numpy()
    assert [z.numpy()[0, 0] for z in results] == [12, 22]


@on_mock
def test_other_work_leaves_a_capture_whole(driver: Driver):
    kernel, dropped, (torch, stream) = increment(), increment(), started(driver)
    x = dropped(kernel.upload(WORDS), WORDS, stream=stream)
    with torch.graph(stream), ThreadPoolExecutor(1) as thread:
        del dropped  # with its execution on the captured stream
        gc.collect()
        assert np.array_equal(x, WORDS + 1)
        assert np.array_equal(kernel(WORDS, WORDS), WORDS + 1)
        assert np.array_equal(thread.submit(increment(), WORDS, WORDS).result(), WORDS + 1)
        assert np.array_equal(next(kernel.map([WORDS], WORDS)), WORDS + 1)


@on_mock
def test_what_cannot_be_captured_is_refused_and_leaves_the_capture_whole(driver: Driver):
    kernel, (torch, stream) = increment(), started(driver)
    tensor, outside = torch.tensor(WORDS), driver.new_stream()
    with torch.graph(stream) as graph:
        y = kernel(tensor, tensor)
        for mistake, cause in [
            (y.numpy, "still being captured"),
            (lambda: y.__dlpack__(stream=outside), "still being captured"),
            (lambda: kernel(y, y, stream=outside), "still being captured"),
            (lambda: kernel(tensor, tensor, stream=outside), "still being captured"),
            (lambda: kernel(WORDS, tensor), "results on the host"),
            (lambda: kernel(WORDS, WORDS, stream=stream), "results on the host"),
        ]:
            with pytest.raises(rs.ParameterError, match=cause):
                mistake()
    graph.replay()
    assert np.array_equal(y, WORDS + 1)


@with_driver(CUDA_11_4, keeps_objects=True)
def test_a_c_execution_with_a_graph_of_its_own_can_be_captured(driver: Driver):
    torch, stream = started(driver)
    with ExitStack() as stack:
        with torch.graph(stream) as graph:
            made = stack.enter_context(
                support.open_execution(increment_plan(), stream=stream, replay=GRAPH)
            )
            x, y = made.allocate(WORDS.nbytes), made.allocate(WORDS.nbytes)
            made.launch(x, x, y)
        ctypes.memmove(x, WORDS.ctypes.data, WORDS.nbytes)
        graph.replay(stream)
        support.call("rs_execution_wait", made.handle)
        assert ctypes.string_at(y, WORDS.nbytes) == (WORDS + 1).tobytes()


@pytest.mark.compiles
@on_mock
def test_a_program_is_captured_with_its_constants_but_a_split_kernel_is_refused(driver: Driver):
    torch, stream = started(driver)
    context = rs.BFV(n=4096, bits=[40], plain_modulus=65537)
    program = rs.compile(lambda x: x + 1, [context.ciphertext()], target="sm_90")
    multiply = rs.compile("ckks.multiply", n=64, bits=[40], target="sm_90")
    shared, x = rs.split(multiply, [0, 0]), multiply.upload(np.zeros((2, 1, 64), np.uint64))
    assert shared(x, x).shape == (3, 1, 64)
    ciphertext = context.client().encrypt([1])
    with torch.graph(stream):
        program(ciphertext)
        assert int(driver.take_runs()[-1][-1]) == stream
        with pytest.raises(rs.ParameterError, match="split kernel cannot be captured"):
            shared(x, x)
