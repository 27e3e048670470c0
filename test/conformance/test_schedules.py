"""A schedule never changes an output bit."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

import ringsmith as rs
from harness import Command, Target
from operands import ring_of

EACH_WORD = [{"limbs": [limb], "word": word} for limb, word in enumerate(["u32", "f64", "u64"])]
either_ring = pytest.mark.parametrize("cyclic", [False, True], ids=["negacyclic", "cyclic"])


@pytest.mark.parametrize(
    ("log_n", "choices"),
    [
        (10, {"passes": [10], "register_bits": 1}),
        (12, {"passes": [6, 6], "register_bits": 2, "threads": 1024}),
        (13, {"passes": [4, 9], "register_bits": 3}),
        (13, {"passes": [8, 5], "threads": 512}),
        (14, {"passes": [7, 7], "register_bits": 5, "threads": 64}),
        (15, {"passes": [5, 5, 5], "register_bits": 4, "threads": 32}),
        (17, {"passes": [4, 6, 7]}),
    ],
    ids=lambda value: "-".join(map(str, value["passes"])) if isinstance(value, dict) else None,
)
def test_cuts_and_block_shapes(target: Target, log_n: int, choices: dict[str, object]) -> None:
    ring = ring_of(1 << log_n, 59, 59)
    target.check_recipe("bgv.multiply", ring, schedule={"version": 1, **choices})


def ring_of_each_word(log_n: int, cyclic: bool) -> rs.Ring:
    return rs.Ring(1 << log_n, rs.primes(1 << log_n, [30, 50, 60]), cyclic=cyclic)


def products(m: Any, a: Any, b: Any) -> tuple[Any, ...]:  # noqa: ANN401
    """A product between transforms, and each transform alone, where two mistakes cannot cancel."""
    return a[0] * a[1], m.ntt(a[2]), m.intt(b)


def check(target: Target, log_n: int, cyclic: bool, **choices: object) -> Mapping[str, Any]:
    """Run `products` on a limb of each word, and give the description."""
    ring = ring_of_each_word(log_n, cyclic)
    schedule = {"version": 1, "arithmetic": EACH_WORD, **choices}
    kernel = target.check(products, [ring.array(3), ring.eval], schedule=schedule, checked=True)
    return kernel.description


def gpu_like(target: Target, *, clusters: bool = False) -> Target:
    """A case for clusters is not lost when its turn falls on an emulated V100."""
    if target.name == "emulator":
        return replace(target, device="h100") if clusters else target
    if target.on_host:
        pytest.skip("a CPU has no such choice")
    if clusters and int(target.name.removeprefix("sm_")) < 90:
        pytest.skip("clusters begin with sm_90")
    return target


@either_ring
@pytest.mark.parametrize("cuts", [["forward"], ["inverse"], ["forward", "inverse"]], ids="-".join)
def test_a_cut_parts_a_transform_from_the_product(
    target: Target, cuts: list[str], cyclic: bool
) -> None:
    launches = check(target, 9, cyclic, passes=[4, 5], cuts=cuts)["launches"]
    bodies = [body.split(", ") for launch in launches for body in launch["operations"]]
    (product,) = {tuple(body) for body in bodies if "mul" in body}
    assert ("ntt" in product, "intt" in product) == ("forward" not in cuts, "inverse" not in cuts)


@either_ring
@pytest.mark.parametrize("repeat", [2, [3, 64]], ids=str)
def test_a_block_that_takes_several_tiles(target: Target, repeat: object, cyclic: bool) -> None:
    check(target, 10, cyclic, passes=[5, 5], register_bits=2, threads=32, repeat=repeat)


@pytest.mark.parametrize("column_bits", [7, 8])
def test_wide_columns_and_words_in_turns(target: Target, column_bits: int) -> None:
    """On a device of one multiprocessor, a small ring takes many waves."""
    tiny = gpu_like(target).with_multiprocessors(1)
    passes = [column_bits, 13 - column_bits]
    first, *_ = check(tiny, 13, False, passes=passes)["launches"]
    assert (first["threads"], first["register_cap"]) == (256, 64)
    assert first["grid"][0] * 256 * 16 == 1 << 13


@either_ring
def test_a_shape_for_each_pass(target: Target, cyclic: bool) -> None:
    shapes = {"register_bits": [1, 5, 3], "threads": [256, 32, 64], "register_cap": [32, 255, 64]}
    launches = check(target, 11, cyclic, passes=[3, 4, 4], **shapes)["launches"]
    assert {launch["pass"] for launch in launches} == {0, 1, 2}
    if target.name == "emulator" or not target.on_host:
        for launch in launches:
            assert launch["threads"] == shapes["threads"][launch["pass"]]
            assert launch["register_cap"] == shapes["register_cap"][launch["pass"]]


@either_ring
@pytest.mark.parametrize(("passes", "cluster"), [([11], 2), ([10, 2], [4, 1])], ids=str)
def test_a_pass_across_a_cluster(
    target: Target, passes: list[int], cluster: int | list[int], cyclic: bool
) -> None:
    able = gpu_like(target, clusters=True)
    choices = {"passes": passes, "cluster": cluster, "register_bits": 3}
    launches = check(able, sum(passes), cyclic, **choices)["launches"]
    sizes = cluster if isinstance(cluster, list) else [cluster]
    assert {(launch["pass"], launch["cluster"]) for launch in launches} == set(enumerate(sizes))


def test_one_cluster_multiplies_a_limb_that_no_block_holds(target: Target) -> None:
    schedule = {"version": 1, "passes": [16], "cluster": 8}
    able = gpu_like(target, clusters=True)
    kernel = able.check_recipe("poly.multiply", ring_of(1 << 16, 60), schedule=schedule)
    assert [launch["cluster"] for launch in kernel.description["launches"]] == [8]


@either_ring
@pytest.mark.parametrize("passes", [[10], [5, 6]], ids=str)
def test_exchanges_by_shuffle(target: Target, passes: list[int], cyclic: bool) -> None:
    choices = {"passes": passes, "register_bits": 2, "exchange": "shuffle"}
    check(gpu_like(target), sum(passes), cyclic, **choices)


def test_shuffles_within_a_warp_need_no_shared_memory(target: Target) -> None:
    def shared_bytes(exchange: str) -> int:
        choices = {"passes": [7], "register_bits": 2, "threads": 32, "exchange": exchange}
        direct = {**choices, "twiddle_path": "direct"}  # A copy of the twiddles would take some.
        launches = check(gpu_like(target), 7, cyclic=False, **direct)["launches"]
        return sum(launch["shared_bytes"] for launch in launches)

    assert shared_bytes("shuffle") == 0 < shared_bytes("shared")


@either_ring
@pytest.mark.parametrize("twiddles", ["full", "compact"])
@pytest.mark.parametrize("path", ["shared", "shuffle", "generated", "registers"])
def test_twiddle_paths(target: Target, path: str, twiddles: str, cyclic: bool) -> None:
    check(gpu_like(target), 11, cyclic, passes=[4, 7], twiddle_path=path, twiddles=twiddles)


@either_ring
@pytest.mark.parametrize("passes", [[4], [10], [5, 7]], ids=str)
def test_compact_twiddles(target: Target, passes: list[int], cyclic: bool) -> None:
    check(target, sum(passes), cyclic, passes=passes, twiddles="compact")


def test_compact_twiddles_take_12_kib_a_limb_at_the_largest_degree(target: Target) -> None:
    ring, schedule = ring_of(1 << 17, 60, 50), {"version": 1, "twiddles": "compact"}
    kernel = target.check_recipe("poly.multiply", ring, schedule=schedule)
    assert 0 < kernel.description["twiddle_bytes"] <= len(ring.moduli) * (12 << 10)


@either_ring
@pytest.mark.parametrize("twiddles", ["full", "compact"])
def test_karatsuba_beside_whole_transforms(target: Target, twiddles: str, cyclic: bool) -> None:
    check(target, 10, cyclic, passes=[4, 6], hadamard="karatsuba", twiddles=twiddles)


@either_ring
def test_karatsuba_halves_the_table(target: Target, cyclic: bool) -> None:
    def tensor(_: Any, a: Any, b: Any) -> tuple[Any, ...]:  # noqa: ANN401
        return a[0] * b[0], a[0] * b[1] + a[1] * b[0], a[1] * b[1]

    def table(hadamard: str) -> int:
        pair = ring_of_each_word(10, cyclic).array(2)
        schedule = {"version": 1, "arithmetic": EACH_WORD, "hadamard": hadamard}
        kernel = target.check(tensor, [pair, pair], schedule=schedule, checked=True)
        return int(kernel.description["twiddle_bytes"])

    assert table("karatsuba") == pytest.approx(table("plain") / 2, rel=0.05)


@pytest.mark.parametrize(
    ("machine", "entry", "value"),
    [
        ("emulator", "passes", [8, 7]),
        ("emulator", "passes", [16]),
        ("emulator", "passes", "8, 8"),
        ("emulator", "cuts", ["sideways"]),
        ("emulator", "register_bits", 6),
        ("emulator", "register_bits", [2, 3, 4]),
        ("emulator", "threads", 96),
        ("emulator", "register_cap", 256),
        ("emulator", "repeat", 0),
        ("emulator", "repeat", [1, 65]),
        ("emulator", "cluster", 3),
        ("emulator", "cluster", 16),
        ("emulator --device v100", "cluster", 2),
        ("sm_89", "cluster", [1, 2]),
        ("cpu", "cluster", 2),
        ("emulator", "exchange", "global"),
        ("cpu", "exchange", "shuffle"),
        ("emulator", "twiddle_path", 1),
        ("cpu", "twiddle_path", "shared"),
        ("cpu", "twiddle_path", ["direct", "shuffle"]),
        ("emulator", "twiddles", "tiny"),
        ("emulator", "hadamard", True),
        ("emulator", "arithmetic", [{"word": "u32"}]),
        ("emulator", "arithmetic", [{"limbs": [1], "word": "u64"}]),
        ("cpu", "mix", "bytes"),
        ("emulator", "fused_mix_terms", 9),
        ("emulator", "radix", 4),
    ],
    ids=str,
)
def test_a_refusal_names_the_entry(
    ringsmith: Command, machine: str, entry: str, value: object
) -> None:
    Path("s.json").write_text(json.dumps({"version": 1, "passes": [8, 8], entry: value}))
    line = f"compile poly.multiply --n 65536 --bits 60 --target {machine} --schedule s.json"
    message = ringsmith(f"{line} -o k.rsk").refused()
    assert "the schedule" in message
    assert f'"{entry}"' in message or f'"{entry}[' in message
    assert not Path("k.rsk").exists()


def test_a_cpu_takes_the_defaults_of_a_gpus_choices(tmp_path: Path) -> None:
    defaults = {"cluster": 1, "exchange": "shared", "twiddle_path": "direct"}
    check(Target("cpu", None, tmp_path), 6, cyclic=False, **defaults)
