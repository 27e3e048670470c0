"""The benchmark scripts, on cases small enough for any machine."""

import functools
import json
import shlex
from pathlib import Path

import pytest

import oracle
import ringsmith as rs
from bench import (
    arithmetic,
    chart,
    cpu,
    long_programs,
    matrix,
    peers,
    streams,
    techniques,
    tensors,
    tune,
)
from bench import programs as whole_programs
from bench.runner import Case
from ringsmith._api import tracing
from ringsmith._cli import build_parser, programs
from ringsmith._he import lowering


@pytest.fixture
def table(tmp_path: Path) -> str:
    path = tmp_path / "cases.csv"
    path.write_text(
        "case,arguments,peer_us,peer,floor_us\n"
        "small,bgv.multiply --form coeff --n 64 --bits 30x2 --batch 3 --storage u32,10,Other,2\n"
        "hybrid,ckks.rotate --steps 1 --n 64 --bits 50x3 --special-bits 50x2,10,Other,2\n"
        "broken,poly.ntt --n 64 --moduli 129,10,Other\n"
    )
    return f"--cases={path}"


def test_every_case_is_a_valid_command_line() -> None:
    cases: list[Case] = [*arithmetic.cases(4096, 2), *streams.CASES]
    for path in peers.CASES.parent.glob("*.csv"):
        cases += peers.read_cases(path)
    for case in cases:
        arguments = build_parser().parse_args(
            ["compile", "--target=sm_90", *shlex.split(case.arguments)]
        )
        assert "func.func" in programs.source(arguments).text


@pytest.mark.parametrize("case", ["small", "hybrid"])
def test_a_case_is_checked_and_timed(
    table: str, case: str, capsys: pytest.CaptureFixture[str]
) -> None:
    assert peers.main([table, case, "--target=cpu", "--json"]) == 0
    (row,) = json.loads(capsys.readouterr().out)
    assert (row["case"], row["error"]) == (case, None)
    assert row["speedup"] == pytest.approx(10 / row["median_us"])
    assert row["over_floor"] == pytest.approx(row["median_us"] / 2)


def test_the_chart_has_a_bar_for_each_case_that_ran(tmp_path: Path) -> None:
    rows = [{"case": "a<b", "speedup": 2.5, "error": None}, {"case": "failed", "error": "wrong"}]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    assert chart.main([str(tmp_path / "rows.json"), str(tmp_path / "chart.svg")]) == 0
    text = (tmp_path / "chart.svg").read_text()
    assert ">a&lt;b<" in text
    assert ">2.50<" in text
    assert "failed" not in text


def test_a_wrong_output_or_a_failed_compile_gets_no_time(
    table: str, capsys: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch
) -> None:
    right = oracle.recipe
    monkeypatch.setattr(oracle, "recipe", lambda *arguments: right(*arguments)[::-1])
    assert peers.main([table, "small", "broken", "--target=cpu", "--json"]) == 1
    small, broken = json.loads(capsys.readouterr().out)
    assert small["median_us"] is broken["median_us"] is None
    assert "wrong" in small["error"]
    assert "129 is not prime" in broken["error"]


def test_reductions_are_compared(capsys: pytest.CaptureFixture[str]) -> None:
    assert arithmetic.main(["ntt-50-f64", "ntt-50-default", "--n=64", "--target=cpu"]) == 0
    assert "ntt-50-f64" in capsys.readouterr().out


def test_the_cpu_is_timed_beside_seal_and_beside_one_thread(
    capsys: pytest.CaptureFixture[str],
) -> None:
    assert cpu.main(["--schemes=ckks", "--log-n=12", "--bits=50", "--threads=2", "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)
    assert [row["rival"] for row in rows] == ["one thread", "SEAL"]
    assert all(row["speedup"] == row["rival_us"] / row["median_us"] for row in rows)


def test_a_case_is_tuned(table: str, tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    folder = tmp_path / "schedules"
    assert tune.main([table, "small", "--target=cpu", "--budget=0.1", f"--output={folder}"]) == 0
    assert "default_us" in capsys.readouterr().out
    assert json.loads((folder / "small.json").read_text())["version"] == 1


def test_fused_and_unfused_kernels_are_compared(capsys: pytest.CaptureFixture[str]) -> None:
    assert techniques.main(["--target=cpu", "--log-n=11", "--cases"]) == 0
    header, _, row = (line.split("|") for line in capsys.readouterr().out.strip().splitlines())
    cells = dict(zip(map(str.strip, header), row, strict=True))
    assert int(cells["fused_kernels"]) < int(cells["unfused_kernels"])


def test_streams_are_timed_and_their_results_compared(capsys: pytest.CaptureFixture[str]) -> None:
    case = Case("rotate", "ckks.rotate --steps 1 --n 64 --bits 50x2 --special-bits 50")
    assert streams.main(["--target=cpu", "--seconds=0.01", "--json"], [case]) == 0
    (row,) = json.loads(capsys.readouterr().out)
    assert 0 < row["kernel_us"] < min(row["ordinary_4_us"], row["pinned_4_us"])


@pytest.mark.parametrize(
    "context",
    [
        "rs.CKKS(32, bits=[60, 40, 40], special_bits=[60])",
        "rs.BFV(32, bits=[50, 50], special_bits=[50], plain_modulus=193)",
    ],
)
def test_a_program_is_timed_three_ways(context, tmp_path, monkeypatch, capsys):
    example = tmp_path / "small.py"
    example.write_text(
        f"import ringsmith as rs\ncontext = {context}\ninputs = [list(range(context.slots))]\n"
        "function = lambda x: [[1, 2], [0, 3]] @ (x * x) + 1\n"
    )
    monkeypatch.setattr(whole_programs, "CASES", [Case("small", str(example))])
    assert whole_programs.main(["--target=cpu", "--json"]) == 0
    (row,) = json.loads(capsys.readouterr().out)
    assert row["operations"] > 6
    assert min(row["whole_us"], row["one_by_one_us"], row["seal_us"]) > 0


def test_tensors_are_checked_and_timed(monkeypatch, capsys):
    small = tensors.WORK["matrix-product"]._replace(n=16, levels=1, shapes=[(2,), (2,)])
    monkeypatch.setitem(tensors.WORK, "matrix-product", small)
    monkeypatch.setattr(rs.CKKS, "client", functools.partialmethod(rs.CKKS.client, insecure=True))
    assert tensors.main(["matrix-product", "--target=cpu", "--json"]) == 0
    (row,) = json.loads(capsys.readouterr().out)
    assert (row["ciphertexts"], row["keys"], row["error"]) == (2, 2, None)
    assert row["median_ms"] > 0


def test_the_matrix_is_checked_and_timed(monkeypatch, capsys):
    monkeypatch.setattr(matrix, "N", 256)
    monkeypatch.setattr(rs.CKKS, "client", functools.partialmethod(rs.CKKS.client, insecure=True))
    assert matrix.main(["--target=cpu", "--json"]) == 0
    (row,) = json.loads(capsys.readouterr().out)
    assert (row["keys"], row["error"]) == (15, None)
    assert row["median_ms"] > 0


def test_the_long_program_has_as_many_operations_as_it_says():
    types = [rs.CKKS(16, bits=[60] + [40] * 10, special_bits=[60]).ciphertext()] * 2
    circuit = tracing.trace(functools.partial(long_programs.chain, 1000), "chain", types)
    interface = lowering.describe(circuit)
    assert interface.depth == 10
    assert interface.operations["multiply"] == interface.operations["galois"] == 200
    assert sum(interface.operations.values()) >= 1000
