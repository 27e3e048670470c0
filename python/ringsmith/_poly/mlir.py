"""Writes a function, and those that it calls, in the `poly` dialect."""

from __future__ import annotations

import itertools
import math
import os
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from ringsmith._base import limits
from ringsmith._base.errors import CompileError
from ringsmith._base.locations import Location
from ringsmith._poly.ring import Ring


@dataclass(frozen=True, eq=False)
class Value:
    name: str
    ring: Ring
    batched: bool
    body: Body


@dataclass(eq=False, repr=False)
class Body:
    """The inside of one `func.func`. A value that it takes from a caller becomes a parameter."""

    name: str
    parameters: list[Value] = field(default_factory=list)
    captured: dict[Value, Value] = field(default_factory=dict)  # the parameter of each such value
    operations: list[str] = field(default_factory=list)
    locations: list[str] = field(default_factory=list)
    has_returned: bool = False

    def parameter(self, ring: Ring, *, batched: bool) -> Value:
        self.parameters.append(Value(f"%arg{len(self.parameters)}", ring, batched, self))
        return self.parameters[-1]

    def own(self, value: Value) -> Value:
        if value.body is self:
            return value
        if value not in self.captured:
            self.captured[visible(value)] = self.parameter(value.ring, batched=value.batched)
        return self.captured[value]


@dataclass(frozen=True)
class Callee:
    """A private function. The results that it did not compute are its caller's values."""

    symbol: str
    body: Body
    results: Sequence[Value]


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
        self._body = Body(name)  # the one that is being written
        self.arguments = [
            self._body.parameter(ring, batched=batch is not None and i not in shared)
            for i, ring in enumerate(inputs)
        ]
        self._batch = () if batch is None else (batch,)
        self._locate = locate
        self._aliases: dict[tuple[object, ...], str] = {}
        self._definitions: list[str] = []
        self._repeated: set[Value] = set()  # the arguments that may be of a smaller degree
        self._symbols: dict[object, str] = {None: symbol(name)}  # by what the function does
        self._callees: list[str] = []  # the lines of their text
        for argument in self.arguments:
            self._type(argument)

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
            self._repeated.add(operands[0])
        operands = [self._body.own(operand) for operand in operands]
        batched = any(operand.batched for operand in operands)
        if batched:
            operands = [self._over_batch(operand) for operand in operands]
        if axis is not None:
            details += f" axis {axis + batched}"
        return self._append(name, operands, details, result, batched=batched)

    def callee(
        self, name: str, operands: Sequence[Value], write: Callable[[list[Value]], Sequence[Value]]
    ) -> Callee:
        """The function that `write` makes of parameters like the operands. Equal ones are one."""
        caller, self._body = self._body, Body(name)
        body = self._body
        try:
            results = write([body.parameter(x.ring, batched=x.batched) for x in operands])
        finally:
            self._body, body.has_returned = caller, True
        if not (returned := _computed(body, results)):
            return Callee("", body, results)
        key = name, self._signature(body, returned), *body.operations, _names(returned)
        if key not in self._symbols:
            taken = set(self._symbols.values())
            names = (symbol(f"{name}.{i}" if i > 1 else name) for i in itertools.count(1))
            self._symbols[key] = next(each for each in names if each not in taken)
            self._callees += self._lines(f"private {self._symbols[key]}", body, returned)
        return Callee(self._symbols[key], body, results)

    def call(self, callee: Callee, operands: Sequence[Value]) -> list[Value]:
        """The operands are of the types that the callee was made for."""
        body, new = self._body, {}
        if returned := _computed(callee.body, callee.results):
            inputs = [body.own(x) for x in (*operands, *callee.body.captured)]
            name = f"%{len(body.operations)}"
            new = {x: Value(f"{name}#{i}", x.ring, x.batched, body) for i, x in enumerate(returned)}
            types = f"({self._types(inputs)}) -> ({self._types(returned)})"
            self._write(f"{name}:{len(new)} = call {callee.symbol}({_names(inputs)}) : {types}")
        return [new.get(result, result) for result in callee.results]

    def text(self, results: Sequence[Value]) -> str:
        """The whole module, for a function that returns these values."""
        rings = [value.ring for value in self.arguments if value not in self._repeated]
        if len({(ring.n, ring.cyclic) for ring in rings}) > 1:
            raise CompileError("the rings of one program must agree in N and in being cyclic")
        main = self._lines(self._symbols[None], self._body, list(map(visible, results)))
        return "\n".join([*self._definitions, *self._callees, *main, ""])

    def _lines(self, head: str, body: Body, results: Sequence[Value]) -> list[str]:
        return [
            f"func.func {head}{self._signature(body, results)} {{",
            *(f"  {text}{at}" for text, at in zip(body.operations, body.locations, strict=True)),
            f"  return {_names(results)} : {self._types(results)}",
            "}",
        ]

    def _signature(self, body: Body, results: Sequence[Value]) -> str:
        parameters = ", ".join(f"{x.name}: {self._type(x)}" for x in body.parameters)
        return f"({parameters}) -> ({self._types(results)})"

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
        body = self._body
        result = Value(f"%{len(body.operations)}", ring or operands[0].ring, batched, body)
        # Only the operands of a join differ in type.
        types = self._types(operands if name == "join_limbs" else operands[:1])
        if ring:
            types += f" -> {self._type(result)}"
        self._write(f"{result.name} = poly.{name} {_names(operands)}{details} : {types}")
        return result

    def _write(self, operation: str) -> None:
        if len(self._callees) + len(self._body.operations) >= limits.OPERATIONS:
            raise CompileError(
                f"a program has at most {limits.OPERATIONS} operations on polynomials; loops are "
                "unrolled, so put repeated work on a leading axis or in a ringsmith.subroutine, "
                "or compile it in parts"
            )
        self._body.operations.append(operation)
        self._body.locations.append(location(self._locate()))

    def _types(self, values: Sequence[Value]) -> str:
        return ", ".join(map(self._type, values))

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


def visible(value: Value) -> Value:
    if value.body.has_returned:
        raise CompileError(
            f"cannot use a polynomial that {value.body.name} computed but did not return; "
            "a subroutine returns polynomials alone, or in tuples, lists and dictionaries"
        )
    return value


def _computed(body: Body, results: Sequence[Value]) -> list[Value]:
    return list(dict.fromkeys(result for result in results if result.body is body))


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
