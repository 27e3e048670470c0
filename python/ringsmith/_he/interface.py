"""What a bundle remembers of its HE program: the `program` of its description's `metadata`.

The operands of the bundle are the function's arguments, then the keys, then the constants.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np

from ringsmith._base import threads
from ringsmith._base.errors import BundleError, Error
from ringsmith._driver.compiler import Source
from ringsmith._he import embedding, expanders, sparse_keys, stored_constants
from ringsmith._he.graph import Call, Constant, Node
from ringsmith._he.stored_types import (
    context_from_json,
    context_to_json,
    type_from_json,
    type_to_json,
)
from ringsmith._he.types import (
    Context,
    Interval,
    Type,
    chain_of,
    has_narrow_words,
    ring_of,
    scheme_at,
    scheme_of,
    span_of,
)
from ringsmith._poly.ring import Ring, with_limbs
from ringsmith._schemes import rlwe

# Bundles outlive releases. A new key may be added freely; a change of meaning needs a new version.
_VERSION = 2  # In version 1 every key had all the limbs.
RELINEARIZATION = 0  # stands where a Galois element would, for the key from s^2 to s


@dataclass(frozen=True)
class Key:
    element: int
    line: str | None  # the first line of the program that needs the key, as `file:line`
    limbs: int  # how many of the data primes, from the first, cover each level that it is used on


@dataclass(frozen=True)
class Line:
    """What a source line computes last, and what the whole line takes."""

    line: str  # as `file:line`
    interval: Interval | None
    limbs: int
    scale_bits: float | None
    error: float | None
    headroom_bits: float  # by which the CKKS values, or else the noise, may yet grow
    keys: list[str]
    transforms: int  # an estimate, in NTTs of one limb
    bootstraps: int = 0


@dataclass(frozen=True)
class Analysis:
    """What the passes have found out about a program."""

    results: list[Type]  # with their intervals, errors and noise
    lines: list[Line]
    noise_growth: list[list[float]]  # as `budget.growth` gives it


@dataclass(frozen=True)
class Interface:
    context: Context
    inputs: list[Type]
    results: list[Type]
    packed: bool  # whether a call returns a tuple even of one result
    keys: list[Key]
    constants: list[Constant]
    depth: int
    operations: Mapping[str, int]
    noise_budget: int | None
    lines: list[Line]
    noise_growth: list[list[float]]
    is_complex: bool  # whether its results may be complex even for real arguments

    @property
    def operand_types(self) -> list[Ring]:
        return [
            *(ring_of(kind) for kind in self.inputs),
            *(key_operand_type(self.context, key.element, key.limbs) for key in self.keys),
            *(constant_type(self.context, constant) for constant in self.constants),
        ]

    def source(self, text: str, name: str) -> Source:
        """The program with all that its bundle holds beside the code."""
        data = tuple(threads.mapped(stored_constants.section, self.constants))
        storage = "u32" if has_narrow_words(self.context) else "u64"
        return Source(
            text,
            name,
            self.to_metadata(),
            constants=data,
            expanders=self.expanders(),
            storage=storage,
        )

    def expanders(self) -> tuple[Source, ...]:
        t = self.context.plain_modulus
        return expanders.sources(
            (constant_type(self.context, c), t or float(np.abs(c.values).max()) * float(c.scale))
            for c in self.constants
            if c.limbs is not None
        )

    def to_metadata(self) -> dict[str, object]:
        keys = [{"name": key_name(self.context, key.element), **asdict(key)} for key in self.keys]
        return {
            "program": {
                "version": _VERSION,
                "context": context_to_json(self.context),
                "inputs": [type_to_json(kind) for kind in self.inputs],
                "results": [type_to_json(kind) for kind in self.results],
                "packed": self.packed,
                "keys": keys,
                "constants": list(map(stored_constants.to_json, self.constants)),
                "depth": self.depth,
                "operations": dict(self.operations),
                "noise_budget": self.noise_budget,
                "lines": [asdict(line) for line in self.lines],
                "noise_growth": self.noise_growth,
                "complex": self.is_complex,
            }
        }

    @staticmethod
    def from_metadata(metadata: Mapping[str, Any], constants: Sequence[memoryview]) -> Interface:
        """`constants` are the bundle's sections of that kind."""
        data = iter(constants)
        try:
            stored = metadata["program"]
            if stored["version"] not in range(1, _VERSION + 1):
                raise BundleError(
                    f"the bundle's program is of version {stored['version']}, "
                    f"but this Ringsmith reads versions up to {_VERSION}"
                )
            context = context_from_json(stored["context"])
            found = [stored_constants.read(constant, data) for constant in stored["constants"]]
            return Interface(
                context,
                [type_from_json(context, kind) for kind in stored["inputs"]],
                [type_from_json(context, kind) for kind in stored["results"]],
                stored["packed"],
                [_key(context, key) for key in stored["keys"]],
                found,
                stored["depth"],
                stored["operations"],
                stored["noise_budget"],
                [line_from_json(line) for line in stored.get("lines", [])],
                [[float(bits) for bits in row] for row in stored.get("noise_growth", [])],
                bool(stored.get("complex", any(np.iscomplexobj(c.values) for c in found))),
            )
        except BundleError:
            raise
        except (Error, LookupError, TypeError, ValueError, zlib.error) as error:
            raise BundleError(f"the bundle's program is damaged: {error!r}") from None


