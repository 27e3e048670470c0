"""HE schemes, one module each, as ordinary functions of polynomials. The compiler knows none."""

from ringsmith._schemes.bfv import BFVScheme
from ringsmith._schemes.bgv import BGVScheme
from ringsmith._schemes.ckks import CKKSScheme
from ringsmith._schemes.rlwe import Scheme

__all__ = ["SCHEMES", "Scheme"]

SCHEMES: dict[str, type[Scheme]] = {
    scheme.name: scheme for scheme in (BFVScheme, BGVScheme, CKKSScheme)
}
