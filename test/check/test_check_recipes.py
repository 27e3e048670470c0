"""The compiler's own code is constant-time, by ringsmith-check and by Valgrind's Memcheck."""

import json
import platform
import shutil
import subprocess
from pathlib import Path

import pytest
from check_support import HERE, ROOT, assembly_bundle, gpu_tools, run_checker
from runtime_support import library_path

from bench import peers, runner
from ringsmith._cli import main

RECIPES = ["poly.ntt", "poly.intt", "poly.multiply", "ckks.multiply", "bgv.multiply --form coeff"]

# These change the basis, so each brings its own moduli.
MIXING_RECIPES = [
    "bfv.multiply --bits 55x8 --plain-modulus 65537",
    "bfv.multiply_relinearize --bits 48x3 --special-bits 48 --plain-modulus 65537",
    "bgv.rotate --steps 3 --form coeff --bits 55x3 --special-bits 55 --plain-modulus 786433",
    "ckks.multiply_relinearize --bits 60,50x3 --special-bits 60x2",
    "ckks.multiply_relinearize --bits 30x16 --special-bits 30x8 --storage u32",
    "ckks.rotate --steps 1 --bits 60,50x3 --special-bits 60x2",
    "ckks.rescale --bits 60,50x3",
]

INTEGER_RECIPES = [
    "bigint.multiply --operand-bits 100000",
    "heaan.multiply --n 128 --log-big-q 500",
    f"cyclotomic.multiply --index 253 --modulus {2**125 - 9}",
]

# The moduli, and the word that a schedule forces on them.
ARITHMETICS = {
    "mixed": ("--bits 30,50,60,62", None),
    "u32": ("--bits 20,30", "u32"),
    "f64": ("--bits 30,48", "f64"),
    "u64": ("--bits 30,50,61,62", "u64"),
    "goldilocks": (f"--moduli {2**64 - 2**32 + 1}", None),
}

# What each adds to the command, and the schedule's entries.
SCHEDULES = {
    "cluster": ("--n 65536", {"passes": [16], "cluster": 8}),
    "exchange by shuffle": ("--n 8192", {"exchange": "shuffle"}),
    "shared twiddles": ("--n 8192", {"twiddle_path": "shared"}),
    "shuffled twiddles": ("--n 8192", {"twiddle_path": "shuffle"}),
    "generated twiddles": ("--n 8192", {"twiddle_path": "generated"}),
    "compact twiddles": ("--n 8192", {"twiddles": "compact"}),
    "karatsuba": ("--n 8192", {"hadamard": "karatsuba"}),
    "repeat": ("--n 8192 --batch 8", {"repeat": 4}),
    "register cap": ("--n 8192", {"register_cap": 40}),
}

MEMCHECK_FOUND_ERRORS = 99


def compile_bundle(command: str, chip: str, folder: Path, **choices: object) -> Path:
    output, schedule = folder / "recipe.rsk", folder / "schedule.json"
    arguments = f"compile {command} --target {chip}".split()
    if choices:
        schedule.write_text(json.dumps({"version": 1, **choices}))
        arguments += ["--schedule", str(schedule)]
    assert main([*arguments, "-o", str(output)]) == 0
    return output


def compile_recipe(recipe: str, arithmetic: str, chip: str, folder: Path) -> Path:
    moduli, word = ARITHMETICS[arithmetic]
    choices = {"arithmetic": [{"word": word}]} if word else {}
    return compile_bundle(f"{recipe} --n 1024 {moduli}", chip, folder, **choices)


@pytest.mark.parametrize("chip", ["avx2", "avx512", "avx512ifma", "neon"])
@pytest.mark.parametrize("arithmetic", ARITHMETICS)
@pytest.mark.parametrize("recipe", RECIPES)
def test_host_code_passes(recipe: str, arithmetic: str, chip: str, tmp_path: Path) -> None:
    run_checker(compile_recipe(recipe, arithmetic, chip, tmp_path)).passed()


@pytest.mark.parametrize("chip", ["sm_75", "sm_90", "sm_120"])
@pytest.mark.parametrize("recipe", RECIPES)
def test_gpu_code_passes(recipe: str, chip: str, tmp_path: Path) -> None:
    option = f"--nvdisasm={gpu_tools(chip)[1]}"
    verdict = run_checker(compile_recipe(recipe, "mixed", chip, tmp_path), option)
    assert "the PTX or the SASS" in verdict.passed()


@pytest.mark.parametrize("chip", ["avx2", "avx512", "neon", "sm_75", "sm_90", "sm_120"])
@pytest.mark.parametrize("recipe", MIXING_RECIPES)
def test_mixes_pass(recipe: str, chip: str, tmp_path: Path) -> None:
    options = [f"--nvdisasm={gpu_tools(chip)[1]}"] if chip.startswith("sm_") else []
    run_checker(compile_bundle(f"{recipe} --n 1024", chip, tmp_path), *options).passed()


