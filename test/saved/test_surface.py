"""Nothing that an earlier release made public may go.

Each release's folder has `surface.txt`, with one fact on a line. Running this file prints the facts
of the Ringsmith that is imported, and that is how a release makes its own, once.
"""

import contextlib
import inspect
import io
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

import ringsmith as rs
from ringsmith._cli import main

NATIVE = Path(rs.__file__).with_name("_native")
# The constructors of the other classes are private.
CONSTRUCTED = {"BFV", "BGV", "CKKS", "CMNT", "Cluster", "CyclotomicFV", "HEAAN", "Integers", "Ring"}
# What Python and its libraries put on a class, as against the operators that a user calls.
MACHINERY = re.compile(
    r"__(init|init_subclass|[gs]etstate|reduce|setattr|delattr|replace|annotate\w*)__|_[^_].*"
)
# LLVM and MLIR add hundreds of flags of their own to these.
TOOL_FLAGS = re.compile(
    r"--((modarith|poly|tile|wide|thread|ringsmith)-[\w-]+|target|device|schedule|storage|twiddles"
    r"|checked|source-name|metadata|ptxas|nvdisasm|emit|from)(=.*)?"
)
CHAIN = "--n 4096 --bits 30x3 --special-bits 30 --plain-modulus 65537"
OPERATIONS = (
    "add subtract negate multiply square add_plain subtract_plain multiply_plain relinearize "
    "multiply_relinearize conjugate mod_switch"
)
RECIPES = {
    **{f"{s}.{name}": CHAIN for s in ("bfv", "bgv", "ckks") for name in OPERATIONS.split()},
    **{f"{s}.rotate": f"{CHAIN} --steps 1" for s in ("bfv", "bgv", "ckks")},
    **dict.fromkeys(["ckks.rescale", "poly.ntt", "poly.intt", "poly.multiply"], CHAIN),
    "poly.fast_convert_basis": f"{CHAIN} --to-moduli 40961",
    "bigint.multiply": "--operand-bits 4096",
    "heaan.multiply": "--n 16 --log-big-q 60",
    "cyclotomic.multiply": "--index 31 --modulus 1000",
}
SCHEDULES = {
    "bfv.multiply": [
        {"version": 1, "compiler": rs.__version__},
        {"passes": [6, 6], "cuts": ["forward", "inverse"], "register_bits": 3, "threads": 64},
        {"register_cap": 64, "cluster": 1, "repeat": 1, "fused_mix_terms": 2},
        {"exchange": "shared", "twiddle_path": "direct", "twiddles": "full", "mix": "words"},
        {"exchange": "shuffle", "twiddle_path": "shuffle", "hadamard": "plain", "mix": "bytes"},
        {"twiddle_path": "shared", "twiddles": "compact", "hadamard": "karatsuba"},
        {
            "arithmetic": [
                {"limbs": [0], "word": "u64", "constants": "shoup", "products": "barrett"}
            ]
        },
    ],
    "bigint.multiply": [
        {"product": "primes", "prime_bits": 50},
        {"product": "goldilocks"},
        {"product": "karatsuba", "karatsuba_depth": 1},
    ],
}


def objects():
    """One of each class that has attributes of its own or no public name."""
    ckks, ring = rs.CKKS(16, bits=[50, 40], special_bits=[50]), rs.Ring(16, [97])
    client = ckks.client(insecure=True)
    program = rs.compile(
        lambda x: (x * x).rotate(1) + np.arange(2), [ckks.ciphertext()], target="cpu"
    )
    heaan, fv, cmnt = rs.HEAAN(16, 60), rs.CyclotomicFV(31, 1 << 40), rs.CMNT.client(2400)
    return {
        "CKKS": ckks,
        "Ring": ring,
        "Integers": rs.Integers(8),
        "CKKS.ciphertext()": ckks.ciphertext(),
        "Client": client,
        "PublicKey": client.public_key(),
        "Ciphertext": client.encrypt(1),
        "Plaintext": ckks.encode(1),
        "EvaluationKeys": client.evaluation_keys(program),
        "Program": program,
        "DeviceArray": program.upload([[1] * 16]),
        "HEAAN": heaan,
        "HEAAN.client()": heaan.client(),
        "CyclotomicFV": fv,
        "CyclotomicFV.client()": fv.client(),
        "CMNT": cmnt.scheme,
        "CMNT.client()": cmnt,
    }


def arguments(name, function):
    for position, p in enumerate(inspect.signature(function).parameters.values()):
        if p.name == "self":
            continue
        if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            yield f"{name} takes {p.kind.description} arguments"
            continue
        if p.kind != p.KEYWORD_ONLY:
            yield f"{name} takes {p.name} at {position}"
        if p.kind != p.POSITIONAL_ONLY:
            yield f"{name} takes {p.name} by keyword"
        required = p.default is p.empty
        yield f"{name} requires {p.name}" if required else f"{name} has {p.name}={p.default!r}"


