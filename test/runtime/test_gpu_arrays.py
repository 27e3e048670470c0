"""Arrays on a GPU, against the mock driver, which does no work until something waits for it."""

import ctypes
import gc
import itertools
import weakref

import numpy as np
import pytest
from mock_driver import Driver, increment_plan, with_driver
from runtime_support import MODULUS

import ringsmith as rs
from ringsmith._runtime import device_arrays, dlpack, gpu_context
from ringsmith._runtime.bare_kernel import bundle_of

WORDS = np.arange(8, dtype=np.uint64).reshape(2, 4)
STREAM_NUMBERS = itertools.count()
on_mock = with_driver(keeps_objects=True)


def increment():
    return rs.Kernel(bytes(increment_plan()))


def new_stream():
    return gpu_context.get(0).stream(next(STREAM_NUMBERS)).handle


def streams_run_on(driver):
    return [int(run[-1]) for run in driver.take_runs()]


class Foreign:
    """Another library's array. The mock's GPU memory is the host's, so NumPy can lend it."""

    def __init__(self, words):
        self.words, self.asked = words, []

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream, **options):
        self.asked.append(stream)
        return self.words.__dlpack__(**options)


class OldForeign(Foreign):
    def __dlpack__(self, stream):
        return super().__dlpack__(stream)


@on_mock
def test_a_chain_of_calls_neither_waits_nor_allocates(driver: Driver):
    kernel = increment()
    key = x = kernel.upload(WORDS)
    for _ in range(3):
        x = kernel(x, key)
    driver.take()
    allocations, objects = driver["allocations"], driver["live_objects"]
    for _ in range(100):
        x = kernel(x, key)
    assert driver.take("wait") == []
    assert (driver["allocations"], driver["live_objects"]) == (allocations, objects)
    assert (x.gpu, x.shape, x.dtype) == (0, (2, 4), np.uint64)
    assert np.array_equal(x.numpy(), WORDS + 103)


@on_mock
def test_the_first_input_decides_where_results_are(driver: Driver):
    kernel = increment()
    resident = kernel.upload(WORDS)
    assert np.array_equal(kernel(resident, WORDS).numpy(), WORDS + 1)
    assert kernel(WORDS, resident).tolist() == (WORDS + 1).tolist()
    assert streams_run_on(driver) == [1, 1]  # the default stream


@on_mock
def test_a_call_on_another_stream_waits_and_keeps_its_input(driver: Driver):
    kernel, first, second = increment(), new_stream(), new_stream()
    key = kernel.upload(WORDS)
    y = kernel(kernel(key, key, stream=first), key, stream=second)
    # This would take the dropped input's memory, and fill it before the second stream has read it.
    kernel(kernel.upload(WORDS + 50), key, stream=first).numpy()
    assert np.array_equal(kernel(y, key).numpy(), WORDS + 3)
    assert streams_run_on(driver) == [first, second, first, second]


@on_mock
def test_a_borrowed_array_is_kept_until_it_has_been_read(driver: Driver):
    kernel, stream = increment(), new_stream()
    for kind in (Foreign, OldForeign):
        foreign = kind(WORDS.astype(np.int64))
        words, asked = weakref.ref(foreign.words), foreign.asked
        result = kernel(foreign, WORDS, stream=stream)
        del foreign
        assert asked == [stream]
        assert words() is not None
        assert np.array_equal(result.numpy(), WORDS + 1)
        assert words() is None
        assert streams_run_on(driver) == [stream]


