"""Writes a kernel as C source, with CMake files. Only checked names and numbers become code."""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ringsmith._api.program import Program, constants_of
from ringsmith._base.errors import InputError, ParameterError
from ringsmith._base.version import VERSION
from ringsmith._formats import seal_operands
from ringsmith._formats.seal_files import SealParameters
from ringsmith._formats.seal_operands import seal_parameters_of
from ringsmith._he.interface import interface_of, key_name
from ringsmith._runtime.bare_kernel import bundle_of
from ringsmith._serving.kernel import Kernel, operation_of

SHARED_FILE = "CMakeLists.txt"  # the same for all programs

_NAME = re.compile(r"[A-Za-z](?:_?[A-Za-z0-9])*", re.ASCII)  # C++ reserves a double underscore
_LONGEST_NAME = 64
# NAME.h would hide a header of one of these names from all who use the program.
_HEADERS = re.compile(
    r"ringsmith(_seal|_interop)?|assert|complex|ctype|errno|features|fenv|float|inttypes|limits"
    r"|locale|math|memory|pthread|sched|search|setjmp|signal|std\w+|strings?|threads|time|unistd"
    r"|wchar"
)
_FORMS = {"coeff": "coefficient form", "eval": "evaluation form"}
_WORDS_IN_A_LINE = 4


@dataclass(frozen=True)
class _Operand:
    label: str
    bits: int
    shape: tuple[int, ...]
    note: str
    same_as: str | None  # the label of an earlier operand of the same type


def name_from(stem: str) -> str:
    """The C name that is nearest to a file's."""
    letters = unicodedata.normalize("NFKD", stem).encode("ascii", "ignore").decode()
    name = "_".join(re.findall(r"[A-Za-z0-9]+", letters))[: _LONGEST_NAME // 2].rstrip("_")
    return name if _is_usable(name) else f"program_{name}".rstrip("_")


def files(kernel: Kernel, name: str) -> dict[str, str]:
    """The text of each file, by its name."""
    if not _is_usable(name):
        raise ParameterError(
            f"{name!r} cannot name a program in C: give up to {_LONGEST_NAME} letters, digits and "
            "single underscores that start with a letter, and are not rs or a system header's name"
        )
    # Importing Jinja2 takes as long as a small command does.
    import jinja2  # noqa: PLC0415

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("ringsmith"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    # In ASCII and within quotes, no text can end or continue the line of its comment.
    environment.filters |= {"quoted": lambda text: json.dumps(str(text)), "words": _words}
    description = kernel.description
    own = constants_of(kernel).by_this_cpu() if isinstance(kernel, Program) else []
    constants = [words.tobytes() for words in own]
    operands = _operands(kernel, len(constants))
    inputs = [operand for operand in operands if operand.label.startswith("input")]
    outputs = operands[len(inputs) :]
    parameters = [f"const {name}_program *program"]
    parameters += [f"const {name}_{operand.label} *{operand.label}" for operand in inputs]
    parameters += [f"{name}_{operand.label} *{operand.label}" for operand in outputs]
    facts = {
        "name": name,
        "title": description.get("name"),
        "target": description.get("target"),
        "version": VERSION,
        "bundle": bundle_of(kernel).data,
        "inputs": inputs,
        "constants": constants,
        "outputs": outputs,
        "parameters": ",\n    ".join(parameters),
        "seal": _seal_parameters(kernel),
        "numbers": dict(_numbers(kernel)) if isinstance(kernel, Program) else {},
    }
    templates = {f"{name}.{kind}": f"export.{kind}.j2" for kind in ("h", "c", "cmake")}
    templates[SHARED_FILE] = f"{SHARED_FILE}.j2"
    return {file: environment.get_template(t).render(facts) for file, t in templates.items()}


def _is_usable(name: str) -> bool:
    is_taken = _HEADERS.fullmatch(name) or name.partition("_")[0].lower() == "rs"
    return bool(_NAME.fullmatch(name)) and len(name) <= _LONGEST_NAME and not is_taken


def _operands(kernel: Kernel, constant_count: int) -> list[_Operand]:
    bundle, description = bundle_of(kernel), kernel.description
    given = bundle.inputs[: len(bundle.inputs) - constant_count]
    labels: dict[object, str] = {}
    roles = _roles(kernel) if isinstance(kernel, Program) else {}
    operands = []
    for side, group in (("input", given), ("output", bundle.outputs)):
        for i, (operand, facts) in enumerate(zip(group, description[f"{side}s"], strict=False)):
            label, note = f"{side}{i}", _FORMS.get(facts.get("form"), "")
            note = roles.get(label, note)
            first = labels.setdefault((operand, note), label)
            same_as = first if first != label else None
            operands.append(
                _Operand(label, 8 * operand.word.itemsize, operand.shape, note, same_as)
            )
    return operands


def _roles(program: Program) -> dict[str, str]:
    """What the operands of an HE program are, by their labels."""
    keys = [key_name(program.context, key.element) for key in interface_of(program).keys]
    inputs = [*map(repr, program.inputs), *(f"the key for {name}" for name in keys)]
    return {
        f"{side}{i}": role
        for side, roles in (("input", inputs), ("output", map(repr, program.results)))
        for i, role in enumerate(roles)
    }


def _numbers(program: Program) -> Iterator[tuple[str, str]]:
    """The name and the C literal of what a server must know beside the operands' words."""
    for side, kinds in (("INPUT", program.inputs), ("OUTPUT", program.results)):
        for i, kind in enumerate(kinds):
            if program.context.scheme == "ckks":
                yield f"{side}{i}_SCALE", repr(float(kind.scale))
            elif program.context.scheme == "bgv":
                yield f"{side}{i}_CORRECTION_FACTOR", f"{kind.correction_factor:d}u"
    for i, key in enumerate(interface_of(program).keys, len(program.inputs)):
        yield f"INPUT{i}_GALOIS_ELEMENT", f"{key.element:d}u"


def _seal_parameters(kernel: Kernel) -> SealParameters | None:
    if isinstance(kernel, Program):
        return seal_parameters_of(kernel.context) if kernel.context.conventions.are_seals else None
    if (operation := operation_of(kernel)) is None:
        return None
    try:
        given = seal_operands.parameters(operation)
    except InputError:
        return None
    if given.scheme not in {"bfv", "bgv", "ckks"}:
        raise ValueError(given.scheme)
    moduli = tuple(map(int, given.moduli))
    return SealParameters(given.scheme, int(given.n), moduli, int(given.plain_modulus))


def _words(data: bytes) -> str:
    """Bytes as 64-bit literals, which a C compiler reads several times faster than single bytes."""
    words = np.frombuffer(data + bytes(-len(data) % 8), "<u8").tolist()
    lines = (words[i : i + _WORDS_IN_A_LINE] for i in range(0, len(words), _WORDS_IN_A_LINE))
    return "\n".join(f"  {', '.join(map(hex, line))}," for line in lines)
