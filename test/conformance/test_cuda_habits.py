"""What users of PyTorch and CuPy do with a kernel, on a real GPU.

test/runtime has the same against a stand-in for the driver.
"""

import gc
import os
import struct
import subprocess
import sys
import time
import warnings
import weakref
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import oracle
import ringsmith as rs
from harness import assert_equal, gpu_target
from operands import fill, ring_of
from ringsmith._runtime.bare_kernel import bundle_of

RING = ring_of(4096, 50, 50)
ONES = np.ones(RING.shape, np.uint64)
PER_THREAD = 2
SPIN_CYCLES = 200_000_000  # about 0.1 s, so that only a stream's order can make a test pass

FORKING = """
import multiprocessing, sys
import numpy as np
import ringsmith as rs

ring = rs.Ring(4096, rs.primes(4096, [50]))
add = rs.compile(lambda a, b: a + b, [ring, ring])
add.save("add.rsk")
add, ones = rs.load("add.rsk"), np.ones(ring.shape, np.uint64)
assert add.description["target"].startswith("sm_")

def in_child(_):
    try:
        return f"the sum is {add(ones, ones)[0, 0]}"
    except rs.DeviceError as error:
        return str(error)

exec(sys.argv[1])
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(*pool.map_async(in_child, [0]).get(120))
"""


@pytest.fixture(scope="module")
def gpu():
    return gpu_target() or pytest.skip("this needs a GPU")


@pytest.fixture(scope="module")
def add(gpu):
    return rs.compile(lambda a, b: a + b, [RING, RING], target=gpu)


@pytest.fixture
def torch(gpu):  # noqa: ARG001
    return pytest.importorskip("torch")


@pytest.fixture
def cupy(gpu):  # noqa: ARG001
    return pytest.importorskip("cupy")


def tensor_of(torch, words, device="cuda"):
    return torch.from_numpy(words.view(np.int64)).to(device)


def words_of(torch, tensor):
    return tensor.view(torch.int64).cpu().numpy().view(np.uint64)


def spinner(cupy):
    loop = f"for (long long t = clock64(); clock64() - t < {SPIN_CYCLES};);"
    kernel = cupy.RawKernel(f'extern "C" __global__ void spin() {{ {loop} }}', "spin")
    kernel.compile()
    return lambda: kernel((1,), (1,), ())


def test_a_result_passes_between_threads_default_streams(add, cupy):
    spin, a, b = spinner(cupy), add.upload(ONES), add.upload(100 * ONES)

    def second_stage():
        with cupy.cuda.Stream.ptds:
            spin()
        return add(box.pop(), a)

    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        box = [one.submit(lambda: add(a, a, stream=PER_THREAD)).result()]
        y = other.submit(second_stage).result()
        one.submit(lambda: add(b, b, stream=PER_THREAD).numpy()).result()
        assert_equal(other.submit(y.numpy).result(), 3 * ONES)


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize(
    ("before", "answer"),
    [
        ("pass", "the sum is 2"),
        ("add(ones, ones)", "forked after its parent"),
        (
            "import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0)",
            "forked after another library",
        ),
    ],
    ids=["after compiling", "after a call", "after another library"],
)
def test_a_fork_works_or_is_named_as_the_cause(before, answer, tmp_path):
    paths = os.pathsep.join([str(Path(rs.__file__).parents[1]), *map(os.path.abspath, sys.path)])
    command, environment = (
        [sys.executable, "-c", FORKING, before],
        os.environ | {"PYTHONPATH": paths},
    )
    output = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    assert answer in output


def test_pytorch_may_overwrite_its_tensor_after_a_call_on_another_stream(add, torch):
    resident, slow = add.upload(ONES), torch.cuda.Stream()
    for stream in (None, slow, PER_THREAD):
        tensor = tensor_of(torch, ONES)
        add(resident, tensor, stream=stream).numpy()
        tensor.fill_(1)  # Loading this kernel later would wait for the GPU.
        torch.cuda.synchronize()
        # A thread's default stream waits for PyTorch's default stream.
        with torch.cuda.stream(slow if stream is slow else torch.cuda.default_stream()):
            torch.cuda._sleep(SPIN_CYCLES)
        with torch.cuda.stream(torch.cuda.Stream()):
            y = add(resident, tensor, stream=stream)
            tensor.fill_(100)
        assert_equal(y.numpy(), 2 * ONES)


def test_cupy_may_overwrite_its_array_after_a_call_on_another_stream(add, cupy):
    spin, slow, array = spinner(cupy), cupy.cuda.Stream(non_blocking=True), cupy.asarray(ONES)
    add(array, array, stream=slow).numpy()
    array.fill(1)
    cupy.cuda.Device().synchronize()
    with slow:
        spin()
    with cupy.cuda.Stream(non_blocking=True):
        y = add(array, array, stream=slow)
        array.fill(100)
    assert_equal(y.numpy(), 2 * ONES)


def test_a_tensor_may_be_on_a_gpu_that_is_not_the_current_one(add, torch):
    if torch.cuda.device_count() < 2:
        pytest.skip("this needs two GPUs")
    y = add(*[tensor_of(torch, ONES, "cuda:1")] * 2)
    assert (y.gpu, torch.cuda.current_device()) == (1, 0)
    assert_equal(y.numpy(), 2 * ONES)


