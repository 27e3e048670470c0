"""Writes one function in the `poly` dialect."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ringsmith._errors import CompileError
from ringsmith._locations import Location
from ringsmith._ring import Ring


@dataclass(frozen=True)
class Value:
    name: str
    ring: Ring


class Function:
    """A function under construction.

    With a batch, every type gains a first axis of that extent. Callers never see it, so a program
    written for one operand runs unchanged on many.
    """

    def __init__(self, name: str, inputs: Sequence[Ring], batch: int | None) -> None:
        if len({(ring.n, ring.cyclic) for ring in inputs}) > 1:
            raise CompileError("the rings of one program must agree in N and in being cyclic")
        self.finished = False
        self.arguments = [Value(f"%arg{i}", ring) for i, ring in enumerate(inputs)]
        self._name = re.sub(r"[^A-Za-z0-9_.]+", "_", name).strip("_.") or "program"
        self._batch = () if batch is None else (batch,)
        self._aliases: dict[tuple[object, ...], str] = {}
        self._definitions: list[str] = []
        self._body: list[str] = []
        self._signature = ", ".join(f"{a.name}: {self._type(a.ring)}" for a in self.arguments)

    def pointwise(self, name: str, operands: Sequence[Value], at: Location | None) -> Value:
        ring = operands[0].ring
        return self._append(f"poly.{name} {_names(operands)} : {self._type(ring)}", ring, at)

    def scale(self, operand: Value, factors: Sequence[int], at: Location | None) -> Value:
        ring = operand.ring
        text = f"poly.scale {operand.name} by {list(factors)} : {self._type(ring)}"
        return self._append(text, ring, at)

    def transform(self, name: str, operand: Value, result: Ring, at: Location | None) -> Value:
        return self._convert(f"poly.{name} {operand.name}", operand.ring, result, at)

    def take(self, operand: Value, index: int, axis: int, at: Location | None) -> Value:
        ring = operand.ring
        result = ring._with(axes=ring.axes[:axis] + ring.axes[axis + 1 :])
        text = f"poly.take {operand.name}[{index}] axis {axis + len(self._batch)}"
        return self._convert(text, ring, result, at)

    def stack(self, operands: Sequence[Value], axis: int, at: Location | None) -> Value:
        ring = operands[0].ring
        result = ring._with(axes=ring.axes[axis:]).array(*ring.axes[:axis], len(operands))
        text = f"poly.stack {_names(operands)} axis {axis + len(self._batch)}"
        return self._convert(text, ring, result, at)

    def text(self, results: Sequence[Value]) -> str:
        """The whole module, for a function that returns these values."""
        types = ", ".join(self._type(result.ring) for result in results)
        lines = [
            *self._definitions,
            f'func.func @"{self._name}"({self._signature}) -> ({types}) {{',
            *self._body,
            f"  return {_names(results)} : {types}",
            "}\n",
        ]
        return "\n".join(lines)

    def _convert(self, text: str, source: Ring, result: Ring, at: Location | None) -> Value:
        return self._append(f"{text} : {self._type(source)} -> {self._type(result)}", result, at)

    def _append(self, text: str, ring: Ring, at: Location | None) -> Value:
        result = Value(f"%{len(self._body)}", ring)
        location = f" loc({_string(at.file)}:{at.line}:{at.column})" if at else ""
        self._body.append(f"  {result.name} = {text}{location}")
        return result

    def _type(self, ring: Ring) -> str:
        key = (ring.moduli, ring.roots)
        if key not in self._aliases:
            self._aliases[key] = f"#ring{len(self._aliases) or ''}"
            self._definitions.append(f"{self._aliases[key]} = {_attribute(ring)}")
        axes = "".join(f"{extent}x" for extent in ring.array(*self._batch).axes)
        return f"!poly.{ring.form}<{axes}{self._aliases[key]}>"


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