class BareProgram:
    """The part of a `Program` by which the lower layers know one."""

    _interface: Interface


def interface_of(program: BareProgram) -> Interface:
    return program._interface  # noqa: SLF001


def constant_type(context: Context, constant: Constant) -> Ring:
    scheme = scheme_of(context)
    if constant.limbs is None:
        return scheme.plaintext_type(scheme.ring).array(*constant.shape[:-1])
    special = scheme_at(context, constant.limbs).special_moduli if constant.extended else ()
    chain = chain_of(context)
    moduli = chain.primes(chain.level(constant.limbs)) + special
    ring = Ring(context.n, moduli)
    if constant.degree:
        ring = stored_constants.subring(ring, constant.degree)
    return ring.eval.array(*constant.shape[:-1])


def key_type(context: Context, limbs: int) -> Ring:
    """The type of a key for ciphertexts of up to this many limbs."""
    scheme = scheme_of(context)
    return replace(scheme, ring=with_limbs(scheme.ring, 0, limbs)).key_type


def key_operand_type(context: Context, element: int, limbs: int) -> Ring:
    own = sparse_keys.key_context(context, element)
    return key_type(own, operand_limbs(own, limbs))


def operand_limbs(context: Context, limbs: int) -> int:
    """The length of the operand that holds a key of this many limbs.

    C callers pass bare pointers to SEAL's keys, and to whole ones from release 0.1.0. Neither
    exists for a designed chain.
    """
    return limbs if chain_of(context).has_scales else len(context.moduli)


def keys_of(node: Node) -> Iterator[int]:
    """The Galois elements of the keys that a node uses."""
    if node.operation == "relinearize":
        yield RELINEARIZATION
    elif node.operation == "galois":
        yield node.detail
    elif node.operation == "matrix":
        babies, giants = node.detail.elements(node.type.context.n)
        yield from (element for element in babies + giants if element != 1)
    elif isinstance(node.detail, Call):
        yield from {element for inner in node.detail.circuit.nodes for element in keys_of(inner)}
    elif node.operation == "mod_raise":
        yield sparse_keys.TO_SPARSE
        yield from map(sparse_keys.from_sparse, node.detail.elements(node.type.context.n)[0])


def key_limbs(node: Node, element: int) -> int:
    """How long one of the node's keys must be."""
    if node.operation == "mod_raise":
        return len(sparse_keys.key_context(node.type.context, element).moduli)
    return int(span_of(node.operands[0].type).stop)


def key_name(context: Context, element: int) -> str:
    """What the key is for."""
    if element == RELINEARIZATION:
        return "relinearization"
    if element == sparse_keys.TO_SPARSE:
        return "the sparse secret"
    if sparse_keys.is_sparse(element):
        galois = sparse_keys.galois_of(element)
        return "leaving the sparse secret" + f", with {key_name(context, galois)}" * (galois != 1)
    if element == rlwe.conjugation_element(context.n):
        return "conjugation"
    steps, conjugates = embedding.motion(context.n, element, context.conventions.generator)
    return f"rotation by {steps}" + " with conjugation" * conjugates


def _key(context: Context, stored: Mapping[str, Any]) -> Key:
    limbs = stored.get("limbs", len(context.moduli))
    return Key(int(stored["element"]), stored["line"], int(limbs))


def line_from_json(stored: Mapping[str, Any]) -> Line:
    return Line(
        **{field.name: stored[field.name] for field in fields(Line) if field.name in stored}
    )