def members(name, kind):
    for member in dir(kind):
        value = getattr(kind, member, None)
        is_method = inspect.isfunction(value) or inspect.ismethod(value)
        if MACHINERY.fullmatch(member) or (member.startswith("__") and not is_method):
            continue
        if not hasattr(Exception, member) or is_method:
            yield f"{name}.{member}"
        if is_method and (member == "__call__" or not member.startswith("__")):
            yield from arguments(f"{name}.{member}", value)


def python():
    for name in rs.__all__:
        yield name
        item = getattr(rs, name)
        if inspect.isfunction(item) or name in CONSTRUCTED:
            yield from arguments(name, item)
        if inspect.isclass(item):
            yield from members(name, item)
            bases = (base.__name__ for base in item.__mro__[1:])
            yield from (f"{name} is a {base}" for base in bases if base in rs.__all__)
    for name, item in objects().items():
        yield from (f"{name}.{member}" for member in vars(item) if not member.startswith("_"))
        if name not in rs.__all__:
            yield from members(name, type(item))


def command(line):
    """What a command prints, or None if it fails."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            status = main(line.split())
        except SystemExit as stop:
            status = stop.code
    return output.getvalue() if status == 0 else None


def commands():
    for name in ["", *re.findall(r"^ {4}(\w+)", command("--help"), re.MULTILINE)]:
        usage = " ".join(command(f"{name} --help").partition("\n\n")[0].split())
        prefix = f"ringsmith {name}".strip()
        yield prefix
        for flag, choices in re.findall(r"(?<![\w-])(--?[a-z][\w-]*)(?: \{(.*?)\})?", usage):
            yield f"{prefix} {flag}"
            yield from (f"{prefix} {flag} {choice}" for choice in choices.split(",") if choice)
        long_forms = re.findall(r"^  -\w.*?, (--[\w-]+)", command(f"{name} --help"), re.MULTILINE)
        yield from (f"{prefix} {flag}" for flag in long_forms)


def compiles(recipe, stage, *flags):
    with tempfile.TemporaryDirectory() as folder:
        given = f"{RECIPES[recipe]} --target sm_90 --no-cache --emit {stage} {' '.join(flags)}"
        return command(f"compile {recipe} {given} -o {folder}/output") is not None


def recipes():
    return (recipe for recipe in RECIPES if compiles(recipe, "poly"))


def schedules():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "schedule.json")
        for recipe, examples in SCHEDULES.items():
            for schedule in examples:
                path.write_text(json.dumps(schedule))
                if compiles(recipe, "tile", f"--schedule {path}"):
                    entries = {**schedule, "compiler": None}.items()
                    yield from (f"{key} {json.dumps(value)}" for key, value in entries if value)


def key_paths(value, path):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from key_paths(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from key_paths(inner, f"{path}[]")


def descriptions():
    chain = {"n": 64, "bits": [30, 30], "special_bits": [30], "plain_modulus": 257}
    kernels = {
        "gpu": rs.compile("bfv.multiply_relinearize", **chain, target="sm_90"),
        "integers": rs.compile("bigint.multiply", operand_bits=128, target="cpu"),
        "program": objects()["Program"],
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, kernel in kernels.items():
            kernel.save(f"{folder}/bundle")
            yield from key_paths(json.loads(command(f"inspect {folder}/bundle --json")), name)


def native(name):
    """A source tree has links, and an installation has folders."""
    return next(path for part in ("", "bin", "lib") if (path := NATIVE / part / name).exists())


def symbols():
    for library in ("libringsmith.so", "libringsmith_seal.so"):
        table = subprocess.check_output(["nm", "-D", "--defined-only", native(library)], text=True)
        yield from (f"{library} {name}" for name in re.findall(r" (rs_\w+)", table))


def tools():
    for tool in ("ringsmith-opt", "ringsmith-compile", "ringsmith-check"):
        done = subprocess.run([native(tool), "--help"], capture_output=True, text=True, check=False)
        flag = None
        for word in re.findall(
            r"(?:^ +|\[)(--[\w-]+|=[\w-]+)", done.stdout + done.stderr, re.MULTILINE
        ):
            flag = f"{flag.partition('=')[0]}{word}" if word.startswith("=") else word
            if TOOL_FLAGS.fullmatch(flag):
                yield f"{tool} {flag}"


PARTS = (python, commands, recipes, schedules, descriptions, symbols, tools)


def facts(part):
    return {f"{part.__name__}: {fact}" for fact in part()}


@pytest.mark.parametrize("part", PARTS, ids=lambda part: part.__name__)
@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("*/surface.txt")), ids=lambda path: path.parent.name
)
def test_nothing_public_has_gone(path, part):
    then = {line for line in path.read_text().splitlines() if line.startswith(f"{part.__name__}:")}
    now = facts(part)
    assert then
    # An argument may cease to be required, but what could be called must require nothing new.
    assert sorted(fact for fact in then - now if " requires " not in fact) == []
    required = (fact for fact in now - then if " requires " in fact)
    assert sorted(fact for fact in required if fact.partition(" requires ")[0] in then) == []


if __name__ == "__main__":
    sys.stdout.writelines(f"{fact}\n" for part in PARTS for fact in sorted(facts(part)))
