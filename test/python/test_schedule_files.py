"""Schedules that are given, cached, damaged or old."""

import json
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import ringsmith as rs
from bench import runner
from harness import Command
from ringsmith._base.version import VERSION
from ringsmith._driver import compiler, saved_schedules, schedule_files
from ringsmith._runtime import binding

NTT = "poly.ntt --n 64 --bits 50"


def remember(schedule: dict[str, object], arguments: str = NTT, target: str = "cpu") -> None:
    saved_schedules.store(*runner.program(arguments, target), schedule)


def passes(ringsmith: Command, options: str) -> list[int]:
    outcome = ringsmith(f"compile {options} -o out.rsk")
    assert (outcome.status, outcome.err) == (0, "")
    return list(rs.load("out.rsk").description["schedule"]["passes"])


def test_the_package_and_the_compiler_are_of_one_release(mac: rs.Kernel) -> None:
    assert mac.description["compiler"] == f"ringsmith {rs.__version__}"


def test_compile_uses_the_cache_unless_told_otherwise(ringsmith: Command) -> None:
    remember({"passes": [2, 4]})
    Path("given.json").write_text('{"passes": [3, 3]}')
    assert passes(ringsmith, f"{NTT} --target cpu") == [2, 4]
    assert passes(ringsmith, f"{NTT} --target cpu --no-cache") == [6]
    assert passes(ringsmith, f"{NTT} --target cpu --schedule given.json") == [3, 3]


def test_the_cache_is_keyed_by_all_that_matters(monkeypatch: pytest.MonkeyPatch) -> None:
    def found(arguments: str, target: str) -> bool:
        return bool(saved_schedules.lookup(*runner.program(arguments, target)))

    remember({}, f"{NTT} --device a100", "sm_80")
    assert found(f"{NTT} --device A100", "sm_80")
    assert not found(f"{NTT} --device h100", "sm_80")
    assert not found(f"{NTT} --device a100", "sm_70")
    assert not found(f"{NTT},50 --device a100", "sm_80")
    assert not found(f"{NTT} --device a100 --twiddles compact", "sm_80")
    monkeypatch.setattr(saved_schedules, "VERSION", "9.0.0")
    assert not found(f"{NTT} --device a100", "sm_80")


def test_moving_a_function_keeps_its_cached_schedule(ringsmith: Command, tmp_path: Path) -> None:
    code = "def square(a):\n    return a * a\n"
    (tmp_path / "here.py").write_text(code)
    (tmp_path / "there.py").write_text("\n\n" + code)
    remember({"passes": [2, 4]}, "here.py:square --n 64 --bits 50")
    assert passes(ringsmith, "there.py:square --n 64 --bits 50 --target cpu") == [2, 4]


@pytest.mark.parametrize("machine", ["cpu", "sm_90"])
def test_without_the_cache_a_bundle_is_reproducible(ringsmith: Command, machine: str) -> None:
    program = "bfv.multiply --n 64 --bits 40 --plain-modulus 257"
    ringsmith(f"compile {program} --target {machine} --no-cache -o first.rsk").succeeded()
    remember({"passes": [2, 4]}, program, machine)
    ringsmith(f"compile {program} --target {machine} --no-cache -o second.rsk").succeeded()
    assert Path("first.rsk").read_bytes() == Path("second.rsk").read_bytes()


@pytest.mark.parametrize("damage", [b"", b"\xff\x00", b"[]", b'{"passes": [9]}', b'{"what": 1}'])
def test_a_damaged_cache_is_ignored(
    ringsmith: Command, schedule_cache: Path, damage: bytes
) -> None:
    remember({})
    (file,) = schedule_cache.iterdir()
    file.write_bytes(damage)
    outcome = ringsmith(f"compile {NTT} --target cpu -o out.rsk")
    assert outcome.status == 0
    assert outcome.err.startswith(f"warning: ignoring the cached schedule {file}")
    assert rs.load("out.rsk").description["schedule"]["passes"] == [6]


def test_an_unwritable_cache_is_a_warning(schedule_cache: Path) -> None:
    schedule_cache.parents[1].write_text("a file where a folder should be")
    with pytest.warns(UserWarning, match="not cached"):
        remember({})


def test_readers_never_see_half_of_a_concurrent_write(schedule_cache: Path) -> None:
    program = runner.program(NTT, "cpu")

    def write_and_read(repeat: int) -> int:
        saved_schedules.store(*program, {"repeat": repeat})
        return int(json.loads(saved_schedules.lookup(*program).text)["repeat"])

    with warnings.catch_warnings(), ThreadPoolExecutor(8) as pool:
        warnings.simplefilter("error")
        assert set(pool.map(write_and_read, range(1, 65))) <= set(range(1, 65))
    assert len(list(schedule_cache.iterdir())) == 1


@pytest.mark.parametrize("age", [{"compiler": "0.0.9"}, {"version": 0}])
def test_an_older_schedule_loses_only_what_no_longer_applies(age: dict[str, object]) -> None:
    schedule = {**age, "program": "0123", "passes": [2, 4], "unroll": 2, "register_bits": [7, 2]}
    with pytest.warns(UserWarning, match="older") as caught:
        kernel = rs.compile("poly.ntt", n=64, bits=[50], target="cpu", schedule=schedule)
    dropped = sorted(str(warning.message).split('"')[1] for warning in caught)
    assert dropped == ["program", "register_bits", "unroll"]
    assert kernel.description["schedule"]["passes"] == [2, 4]


@pytest.mark.parametrize(
    ("entry", "value"),
    [("unroll", 2), ("register_bits", 7), ("passes", [9]), ("program", "0123"), ("cluster", 2)],
)
def test_a_present_schedule_is_refused_by_entry(
    ringsmith: Command, entry: str, value: object
) -> None:
    Path("s.json").write_bytes(schedule_files.encode({"compiler": VERSION, entry: value}))
    message = ringsmith(f"compile {NTT} --target cpu --schedule s.json -o out.rsk").refused()
    assert f'"{entry}"' in message


def test_the_gpu_at_hand_describes_the_device(monkeypatch: pytest.MonkeyPatch) -> None:
    gpu = binding.GpuInfo(0, b"Small GPU", 90, 7, 64 << 10, 64)
    monkeypatch.setattr(binding, "gpu_architecture", lambda: gpu.architecture)
    monkeypatch.setattr(binding, "gpu_info", lambda: gpu)
    at_hand = compiler.describe(*runner.program(NTT, "auto"))
    assert (at_hand["device"], at_hand["multiprocessors"]) == ("Small GPU", 7)
    assert at_hand["arithmetic"][0]["word"] == "u64"
    assert compiler.describe(*runner.program(NTT, "sm_80"))["device"] == "a100"
    assert compiler.describe(*runner.program(f"{NTT} --device h100", "auto"))["device"] == "h100"


def test_an_h100_at_hand_is_the_built_in_one(monkeypatch: pytest.MonkeyPatch) -> None:
    gpu = binding.GpuInfo(0, b"h100", 90, 132, 227 << 10, 2)
    monkeypatch.setattr(binding, "gpu_architecture", lambda: gpu.architecture)
    monkeypatch.setattr(binding, "gpu_info", lambda: gpu)
    built_in = compiler.describe(*runner.program(f"{NTT},60 --device h100", "sm_90"))
    assert compiler.describe(*runner.program(f"{NTT},60", "sm_90")) == built_in