@on_mock
def test_a_borrower_gets_the_words_on_its_own_stream(driver: Driver):
    kernel, stream = increment(), new_stream()
    result = kernel(kernel.upload(WORDS), WORDS)
    assert result.__dlpack_device__() == (2, 0)
    assert np.array_equal(np.from_dlpack(kernel.upload(WORDS), device="cpu"), WORDS)
    result = kernel(result, kernel(result, result))
    capsule, alive = result.__dlpack__(stream=stream), weakref.ref(result)
    del result
    tensor = dlpack._tensor(capsule)
    assert (tensor.device_type, tensor.device_id, tensor.type_bits) == (2, 0, 64)
    driver.call("cuStreamSynchronize", stream)
    assert ctypes.string_at(tensor.data, 64) == (WORDS + 2).tobytes()
    left = driver["memory_left"]
    del capsule
    # The borrower's stream may still be reading, which only the driver can wait for.
    assert alive() is None
    assert driver["memory_left"] == left + 64


@on_mock
def test_arrays_that_cannot_be_used_in_place(driver: Driver):
    kernel = increment()
    for words, cause in [
        (WORDS.astype(float), "must hold integers"),
        (WORDS.astype(np.uint32), "words of 32 bits, but the kernel takes 64"),
        (np.asfortranarray(WORDS), "contiguous"),
        (np.zeros(9, np.uint64)[1:].reshape(2, 4), "aligned to 16"),
        (WORDS.reshape(4, 2), r"shape \[4, 2\]"),
        (WORDS.astype(">u8"), "cannot be borrowed"),
    ]:
        with pytest.raises(rs.InputError, match=f"input 1 .*{cause}"):
            kernel(WORDS, Foreign(words))
    with pytest.raises(rs.InputError, match="unreduced"):
        kernel(kernel.upload(WORDS + MODULUS - 7), WORDS)
    with pytest.raises(rs.ParameterError, match="stream must be"):
        kernel(WORDS, WORDS, stream="default")
    assert driver.take_runs() == []


@on_mock
def test_a_call_runs_on_the_gpu_of_its_inputs(driver: Driver):
    driver["device_count"] = 2
    kernel = increment()
    result = kernel(kernel.upload(WORDS, gpu=1), WORDS)
    assert result.gpu == 1
    assert np.array_equal(result, WORDS + 1)
    with pytest.raises(rs.InputError, match="input 1 is on GPU 0, but the call runs on GPU 1"):
        kernel(result, kernel.upload(WORDS))
    with pytest.raises(rs.DeviceError, match="no GPU 2"):
        kernel.upload(WORDS, gpu=2)


@on_mock
def test_the_call_after_running_out_of_gpu_memory_works(driver: Driver):
    kernel = increment()
    key = kernel.upload(WORDS)
    kernel(key, key)
    kernel.upload(np.zeros((2, 64), np.uint64))  # dropped, but its memory is kept for reuse
    driver["memory_left"] = 0
    kept = []
    with pytest.raises(rs.DeviceError, match="out of GPU memory"):
        kept.extend(kernel(key, key) for _ in range(100))
    assert len(kept) == 1 + 2 * 64 * 8 // WORDS.nbytes
    del kept[-2:]
    driver["memory_left"] += 1  # for the workspace
    assert np.array_equal(kernel(key, key), WORDS + 1)


@on_mock
def test_a_new_stream_for_each_call_does_not_pile_up_workspaces(driver: Driver):
    kernel, streams = increment(), [new_stream() for _ in range(40)]
    objects = []
    for stream in streams:
        assert np.array_equal(kernel(WORDS, WORDS, stream=stream), WORDS + 1)
        gc.collect(0)
        objects.append(driver["live_objects"])
    assert objects[-1] == objects[20]


@on_mock
def test_pieces_are_gathered_from_other_gpus_once_they_are_written(driver: Driver):
    driver["device_count"] = 2
    kernel, operand = increment(), bundle_of(increment()).outputs[0]
    sources = [
        kernel(
            kernel.upload(WORDS * (gpu + 1), gpu=gpu), WORDS, stream=gpu_context.get(gpu).stream(0)
        )
        for gpu in (0, 1)
    ]
    whole = device_arrays.assemble(
        operand, [(sources[1], 1), (sources[0], 0)], 1, gpu_context.get(1).stream(1)
    )
    assert whole.numpy().tolist() == [[9, 11, 13, 15], [1, 2, 3, 4]]