@pytest.mark.parametrize("chip", ["sm_80", "sm_120"])
@pytest.mark.parametrize(
    "moduli", ["30x12 --special-bits 30x6 --storage u32", "60,50x11 --special-bits 60x6"]
)
def test_staged_mixes_pass(moduli: str, chip: str, tmp_path: Path) -> None:
    bundle = compile_bundle(f"ckks.multiply_relinearize --n 4096 --bits {moduli}", chip, tmp_path)
    run_checker(bundle, f"--nvdisasm={gpu_tools(chip)[1]}").passed()


@pytest.mark.parametrize("chip", ["avx2", "avx512", "neon", "sm_90"])
@pytest.mark.parametrize("recipe", INTEGER_RECIPES)
def test_integers_pass(recipe: str, chip: str, tmp_path: Path) -> None:
    options = [f"--nvdisasm={gpu_tools(chip)[1]}"] if chip.startswith("sm_") else []
    run_checker(compile_bundle(recipe, chip, tmp_path), *options).passed()


@pytest.mark.parametrize(
    ("parameters", "chip", "product"),
    [
        ("--n 512 --log-big-q 6", "sm_89", "karatsuba"),
        ("--n 128 --log-big-q 53 --log-q 9", "avx2", "primes"),
    ],
)
def test_narrow_integers_pass(parameters: str, chip: str, product: str, tmp_path: Path) -> None:
    """Their routines are so small that back ends predicate them, or find byte instructions."""
    options = [f"--nvdisasm={gpu_tools(chip)[1]}"] if chip.startswith("sm_") else []
    bundle = compile_bundle(f"heaan.multiply {parameters}", chip, tmp_path, product=product)
    run_checker(bundle, *options).passed()


@pytest.mark.parametrize("chip", ["sm_90", "sm_120"])
@pytest.mark.parametrize("name", SCHEDULES)
def test_schedules_pass(name: str, chip: str, tmp_path: Path) -> None:
    size, choices = SCHEDULES[name]
    option = f"--nvdisasm={gpu_tools(chip)[1]}"
    bundle = compile_bundle(f"poly.multiply {size} --bits 60,50,30", chip, tmp_path, **choices)
    assert "the PTX or the SASS" in run_checker(bundle, option).passed()


@pytest.mark.parametrize("case", peers.read_cases(peers.CASES), ids=lambda case: case.name)
def test_the_benchmarks_cases_pass(case: runner.Case, tmp_path: Path) -> None:
    option = f"--nvdisasm={gpu_tools('sm_90')[1]}"
    bundle = compile_bundle(case.arguments, "sm_90", tmp_path)
    assert "the PTX or the SASS" in run_checker(bundle, option).passed()


@pytest.fixture(scope="module")
def harness(tmp_path_factory: pytest.TempPathFactory) -> Path:
    if platform.machine() != "x86_64" or not shutil.which("valgrind"):
        pytest.skip("needs Valgrind on x86-64")
    program, library = tmp_path_factory.mktemp("valgrind") / "harness", library_path()
    options = ["-std=c11", "-O1", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/runtime/include"]
    linking = [library, f"-Wl,-rpath,{library.parent}"]
    subprocess.run(
        ["cc", *options, HERE / "valgrind_harness.c", *linking, "-o", program], check=True
    )
    return program


def memcheck(harness: Path, bundle: Path) -> subprocess.CompletedProcess[str]:
    command = ["valgrind", "--quiet", f"--error-exitcode={MEMCHECK_FOUND_ERRORS}", harness, bundle]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("arithmetic", ARITHMETICS)
@pytest.mark.parametrize("recipe", RECIPES)
def test_memcheck_is_silent(harness: Path, recipe: str, arithmetic: str, tmp_path: Path) -> None:
    # Valgrind does not run AVX-512.
    done = memcheck(harness, compile_recipe(recipe, arithmetic, "avx2", tmp_path))
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("recipe", INTEGER_RECIPES)
def test_memcheck_is_silent_on_integers(harness: Path, recipe: str, tmp_path: Path) -> None:
    done = memcheck(harness, compile_bundle(recipe, "avx2", tmp_path))
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("recipe", MIXING_RECIPES)
def test_memcheck_is_silent_on_mixes(harness: Path, recipe: str, tmp_path: Path) -> None:
    done = memcheck(harness, compile_bundle(f"{recipe} --n 1024", "avx2", tmp_path))
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("cmp rax, 5; jb done; inc qword ptr [rdx]", "Conditional jump"),
        ("and eax, 7; mov rax, [rcx + 8*rax]; mov [rdx + 8], rax", "Use of uninitialised value"),
    ],
    ids=["branch", "address"],
)
def test_memcheck_finds_a_planted_leak(
    harness: Path, body: str, complaint: str, tmp_path: Path
) -> None:
    def run(source: str) -> subprocess.CompletedProcess[str]:
        start = "mov rcx, [rdi]; mov rdx, [rdi + 8]; mov rax, [rcx]; mov [rdx], rax"
        path = tmp_path / "planted.rsk"
        path.write_bytes(bytes(assembly_bundle("x86_64", f"{start}; mov rax, [{source}]; {body}")))
        return memcheck(harness, path)

    leaky, twin = run("rcx"), run("rdi")
    assert leaky.returncode == MEMCHECK_FOUND_ERRORS
    assert complaint in leaky.stderr
    assert twin.returncode == 0, twin.stderr
