"""Operands that stay on the device between calls, and pass to and from other libraries."""

import pickle

import numpy as np
import pytest

import oracle
import ringsmith as rs
from harness import assert_equal, gpu_target
from operands import fill, ring_of
from ringsmith._api import measurement
from ringsmith._runtime.device_arrays import address_of

pytestmark = pytest.mark.in_process

RING = ring_of(256, 50, 60)


def mac_on(target, device=None):
    return rs.compile(lambda a, b: a * b + a, [RING, RING], target=target, device=device)


def iterated_mac(a, b, times):
    x, y = oracle.Residues(RING, a), oracle.Residues(RING, b)
    for _ in range(times):
        x = x * y + x
    return x.words


@pytest.fixture(scope="module")
def gpu_mac():
    return mac_on(gpu_target() or pytest.skip("this needs a GPU"))


def test_results_feed_later_calls_and_outlive_their_kernel(target):
    kernel, a, b = mac_on(target.name, target.device), fill(RING, seed=0), fill(RING, seed=1)
    x, y = kernel.upload(a), kernel.upload(b.astype(">i8"))
    for _ in range(3):
        x = kernel(x, y)
    kernel = pickle.loads(pickle.dumps(kernel))
    assert isinstance(x, rs.DeviceArray)
    assert_equal(kernel(x, b).numpy(), iterated_mac(a, b, 4))
    assert_equal(kernel(pickle.loads(pickle.dumps(x)), y), iterated_mac(a, b, 4))


@pytest.mark.parametrize("recipe", ["bfv.multiply_relinearize", "bgv.multiply_plain"])
def test_a_recipe_takes_its_keys_and_plaintexts_on_the_device(target, recipe):
    special = {"special_bits": [50]} if "relin" in recipe else {}
    kernel = rs.compile(
        recipe, n=64, bits=[40, 40], plain_modulus=257, target=target.name, **special
    )
    inputs = measurement.random_inputs(kernel)
    assert_equal(kernel(*map(kernel.upload, inputs)).numpy(), kernel(*inputs))


def test_numpy_lends_and_borrows_on_the_host(ring, mac):
    class OnlyDLPack:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    a = fill(ring)
    result = mac(mac.upload(a), OnlyDLPack(a))
    assert result.gpu is None
    assert np.shares_memory(np.from_dlpack(result), np.from_dlpack(result))
    assert_equal(np.from_dlpack(result), mac(a, a))


def test_a_resident_array_is_still_checked(ring, mac):
    a = fill(ring)
    other = rs.compile(lambda x: -x, [rs.Ring(64, rs.primes(64, [31, 60]))], target="cpu")
    for array, cause in [
        (mac.upload(a + np.uint64(ring.moduli[0])), "unreduced"),
        (other(other.upload(a)), "unreduced"),
        (mac.upload(a[:1]), "shape"),
    ]:
        with pytest.raises(rs.InputError, match=f"input 1 .*{cause}"):
            mac(a, array)
    for value in ([[-1]], [[1 << 64]], [1], [[0.5]]):
        with pytest.raises(rs.InputError):
            mac.upload(value)
    with pytest.raises(rs.ParameterError, match="only a kernel for a GPU"):
        mac(a, a, stream=0)


def test_pytorch_on_its_current_stream(gpu_mac):
    torch = pytest.importorskip("torch")
    a, b = fill(RING, seed=0), fill(RING, seed=1)
    source, y = (torch.from_numpy(words.view(np.int64)).cuda() for words in (a, b))
    gpu_mac(source, y).numpy()
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.zeros_like(source)
        gpu_mac(x, y)
        torch.cuda._sleep(200_000_000)  # cycles, so that only the stream can order what follows
        x.copy_(source)
        result = gpu_mac(gpu_mac(x, y), y)
        x.zero_()
        assert not torch.cuda.current_stream().query()
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.from_dlpack(result)
        assert (tensor.is_cuda, tensor.data_ptr()) == (True, address_of(result))
        del result
        assert_equal(tensor.cpu().numpy(), iterated_mac(a, b, 2))
    assert_equal(gpu_mac(tensor, y, stream=torch.cuda.Stream()).numpy(), iterated_mac(a, b, 3))
    assert_equal(gpu_mac(torch.from_numpy(a), y), iterated_mac(a, b, 1))
    with pytest.raises(rs.InputError, match="contiguous"):
        gpu_mac(source.T.contiguous().T, y)


def test_cupy_on_its_current_stream(gpu_mac):
    cupy = pytest.importorskip("cupy")
    a, b = fill(RING, seed=0), fill(RING, seed=1)
    for stream in (cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream.null):
        with stream:
            result = gpu_mac(cupy.asarray(a), cupy.asarray(b))
            assert result.stream.handle == (stream.ptr or 1)
        with cupy.cuda.Stream(non_blocking=True):
            assert_equal(cupy.from_dlpack(result).get(), iterated_mac(a, b, 1))
