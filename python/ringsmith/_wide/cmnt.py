"""CMNT: homomorphic encryption of bits over the integers. It is a toy, with 42 bits of security."""

from __future__ import annotations

import functools
import math
import secrets
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from ringsmith._base import pickling
from ringsmith._base.numbers import is_prime
from ringsmith._base.words import Words
from ringsmith._wide import host
from ringsmith._wide.integers import Integers, number
from ringsmith._wide.values import Int

# The toy parameters of Coron, Mandal, Naccache and Tibouchi.
_SECURITY = 42  # lambda, and the bits of each factor b of an encryption
_KEY_NOISE_BITS = 16  # rho
_SECRET_BITS = 1088  # eta
_CIPHERTEXT_BITS = 160_000  # gamma
_KEY_PAIRS = 12  # beta
_NOISE_BITS = 4 * _SECURITY  # rho'
# The width of the prime factors of q0, which must be at least lambda.
_FACTOR_BITS = 256
_SMALL_PRIMES = math.prod(filter(is_prime, range(2000)))


@dataclass(frozen=True, repr=False)
class CMNT:
    """The operations under one public modulus x0, for tracing. Not secure: see the manual.

    A ciphertext is an integer modulo x0, whose centred remainder modulo the secret has the parity
    of the message. Any axes are a batch.
    """

    x0: int

    def __post_init__(self) -> None:
        number(self.x0, "x0", least=2)

    @staticmethod
    def client(bits: int = _CIPHERTEXT_BITS) -> CMNTClient:
        """Make keys for ciphertexts of about this many bits. `client.scheme` has their x0."""
        return CMNTClient(number(bits, "bits", least=2 * _SECRET_BITS, most=1 << 20))

    def ciphertext(self) -> Integers:
        return Integers(below=self.x0)

    def add(self, a: Int, b: Int) -> Int:
        """The exclusive or of the messages."""
        return (a + b) % self.x0

    def multiply(self, a: Int, b: Int) -> Int:
        """The conjunction of the messages."""
        return a * b % self.x0

    def key_products(self, key: Int) -> Int:
        """x[0, i] x[1, j] for all i and j, which every encryption needs."""
        return self.multiply(key[0, :, None], key[1])

    def encrypt(self, m: Int, r: Int, b: Int, products: Int) -> Int:
        """With a noise r, and a random factor in b for each of the key's products."""
        return (m + 2 * r + 2 * (b * products).sum(-1).sum(-1)) % self.x0

    def __getstate__(self) -> pickling.State:
        return pickling.stamped(x0=self.x0)

    def __setstate__(self, state: pickling.State) -> None:
        vars(self).update(pickling.fields(state, "x0"))


class CMNTClient:
    """Holds the secret prime p, of which x0 is a multiple. Ciphertexts are arrays of words."""

    def __init__(self, bits: int) -> None:
        self._p = p = _random_prime(_SECRET_BITS)
        q0 = _rough(bits - _SECRET_BITS)
        self.scheme = CMNT(q0 * p)

        def near_multiple() -> int:
            noise = secrets.randbelow((2 << _KEY_NOISE_BITS) - 1) + 1 - (1 << _KEY_NOISE_BITS)
            return (p * secrets.randbelow(q0) + noise) % self.scheme.x0

        pairs = [[near_multiple() for _ in range(_KEY_PAIRS)] for _ in range(2)]
        self.public_key = self._key_type.pack(pairs)

    @functools.cached_property
    def key_products(self) -> Words:
        return host.run(self.scheme.key_products, (self._key_type, self.public_key))

    def encrypt(self, bits: npt.ArrayLike) -> Words:
        """One bit, or an array of them."""
        return host.run(self.scheme.encrypt, *self._encryption(bits))

    def decrypt(self, ciphertext: npt.ArrayLike) -> npt.NDArray[np.uint64]:
        p = self._p
        kind, words = host.batched(self.scheme.ciphertext(), ciphertext)
        numbers = np.array(kind.unpack(words), dtype=object)
        return np.array(((numbers + p // 2) % p - p // 2) % 2, np.uint64)

    def __reduce__(self) -> tuple[object, ...]:
        """This class has no public name, so a pickle asks for the smallest client to fill in."""
        state = pickling.stamped(scheme=self.scheme, p=self._p, public_key=self.public_key)
        return CMNT.client, (2 * _SECRET_BITS,), state

    def __setstate__(self, state: pickling.State) -> None:
        stored = pickling.fields(state, "scheme", "p", "public_key")
        self.scheme, self._p, self.public_key = stored.values()

    @property
    def _key_type(self) -> Integers:
        return self.scheme.ciphertext().array(2, _KEY_PAIRS)

    def _encryption(self, bits: npt.ArrayLike) -> list[host.Operand]:
        """The operands of CMNT.encrypt."""
        m = host.bits(bits)
        return [
            (host.BIT.array(*m.shape), m[..., np.newaxis]),
            host.uniform(_NOISE_BITS + 1, *m.shape, signed=True),
            host.uniform(_SECURITY, *m.shape, _KEY_PAIRS, _KEY_PAIRS),
            (self.scheme.ciphertext().array(_KEY_PAIRS, _KEY_PAIRS), self.key_products),
        ]


def _random_prime(bits: int) -> int:
    """A random number that passes Miller and Rabin's test is all but surely prime."""
    while True:
        candidate = secrets.randbits(bits) | 1 << bits - 1 | 1
        # The test's cache must not keep a secret.
        if math.gcd(candidate, _SMALL_PRIMES) == 1 and is_prime.__wrapped__(candidate):
            return candidate


def _rough(bits: int) -> int:
    """A product of distinct large primes, with `bits` bits or one fewer."""
    product = 1
    while bits - product.bit_length() >= 2 * _FACTOR_BITS:
        product = math.lcm(product, _random_prime(_FACTOR_BITS))
    return product * _random_prime(bits - product.bit_length())
