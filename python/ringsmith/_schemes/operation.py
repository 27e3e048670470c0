"""What a bundle remembers of its HE operation: the `metadata` of its description."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

from ringsmith._base.errors import BundleError
from ringsmith._poly.ring import Form
from ringsmith._schemes.rlwe import SchemeName

# Bundles outlive releases. A new key may be added freely; a change of meaning needs a new version.
_VERSION = 1

Role = Literal["ciphertext", "plaintext", "relin_key", "galois_key"]


@dataclass(frozen=True)
class SchemeOperation:
    scheme: SchemeName
    operation: str  # the second half of the recipe's name
    n: int
    moduli: list[int]  # all the data primes
    special_moduli: list[int]
    plain_modulus: int | None
    limbs: int  # of the input ciphertexts
    form: Form
    inputs: list[Role]
    steps: int | None
    galois_element: int | None

    def to_metadata(self) -> dict[str, object]:
        return {"version": _VERSION, **asdict(self)}

    @staticmethod
    def from_metadata(metadata: Mapping[str, Any] | None) -> SchemeOperation | None:
        """None for a bundle that was not compiled from a scheme's recipe."""
        if not metadata or "scheme" not in metadata:
            return None
        if metadata.get("version") != _VERSION:
            raise BundleError(
                f"the bundle's metadata is of version {metadata.get('version')}, "
                f"but this Ringsmith reads version {_VERSION}"
            )
        try:
            return SchemeOperation(
                **{field.name: metadata[field.name] for field in fields(SchemeOperation)}
            )
        except KeyError as error:
            raise BundleError(f"the bundle is damaged: its metadata lacks {error}") from None
