"""The queue's C interface, and modules that many threads share."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from ctypes import byref, c_int, c_size_t, c_void_p
from dataclasses import replace

import numpy as np
import pytest
import runtime_support as support
from runtime_support import MODULUS, OPERAND, Status, call, fails, handle, library

# Large enough for the threads to share its copies. The kernel adds its first 24 words.
SHAPE = (3, 2, 20_000)


class Options(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("streams", c_int),
        ("threads", c_int),
        ("shared", c_void_p),
        ("shared_count", c_size_t),
        ("borrows_inputs", c_int),
    )


def sum_plan(shape=SHAPE):
    operands = [support.Operand(shape, is_output=i) for i in (0, 0, 1)]
    launch = support.Launch(0, [(OPERAND, i, 0) for i in (2, 0, 1)], (4, 3, 2))
    return support.Plan(support.host_code(), operands, [support.Kernel("add")], [launch])


def pointers(arrays):
    addresses = [None if array is None else array.ctypes.data for array in arrays]
    return (c_void_p * len(addresses))(*addresses), c_size_t(len(addresses))


@contextmanager
def open_modules(count, plan=None):
    with ExitStack() as stack:
        bundle = stack.enter_context(support.open_bundle(plan or sum_plan()))
        create = "rs_module_create", "rs_module_destroy", bundle, None
        yield [stack.enter_context(handle(*create)) for _ in range(count)]


def open_queue(modules, shared=(), size=None, **options):
    size = size or ctypes.sizeof(Options)
    addresses, count = pointers(shared)
    settings = Options(size, shared=ctypes.addressof(addresses), shared_count=count, **options)
    settings.addresses = addresses
    handles = (c_void_p * len(modules))(*modules), c_size_t(len(modules))
    return handle("rs_queue_create", "rs_queue_destroy", *handles, byref(settings))


def words(value, shape=SHAPE):
    return np.full(shape, value, np.uint64)


def test_a_full_or_empty_queue_refuses_and_stays_usable():
    with open_modules(2) as modules, open_queue(modules, [key := words(100)], threads=3) as queue:
        key[...] = 0  # It has been copied.
        assert library().rs_queue_capacity(queue) == 2
        for first in (0, 10):
            outputs = [words(0), words(0)]
            for i, output in enumerate(outputs):
                call("rs_queue_submit", queue, *pointers([request := words(first + i), output]))
            with fails(Status.INVALID_ARGUMENT, "full"):
                call("rs_queue_submit", queue, *pointers([request, key]))
            for i, output in enumerate(outputs):
                call("rs_queue_collect", queue)
                assert output.ravel()[:24].tolist() == [100 + first + i] * 24
            with fails(Status.INVALID_ARGUMENT, "empty"):
                call("rs_queue_collect", queue)


def test_a_refused_request_takes_no_place():
    good, bad, output = words(1), words(MODULUS), words(0)
    crooked = np.frombuffer(bytearray(good.nbytes + 1), np.uint64, offset=1)
    with open_modules(1) as modules, open_queue(modules, [good], threads=2) as queue:
        for operands, cause in [
            ([good], r"expected 2 operands \(1 in, 1 out\), but got 1"),
            ([None, output], "input 0 is NULL"),
            ([good, crooked], "output 0 is not aligned"),
            ([bad, output], "input 0 is not reduced"),
        ]:
            with fails(Status.INVALID_ARGUMENT, cause):
                call("rs_queue_submit", queue, *pointers(operands))
        call("rs_queue_submit", queue, *pointers([good, output]))
        call("rs_queue_collect", queue)
        assert output[0, 0, 0] == 2


def test_a_queue_that_cannot_be_made():
    good, bad = words(1), words(MODULUS)
    with open_modules(1) as modules, open_modules(1) as others:
        for arguments, options, cause in [
            ([[]], {}, "from 1 to 1024 modules"),
            ([modules + others], {}, "one bundle"),
            ([[None]], {}, "one bundle"),
            ([modules], {"size": 8}, "sizeof"),
            ([modules], {"streams": 65}, "streams"),
            ([modules], {"threads": -1}, "threads"),
            ([modules, [good] * 3], {}, "only 2"),
            ([modules, [None]], {}, "input 1 is NULL"),
            ([modules, [bad]], {}, "input 1 is not reduced"),
        ]:
            with fails(Status.INVALID_ARGUMENT, cause), open_queue(*arguments, **options):
                pass
    huge = replace(sum_plan(), workspace_bytes=2**60)
    with open_modules(2, huge) as modules, fails(Status.OUT_OF_MEMORY, "memory"):
        open_queue(modules).__enter__()


@pytest.mark.parametrize("threads", [1, 2])
def test_32_threads_share_a_module(threads):
    shape = (3, 2, 4)

    def serve(number):
        key, output = words(number, shape), words(0, shape)
        with (
            open_queue(modules, [key], threads=threads) as queue,
            support.open_execution(modules[0], threads=threads) as execution,
        ):
            for i in range(20):
                request = words(i, shape)
                call("rs_queue_submit", queue, *pointers([request, output]))
                call("rs_queue_collect", queue)
                call("rs_execution_run", execution.handle, *pointers([output, key, request]))
                assert (request == i + 2 * number).all()

    with open_modules(1, sum_plan(shape)) as modules, ThreadPoolExecutor(32) as pool:
        list(pool.map(serve, range(32)))
