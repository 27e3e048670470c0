"""What a server does around its calls: per-thread streams, forks, and tensors on other streams.

test/conformance/test_cuda_habits.py has the same on a real GPU.
"""

import ctypes
import multiprocessing
import os
import pickle
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import runtime_support as support
from mock_driver import Driver, increment_plan, with_driver
from mock_torch import PER_THREAD, Torch

import ringsmith as rs
from ringsmith._runtime.bare_kernel import bundle_of

WORDS = np.arange(8, dtype=np.uint64).reshape(2, 4)
on_mock = with_driver(keeps_objects=True)


def increment(**changes):
    return bytes(replace(increment_plan(), **changes))


def in_new_thread(function):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function).result()


def in_forked_child(function):
    """What the function returns there, or the message of its DeviceError."""
    context = multiprocessing.get_context("fork")
    answers = context.SimpleQueue()

    def answer():
        try:
            answers.put(function())
        except rs.DeviceError as error:
            answers.put(str(error))

    child = context.Process(target=answer)
    child.start()
    child.join()
    assert child.exitcode == 0
    return answers.get()


@on_mock
def test_a_result_passes_between_threads_default_streams(driver: Driver):  # noqa: ARG001
    kernel = rs.load(increment())
    a, b = kernel.upload(WORDS), kernel.upload(WORDS + 100)
    one, other = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
    box = [one.submit(lambda: kernel(a, a, stream=PER_THREAD)).result()]
    y = other.submit(lambda: kernel(box.pop(), a)).result()
    # This takes the dropped input's memory, unless that is kept for the other thread's stream.
    one.submit(lambda: kernel(b, b, stream=PER_THREAD).numpy()).result()
    assert np.array_equal(other.submit(y.numpy).result(), WORDS + 2)


@on_mock
def test_a_new_thread_does_not_inherit_the_stream_of_one_that_ended(driver: Driver):  # noqa: ARG001
    kernel = rs.load(increment())
    a, b = kernel.upload(WORDS), kernel.upload(WORDS + 100)

    def call(x, times):
        for _ in range(times):
            x = kernel(x, a, stream=PER_THREAD)
        return x

    # The first thread leaves a spare array that its stream has yet to write.
    y = in_new_thread(lambda: call(a, 2))
    time.sleep(0.2)  # for it to end wholly, so that the next thread gets its `ident`
    z = in_new_thread(lambda: call(b, 1))
    assert [array.numpy()[0, 0] for array in (z, y, z)] == [101, 2, 101]


@on_mock
def test_a_c_execution_on_the_per_thread_stream_may_change_threads(driver: Driver):  # noqa: ARG001
    for replay in (1, 2):
        with support.open_execution(increment_plan(), stream=PER_THREAD, replay=replay) as made:
            x, y, z = (made.allocate(WORDS.nbytes) for _ in range(3))
            ctypes.memmove(x, WORDS.ctypes.data, WORDS.nbytes)
            in_new_thread(lambda: made.launch(x, x, y))  # noqa: B023
            in_new_thread(lambda: made.launch(y, y, z))  # noqa: B023
            support.call("rs_execution_wait", made.handle)
            assert ctypes.string_at(z, WORDS.nbytes) == (WORDS + 2).tobytes()


@pytest.mark.forks
@on_mock
def test_compiling_and_loading_leave_a_process_able_to_fork(driver: Driver):
    ring, context = rs.Ring(64, rs.primes(64, [30])), rs.BFV(n=4096, bits=[40], plain_modulus=65537)
    negate = rs.compile(lambda x: -x, [ring])
    assert (negate.description["target"], negate.description["device"]) == ("sm_90", "Mock GPU 0")
    program = rs.compile(lambda x: x + 1, [context.ciphertext()], target="sm_90")
    context.client().encrypt([1])
    kernel = pickle.loads(pickle.dumps(rs.load(increment())))
    rs.load(bundle_of(program).data)
    assert not driver["is_started"]
    assert np.array_equal(in_forked_child(lambda: kernel(WORDS, WORDS)), WORDS + 1)


