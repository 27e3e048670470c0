"""`ringsmith run`, `bench`, `inspect` and `demo`."""

import json
from pathlib import Path

import numpy as np
import pytest

import oracle
import ringsmith as rs
from harness import Command, assert_equal
from operands import fill
from ringsmith._api import measurement


@pytest.fixture(scope="module")
def pair(ring: rs.Ring) -> rs.Kernel:
    return rs.compile(lambda a: (rs.ntt(a), a), [ring], target="cpu")


@pytest.fixture(autouse=True)
def _files(tmp_path: Path, ring: rs.Ring, mac: rs.Kernel, pair: rs.Kernel) -> None:
    mac.save(tmp_path / "mac.rsk")
    pair.save(tmp_path / "pair.rsk")
    a = fill(ring)
    arrays = {"a": a, "short": a[:, :32], "unreduced": a[::-1], "floats": a.astype(float)}
    for name, array in {**arrays, "pickled": a.astype(object)}.items():
        np.save(tmp_path / name, array)
    data = (tmp_path / "a.npy").read_bytes()
    (tmp_path / "cut.npy").write_bytes(data[:-1])
    (tmp_path / "garbled.npy").write_bytes(data.replace(b"(2, 64)", b"((2, 64"))
    (tmp_path / "huge.npy").write_bytes(data.replace(b"64), }" + b" " * 14, b"9" * 16 + b"), }"))
    (tmp_path / "damaged.rsk").write_bytes((tmp_path / "mac.rsk").read_bytes()[:-8])


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("word", ["u1", "<i2", ">u4", ">i8", "<u8"])
def test_run_takes_any_integer_file(
    ringsmith: Command, ring: rs.Ring, word: str, order: str
) -> None:
    a = fill(ring) % np.uint64(200)
    typed = a.astype(word)
    np.save("données 1.npy", np.asfortranarray(typed) if order == "F" else typed)
    ringsmith("run pair.rsk 'données 1.npy' -o first -o second --threads 2").succeeded()
    assert np.load("first").dtype == np.uint64
    assert_equal(np.load("first"), oracle.recipe("poly.ntt", ring, [a]))
    assert_equal(np.load("second"), a)


def test_run_may_replace_its_input(ringsmith: Command, ring: rs.Ring) -> None:
    ringsmith("run mac.rsk a.npy a.npy -o a.npy").succeeded()
    a = oracle.Residues(ring, fill(ring))
    assert_equal(np.load("a.npy"), (a * a + a).words)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("mac.rsk a.npy short.npy", "short.npy has shape [2, 32], but the kernel takes [2, 64]"),
        ("mac.rsk a.npy unreduced.npy", "unreduced.npy has an unreduced residue"),
        ("mac.rsk a.npy floats.npy", "floats.npy must hold integers"),
        ("mac.rsk a.npy pickled.npy", "pickled.npy is not a readable .npy file"),
        ("mac.rsk a.npy cut.npy", "cut.npy is not a readable .npy file"),
        ("mac.rsk a.npy garbled.npy", "garbled.npy is not a readable .npy file"),
        ("mac.rsk a.npy huge.npy", "huge.npy is not a readable .npy file"),
        ("mac.rsk a.npy mac.rsk", "mac.rsk is not a .npy file"),
        ("mac.rsk a.npy absent.npy", "absent.npy: No such file"),
        ("mac.rsk a.npy", "takes 2, not 1"),
        ("mac.rsk a.npy a.npy --threads 5000", "threads must be from 1 to 1024"),
        ("pair.rsk a.npy", "gives 2, not 1"),
        ("pair.rsk a.npy -o ./old.npy", "would replace another result"),
        ("pair.rsk a.npy -o absent/b.npy", "cannot write absent/b.npy"),
        ("damaged.rsk a.npy a.npy", "damaged.rsk: "),
        ("a.npy a.npy", "bundle"),
    ],
)
def test_a_refused_run_names_the_cause_and_touches_no_file(
    ringsmith: Command, line: str, cause: str
) -> None:
    Path("old.npy").write_bytes(b"old")
    before = sorted(Path().iterdir())
    assert cause in ringsmith(f"run {line} -o old.npy").refused()
    assert Path("old.npy").read_bytes() == b"old"
    assert sorted(Path().iterdir()) == before


@pytest.mark.parametrize("command", ["inspect", "bench"])
@pytest.mark.parametrize("bundle", ["damaged.rsk", "absent.rsk"])
def test_every_command_refuses_a_bad_bundle(ringsmith: Command, command: str, bundle: str) -> None:
    assert bundle in ringsmith(f"{command} {bundle}").refused()


def test_bench_reports_the_median_of_batches(ringsmith: Command) -> None:
    report = json.loads(ringsmith("bench mac.rsk --json --threads 2 --replay direct").succeeded())
    assert 0 < report["min_us"] <= report["median_us"] <= report["max_us"]
    assert report["batches"] >= 5
    assert "us a call" in ringsmith("bench mac.rsk").succeeded()


def test_a_slow_kernel_gets_fewer_calls_in_a_batch(
    mac: rs.Kernel, monkeypatch: pytest.MonkeyPatch
) -> None:
    for microseconds, calls in ((200.0, 100), (100_000.0, 5), (9_000_000.0, 1)):
        monkeypatch.setattr(
            "ringsmith._runtime.binding.Execution.time", lambda *_, t=microseconds: t
        )
        assert measurement.measure(mac, measurement.random_inputs(mac)).calls == calls


def test_inspect_gives_json(ringsmith: Command, ring: rs.Ring) -> None:
    description = json.loads(ringsmith("inspect pair.rsk --json").succeeded())
    assert description["moduli"] == list(ring.moduli)
    assert [output["form"] for output in description["outputs"]] == ["eval", "coeff"]
    assert description["kernels"] == len(description["launches"]) > 0
    assert description["twiddle_bytes"] > 0
    assert description["workspace_bytes"] >= 0


def test_inspect_says_which_arithmetic_was_picked(ringsmith: Command) -> None:
    choice = {"limbs": [0, 1, 3], "word": "u64", "constants": "montgomery", "products": "barrett"}
    Path("s.json").write_text(json.dumps({"version": 1, "arithmetic": [choice]}))
    line = "poly.multiply --n 64 --bits 50,50,30,50 --schedule s.json --target sm_90"
    ringsmith(f"compile {line} -o k.rsk").succeeded()
    summary = ringsmith("inspect k.rsk").succeeded()
    assert "limbs 0-1, 3 (50 bits): u64, constants by montgomery, products by barrett" in summary
    assert "limbs 2 (30 bits): u32" in summary


def test_the_demo_checks_its_result_and_prints_the_time(ringsmith: Command) -> None:
    *_, verdict, time = ringsmith("demo").succeeded().splitlines()
    assert verdict.startswith("Correct")
    assert time.startswith("Time: ")
