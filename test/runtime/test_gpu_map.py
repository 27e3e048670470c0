"""A stream of requests on GPUs, against the mock driver."""

import gc
import itertools
import mmap
import os
import sys
import weakref
from dataclasses import replace

import numpy as np
import pytest
from mock_driver import Driver, increment_plan, with_driver

import ringsmith as rs
from ringsmith._runtime import request_queue
from ringsmith._runtime.bare_kernel import executor_of

SHARED = 50_000  # a row long enough for several threads
SEVERAL_SLOTS = 600_000
HUGE = 2_200_000  # more than all slots hold, and so much that free() unmaps it


def requests(count, n=4):
    """They share one buffer, as those of a reader may."""
    buffer = np.empty((2, n), np.uint64)
    for i in range(count):
        buffer[...] = np.arange(2 * n).reshape(2, n) + 10 * i
        yield buffer


def increment(n=4):
    return rs.Kernel(bytes(increment_plan(n))), np.zeros((2, n), np.uint64)


@with_driver()
def test_results_keep_their_order_over_gpus_and_streams(driver: Driver):
    driver["device_count"] = 2
    # The last two are copied by several threads, in pieces that do not end with their rows.
    for n, gpus, streams in [
        (4, [0], 1),
        (4, [0], 4),
        (4, [0, 1, 1], 2),
        (50_001, [1], 2),
        (50_000, [0], 2),
    ]:
        kernel, key = increment(n)
        results = list(kernel.map(requests(20, n), key, gpus=gpus, streams=streams, threads=3))
        assert np.array_equal(results, [request + 1 for request in requests(20, n)])
        channels = [run[-1] for run in driver.take_runs()]
        assert len(set(channels)) == len(gpus) * streams
        assert channels == list(itertools.islice(itertools.cycle(dict.fromkeys(channels)), 20))


@with_driver()
def test_a_request_may_be_larger_than_all_the_pinned_slots(driver: Driver):
    for n in (HUGE, 600_001):
        kernel, key = increment(n)
        results = kernel.map(requests(4, n), key, streams=3, threads=2)
        for request, result in zip(requests(4, n), results, strict=True):
            assert np.array_equal(result, request + 1)
        assert len(driver.take_runs()) == 4


@with_driver()
def test_only_the_key_is_copied_from_pageable_memory_and_only_once(driver: Driver):
    kernel, key = increment()
    allocations = []
    for i, result in enumerate(kernel.map(requests(200), key)):
        assert result[0, 0] == 10 * i + 1
        allocations.append(driver["allocations"])
    assert driver["pageable_copies"] == 1
    assert allocations[-1] == allocations[5]


@with_driver()
def test_requests_start_before_earlier_ones_are_waited_for(driver: Driver):
    kernel, key = increment()
    results = kernel.map(requests(6), key, streams=3)
    next(results), next(results)
    verbs = [line.split()[0] for line in driver.take("run", "wait")]
    assert verbs[verbs.index("run") :] == ["run", "run", "run", "wait", "run", "wait"]


@with_driver()
def test_results_that_are_kept_do_not_pin_ever_more_memory(driver: Driver):
    kernel, key = increment()
    kept, left = [], []
    for result in kernel.map(requests(50), key):
        kept.append(result[1])
        left.append(driver["memory_left"])
    assert left[-10] == left[10]
    del kernel, result
    gc.collect()
    assert [row[0] for row in kept] == [10 * i + 5 for i in range(50)]


@with_driver()
def test_running_out_of_memory_at_any_point_loses_nothing(driver: Driver):
    kernel, key = increment()
    expected = [request + 1 for request in requests(9)]
    assert np.array_equal(list(kernel.map(requests(9), key)), expected)
    objects, refusals = driver["live_objects"], set()
    for left in range(0, 1600, 32):
        driver["memory_left"] = left
        try:
            assert np.array_equal(list(kernel.map(requests(9), key)), expected)
        except rs.DeviceError as error:
            refusals.add(str(error).partition(":")[0])
        gc.collect(1)
        assert (driver["memory_left"], driver["live_objects"]) == (left, objects)
    assert refusals == {"out of GPU memory", "out of host memory"}
    assert np.array_equal(list(kernel.map(requests(9), key)), expected)


