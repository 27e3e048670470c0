"""The types of an HE program's values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ringsmith._he import scales
from ringsmith._poly.ring import Ring

if TYPE_CHECKING:
    from ringsmith._he.context import Context


@dataclass(frozen=True, repr=False)
class Type:
    """All that is known of a value before a program runs. A plaintext has one part."""

    context: Context
    limbs: int
    parts: int
    scale: float = 1.0
    correction_factor: int = 1

    @property
    def _ring(self) -> Ring:
        """How an operand is stored."""
        scheme = self.context._operations
        level = scheme.ring._limbs(0, self.limbs)
        if self.parts == 1:
            return scheme.plaintext_type(level)
        return level._in_form(scheme.forms[0]).array(self.parts)

    def _to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "context"}

    def __repr__(self) -> str:
        """The call of the context's method that gives this type."""
        given = [f"limbs={self.limbs}"] if self.limbs != len(self.context.moduli) else []
        if self.context.scheme == "ckks":
            given.append(f"scale={scales.text(self.scale)}")
        if self.correction_factor != 1:
            given.append(f"correction_factor={self.correction_factor}")
        if self.parts > 2:
            given.append(f"parts={self.parts}")
        return f"{'plaintext' if self.parts == 1 else 'ciphertext'}({', '.join(given)})"
