"""`ringsmith export` and the CMake package, as C and C++ programs use them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import oracle
import ringsmith as rs
from operands import fill
from ringsmith._base import tools
from ringsmith._cli import c_source

ROOT = Path(__file__).parents[2]
CHIP = "neon" if os.uname().machine == "aarch64" else "avx2"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{ROOT}/runtime/include"]

# Reads a and b, and writes mac(mac(a, b), b): once on host arrays, once in the module's memory.
MAIN = """
#include "mac.h"
#include <stdio.h>
#include <string.h>

static mac_input0 a, b;
static mac_output0 c, d;

int main(void) {
  mac_program mac;
  void *x, *y, *z;
  if (fread(&a, sizeof a, 1, stdin) != 1 || fread(&b, sizeof b, 1, stdin) != 1 ||
      mac_load(NULL, NULL, &mac) || mac_run(&mac, &a, &b, &c) ||
      rs_module_allocate(mac.module, sizeof c, &x) ||
      rs_module_allocate(mac.module, sizeof b, &y) ||
      rs_module_allocate(mac.module, sizeof d, &z) ||
      rs_module_upload(mac.module, x, &c, sizeof c) ||
      rs_module_upload(mac.module, y, &b, sizeof b) ||
      mac_launch(&mac, (mac_output0 *)x, (mac_input1 *)y, (mac_output0 *)z) ||
      rs_execution_wait(mac.execution) || rs_module_download(mac.module, &d, z, sizeof d))
    return fputs(rs_error_message(), stderr), 1;
  mac_unload(&mac);
  return fwrite(&d, sizeof d, 1, stdout) != 1;
}
"""


def call(*command, **options):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = {**os.environ, "PATH": path}
    return subprocess.run(command, capture_output=True, check=False, env=variables, **options)


def succeed(*command, **options):
    done = call(*command, **options)
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
    return done.stdout


def assert_computes_mac_twice(program, ring):
    a, b = fill(ring, seed=0), fill(ring, seed=1)
    x, y = oracle.Residues(ring, a), oracle.Residues(ring, b)
    x = x * y + x
    assert succeed(program, input=a.tobytes() + b.tobytes()) == (x * y + x).words.tobytes()


def configure(folder, language, lines, package=None):
    (folder / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.20)\nproject(User LANGUAGES {language})\n{lines}"
    )
    package = f"-DRingsmith_DIR={package or tools.cmake_package()}"
    return call("cmake", "-S", folder, "-B", folder / "build", "-G", "Ninja", package)


def build(folder, *project):
    done = configure(folder, *project)
    assert done.returncode == 0, done.stderr.decode()
    succeed("cmake", "--build", folder / "build", "--parallel", "1")
    return folder / "build/main"


@pytest.mark.parametrize(
    ("language", "source", "lines", "is_static"),
    [
        ("C", "main.c", 'add_subdirectory("dé ployé")', False),
        ("CXX", "main.cpp", 'set(RINGSMITH_STATIC ON)\ninclude("dé ployé/mac.cmake")', True),
    ],
)
def test_an_exported_program_runs_without_its_bundle(
    ringsmith, ring, mac, tmp_path, *, language, source, lines, is_static
):
    mac.save("mâc.rsk")
    ringsmith("export mâc.rsk -o 'dé ployé'").succeeded()
    Path("mâc.rsk").unlink()
    Path(source).write_text(MAIN)
    lines += f"\nadd_executable(main {source})\ntarget_link_libraries(main mac_program)\n"
    lines += "target_compile_options(mac_program PUBLIC -Wall -Wextra -Wpedantic -Werror)"
    program = build(tmp_path, language, lines)
    assert_computes_mac_twice(program, ring)
    assert (b"libringsmith" not in succeed("readelf", "-d", program)) == is_static


def test_operands_of_different_types_do_not_mix(ringsmith):
    ringsmith("compile poly.ntt --n 16 --moduli 97 --storage u32 --target cpu -o t.rsk").succeeded()
    ringsmith("export t.rsk -o .").succeeded()
    use = """#include "t.h"
    static_assert(sizeof(t_input0) == 16 * 4, "");
    void use(t_program *t, t_input0 *a, t_output0 *b) { t_run(t, %s, b); }"""
    for argument, status in [("a", 0), ("b", 1)]:
        Path("use.cpp").write_text(use % argument)
        assert call("c++", "-fsyntax-only", *STRICT, "use.cpp").returncode == status


@pytest.mark.parametrize("text", ["*/ int x = ;", "a\n#error b", "c\\", "d??/", "{{ 7 * 7 }}é\r"])
def test_a_programs_name_stays_text(ringsmith, text):
    symbol = "".join(f"\\{byte:02X}" for byte in text.encode())
    source = (ROOT / "examples/03_pipeline.mlir").read_text()
    Path("p.mlir").write_text(re.sub(r"@\w+", lambda _: f'@"{symbol}"', source))
    kernel = rs.compile("p.mlir", target="cpu")
    assert kernel.description["name"] == text
    kernel.save("p.rsk")
    ringsmith("export p.rsk -o .").succeeded()
    succeed("cc", "-std=c11", "-fsyntax-only", *STRICT, "p.c")
    assert "49" not in Path("p.h").read_text().splitlines()[0]


@pytest.mark.parametrize(
    ("stem", "name"),
    [
        ("my model-v2.1", "my_model_v2_1"),
        ("2layers", "program_2layers"),
        ("модель", "program"),
        ('a");__evil', "a_evil"),
        ("stdint", "program_stdint"),
        ("rs_bundle", "program_rs_bundle"),
        ("int", "int"),
    ],
)
def test_any_files_name_gives_a_c_name(ringsmith, mac, stem, name):
    mac.save(f"{stem}.rsk")
    ringsmith(f"export '{stem}.rsk' -o out").succeeded()
    succeed("cc", "-std=c11", "-fsyntax-only", "-Iout", *STRICT, f"out/{name}.c")
    assert c_source.name_from(name) == name


def test_a_refusal_touches_nothing(ringsmith, mac):
    mac.save("mac.rsk")
    Path("mac.c").write_text("mine")
    Path("CMakeLists.txt").write_text("mine too")
    assert "mac.c was not written by this command" in ringsmith("export mac.rsk -o .").refused()
    assert "cannot make the folder mac.c" in ringsmith("export mac.rsk -o mac.c").refused()
    assert "not a bundle" in ringsmith("export mac.c -o out").refused()
    for name in ("../x", "a b", "''", "ringsmith", "x" * 65):
        assert "cannot name" in ringsmith(f"export mac.rsk -o out --name '{name}'").refused()
    assert sorted(path.name for path in Path().iterdir()) == ["CMakeLists.txt", "mac.c", "mac.rsk"]
    for _ in range(2):
        ringsmith("export mac.rsk -o . --name other").succeeded()
    assert Path("CMakeLists.txt").read_text() == "mine too"


def test_a_program_is_compiled_reproducibly_and_again_when_it_changes(ring, tmp_path):
    moduli = ",".join(map(str, ring.moduli))
    lines = f"""find_package(Ringsmith 0.1 CONFIG REQUIRED)
    ringsmith_add_program(mac "my mac.py:mac" TARGET {CHIP} OPTIONS --n 64 --moduli {moduli})
    add_executable(main main.c)
    target_link_libraries(main mac)"""
    sources = []
    for folder, formula in [(tmp_path / "one", "a * b + a"), (tmp_path / "a nother/one", "a - b")]:
        folder.mkdir(parents=True)
        (folder / "main.c").write_text(MAIN)
        (folder / "my mac.py").write_text(f"def mac(a, b): return {formula}")
        program = build(folder, "C", lines)
        sources.append(folder / "build/mac.ringsmith/mac.c")
    assert b"no work to do" in succeed("cmake", "--build", folder / "build")
    assert sources[0].read_bytes() != sources[1].read_bytes()
    (folder / "my mac.py").write_text("def mac(a, b): return a * b + a")
    succeed("cmake", "--build", folder / "build")
    assert sources[0].read_bytes() == sources[1].read_bytes()
    assert_computes_mac_twice(program, ring)


def test_a_target_that_depends_on_the_builder_is_refused(tmp_path):
    lines = "find_package(Ringsmith CONFIG)\nringsmith_add_program(p poly.ntt TARGET auto)"
    assert b"name the TARGET" in configure(tmp_path, "C", lines).stderr


def test_the_static_libraries_define_only_our_names():
    for name in ("libringsmith.a", "libringsmith_seal.a"):
        listing = succeed("nm", "-g", "--defined-only", tools.cmake_package().parents[1] / name)
        symbols = [line.split()[2] for line in listing.splitlines() if len(line.split()) == 3]
        assert np.char.startswith(symbols, b"rs_").all()


def test_an_exported_he_program_has_its_constants_and_names_its_keys(ringsmith):
    bfv = rs.BFV(16, bits=[50, 50], special_bits=[50], plain_modulus=97)
    types = [bfv.ciphertext(), bfv.plaintext()]
    program = rs.compile(lambda x, w: (x * [1, 2, 3]).rotate(1) + w + 5, types, target="cpu")
    program.save("he.rsk")
    ringsmith("export he.rsk -o .").succeeded()
    assert "the key for rotation by 1" in Path("he.h").read_text()
    Path("main.c").write_text(
        """#include "he.h"
        #include <stdio.h>
        static struct { he_input0 x; he_input1 w; he_input2 key; } in;
        static he_output0 y;
        int main(void) {
          _Static_assert(HE_INPUT2_GALOIS_ELEMENT == 3, "3 to the power of the steps");
          he_program he;
          return fread(&in, sizeof in, 1, stdin) != 1 || he_load(NULL, NULL, &he) ||
                 he_run(&he, &in.x, &in.w, &in.key, &y) || fwrite(&y, sizeof y, 1, stdout) != 1;
        }"""
    )
    library = tools.native("libringsmith.so").resolve()
    succeed("cc", *STRICT, "main.c", "he.c", library, f"-Wl,-rpath,{library.parent}", "-o", "main")

    client = bfv.client(insecure=True)
    key = client.evaluation_keys(program).residues[3]
    minus_one = np.array([96] + [0] * 15, np.uint64)
    operands = client.encrypt([7, 8, 9]).residues, minus_one, key
    output = succeed("./main", input=b"".join(array.tobytes() for array in operands))
    words = np.frombuffer(output, np.uint64).reshape(2, 2, 16)
    result = rs.Ciphertext.from_residues(program.results[0], words)
    assert client.decrypt(result)[:3].tolist() == [20, 31, 4]


def test_an_exported_program_takes_the_words_of_a_whole_key_from_release_0_1(ringsmith):
    saved = ROOT / "test/saved/0.1/compiled-again"
    client, x = rs.Client.load(saved / "hybrid.secret"), rs.Ciphertext.load(saved / "hybrid.y")
    program = rs.compile(lambda x: x.rotate(1), [x.type], target="cpu")
    assert program.signature.keys == {3: 3}
    program.save("he.rsk")
    ringsmith("export he.rsk -o .").succeeded()
    Path("main.c").write_text(
        """#include "he.h"
        #include <stdio.h>
        static struct { he_input0 x; he_input1 key; } in;
        static he_output0 y;
        int main(void) {
          he_program he;
          return fread(&in, sizeof in, 1, stdin) != 1 || he_load(NULL, NULL, &he) ||
                 he_run(&he, &in.x, &in.key, &y) || fwrite(&y, sizeof y, 1, stdout) != 1;
        }"""
    )
    library = tools.native("libringsmith.so").resolve()
    succeed("cc", *STRICT, "main.c", "he.c", library, f"-Wl,-rpath,{library.parent}", "-o", "main")

    whole = rs.EvaluationKeys.load(saved / "hybrid.keys")
    assert whole.residues[3].shape == (3, 2, 7, 16)
    for keys in (whole, program.load_keys(client.evaluation_keys(program.signature))):
        output = succeed("./main", input=x.residues.tobytes() + keys.residues[3].tobytes())
        words = np.frombuffer(output, np.uint64).reshape(x.residues.shape)
        result = rs.Ciphertext.from_residues(program.results[0], words)
        assert client.decrypt(result)[:8].tolist() == [1, 0] * 4