@with_driver()
def test_a_pinned_request_is_read_in_place_only_if_it_is_lent(driver: Driver):
    kernel, key = increment(8)
    expected = [request + 1 for request in requests(9, 8)]

    def received(room):
        for request in requests(9, 8):
            (buffer := room())[...] = request
            yield buffer

    only = kernel.pinned((2, 8))
    assert np.array_equal(list(kernel.map(received(lambda: only), key)), expected)
    # Nothing but `map` keeps these alive.
    fresh = received(lambda: kernel.pinned((2, 8)))
    assert np.array_equal(list(kernel.map(fresh, key, borrow=True)), expected)
    # The mock copies late, so a broken promise shows that no copy was made on the host.
    assert np.array_equal(next(kernel.map(received(lambda: only), key, borrow=True)), expected[3])
    assert driver.take_runs()
    with pytest.raises(rs.ParameterError, match="shape"):
        kernel.pinned((2, -8))


@with_driver()
def test_an_unreduced_residue_is_found_in_any_piece(driver: Driver):
    # Rows of whole cache lines take the vector code.
    for n, word in itertools.product([50_001, 50_000], [np.uint32, np.uint64]):
        top = np.iinfo(word).max
        plan = replace(increment_plan(n), moduli=[97, top - 4])
        for operand in plan.operands:
            operand.word_bytes = np.dtype(word).itemsize
        plan.launches[0].grid = (1, 1, 1)
        kernel = rs.Kernel(bytes(plan))
        largest = np.array([[96] * n, [top - 5] * n], word)
        pinned = kernel.pinned((2, n))
        for request in (largest.copy(), pinned):
            request[...] = largest
            assert next(kernel.map([request], largest, threads=2, borrow=True))[0, 0] == 97
            driver.take()
            for limb, position, excess in [
                (0, 0, 1),
                (0, 8191, top - 96),
                (0, n - 1, 1),
                (1, 0, 1),
            ]:
                request[limb, position] += excess
                with pytest.raises(rs.InputError, match=rf"input 0 .* \[{limb}, {position}\]"):
                    next(kernel.map([request], largest, threads=2, borrow=True))
                request[...] = largest
            assert driver.take_runs() == []


@with_driver()
def test_an_unreduced_request_that_is_read_in_place_fails_at_its_turn(driver: Driver):
    kernel, key = increment(8)
    pinned = [kernel.pinned((2, 8)) for _ in range(9)]
    for i, request in enumerate(pinned):
        request[...] = i
    pinned[5][1, 3] = 2**64 - 1
    results = kernel.map(pinned, key, borrow=True)
    assert [next(results)[0, 0] for _ in range(5)] == [1, 2, 3, 4, 5]
    with pytest.raises(rs.InputError, match=r"request 5: input 0 .* \[1, 3\]"):
        next(results)
    assert list(results) == []
    assert driver.take_runs()


@with_driver()
def test_an_unreduced_request_fails_at_its_turn_and_never_runs(driver: Driver):
    for n, is_pinned, borrow in itertools.product([8, SHARED, SEVERAL_SLOTS], *[[False, True]] * 2):
        kernel, key = increment(n)
        given = [kernel.pinned((2, n)) if is_pinned else key.copy() for _ in range(4)]
        for i, request in enumerate(given):
            request[...] = i
        for place in [(0, 3), (1, n - 1)]:
            given[3][...] = 0
            given[3][place] = 2**64 - 1
            results = kernel.map(iter(given), key, borrow=borrow, threads=3)
            assert [next(results)[1, -1] for _ in range(3)] == [1, 2, 3]
            with pytest.raises(rs.InputError, match=rf"request 3: input 0 .* \{list(place)}"):
                next(results)
            assert list(results) == []
            assert len(driver.take_runs()) == 3


@with_driver()
def test_borrowed_requests_are_copied_whole_in_the_background(driver: Driver):
    driver["device_count"] = 2
    for n, threads in itertools.product([SHARED, SEVERAL_SLOTS], [1, 2, 5]):
        kernel, key = increment(n)
        given = [request.copy() for request in requests(7, n)]
        given[2] = kernel.pinned((2, n))
        given[2][...] = given[3][::-1]
        given[4].flags.writeable = False
        # Two inputs of each request share the slots.
        pairs = [(request, key) for request in given]
        results = kernel.map(pairs, gpus=[0, 1], streams=2, threads=threads)
        for request, result in zip(given, results, strict=True):
            assert np.array_equal(result, request + 1)
        assert len(driver.take_runs()) == 7


