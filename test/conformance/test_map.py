"""`Kernel.map` on every target."""

import itertools
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import oracle
import ringsmith as rs
from harness import assert_equal
from operands import fill
from ringsmith._api import measurement
from ringsmith._base import progress
from ringsmith._runtime.bare_kernel import executor_of

pytestmark = pytest.mark.in_process


def products(ring, a, b):
    x, y = oracle.Residues(ring, a), oracle.Residues(ring, b)
    return (x * y).words, (x + y).words


@pytest.mark.parametrize(("gpus", "streams"), [([0], 1), ([0], 4), ([0, 0, 0], 2)])
def test_results_come_in_order(target, ring, gpus, streams):
    kernel = rs.compile(lambda a, b: (a * b, a + b), [ring] * 2, target=target.name)
    inputs = [fill(ring, seed=seed) for seed in range(21)]
    shared = inputs.pop()
    # Some need converting, and so take the other way through the checks.
    requests = [a.astype(">i8") if i % 3 == 0 else a for i, a in enumerate(inputs)]
    requests[1] = kernel.pinned((3, *ring.shape))[1]
    requests[1][...] = inputs[1]
    for results in (
        kernel.map(requests, shared, gpus=gpus, streams=streams, borrow=True),
        kernel.map(((a, shared) for a in requests), gpus=gpus, streams=streams, threads=2),
    ):
        for a, result in zip(inputs, list(results), strict=True):
            assert_equal(np.array(result), np.array(products(ring, a, shared)))


@pytest.mark.parametrize("storage", ["u32", "u64"])
def test_large_requests_are_copied_and_checked_whole(target, storage):
    if target.name == "emulator":
        pytest.skip("it copies as a CPU does")
    ring = rs.Ring(1 << 16, rs.primes(1 << 16, [30] * 37))
    kernel = rs.compile(lambda a, b: a + b, [ring] * 2, target=target.name, storage=storage)
    inputs = [fill(ring, seed=seed).astype(storage.replace("u", "uint")) for seed in range(3)]
    requests = [(a, b) for a in inputs for b in inputs if a is not b]
    moduli = np.array(ring.moduli, np.uint64)[:, None]
    for (a, b), result in zip(requests, kernel.map(requests, threads=2), strict=True):
        assert_equal(result.astype(np.uint64), (a + b) % moduli)
    pinned = kernel.pinned((2, *ring.shape))
    pinned[...] = inputs[:2]
    for borrow in (False, True):
        for result in kernel.map([tuple(pinned), (inputs[1], pinned[0])] * 4, borrow=borrow):
            assert_equal(result.astype(np.uint64), (inputs[0] + inputs[1]) % moduli)
    inputs[1][-1, -1] = moduli[-1, 0]
    with pytest.raises(rs.InputError, match=r"request 0: input 1 .*\[36, 65535\]"):
        next(kernel.map(requests))


def test_large_integers_are_copied_whole(target):
    if target.name == "emulator":
        pytest.skip("it copies as a CPU does")
    kernel = rs.compile(
        "bigint.multiply", operand_bits=64 * 7 - 3, batch=99_999, target=target.name
    )
    a, b = measurement.random_inputs(kernel)
    for request, result in zip([(a, b), (b, b)], kernel.map([(a, b), (b, b)]), strict=True):
        assert_equal(result, kernel(*request))


def test_distinct_logical_devices_on_the_emulator(ring):
    kernel = rs.compile(lambda a, b: a * b, [ring] * 2, target="emulator")
    inputs = [fill(ring, seed=seed) for seed in range(7)]
    for a, result in zip(inputs, kernel.map(inputs, inputs[0], gpus=[0, 1, 2]), strict=True):
        assert_equal(result, products(ring, a, inputs[0])[0])
    assert len(executor_of(kernel)._modules) == 3


@pytest.mark.parametrize("recipe", ["bfv.multiply_relinearize", "bgv.add_plain"])
def test_a_recipe_shares_ciphertexts_plaintexts_and_keys(target, recipe):
    special = {"special_bits": [50]} if "relin" in recipe else {}
    kernel = rs.compile(
        recipe, n=64, bits=[40, 40], plain_modulus=257, target=target.name, **special
    )
    first, *shared = measurement.random_inputs(kernel)
    requests = [np.roll(first, i, axis=-1) for i in range(6)]
    for request, result in zip(requests, kernel.map(requests, *shared), strict=True):
        assert_equal(result, kernel(request, *shared))
    with pytest.raises(rs.InputError, match=r"request 0: input \d .*unreduced"):
        next(kernel.map(requests, *shared[:-1], shared[-1] + (257 if not special else 1 << 50)))


def test_a_failure_comes_after_all_earlier_results(target, ring):
    kernel, a = rs.compile(lambda a: -a, [ring], target=target.name), fill(ring)

    def broken_source():
        yield from [a] * 3
        raise LookupError("the source broke")

    for requests, kind, cause in [
        ([a, a, a, a + np.uint64(1 << 60), a], rs.InputError, "request 3: input 0 is not reduced"),
        ([a, a, a, a[:1]], rs.InputError, "request 3: input 0 has shape"),
        ([a, a, a, (a, a)], rs.InputError, "request 3: wrong number of inputs"),
        (broken_source(), LookupError, "the source broke"),
    ]:
        results = []
        with pytest.raises(kind, match=cause):
            results.extend(kernel.map(requests, gpus=[0, 0]))
        assert_equal(np.array(results), np.array([kernel(a)] * 3))


