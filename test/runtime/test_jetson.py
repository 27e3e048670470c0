"""The runtime for AArch64 takes a Jetson's bundle as far as a stand-in for the driver."""

from pathlib import Path

import pytest
from mock_driver import cuda_include_flag
from runtime_support import HERE

import arm
import ringsmith as rs
from operands import fill, ring_of


@pytest.mark.parametrize(("chip", "device"), [(72, "xavier"), (87, "orin")])
def test_a_board_loads_and_launches_its_own_code_only(
    chip: int, device: str, tmp_path: Path
) -> None:
    sources = [HERE / "mock_cuda.c", HERE / "mock_cuda_streams.c"]
    flags = [cuda_include_flag(), "-DMOCK_VERSION=11040", f"-DMOCK_ARCHITECTURE={chip}"]
    arm.compile_c("-shared", "-fPIC", *flags, *sources, "-o", tmp_path / "libcuda.so.1")
    ring = ring_of(4096, 30, 60)
    inputs = [fill(ring, "random", 0)]

    own = rs.compile(rs.ntt, [ring], target=f"sm_{chip}", device=device)
    (output,) = arm.run(own, inputs, LD_LIBRARY_PATH=str(tmp_path))
    assert output.shape == (2, 4096)
    with pytest.raises(rs.DeviceError, match=f"sm_90.*sm_{chip}"):
        arm.run(rs.compile(rs.ntt, [ring], target="sm_90"), inputs, LD_LIBRARY_PATH=str(tmp_path))
