"""What `rs.compile` takes, and what it makes of it."""

import json
from pathlib import Path
from typing import Any

import pytest

import oracle
import ringsmith as rs
from harness import Command, assert_equal, gpu_target
from operands import fill, ring_of
from ringsmith._driver import compiler
from ringsmith._poly.values import trace

NEGATE = """\
#ring = #poly.ring<n = 16, moduli = [97]>
func.func @negate(%a: !poly.coeff<#ring>) -> !poly.coeff<#ring> {
  %b = poly.neg %a : !poly.coeff<#ring>
  return %b : !poly.coeff<#ring>
}
"""
MIXED_FORMS = """\
#ring = #poly.ring<n = 16, moduli = [97]>
func.func @mixed(%a: !poly.coeff<#ring>, %b: !poly.eval<#ring>) -> !poly.coeff<#ring> {
  %c = poly.add %a, %b : !poly.coeff<#ring>
  return %c : !poly.coeff<#ring>
}
"""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(tmp_path: Path, encoding: str) -> None:
    program, schedule = tmp_path / "négate it.mlir", tmp_path / "schedule.json"
    program.write_text(NEGATE, encoding, newline="\r\n")
    choices = {"version": 1, "arithmetic": [{"word": "u64"}]}
    schedule.write_text(json.dumps(choices, indent=2), encoding, newline="\r\n")
    kernel = rs.compile(program, target="cpu", schedule=schedule)
    assert kernel([list(range(16))]).tolist() == [[-i % 97 for i in range(16)]]
    assert kernel.description["arithmetic"][0]["word"] == "u64"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (MIXED_FORMS, r"bad\.mlir:3:"),
        (NEGATE.replace("[97]", "[33]"), r"bad\.mlir:1:.*33"),
        (NEGATE[:-20], r"bad\.mlir:4:"),
        ("", "func"),
    ],
    ids=["mixed forms", "composite modulus", "cut short", "empty"],
)
def test_a_mistake_in_an_mlir_file(tmp_path: Path, text: str, cause: str) -> None:
    (tmp_path / "bad.mlir").write_text(text)
    with pytest.raises(rs.CompileError, match=cause):
        rs.compile(tmp_path / "bad.mlir", target="cpu")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "tpu"}, "tpu"),
        ({"target": "sm_60"}, "sm_60"),
        ({"target": 90}, "a target is a name"),
        ({"target": "emulator", "device": "h99"}, "h99"),
        ({"target": "sm_90", "checked": True}, "checked"),
        ({"storage": "u16"}, "u16"),
        ({"storage": "u32"}, "u32"),
        ({"schedule": "absent.json"}, r"absent\.json"),
        ({"schedule": {"version": 1, "passes": {6}}}, "JSON"),
        ({"schedule": {"version": 1, "passes": [4, 4]}}, "passes"),
        ({"schedule": {"version": 1, "register_bits": 9}}, "register_bits"),
        ({"schedule": {"version": 1, "arithmetic": [{"word": "u128"}]}}, "u128"),
    ],
)
def test_a_bad_option_is_named(ring: rs.Ring, options: dict[str, Any], cause: str) -> None:
    defaults: dict[str, Any] = {"target": "cpu"}
    with pytest.raises(rs.Error, match=cause):
        rs.compile(rs.ntt, [ring], **defaults | options)


def test_a_broken_schedule_is_reported_under_its_own_name(ring: rs.Ring, tmp_path: Path) -> None:
    (tmp_path / "mine.json").write_text('{"version": 1,')
    with pytest.raises(rs.CompileError, match=r"mine\.json"):
        rs.compile(rs.ntt, [ring], target="cpu", schedule=tmp_path / "mine.json")


