"""What SEAL files hold."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from ringsmith._base.words import Words

SealScheme = Literal["bfv", "ckks", "bgv"]
Compression = Literal["none", "zlib", "zstd"]


@dataclass(frozen=True, kw_only=True, eq=False)
class SealObject:
    """How an object was stored, or is to be. An answer should echo its request."""

    version: tuple[int, int] = field(default=(4, 4), compare=False)
    compression: Compression = field(default="none", compare=False)


@dataclass(frozen=True)
class SealParameters(SealObject):
    """The last of two or more moduli is the special prime.

    Ciphertexts and plaintexts do not depend on the special prime, so it may be 0 if it is unknown.
    """

    scheme: SealScheme
    n: int
    moduli: tuple[int, ...]
    plain_modulus: int = 0

    @property
    def key_shape(self) -> tuple[int, int, int, int]:
        return len(self.moduli) - 1, 2, len(self.moduli), self.n


@dataclass(frozen=True, eq=False)
class SealCiphertext(SealObject):
    residues: Words  # [parts, L, N], where L tells the level
    is_ntt: bool
    scale: float = 1.0
    correction_factor: int = 1


@dataclass(frozen=True, eq=False)
class SealPlaintext(SealObject):
    residues: Words  # [L, N] in NTT form, or up to N coefficients modulo the plain modulus
    scale: float = 1.0

    @property
    def is_ntt(self) -> bool:
        return self.residues.ndim == 2


@dataclass(frozen=True, eq=False)
class SealRelinKey(SealObject):
    residues: Words  # [L, 2, L + 1, N]


@dataclass(frozen=True, eq=False)
class SealGaloisKeys(SealObject, Mapping[int, Words]):
    """Maps each Galois element to its key, [L, 2, L + 1, N]."""

    residues: Mapping[int, Words]

    def __getitem__(self, element: int) -> Words:
        return self.residues[element]

    def __iter__(self) -> Iterator[int]:
        return iter(self.residues)

    def __len__(self) -> int:
        return len(self.residues)
