"""Writes one function in the `poly` dialect."""

import math
import os
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from ringsmith._base import limits
from ringsmith._base.errors import CompileError
from ringsmith._base.locations import Location
from ringsmith._poly.ring import Ring


@dataclass(frozen=True)
class Value:
    name: str
    ring: Ring
    batched: bool


class Function:
    """A function under construction.

    With a batch, every input but the `shared` ones gains a first axis of that extent, and so does
    whatever depends on one. Callers never see it, so a program written for one operand runs
    unchanged on many. `locate` gives the user's line that is running.
    """

    def __init__(
        self,
        name: str,
        inputs: Sequence[Ring],
        batch: int | None,
        shared: Collection[int],
        locate: Callable[[], Location | None],
    ) -> None:
        self.finished = False
        self.arguments = [
            Value(f"%arg{i}", ring, batch is not None and i not in shared)
            for i, ring in enumerate(inputs)
        ]
        self._name = symbol(name)
        self._batch = () if batch is None else (batch,)
        self._locate = locate
        self._aliases: dict[tuple[object, ...], str] = {}
        self._definitions: list[str] = []
        self._body: list[str] = []
        self._repeated: set[str] = set()  # the arguments that may be of a smaller degree
        self._signature = ", ".join(f"{a.name}: {self._type(a)}" for a in self.arguments)

    def operation(
        self,
        name: str,
        operands: Sequence[Value],
        details: str = "",
        *,
        axis: int | None = None,
        result: Ring | None = None,
    ) -> Value:
        """Append `poly.name`. Without a `result`, it has the one type of its operands."""
        if name == "repeat":
            self._repeated.add(operands[0].name)
        batched = any(operand.batched for operand in operands)
        if batched:
            operands = [self._over_batch(operand) for operand in operands]
        if axis is not None:
            details += f" axis {axis + batched}"
        return self._append(name, operands, details, result, batched=batched)

    def text(self, results: Sequence[Value]) -> str:
        """The whole module, for a function that returns these values."""
        rings = [value.ring for value in self.arguments if value.name not in self._repeated]
        if len({(ring.n, ring.cyclic) for ring in rings}) > 1:
            raise CompileError("the rings of one program must agree in N and in being cyclic")
        types = ", ".join(map(self._type, results))
        lines = [
            *self._definitions,
            f"func.func {self._name}({self._signature}) -> ({types}) {{",
            *self._body,
            f"  return {_names(results)} : {types}",
            "}\n",
        ]
        return "\n".join(lines)

    def _over_batch(self, value: Value) -> Value:
        if value.batched:
            return value
        return self._append("broadcast", [value], " axis 0", value.ring, batched=True)

    def _append(
        self,
        name: str,
        operands: Sequence[Value],
        details: str,
        ring: Ring | None,
        *,
        batched: bool,
    ) -> Value:
        if len(self._body) == limits.OPERATIONS:
            raise CompileError(
                f"a program has at most {limits.OPERATIONS} operations on polynomials; loops are "
                "unrolled, so put repeated work on a leading axis, or compile it in parts"
            )
        result = Value(f"%{len(self._body)}", ring or operands[0].ring, batched)
        # Only the operands of a join differ in type.
        types = ", ".join(map(self._type, operands if name == "join_limbs" else operands[:1]))
        if ring:
            types += f" -> {self._type(result)}"
        text = f"poly.{name} {_names(operands)}{details} : {types}{location(self._locate())}"
        self._body.append(f"  {result.name} = {text}")
        return result

    def _type(self, value: Value) -> str:
        ring = value.ring.array(*self._batch) if value.batched else value.ring
        if math.prod(ring.shape) > limits.RESIDUES:
            raise CompileError(
                f"an array holds at most {limits.RESIDUES} residues, "
                f"so its shape cannot be {list(ring.shape)}"
            )
        key = (ring.n, ring.moduli, ring.roots)
        if key not in self._aliases:
            self._aliases[key] = f"#ring{len(self._aliases) or ''}"
            self._definitions.append(f"{self._aliases[key]} = {_attribute(ring)}")
        axes = "".join(f"{extent}x" for extent in ring.axes)
        return f"!poly.{ring.form}<{axes}{self._aliases[key]}>"


def symbol(name: str) -> str:
    return '@"' + (re.sub(r"[^A-Za-z0-9_.]+", "_", name).strip("_.") or "program") + '"'


def location(at: Location | None) -> str:
    return f" loc({_string(at.file)}:{at.line}:{at.column})" if at else ""


def _attribute(ring: Ring) -> str:
    fields = [f"n = {ring.n}", f"moduli = {list(ring.moduli)}"]
    if ring.roots:
        fields.append(f"roots = {list(ring.roots)}")
    if ring.cyclic:
        fields.append("cyclic")
    return f"#poly.ring<{', '.join(fields)}>"


def _names(values: Sequence[Value]) -> str:
    return ", ".join(value.name for value in values)


def _string(text: str) -> str:
    escaped = re.sub(rb'[^ -~]|["\\]', lambda match: b"\\%02X" % match[0][0], os.fsencode(text))
    return f'"{escaped.decode()}"'
