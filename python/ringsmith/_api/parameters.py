"""The parameters of a recipe as a user gives them, and the chain of moduli that they describe."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from ringsmith._base.errors import ParameterError
from ringsmith._base.files import PathName
from ringsmith._formats import seal_contexts
from ringsmith._poly.ring import FORMS, Form, Ring, integers, pick_primes, with_limbs

_LISTS = ("moduli", "bits", "special_moduli", "special_bits", "roots", "to_moduli")
_COUNTS = ("n", "plain_modulus", "limbs", "parts", "batch")
# The parameters that only the recipes on integers take.
WIDE = ("operand_bits", "log_q", "log_big_q", "index", "modulus")
_IN_SEAL_FILE = ("n", "moduli", "bits", "special_moduli", "special_bits", "plain_modulus")


@dataclass(frozen=True)
class Primes:
    data: Ring  # all the data primes
    level: Ring  # the primes that the operands have
    special_moduli: tuple[int, ...]
    plain_modulus: int | None
    scheme: str | None = None  # if a SEAL file names it


@dataclass(frozen=True)
class Parameters:
    """A parameter is None unless it was given. With `as_flags`, messages spell it as a flag."""

    seal_parameters: PathName | bytes | None = None
    n: int | None = None
    moduli: Sequence[int] | None = None
    bits: Sequence[int] | None = None
    special_moduli: Sequence[int] | None = None
    special_bits: Sequence[int] | None = None
    plain_modulus: int | None = None
    limbs: int | None = None
    steps: int | None = None
    parts: int | None = None
    to_moduli: Sequence[int] | None = None
    roots: Sequence[int] | None = None
    cyclic: bool | None = None
    form: Form | None = None
    batch: int | None = None
    operand_bits: int | None = None
    log_q: int | None = None
    log_big_q: int | None = None
    index: int | None = None
    modulus: int | None = None
    as_flags: bool = False

    @staticmethod
    def from_keywords(keywords: Mapping[str, object]) -> Parameters:
        values = {name: _checked(name, value) for name, value in keywords.items()}
        for exact, widths in (("moduli", "bits"), ("special_moduli", "special_bits")):
            if values.get(exact) is not None and values.get(widths) is not None:
                raise ParameterError(f"give {exact} or {widths}, not both")
        return Parameters(**values)

    def spell(self, name: str) -> str:
        return f"--{name.replace('_', '-')}" if self.as_flags else name

    def first_of(self, names: Iterable[str]) -> str | None:
        """The spelling of the first of these parameters that was given."""
        return next((self.spell(n) for n in names if getattr(self, n) is not None), None)

    def missing(self, what: str, *names: str) -> ParameterError:
        return ParameterError(f"{what} needs {' or '.join(map(self.spell, names))}")

    def chain(self, what: str) -> Primes:
        """Choose and check the moduli for the program named `what`."""
        if option := self.first_of(WIDE):
            raise ParameterError(f"{what} does not take {option}")
        if self.seal_parameters is not None:
            return self._from_seal(what, self.seal_parameters)
        if self.n is None:
            raise self.missing(what, "n", "seal_parameters")
        if self.moduli is None and self.bits is None:
            raise self.missing(what, "moduli", "bits")
        bits, special_bits = self.bits or (), self.special_bits or ()
        taken = [*(self.moduli or ()), *(self.special_moduli or ())]
        picked = pick_primes(self.n, [*bits, *special_bits], taken)
        moduli = self.moduli or picked[: len(bits)]
        special = tuple(self.special_moduli or picked[len(bits) :])
        data = Ring(self.n, moduli, roots=self.roots, cyclic=bool(self.cyclic))
        if special:
            Ring(self.n, special, cyclic=data.cyclic)
        if repeated := set(special) & set(moduli):
            raise ParameterError(f"modulus {min(repeated)} is repeated as a special modulus")
        limbs = self.limbs or len(moduli)
        if limbs > len(moduli):
            raise ParameterError(
                f"{self.spell('limbs')} is at most {len(moduli)}, the number of data primes, "
                f"not {limbs}"
            )
        return Primes(data, with_limbs(data, 0, limbs), special, self.plain_modulus)

    def _from_seal(self, what: str, file: PathName | bytes) -> Primes:
        if option := self.first_of(_IN_SEAL_FILE):
            raise ParameterError(
                f"{self.spell('seal_parameters')} gives the degree and all the moduli, "
                f"so {option} is not used"
            )
        context = seal_contexts.read(file)
        stored = context.parameters
        spelled_out = replace(
            self,
            seal_parameters=None,
            n=stored.n,
            moduli=context.moduli,
            special_moduli=context.special_moduli,
            plain_modulus=stored.plain_modulus or None,
        )
        return replace(spelled_out.chain(what), scheme=stored.scheme)


NAMES = tuple(field.name for field in fields(Parameters) if field.name != "as_flags")


def _checked(name: str, value: Any) -> Any:  # noqa: ANN401
    if name not in NAMES:
        raise ParameterError(f"{name} is not a parameter; those of a recipe are {', '.join(NAMES)}")
    if value is None:
        return None
    if name in _LISTS:
        return integers(value, name)
    if name in _COUNTS or name in ("steps", *WIDE):
        try:
            value = operator.index(value)
        except TypeError:
            raise ParameterError(f"{name} must be an integer, not {value!r}") from None
    if name in _COUNTS and value < 1:
        raise ParameterError(f"{name} must be at least 1, not {value}")
    if name == "form" and value not in tuple(FORMS):
        raise ParameterError(f"form must be 'coeff' or 'eval', not {value!r}")
    if name == "cyclic":
        return bool(value) or None
    return bytes(value) if isinstance(value, bytearray | memoryview) else value
