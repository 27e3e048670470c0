"""The contexts that a user makes: CKKS, BFV and BGV, from parameters or from a SEAL file."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np
import numpy.typing as npt

from ringsmith._api import fitting, proposal
from ringsmith._api.parameters import Parameters
from ringsmith._base.errors import ParameterError
from ringsmith._base.files import PathName
from ringsmith._circuits import bootstrap_chain
from ringsmith._client.client import Client, new_client
from ringsmith._client.objects import Plaintext, encode_plaintext
from ringsmith._formats import seal_contexts
from ringsmith._he import scales
from ringsmith._he.types import (
    Context,
    Interval,
    Type,
    capacity_bits,
    scheme_of,
    with_chain,
    with_conventions,
)
from ringsmith._schemes.chain_design import Segment, designed
from ringsmith._schemes.chains import Chain
from ringsmith._schemes.conventions import Conventions

_MAX_SCALE_BITS = 120


class ClientContext(Context):
    """A context as a user has it, which also makes clients and plaintexts."""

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
        scheme_of(self)  # Checks the plain modulus.

    def client(self, *, insecure: bool = False) -> Client:
        """Make a new secret key. Parameters below 128-bit security need `insecure=True`."""
        return new_client(self, insecure=insecure)

    def encode(self, values: npt.ArrayLike, kind: Type | None = None) -> Plaintext:
        """Prepare a plaintext argument once, to use it in many calls. It needs no key."""
        kind = self.plaintext() if kind is None else kind
        if not isinstance(kind, Type) or (kind.context, kind.parts) != (self, 1):
            raise ParameterError(f"encode takes a plaintext type of this context, not {kind!r}")
        return encode_plaintext(kind, values)


class CKKS(ClientContext):
    """Approximate arithmetic on N/2 complex numbers. A product uses one prime, last first.

    The scale defaults to 2 to the width of the last data prime. Unless it is to be exact, as for a
    SEAL client, it is lowered a little if it would run away in a long chain.

    With `prime_bits`, each of `bits` is the width of a level, which is made of primes that are no
    wider than that. With 30, programs run in 32-bit words.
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
        prime_bits: int | None = None,
        scale: float | None = None,
        exact_scale: bool = False,
        manual: bool = False,
    ) -> None:
        chain = None
        if prime_bits is not None:
            given = {"n": n, "bits": bits, "moduli": moduli, "special_moduli": special_moduli}
            chain = _designed(Parameters.from_keywords(given), prime_bits, scale, exact_scale)
            bits, moduli, scale = None, chain.moduli, chain.levels[0].scale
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
        top = scales.checked(scale, min(_MAX_SCALE_BITS, capacity_bits(self, len(self.moduli))))
        is_kept = manual or exact_scale or chain
        vars(self)["scale"] = top if is_kept else scales.steady(top, self.moduli)
        if chain:
            vars(self).update(vars(with_chain(self, chain)))

    @classmethod
    def bootstrappable(
        cls, n: int = 65536, levels: int = 13, scale: float = 2.0**40, slots: int | None = None
    ) -> CKKS:
        """Parameters for programs of any depth. An n below 2^16 is not secure, and is for tests.

        levels: how many products in a row fit between two bootstraps.
        slots: a power of two below N/2, for a faster bootstrap.
        """
        chain, special = bootstrap_chain.designed(n, levels, scale, slots)
        context = cls(n, moduli=chain.moduli, special_moduli=special, scale=scale, exact_scale=True)
        fewer = Conventions(slots=0 if slots in {None, context.slots} else int(slots or 0))
        return with_conventions(with_chain(context, chain), fewer)

    @classmethod
    def propose(
        cls,
        function: Callable[..., object],
        *,
        scale: float = 2.0**40,
        slots: int = 1,
        plaintexts: Collection[int] = (),
        arguments: int | None = None,
        intervals: Sequence[Interval] | None = None,
        samples: Sequence[npt.ArrayLike] | npt.ArrayLike | None = None,
        error: float | None = None,
        prime_bits: int | None = None,
    ) -> CKKS:
        """The smallest parameters of 128-bit security under which `function` compiles.

        Its arguments are ciphertexts, but for those at the positions `plaintexts`.

        arguments: how many there are, for a function of `*args`.
        intervals, samples: an interval for each argument, or an array whose values span it. The
            parameters then hold the results, and have special primes for fast and small keys.
        error: the most noise that a result may have. It decides the scale.
        prime_bits: the width of the widest data prime. With 30, programs run in 32-bit words.
        """
        row = 1
        if samples is not None:
            if intervals is not None:
                raise ParameterError("give propose intervals or samples, not both")
            intervals, row = fitting.of_samples(samples, function)
        if intervals is not None and not isinstance(intervals, Sequence | np.ndarray):
            raise ParameterError(
                f"intervals must be a list of pairs (low, high), not {intervals!r}"
            )
        known = None if intervals is None else list(intervals)
        request = proposal.Request.of(function, slots, plaintexts, arguments, known)
        if known is not None:
            request = replace(request, slots=max(slots, row))
            context = fitting.fitted(cls, request, scale, error, prime_bits)
            if error:
                fitting.warn_of_coarse_functions(request, context, error)
            return context
        if error is not None:
            raise ParameterError("an error depends on the values, so give intervals or samples too")
        context = proposal.approximate(cls, request, scale)
        return (
            context
            if prime_bits is None
            else fitting.narrowed(cls, context, request, scale, prime_bits)
        )


