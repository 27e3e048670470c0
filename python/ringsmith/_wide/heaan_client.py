"""Keys, encryption and decryption for HEAAN."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, SupportsIndex

import numpy as np
import numpy.typing as npt

from ringsmith._base.errors import InputError
from ringsmith._base.words import Words
from ringsmith._client import encoding
from ringsmith._wide import host
from ringsmith._wide.integers import Integers, number
from ringsmith._wide.values import Int

if TYPE_CHECKING:
    from ringsmith._wide.heaan import HEAAN

_PLAINTEXT = Integers(64, signed=True)
# Decryption keeps this many bits of a coefficient, which a float can hold.
_DECRYPTED_BITS = 960


class HEAANClient:
    """Holds a secret key. Keys and ciphertexts are arrays of words."""

    def __init__(self, scheme: HEAAN) -> None:
        self._scheme = scheme
        self._secret = host.ternary(scheme.n)

    @functools.cached_property
    def public_key(self) -> Words:
        """An encryption of 0 modulo Q."""
        return self._sample(self._scheme.log_big_q, lambda s: s * 0)

    def relinearization_key(self) -> Words:
        return self._switching_key(lambda s: s.convolve(s, negacyclic=True))

    def rotation_key(self, steps: SupportsIndex) -> Words:
        return self._switching_key(lambda s: s.automorphism(self._scheme._element(steps)))

    def encrypt(self, values: npt.ArrayLike, log_q: int | None = None) -> Words:
        """Up to N/2 complex numbers, under the public key. The other slots are 0."""
        scheme, n = self._scheme, self._scheme.n
        bits = scheme.ciphertext(log_q).bits

        def encrypt(key: Int, m: Int, u: Int, e: Int) -> Int:
            b, a = key.convolve(u, negacyclic=True) + e
            return Int.stack([b + m, a]) % (1 << bits)

        key = scheme.ciphertext(), self.public_key
        m = _PLAINTEXT.array(n), self._encode(values, bits)
        return host.run(encrypt, key, m, host.ternary(n), host.error(2, n))

    def decrypt(
        self, ciphertext: npt.ArrayLike, log_q: int | None = None, log_scale: int | None = None
    ) -> npt.NDArray[np.complex128]:
        """The N/2 slots. The level and the scale default to those of a fresh ciphertext."""
        scheme = self._scheme
        kind = scheme.ciphertext(log_q)
        scale = scheme.log_scale if log_scale is None else log_scale
        centred = Integers(min(kind.bits, _DECRYPTED_BITS), signed=True)

        def decrypt(x: Int, s: Int) -> Int:
            return (x[..., 0, :] + x[..., 1, :].convolve(s, negacyclic=True))._wrap(centred)

        operand = host.batched(kind, ciphertext)
        words = host.run(decrypt, operand, self._secret)
        # A ciphertext's integers are uniform, so some have the top bit of its level.
        width = max(np.ravel(np.array(operand[0].unpack(operand[1]), object))).bit_length()
        if log_q is None and 0 < width < kind.bits:
            raise InputError(f"the ciphertext is not at the top level; pass log_q={width}")
        m = np.array(centred.unpack(words), np.float64)
        m = np.ldexp(m, -number(scale, "log_scale", least=0, most=_DECRYPTED_BITS))
        return np.apply_along_axis(encoding.slots_of_coefficients, -1, m)

    def _switching_key(self, secret: Callable[[Int], Int]) -> Words:
        log_big_q = self._scheme.log_big_q
        return self._sample(2 * log_big_q, lambda s: secret(s) << log_big_q)

    def _sample(self, bits: int, message: Callable[[Int], Int]) -> Words:
        """(m + e - a s, a) modulo 2^bits."""

        def sample(a: Int, s: Int, e: Int) -> Int:
            return Int.stack([(message(s) + e - a.convolve(s, negacyclic=True)) % (1 << bits), a])

        n = self._scheme.n
        return host.run(sample, host.uniform(bits, n), self._secret, host.error(n))

    def _encode(self, values: npt.ArrayLike, log_q: int) -> npt.NDArray[np.int64]:
        scheme = self._scheme
        slots = np.zeros(scheme.n // 2, np.complex128)
        try:
            given = np.atleast_1d(np.asarray(values, np.complex128))
        except (OverflowError, TypeError, ValueError):
            raise InputError("a message is a list of numbers") from None
        if given.ndim > 1 or len(given) > len(slots):
            raise InputError(f"a message has up to {len(slots)} numbers, not {list(given.shape)}")
        limit = 2.0 ** (min(62, log_q - 1) - scheme.log_scale)
        if not (np.abs(given) < limit).all():
            raise InputError(f"at a scale of 2^{scheme.log_scale}, values are below {limit:.3g}")
        slots[: len(given)] = given
        coefficients = np.ldexp(encoding.coefficients_of_slots(slots), scheme.log_scale)
        return np.rint(coefficients).astype(np.int64)[:, np.newaxis]