@pytest.mark.parametrize(
    ("bits", "choice", "name"),
    [
        (32, {"word": "u32"}, "u32"),
        (51, {"word": "f64"}, "f64"),
        (62, {"word": "u64", "constants": "shoup3"}, "shoup3"),
        (61, {"word": "u64", "products": "barrett-dq"}, "barrett-dq"),
        (29, {"word": "u32", "products": "barrett-dq"}, "barrett-dq"),
        (31, {"word": "u32", "products": "barrett"}, "barrett"),
        (31, {"word": "u32", "constants": "barrett-1"}, "barrett-1"),
    ],
)
def test_arithmetic_that_cannot_hold_a_modulus_names_both(
    bits: int, choice: dict[str, str], name: str
) -> None:
    ring = ring_of(64, 20, bits)
    schedule = {"version": 1, "arithmetic": [choice]}
    with pytest.raises(rs.CompileError, match=name) as caught:
        rs.compile(lambda a: a * a, [ring], target="cpu", schedule=schedule)
    assert str(ring.moduli[1]) in str(caught.value)


def test_the_default_target_is_the_gpu_if_there_is_one(ring: rs.Ring) -> None:
    name = rs.compile(lambda a: -a, [ring]).description["target"]
    assert name.startswith("sm_") == bool(gpu_target())


def test_the_word_is_chosen_for_each_group_of_limbs_and_each_device() -> None:
    def words(device: str, chip: str) -> list[str]:
        kernel = rs.compile(rs.ntt, [ring_of(64, 60, 50, 30, 50)], target=chip, device=device)
        groups = kernel.description["arithmetic"]
        return [next(g["word"] for g in groups if limb in g["limbs"]) for limb in range(4)]

    assert words("h100", "sm_90") == ["u64", "f64", "u32", "f64"]
    assert words("rtx4090", "sm_89") == ["u64", "u64", "u32", "u64"]


def test_bgv_multiplication_is_three_launches(ringsmith: Command) -> None:
    ringsmith(
        "compile bgv.multiply --form coeff --n 65536 --bits 55x32 --target sm_90 -o bgv.rsk"
    ).succeeded()
    assert rs.load("bgv.rsk").description["kernels"] == 3


def test_a_users_own_multiplication_is_fused_as_well() -> None:
    def tensor(a0: rs.Poly, a1: rs.Poly, b0: rs.Poly, b1: rs.Poly) -> list[rs.Poly]:
        return [a0 * b0, a0 * b1 + a1 * b0, a1 * b1]

    kernel = rs.compile(tensor, [ring_of(65536, *[55] * 32)] * 4, target="sm_90")
    assert kernel.description["kernels"] == 3


def test_the_emulator_catches_a_missing_barrier() -> None:
    ring = ring_of(4096, 60)
    # In one pass, every warp's results reach the others through shared memory.
    options = compiler.Options("emulator", schedule={"version": 1, "passes": [12]})
    source = compiler.Source(trace(rs.ntt, "ntt", [ring]), "ntt")
    lines = compiler.run(source, options, emit="threads").decode().splitlines(keepends=True)

    def kernel_of(kept: list[str]) -> rs.Kernel:
        edited = compiler.Source("".join(kept), "edited")
        return rs.Kernel(compiler.run(edited, options, start="threads"))

    a = fill(ring)
    assert_equal(kernel_of(lines)(a), oracle.recipe("poly.ntt", ring, [a]))
    first = next(i for i, line in enumerate(lines) if "thread.barrier" in line)
    with pytest.raises(rs.KernelError, match="race"):
        kernel_of(lines[:first] + lines[first + 1 :])(a)


def test_a_message_cites_no_line_of_generated_text():
    with pytest.raises(rs.CompileError, match=r"^poly\.ntt: u32 storage needs moduli below 2\^31"):
        rs.compile("poly.ntt", n=64, bits=[50], storage="u32", target="cpu")


def test_a_mistyped_recipe_is_not_taken_for_a_file():
    with pytest.raises(rs.ParameterError, match=r"did you mean poly\.ntt"):
        rs.compile("poly.nt")