@with_driver()
def test_a_list_of_arrays_is_borrowed_unless_that_is_declined(driver: Driver):
    kernel, key = increment(8)
    request = kernel.pinned((2, 8))
    for options, second in [({}, 6), ({"borrow": False}, 1)]:
        request[...] = 0
        results = kernel.map([request] * 2, key, **options)
        next(results)
        request[...] = 5  # The mock copies late, so this shows if a copy was made on the host.
        assert [result[0, 0] for result in results] == [second]
    assert driver.take_runs()


class Stored:
    def __init__(self, value, buffer):
        self.value, self.buffer = value, buffer

    def __array__(self, **_):
        self.buffer[...] = self.value
        return self.buffer


@with_driver()
def test_a_list_whose_elements_load_into_one_buffer_is_not_borrowed(driver: Driver):
    kernel, key = increment(8)
    buffer = kernel.pinned((2, 8))

    stored = [Stored(i, buffer) for i in range(8)]
    for given, shared in [(stored, [key]), ([(each, key) for each in stored], [])]:
        assert [result[0, 0] for result in kernel.map(given, *shared)] == list(range(1, 9))
    assert len(driver.take_runs()) == 16


@with_driver()
def test_a_mapping_may_be_closed_after_any_result(driver: Driver):
    kernel, key = increment(HUGE)
    with mmap.mmap(-1, 8 * key.nbytes) as mapping:
        given = np.ndarray((8, *key.shape), key.dtype, mapping)
        results = kernel.map(given, key, streams=8, threads=2)
        next(results)
    assert [result[-1, -1] for result in results] == [1] * 7
    assert len(driver.take_runs()) == 8


@with_driver()
def test_an_interrupt_while_a_queue_ends_does_not_end_it_twice(driver: Driver):
    kernel, key = increment()
    queue = request_queue.Queue([executor_of(kernel).module()], [key], 2, 1, borrow=False)
    destroy = queue._destroy

    def interrupted(pointer):
        destroy(pointer)
        raise KeyboardInterrupt

    queue._destroy = interrupted
    with pytest.raises(KeyboardInterrupt):
        queue.close()
    objects = driver["live_objects"]
    del queue
    gc.collect()
    assert driver["live_objects"] == objects


@with_driver()
def test_a_stream_may_be_dropped_while_its_requests_are_copied(driver: Driver):
    kernel, key = increment(SEVERAL_SLOTS)
    for threads in [2, 4] * 4:
        results = kernel.map([key] * 12, key, streams=6, threads=threads)
        assert (next(results) == 1).all()
        results.close()
        assert 1 <= len(driver.take_runs()) <= 6


@with_driver()
def test_the_garbage_collector_ends_a_stream_before_it_frees_the_requests(driver: Driver):
    kernel, key = increment()
    request, waits = kernel.pinned(key.shape), []
    request.fill(0)
    weakref.finalize(request.base.memory, lambda: waits.extend(driver.take("wait")))
    cycle = [kernel.map([request] * 9, key, streams=3)]
    cycle.append(cycle)
    next(cycle[0])
    driver.take()
    del request, cycle
    gc.collect()
    assert len(set(waits)) == 3


@with_driver(keeps_objects=True)
def test_python_may_exit_while_requests_are_copied(driver: Driver):
    kernel, key = increment(HUGE)
    results = kernel.map([key.copy() for _ in range(16)], key, streams=16, threads=2)
    sys.modules["__main__"].unfinished = results
    assert next(results)[0, 0] == 1
    assert driver.take_runs()


@with_driver()
def test_a_launch_that_fails_in_the_background_fails_its_request(driver: Driver):
    kernel, key = increment(SHARED)
    for borrow, threads in itertools.product([False, True], [1, 3]):
        driver["failing_launch"] = 3
        results = kernel.map(iter([key] * 6), key, borrow=borrow, threads=threads)
        assert [next(results)[0, 0] for _ in range(2)] == [1, 1]
        with pytest.raises(rs.DeviceError, match=r"request 2: .*launch the graph"):
            next(results)


@pytest.mark.forks
@with_driver()
def test_a_forked_process_cannot_go_on_with_a_stream(driver: Driver):
    kernel, key = increment(SHARED)
    results = kernel.map([key] * 9, key, threads=3)
    next(results)
    child = os.fork()
    if child == 0:
        with pytest.raises(rs.DeviceError, match="forked process"):
            next(results)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
    assert [result[0, 0] for result in results] == [1] * 8
    assert len(driver.take_runs()) == 9
