"""Each stated limit gives one clear refusal, soon, and files are read as people write them."""

import io
import json
import resource
import time
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs
from operands import fill
from ringsmith._base import limits

PROGRAM = (Path(__file__).parents[2] / "examples/03_pipeline.mlir").read_text()
NTT = "compile poly.ntt --target cpu -o out"
SMALL = f"{NTT} --n 16 --bits 30"


def seconds_of_work():
    """Unlike the clock's, these do not grow on a busy machine."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def sparse(name, start, size):
    with Path(name).open("wb") as file:
        file.write(start)
        file.truncate(size)


@pytest.fixture
def files(ringsmith, mac):
    """In the folder where `ringsmith` runs. The huge ones take no room."""
    assert ringsmith
    mac.save("mac.rsk")
    sparse("huge.rsk", Path("mac.rsk").read_bytes(), limits.BUNDLE_BYTES + 1)
    sparse("huge.seal", b"\x5e\xa1", limits.FILE_BYTES + 1)
    sparse("other.iso", b"", 100 << 30)
    sparse("huge.mlir", b"", limits.PROGRAM_BYTES + 1)
    sparse("huge.py", b"", limits.PROGRAM_BYTES + 1)
    Path("endless.mlir").symlink_to("/dev/zero")
    Path("deep.mlir").write_text("module {" * 100_000)
    Path("deep.json").write_text('{"passes": ' + "[" * 100_000)
    header = io.BytesIO()
    claim = {"descr": "<u8", "fortran_order": False, "shape": (1 << 20, 1 << 20)}
    np.lib.format.write_array_header_1_0(header, claim)
    Path("claim.npy").write_bytes(header.getvalue())


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{NTT} --n 262144 --bits 30", "from 16 to 131072"),
        (f"{NTT} --n 0x1{'0' * 40} --bits 30", "from 16 to 131072"),
        (f"{NTT} --n 16 --bits 30x257", "at most 256"),
        (f"{NTT} --n 16 --bits 30x999999999", "at most 256"),
        (f"{NTT} --n 16 --bits 63", "62 bits"),
        (f"{SMALL} --batch {(1 << 30) + 1}", f"at most {1 << 34} residues"),
        (f"{SMALL} --batch {1 << 70}", f"at most {1 << 34} residues"),
        (f"{SMALL} --schedule deep.json", "nest more than 64 deep"),
        (f"{SMALL} --schedule /dev/zero", "limit of 1 MiB"),
        (f"{SMALL} --target sm_90 --device deep.json", "nest more than 64 deep"),
        (f"{SMALL} --target sm_90 --device /dev/zero", "limit of 1 MiB"),
        ("compile bfv.add --seal-parameters huge.seal -o out", "limit of 1 MiB"),
        ("compile deep.mlir -o out", "nest more than 64 deep"),
        ("compile huge.mlir -o out", "limit of 64 MiB"),
        ("compile endless.mlir -o out", "limit of 64 MiB"),
        ("compile huge.py:f -o out", "limit of 64 MiB"),
        ("inspect huge.rsk", "limit of 4096 MiB"),
        ("inspect other.iso", "not a bundle"),
        ("inspect /dev/zero", "not a bundle"),
        ("check huge.rsk", "limit of 4096 MiB"),
        ("check /dev/zero", "it is a device"),
        ("run mac.rsk huge.seal huge.seal -o out", "limit of 262144 MiB"),
        ("run mac.rsk other.iso other.iso -o out", "not a .npy file or a SEAL file"),
        ("run mac.rsk /dev/zero /dev/zero -o out", "not a .npy file or a SEAL file"),
        ("run mac.rsk claim.npy claim.npy -o out", "not a readable .npy file"),
    ],
)
def test_a_quick_refusal(ringsmith, line, cause):
    start = seconds_of_work()
    assert cause in ringsmith(line).refused()
    assert seconds_of_work() - start < 2
    assert not Path("out").exists()


def test_a_loop_that_never_ends_is_stopped_at_its_line(ring, monkeypatch):
    def endless(a):
        while True:
            a = a + a

    monkeypatch.setattr(limits, "OPERATIONS", 1000)
    line = endless.__code__.co_firstlineno + 2
    with pytest.raises(rs.CompileError, match=rf"limits\.py:{line}: .* at most 1000 operations"):
        rs.compile(endless, [ring], target="cpu")


def test_only_real_brackets_nest():
    harmless = ['"((("', "// (((\n", "a -> b", "(a) [b] {c} <d>", r'"\"(" ']
    assert not any(limits.nests_too_deep(text * 100) for text in harmless)
    assert not limits.nests_too_deep("(" * limits.NESTING)
    assert all(limits.nests_too_deep(text * 65) for text in ["(", "<->", '[")"', "{// }\n"])


SAVED_AS = {
    "windows": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "carriage returns": lambda text: text.replace("\n", "\r").encode(),
    "tabs, no last line end": lambda text: text.replace("  ", "\t").strip().encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_text_files_give_the_same_bundle_however_they_were_saved(ringsmith, form):
    device = {"version": 1, "name": "x", "architecture": 80, "multiprocessors": 9}
    texts = {
        "P.MLIR": PROGRAM,
        "s.json": json.dumps({"version": 1, "passes": [4, 6]}, indent=2),
        "d.json": json.dumps({**device, "shared_bytes": 65536}, indent=2),
    }
    for folder, encode in [("clean", str.encode), ("mes données", SAVED_AS[form])]:
        Path(folder).mkdir()
        for name, text in texts.items():
            Path(folder, name).write_bytes(encode(text))
        files = f"'{folder}/P.MLIR' --schedule '{folder}/s.json' --device '{folder}/d.json'"
        ringsmith(f"compile {files} --target emulator -o '{folder}/out.rsk'").succeeded()
    assert Path("clean/out.rsk").read_bytes() == Path("mes données/out.rsk").read_bytes()


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_an_array_of_any_version_type_and_order(ring, mac, version):
    a = fill(ring) % np.uint64(128)
    for word in ("i1", "u1", ">i2", "<u2", ">u4", "<i4", ">i8", ">u8"):
        for order in "CF":
            np.lib.format.write_array(file := io.BytesIO(), a.astype(word, order), version)
            assert np.array_equal(mac(file.getvalue(), a), mac(a, a))