@pytest.mark.forks
@on_mock
def test_a_fork_after_the_first_call_is_named_as_the_cause(driver: Driver):  # noqa: ARG001
    kernel = rs.load(increment())
    x = kernel(kernel.upload(WORDS), WORDS)
    kernel(WORDS, WORDS)
    for use in [
        lambda: kernel(WORDS, WORDS),
        lambda: kernel(x, x),
        x.numpy,
        lambda: kernel.upload(WORDS),
        lambda: kernel.pinned([2, 4]),
        lambda: list(kernel.map([WORDS], WORDS)),
        lambda: rs.load(increment())(WORDS, WORDS),
    ]:
        assert "forked after its parent had started" in in_forked_child(use)
    assert np.array_equal(x, WORDS + 1)


@pytest.mark.forks
@on_mock
def test_a_fork_after_another_library_started_the_driver_is_named_too(driver: Driver):
    driver.library.cuInit(0)
    kernel = rs.load(increment())
    assert "forked after another library" in in_forked_child(lambda: kernel(WORDS, WORDS))


@on_mock
def test_a_lender_may_overwrite_its_tensor_after_a_call_on_another_stream(driver: Driver):
    kernel, torch = rs.load(increment()), Torch(driver)
    kernel.upload(WORDS)
    for stream in (driver.new_stream(), 1, PER_THREAD):
        with torch.stream(driver.new_stream()):
            tensor = torch.tensor(WORDS + 50)
            tensor.copy_(WORDS)
            y = kernel(tensor, tensor, stream=stream)
            tensor.copy_(WORDS + 100)
            assert np.array_equal(tensor.numpy(), WORDS + 100)
        assert np.array_equal(y, WORDS + 1)


@on_mock
def test_a_tensor_may_be_on_a_gpu_that_is_not_the_current_one(driver: Driver):
    driver["device_count"] = 2
    kernel, torch = rs.load(increment()), Torch(driver)
    tensor = torch.tensor(WORDS + 50, gpu=1)
    tensor.copy_(WORDS)
    y = kernel(tensor, tensor)
    assert (y.gpu, torch.gpu) == (1, 0)
    assert np.array_equal(y, WORDS + 1)


UNUSABLE_CUBINS = [
    ({"cubin": b"bad\0"}, r"refuses the bundle's cubin .*CUDA error 218"),
    ({"cubin": b"lazy\0"}, r"refuses the bundle's cubin .*CUDA error 209"),
    ({"cubin": b"cubin\0", "architecture": 80}, "cubin is for sm_80, but this GPU is sm_90"),
]


@on_mock
def test_running_the_ptx_in_place_of_a_cubin_gives_a_warning(driver: Driver):  # noqa: ARG001
    for changes, cause in UNUSABLE_CUBINS:
        with pytest.warns(RuntimeWarning, match=f"not checked for constant time.*{cause}"):
            assert np.array_equal(rs.load(increment(**changes))(WORDS, WORDS), WORDS + 1)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for bundle in (increment(), increment(cubin=b"cubin\0")):
            rs.load(bundle)(WORDS, WORDS)


@on_mock
def test_a_caller_may_require_the_cubin(driver: Driver):
    for changes, cause in [*UNUSABLE_CUBINS, ({}, "holds no cubin")]:
        kernel = rs.load(increment(**changes), require_cubin=True)
        for each in (kernel, pickle.loads(pickle.dumps(kernel))):
            with pytest.raises(rs.DeviceError, match=f"a cubin is required.*{cause}"):
                each(WORDS, WORDS)
    assert "load ptx" not in driver.take("load")
    kernel = rs.load(increment(cubin=b"cubin\0"), require_cubin=True)
    assert np.array_equal(kernel(WORDS, WORDS), WORDS + 1)


@on_mock
def test_a_c_program_is_warned_on_standard_error(driver: Driver):  # noqa: ARG001
    read, write = os.pipe()
    standard_error = os.dup(2)
    os.dup2(write, 2)
    try:
        with support.open_module(replace(increment_plan(), cubin=b"bad\0")):
            os.write(2, b"loaded")
    finally:
        os.dup2(standard_error, 2)
    warning, after = os.read(read, 4096).decode().splitlines()
    assert warning.startswith("ringsmith: warning: the GPU runs code that the driver compiled")
    assert after == "loaded"
