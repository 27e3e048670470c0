"""A scheme with its parameters."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar

from ringsmith._api.parameters import Parameters
from ringsmith._base.errors import ParameterError
from ringsmith._base.files import PathName
from ringsmith._base.numbers import is_prime
from ringsmith._formats import seal_files
from ringsmith._he import scales, security
from ringsmith._he.types import Type
from ringsmith._poly.ring import Ring
from ringsmith._schemes import SCHEMES, Scheme

if TYPE_CHECKING:
    import numpy.typing as npt

    from ringsmith._client.client import Client
    from ringsmith._client.objects import Plaintext

_MAX_SCALE_BITS = 120


@dataclass(frozen=True, init=False, repr=False)
class Context:
    """What CKKS, BFV and BGV share. Contexts with equal parameters are interchangeable."""

    scheme: ClassVar[seal_files.Scheme]

    n: int
    moduli: tuple[int, ...]
    special_moduli: tuple[int, ...]
    plain_modulus: int  # 0 in CKKS
    scale: float = field(compare=False)  # of a fresh CKKS ciphertext
    manual: bool = field(compare=False)

    def _initialise(self, manual: bool, **keywords: object) -> None:
        chain = Parameters.from_keywords(keywords).chain(type(self).__name__)
        vars(self).update(
            n=chain.data.n,
            moduli=chain.data.moduli,
            special_moduli=chain.special_moduli,
            plain_modulus=chain.plain_modulus or 0,
            scale=1.0,
            manual=bool(manual),
        )
        _ = self._operations  # which checks the plain modulus

    @property
    def slots(self) -> int:
        """How many numbers a ciphertext holds."""
        return self.n // 2 if self.scheme == "ckks" else self.n

    @property
    def security(self) -> int | None:
        """128, 192 or 256 bits by the Homomorphic Encryption Standard, or None for less."""
        return security.level(self.n, self._bits)

    def ciphertext(
        self,
        *,
        limbs: int | None = None,
        scale: float | None = None,
        correction_factor: int = 1,
        parts: int = 2,
    ) -> Type:
        """The type of an encrypted argument. The defaults are those of a fresh ciphertext."""
        t, factor = self.plain_modulus, _integer(correction_factor, "correction_factor")
        if factor != 1 and not (self.scheme == "bgv" and math.gcd(factor, t) == 1):
            raise ParameterError("only BGV has a correction factor, a unit of the plain modulus")
        if _integer(parts, "parts") not in {2, 3}:
            raise ParameterError(f"a ciphertext has 2 or 3 parts, not {parts}")
        plain = self._type(limbs, scale)
        return replace(plain, parts=int(parts), correction_factor=factor % t if t else 1)

    def plaintext(self, *, limbs: int | None = None, scale: float | None = None) -> Type:
        """The type of an argument that is not encrypted, and may change from call to call."""
        if limbs is not None and self.scheme != "ckks":
            raise ParameterError("only a CKKS plaintext has limbs; others serve every level")
        return self._type(limbs, scale)

    def client(self, *, insecure: bool = False) -> Client:
        """Make a new secret key. Parameters below 128-bit security need `insecure=True`."""
        from ringsmith._client.client import Client  # noqa: PLC0415 - it is built on this module

        return Client._generate(self, insecure=insecure)

    def encode(self, values: npt.ArrayLike, kind: Type | None = None) -> Plaintext:
        """Prepare a plaintext argument once, to use it in many calls. It needs no key."""
        from ringsmith._client.objects import Plaintext  # noqa: PLC0415 - as above

        kind = self.plaintext() if kind is None else kind
        if not isinstance(kind, Type) or (kind.context, kind.parts) != (self, 1):
            raise ParameterError(f"encode takes a plaintext type of this context, not {kind!r}")
        return Plaintext._encode(kind, values)

    def _stored_type(self, stored: Mapping[str, Any]) -> Type:
        limbs, scale = stored["limbs"], stored["scale"] if self.scheme == "ckks" else None
        if stored["parts"] == 1:
            return self._type(limbs, scale)
        factor, parts = stored["correction_factor"], stored["parts"]
        return self.ciphertext(limbs=limbs, scale=scale, correction_factor=factor, parts=parts)

    def _type(self, limbs: int | None, scale: float | None) -> Type:
        count = len(self.moduli) if limbs is None else _integer(limbs, "limbs")
        if not 1 <= count <= len(self.moduli):
            raise ParameterError(f"limbs must be from 1 to {len(self.moduli)}, not {limbs}")
        if scale is None:
            return Type(self, count, 1, self._scale_at(count))
        if self.scheme != "ckks":
            raise ParameterError("only CKKS has a scale")
        return Type(self, count, 1, scales.checked(scale, self._capacity(count)))

    def _scale_at(self, limbs: int) -> float:
        return self._ladder[limbs - 1] if self.scheme == "ckks" else 1.0

    @functools.cached_property
    def _ladder(self) -> list[float]:
        return scales.ladder(self.scale, self.moduli)

    def _capacity(self, limbs: int) -> float:
        """log2 of Q / 2, the largest size of a coefficient with this many limbs."""
        return sum(map(math.log2, self.moduli[:limbs])) - 1

    @property
    def _bits(self) -> int:
        return math.prod(self.moduli + self.special_moduli).bit_length()

    @functools.cached_property
    def _operations(self) -> Scheme:
        ring = Ring(self.n, self.moduli)
        return SCHEMES[self.scheme](ring, self.special_moduli, self.plain_modulus or None)

    @property
    def _seal_parameters(self) -> seal_files.Parameters:
        special = self.special_moduli[0] if len(self.special_moduli) == 1 else 0
        return seal_files.Parameters(
            self.scheme, self.n, (*self.moduli, special), self.plain_modulus
        )

    def _spares_monomials(self, limbs: int) -> bool:
        """SEAL centres no monomial that multiplies coefficients, if every prime exceeds t."""
        return (
            self.manual and self.scheme == "bfv" and min(self.moduli[:limbs]) > self.plain_modulus
        )

    def _require_slots(self) -> None:
        t = self.plain_modulus
        if t and not (t % (2 * self.n) == 1 and is_prime(t)):
            raise ParameterError(
                f"slots need a plain modulus that is prime and 1 modulo 2N = {2 * self.n}, "
                f"which {t} is not; ringsmith.primes({max(self.n, 32768)}, [20]) finds one"
            )

    def _to_json(self) -> dict[str, Any]:
        own = "scale" if self.scheme == "ckks" else "plain_modulus"
        names = ("scheme", "n", "moduli", "special_moduli", own, "manual")
        return {name: getattr(self, name) for name in names}

    @staticmethod
    def _from_json(stored: Mapping[str, Any]) -> Context:
        keywords = {**stored, "exact_scale": True} if "scale" in stored else dict(stored)
        return _CLASSES[keywords.pop("scheme")](**keywords)

    def __repr__(self) -> str:
        bits, special = ([q.bit_length() for q in x] for x in (self.moduli, self.special_moduli))
        t = self.plain_modulus
        own = f"plain_modulus={t}" if t else f"scale={scales.text(self.scale)}"
        return f"{type(self).__name__}(n={self.n}, bits={bits}, special_bits={special}, {own})"


class CKKS(Context):
    """Approximate arithmetic on N/2 complex numbers. A product uses one prime, last first.

    The scale defaults to 2 to the width of the last data prime. Unless it is to be exact, as for a
    SEAL client, it is lowered a little if it would run away in a long chain.
    """

    scheme = "ckks"

    def __init__(
        self,
        n: int,
        *,
        bits: Sequence[int] | None = None,
        special_bits: Sequence[int] | None = None,
        moduli: Sequence[int] | None = None,
        special_moduli: Sequence[int] | None = None,
        scale: float | None = None,
        exact_scale: bool = False,
        manual: bool = False,
    ) -> None:
        self._initialise(
            manual,
            n=n,
            bits=bits,
            special_bits=special_bits,
            moduli=moduli,
            special_moduli=special_moduli,
        )
        if scale is None:
            width = self.moduli[-1].bit_length()
            scale = 2.0 ** (width if len(self.moduli) > 1 else width // 2)
        top = scales.checked(scale, min(_MAX_SCALE_BITS, self._capacity(len(self.moduli))))
        vars(self)["scale"] = top if manual or exact_scale else scales.steady(top, self.moduli)

    @classmethod
    def propose(
        cls,
        function: Callable[..., object],
        *,
        scale: float = 2.0**40,
        slots: int = 1,
        plaintexts: Collection[int] = (),
    ) -> CKKS:
        """The smallest parameters of 128-bit security under which `function` compiles.

        Its arguments are ciphertexts, but for those at the positions `plaintexts`.
        """
        from ringsmith._api import proposal  # noqa: PLC0415 - it is built on this module

        return proposal.approximate(cls, function, scale, slots, plaintexts)


class ExactContext(Context):
    """Arithmetic on N integers modulo the plain modulus, in two rows."""

    def __init__(
        self,
        n: int,
        *,
        bits: Sequence[int] | None = None,
        special_bits: Sequence[int] | None = None,
        moduli: Sequence[int] | None = None,
        special_moduli: Sequence[int] | None = None,
        plain_modulus: int | None = None,
        manual: bool = False,
    ) -> None:
        if plain_modulus is None:
            raise ParameterError(f"{type(self).__name__} needs plain_modulus, such as 65537")
        self._initialise(
            manual,
            n=n,
            bits=bits,
            special_bits=special_bits,
            moduli=moduli,
            special_moduli=special_moduli,
            plain_modulus=plain_modulus,
        )

    @classmethod
    def propose(
        cls,
        function: Callable[..., object],
        *,
        plain_modulus: int = 65537,
        slots: int = 1,
        plaintexts: Collection[int] = (),
    ) -> ExactContext:
        """The smallest parameters of 128-bit security that leave room for `function`'s noise.

        Its arguments are ciphertexts, but for those at the positions `plaintexts`.
        """
        from ringsmith._api import proposal  # noqa: PLC0415 - it is built on this module

        return proposal.exact(cls, function, plain_modulus, slots, plaintexts)


class BFV(ExactContext):
    """Exact arithmetic on N integers, which keeps the modulus and spends its noise budget."""

    scheme = "bfv"


class BGV(ExactContext):
    """Exact arithmetic on N integers, which drops primes to keep the noise small."""

    scheme = "bgv"


_CLASSES: dict[str, Callable[..., Context]] = {kind.scheme: kind for kind in (CKKS, BFV, BGV)}


def from_seal(
    parameters: PathName | bytes, *, scale: float | None = None, manual: bool = False
) -> Context:
    """The context of SEAL's EncryptionParameters, given as a path or as bytes.

    They do not hold a CKKS scale, so give the one that the client encodes at.
    """
    chain = Parameters.from_keywords({"seal_parameters": parameters}).chain("from_seal")
    if scale is not None and chain.scheme != "ckks":
        raise ParameterError(f"only CKKS has a scale, but the parameters are for {chain.scheme}")
    approximate = {"scale": scale, "exact_scale": True}
    own = approximate if chain.scheme == "ckks" else {"plain_modulus": chain.plain_modulus}
    return _CLASSES[str(chain.scheme)](
        chain.data.n,
        moduli=chain.data.moduli,
        special_moduli=chain.special_moduli,
        manual=manual,
        **own,
    )


def _integer(value: int, name: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise ParameterError(f"{name} must be an integer, not {value!r}") from None
