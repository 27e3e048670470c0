"""Writes one function in the `wide` dialect."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ringsmith._base import limits
from ringsmith._base.errors import CompileError
from ringsmith._base.locations import Location
from ringsmith._poly import mlir
from ringsmith._wide.integers import Integers


@dataclass(frozen=True)
class WideValue:
    name: str
    type: Integers


class WideFunction:
    """A function under construction. `locate` gives the user's line that is running."""

    def __init__(
        self, name: str, inputs: Sequence[Integers], locate: Callable[[], Location | None]
    ) -> None:
        self.finished = False
        self.arguments = [WideValue(f"%arg{i}", kind) for i, kind in enumerate(inputs)]
        self._name, self._locate = name, locate
        self._aliases: dict[str, str] = {}
        self._body: list[str] = []

    def operation(
        self, name: str, operands: Sequence[WideValue], details: str, result: Integers
    ) -> WideValue:
        if len(self._body) == limits.OPERATIONS:
            raise CompileError(f"a program has at most {limits.OPERATIONS} operations on integers")
        value = WideValue(f"%{len(self._body)}", result)
        types = f"({self._types(operands)}) -> " if operands else ""
        text = f"wide.{name} {_names(operands)}{details} : {types}{self._type(result)}"
        self._body.append(f"  {value.name} = {text}{mlir.location(self._locate())}")
        return value

    def text(self, results: Sequence[WideValue]) -> str:
        signature = ", ".join(f"{a.name}: {self._type(a.type)}" for a in self.arguments)
        lines = [
            f"func.func {mlir.symbol(self._name)}({signature}) -> ({self._types(results)}) {{",
            *self._body,
            f"  return {_names(results)} : {self._types(results)}",
            "}\n",
        ]
        return "\n".join([*(f"{name} = {text}" for text, name in self._aliases.items()), *lines])

    def _type(self, kind: Integers) -> str:
        axes = "".join(f"{extent}x" for extent in kind.axes)
        text = f"!wide.int<{axes}{'s' if kind.signed else 'u'}{kind.bits}"
        if not kind.below:
            return text + ">"
        # A limit can have thousands of digits, so it is spelled once.
        return self._aliases.setdefault(f"{text} below {kind.below:#x}>", f"!t{len(self._aliases)}")

    def _types(self, values: Sequence[WideValue]) -> str:
        return ", ".join(self._type(value.type) for value in values)


def _names(values: Sequence[WideValue]) -> str:
    return ", ".join(value.name for value in values)