@pytest.mark.parametrize("is_warm", [True, False], ids=["warm", "first call"])
def test_pytorch_captures_calls_and_replays_them(gpu, torch, is_warm):
    """The transforms need tables, a workspace and several launches."""
    ring = ring_of(32768, 50, 60)
    kernel = rs.compile(lambda a, b: rs.intt(rs.ntt(a) * rs.ntt(b)) + a, [ring, ring], target=gpu)
    reference = rs.load(bundle_of(kernel).data)
    tensor, b = tensor_of(torch, fill(ring)), fill(ring, seed=1)
    key = kernel.upload(b)
    if is_warm:
        kernel(tensor, key).numpy()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        y = kernel(key, kernel(kernel(tensor, key), b))
        lent = torch.from_dlpack(y)
        copied = lent.view(torch.int64).clone()
    del kernel, key
    gc.collect()
    for seed in (2, 3):
        a = fill(ring, seed=seed)
        others = [reference.upload(a) for _ in range(4)]  # in the graph's memory, if that is free
        tensor.copy_(tensor_of(torch, a))
        torch.cuda._sleep(SPIN_CYCLES)
        graph.replay()
        results = [y.numpy(), words_of(torch, lent), words_of(torch, copied)]
        for result in results:
            assert_equal(result, reference(b, reference(reference(a, b), b)))
        for other in others:
            assert_equal(other.numpy(), a)


def test_a_graph_holds_its_inputs_until_it_is_destroyed(add, torch):
    tensor, key = tensor_of(torch, ONES), add.upload(ONES)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        y = add(tensor, key)
    alive = weakref.ref(key)
    del key
    graph.replay()
    assert_equal(add(y, y).numpy(), 4 * ONES)
    assert alive() is not None
    graph.reset()
    deadline = time.monotonic() + 20  # The driver reports the end from a thread of its own.
    while alive() is not None and time.monotonic() < deadline:
        torch.cuda.synchronize()
        add(tensor, tensor).numpy()
    assert alive() is None
    assert_equal(y.numpy(), 2 * ONES)


def test_other_work_and_refusals_leave_a_capture_whole(add, torch):
    tensor, stream = tensor_of(torch, ONES), torch.cuda.Stream()
    earlier, unused = add(tensor, tensor, stream=stream), rs.load(bundle_of(add).data)
    with (
        ThreadPoolExecutor(1) as thread,
        torch.cuda.graph(graph := torch.cuda.CUDAGraph(), stream=stream),
    ):
        y = add(tensor, earlier)
        assert_equal(earlier.numpy(), 2 * ONES)
        assert_equal(thread.submit(unused, ONES, ONES).result(), 2 * ONES)
        with pytest.raises(rs.ParameterError, match="still being captured"):
            y.numpy()
    tensor.fill_(5)
    graph.replay()
    assert_equal(y.numpy(), 7 * ONES)


def test_cupy_captures_calls_and_replays_them(add, cupy):
    a, b = fill(RING, seed=0), fill(RING, seed=1)
    array, key = cupy.asarray(ONES), add.upload(b)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        y = add(key, add(key, array))
        graph = stream.end_capture()
        array.set(a)
        graph.launch(stream)
    x, k = oracle.Residues(RING, a), oracle.Residues(RING, b)
    assert_equal(y.numpy(), (x + k + k).words)


def relabelled(bundle: bytes, architecture: int) -> bytes:
    """The bundle, claiming to be for another chip."""
    data = bytearray(bundle)
    (count,) = struct.unpack_from("<Q", data, 24)
    sections = struct.iter_unpack("<3Q", bundle[32 : 32 + 24 * count])
    target = next(offset for kind, offset, _ in sections if kind == 1)
    struct.pack_into("<I", data, target + 4, architecture)
    struct.pack_into("<I", data, 12, zlib.crc32(data[16:]))
    return bytes(data)


def test_a_cubin_that_the_driver_refuses_gives_a_warning_or_an_error(add, gpu):
    older = rs.compile(lambda a, b: a + b, [RING, RING], target="sm_75")
    if (architecture := int(gpu.removeprefix("sm_"))) < 80 or not older.description["cubin"]:
        pytest.skip("this needs sm_80 or later, ptxas and nvdisasm")
    refused = relabelled(bundle_of(older).data, architecture)
    with pytest.warns(RuntimeWarning, match="not checked for constant time.*driver refuses"):
        assert_equal(rs.load(refused)(ONES, ONES), 2 * ONES)
    with pytest.raises(rs.DeviceError, match=r"a cubin is required.*driver refuses"):
        rs.load(refused, require_cubin=True)(ONES, ONES)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert_equal(rs.load(bundle_of(add).data, require_cubin=True)(ONES, ONES), 2 * ONES)


def test_a_kernel_may_be_dropped_during_a_capture(add, torch):
    tensor, stream, dropped = (
        tensor_of(torch, ONES),
        torch.cuda.Stream(),
        rs.load(bundle_of(add).data),
    )
    dropped(tensor, tensor, stream=stream).numpy()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), stream=stream):
        del dropped
        gc.collect()
        y = add(tensor, tensor)
    graph.replay()
    assert_equal(y.numpy(), 2 * ONES)
