"""The keys to and from the sparse secret of bootstrapping.

They have even elements, which no automorphism has. Each is an ordinary key of a smaller context:
one digit, and only as many special primes as the lowest modulus needs. Only the key to the sparse
secret is encrypted under it, and its security rests on that small modulus.
"""

import functools
import math

from ringsmith._base.errors import ParameterError
from ringsmith._he import security
from ringsmith._he.stored_types import context_from_json
from ringsmith._he.types import Context, chain_of, modulus_bits, with_conventions
from ringsmith._schemes.conventions import Conventions

WEIGHT = 32  # the sparse secret's nonzero coefficients
TO_SPARSE = 2
_MARGIN = 16  # of the special modulus over the lowest one


def from_sparse(galois: int) -> int:
    """The element of the key from the sparse secret's s(X^g) to the dense secret."""
    return 4 * galois


def galois_of(element: int) -> int:
    return element // 4


def is_sparse(element: int) -> bool:
    return element > 0 and element % 2 == 0


def exists(context: Context, element: int) -> bool:
    is_known = element == TO_SPARSE or element in range(4, 8 * context.n, 8)
    return is_known and chain_of(context).can_bootstrap


def key_context(context: Context, element: int) -> Context:
    """The context whose primes the key for this element has."""
    if not exists(context, element):
        return context
    return _smaller(context, 1 if element == TO_SPARSE else chain_of(context).top)


def require_security(context: Context) -> None:
    """A context may come from a file, and the sparse secret must be as safe as it claims to be."""
    bits = modulus_bits(key_context(context, TO_SPARSE))
    is_safe = context.n >= security.LEAST_SPARSE_DEGREE and bits <= security.MAX_SPARSE_BITS
    if context.security and not is_safe:
        raise ParameterError(
            f"a key of {bits} bits under the sparse secret is not known to be secure at "
            f"N = {context.n}; make the context by CKKS.bootstrappable, with n of at least "
            f"{security.LEAST_SPARSE_DEGREE}"
        )


@functools.lru_cache(maxsize=16)
def _smaller(context: Context, level: int) -> Context:
    chain, special = chain_of(context), context.special_moduli
    wanted = _MARGIN * math.prod(chain.primes(1))
    count = next((i for i in range(len(special)) if math.prod(special[:i]) > wanted), len(special))
    moduli = {"moduli": chain.primes(level), "special_moduli": special[:count]}
    smaller = context_from_json({"scheme": "ckks", "n": context.n, "scale": 1.0, **moduli})
    return with_conventions(smaller, Conventions(digit_size=chain.limbs(level)))
