"""The level that each CKKS value will have, worked out before any scale is chosen.

A value's level is its place in the chain once any rescaling that is due has been done.
Levels go below 1 in a program that is too deep, which tells how many more it needs.
"""

from ringsmith._he.graph import needed
from ringsmith._he.recording import Recording, Value
from ringsmith._he.types import Type, chain_of, has_extra_prime, level_of, scale_at

PRODUCTS = frozenset({"multiply", "multiply_constant", "matrix"})
_RESCALE_FIRST = frozenset(
    {"galois", "sum", "rescale", "mod_switch", "lowest_level", "enter", "leave"}
)


class Levels:
    """Counts levels when they are first asked for, so the graph may still be growing."""

    def __init__(self) -> None:
        self._levels: dict[Value, int] = {}
        self._due: set[Value] = set()

    def __call__(self, value: Value) -> int:
        for each in needed([value], known=self._levels):
            self._levels[each], due = self._counted(each)
            if due:
                self._due.add(each)
        return self._levels[value]

    def _counted(self, value: Value) -> tuple[int, bool]:
        """The level, and whether a rescaling is due."""
        if value.operation == "input":
            kind = value.recorder.inputs[value.detail]
            return level_of(kind) - looks_due(kind), looks_due(kind)
        if value.operation == "bootstrap":
            spare = value.detail.spare if value.detail else 0
            return chain_of(value.recorder.context).fresh - spare, False
        level = min(self._levels[x] for x in value.operands)
        if value.operation in PRODUCTS:
            return level - 1, True
        due = all(x in self._due for x in value.operands if self._levels[x] == level)
        if value.operation == "mod_switch" and not due:
            level -= 1
        return level, due and value.operation not in _RESCALE_FIRST


def spent(value: Value) -> int:
    """The most levels that an operation takes."""
    return value.operation in PRODUCTS or value.operation == "mod_switch"


def looks_due(kind: Type) -> bool:
    """Whether a value whose scale the user chose is taken for a product that awaits rescaling."""
    usual = scale_at(kind.context, kind.limbs)
    divisor = kind.context.moduli[-1] if has_extra_prime(kind) else kind.context.scale
    return level_of(kind) > 1 and kind.scale > usual * divisor**0.5


def lowest(recording: Recording) -> int:
    return min(map(Levels(), recording.results))