class ExactContext(ClientContext):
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
        arguments: int | None = None,
    ) -> ExactContext:
        """The smallest parameters of 128-bit security that leave room for `function`'s noise.

        Its arguments are ciphertexts, but for those at the positions `plaintexts`. For a
        function of `*args`, `arguments` says how many there are.
        """
        request = proposal.Request.of(function, slots, plaintexts, arguments)
        return proposal.exact(cls, request, plain_modulus)


class BFV(ExactContext):
    """Exact arithmetic on N integers, which keeps the modulus and spends its noise budget."""

    scheme = "bfv"


class BGV(ExactContext):
    """Exact arithmetic on N integers, which drops primes to keep the noise small."""

    scheme = "bgv"


def _designed(given: Parameters, prime_bits: int, scale: float | None, exact_scale: bool) -> Chain:
    """A level about as wide as the scale gets the scale at which squares do not drift."""
    if given.n is None or not given.bits:
        raise ParameterError("prime_bits chooses the primes, so give n and bits, and no moduli")
    first, *rest = given.bits
    default = 2.0 ** min(rest[-1] if rest else first // 2, scales.MAX_BITS)
    scale = scales.checked(default if scale is None else scale, _MAX_SCALE_BITS)
    segments = [
        Segment(1, bits, scale if exact_scale or abs(bits - math.log2(scale)) >= 1 else None)
        for bits in given.bits
    ]
    taken = given.special_moduli or ()
    return designed(given.n, segments, scale=scale, prime_bits=prime_bits, taken=taken)


def from_seal(
    parameters: PathName | bytes, *, scale: float | None = None, manual: bool = False
) -> ClientContext:
    """The context of SEAL's EncryptionParameters, given as a path or as bytes.

    They do not hold a CKKS scale, so give the one that the client encodes at. The contexts of
    TenSEAL and Pyfhel are taken too, and have theirs.
    """
    file = seal_contexts.read(parameters)
    stored = file.parameters
    if scale is not None and stored.scheme != "ckks":
        raise ParameterError(f"only CKKS has a scale, but the parameters are for {stored.scheme}")
    approximate = {"scale": file.scale if scale is None else scale, "exact_scale": True}
    own = approximate if stored.scheme == "ckks" else {"plain_modulus": stored.plain_modulus}
    kind: Callable[..., ClientContext] = next(
        c for c in (CKKS, BFV, BGV) if c.scheme == stored.scheme
    )
    context = kind(
        stored.n, moduli=file.moduli, special_moduli=file.special_moduli, manual=manual, **own
    )
    return with_conventions(context, Conventions(scales="fixed")) if file.has_one_scale else context
