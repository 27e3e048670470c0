"""Writing is all or nothing."""

import os
import stat
from pathlib import Path

import pytest

import ringsmith as rs
from ringsmith._base import files


@pytest.mark.parametrize("second", ["absent/b", "."])
def test_one_failure_leaves_every_file_alone(tmp_path: Path, second: str) -> None:
    (tmp_path / "a").write_bytes(b"old")
    with pytest.raises(rs.FileError, match="cannot write"):
        files.write([(tmp_path / "a", b"new"), (tmp_path / second, b"new")])
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a": b"old"}


def test_links_and_permissions_survive(tmp_path: Path) -> None:
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    files.write([(link, b"new")])
    assert link.is_symlink()
    assert (real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (b"new", 0o600)


def test_a_pipe_is_written_and_not_replaced(tmp_path: Path) -> None:
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        files.write([(pipe, b"new")])
        assert reader.read() == b"new"
    assert pipe.is_fifo()