def test_an_endless_source_is_read_only_a_little_ahead(target, ring):
    kernel, a = rs.compile(lambda a: -a, [ring], target=target.name), fill(ring)
    taken = itertools.count()
    results = kernel.map((a for _ in taken), streams=3)
    assert len(list(itertools.islice(results, 10))) == 10
    results.close()
    assert next(taken) <= 10 + 2
    assert list(kernel.map([])) == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"gpus": []}, "gpus must be"),
        ({"gpus": 2}, "gpus must be"),
        ({"gpus": [-1]}, "ordinal"),
        ({"streams": 0}, "streams must be from 1 to 64"),
        ({"threads": 0}, "threads must be"),
    ],
)
def test_bad_options_are_refused_at_once(mac, options, cause):
    with pytest.raises(rs.ParameterError, match=cause):
        mac.map([], **options)


def test_what_is_not_a_stream_of_requests(ring, mac):
    for arguments in [("a.npy", fill(ring)), (3,), ([], fill(ring), fill(ring))]:
        with pytest.raises(rs.InputError, match="requests"):
            mac.map(*arguments)


def test_only_a_long_run_shows_progress(capsys):
    assert list(progress.counted("abc", "requests")) == ["a", "b", "c"]
    assert capsys.readouterr().err == ""
    list(progress.counted(range(7), "requests", clock=itertools.count(0, 2).__next__))
    assert capsys.readouterr().err.splitlines() == [
        "[6 s] 3 of 7 requests, 0.5 a second",
        "[12 s] 6 of 7 requests, 0.5 a second",
    ]


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def free_gpu_bytes(target):
    if target.on_host:
        return 0
    query = ["nvidia-smi", "--query-gpu=memory.free", "--format=csv,noheader,nounits", "--id=0"]
    return int(subprocess.check_output(query)) << 20


def test_32_threads_make_100000_calls_in_flat_memory(target):
    ring = rs.Ring(16, [97])
    kernel = rs.compile(lambda a, b: a * b + a, [ring] * 2, target=target.name)
    inputs = [fill(ring, seed=seed) for seed in range(101)]
    key = inputs.pop()
    serial = [kernel(a, key).tobytes() for a in inputs]

    def wrong_results(thread, calls):
        picks = [(thread + call) % len(inputs) for call in range(calls)]
        return sum(kernel(inputs[i], key).tobytes() != serial[i] for i in picks)

    with ThreadPoolExecutor(32) as pool:
        assert sum(pool.map(wrong_results, range(32), [325] * 32)) == 0
        host, gpu = resident_bytes(), free_gpu_bytes(target)
        # The emulator has the CPU's calling code, and is slower.
        calls = 100 if target.name == "emulator" else 2800
        assert sum(pool.map(wrong_results, range(32), [calls] * 32)) == 0
        assert resident_bytes() - host < 8 << 20
    # Other processes' tests would show up too.
    assert "PYTEST_XDIST_WORKER" in os.environ or gpu - free_gpu_bytes(target) < 8 << 20


EXHAUST_THE_HOST = """
import resource
import numpy as np
import ringsmith as rs

ring = rs.Ring(1024, rs.primes(1024, [50])).array(8192)  # 64 MiB
kernel, a = rs.compile(lambda a: a + a, [ring], target="cpu"), np.ones(ring.shape, np.uint64)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
_, ceiling = resource.getrlimit(resource.RLIMIT_AS)
for call in (kernel, lambda a: next(kernel.map([a])), lambda a: kernel(kernel.upload(a)).numpy()):
    for room in (32, 96, 160):  # MiB: each fails at a later allocation
        resource.setrlimit(resource.RLIMIT_AS, (used + (room << 20), ceiling))
        try:
            call(a)
        except rs.DeviceError as error:
            print(error)
resource.setrlimit(resource.RLIMIT_AS, (ceiling, ceiling))
assert (kernel(a) == 2).all() and (next(kernel.map([a])) == 2).all()
"""


def test_the_call_after_running_out_of_host_memory_works():
    done = subprocess.run(
        [sys.executable, "-c", EXHAUST_THE_HOST], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    refusals = done.stdout.splitlines()
    assert len(refusals) >= 8
    assert all("memory" in line for line in refusals)


def test_the_call_after_running_out_of_gpu_memory_works(target):
    if target.on_host or "PYTEST_XDIST_WORKER" in os.environ:
        pytest.skip("this needs a GPU to itself")
    ring = rs.Ring(4096, rs.primes(4096, [50])).array(16384)  # 512 MiB
    kernel = rs.compile(lambda a: a + a, [ring], target=target.name)
    a, kept = kernel.upload(np.ones(ring.shape, np.uint64)), []
    with pytest.raises(rs.DeviceError, match="out of GPU memory"):
        kept.extend(kernel(a) for _ in range(10_000))
    kept.clear()
    assert (kernel(a).numpy() == 2).all()
