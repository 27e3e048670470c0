"""Microsoft SEAL as an oracle. Residues go in and out through its serialised ciphertexts.

Every operation here treats each limb alone, so each prime gets a context of its own.
"""

import functools
import struct
from typing import Any

import numpy as np
import numpy.typing as npt
import seal

Words = npt.NDArray[np.uint64]

MAX_BITS = 60
_MAX_POLYNOMIALS = 16
_HEADER = struct.Struct("<HBBBBHQ")
_METADATA = struct.Struct("<4QB3QdQ")
_FIRST_RESIDUE = 2 * _HEADER.size + _METADATA.size + 8


def primes(n: int, bits: list[int]) -> list[int]:
    return [modulus.value() for modulus in seal.CoeffModulus.Create(n, bits)]


def transform(rows: Words, q: int, *, inverse: bool) -> Words:
    """The negacyclic NTT of each row, or its inverse."""
    n = rows.shape[-1]
    context, evaluator = _context("ckks", n, q)
    apply = evaluator.transform_from_ntt_inplace if inverse else evaluator.transform_to_ntt_inplace
    results = []
    for start in range(0, len(rows), _MAX_POLYNOMIALS - 1):
        # SEAL refuses a ciphertext that is zero beyond its first polynomial, hence the ones.
        padded = np.vstack([rows[start : start + _MAX_POLYNOMIALS - 1], np.ones(n, np.uint64)])
        ciphertext = _load(context, padded, in_ntt_form=inverse)
        apply(ciphertext)
        results.append(_residues(ciphertext, n)[:-1])
    return np.vstack(results)


def multiply(scheme: str, a: Words, b: Words, moduli: tuple[int, ...], form: str) -> Words:
    """`Evaluator::multiply` on ciphertexts [..., 2, L, N]. It raises if c1 and c2 come out zero."""
    *batch, _, limbs, n = a.shape
    result = np.empty((*batch, 3, limbs, n), np.uint64)
    for limb, q in enumerate(moduli):
        context, evaluator = _context(scheme, n, q)
        for index in np.ndindex(*batch):
            # Loading a BGV ciphertext in coefficient form transforms it.
            x, y = (_load(context, c[index][:, limb], in_ntt_form=form == "eval") for c in (a, b))
            evaluator.multiply_inplace(x, y)
            if form == "coeff":
                evaluator.transform_from_ntt_inplace(x)
            result[index][:, limb] = _residues(x, n)
    return result


@functools.lru_cache(maxsize=8)
def _context(scheme: str, n: int, q: int) -> tuple[Any, Any]:
    parameters = seal.EncryptionParameters(getattr(seal.scheme_type, scheme))
    parameters.set_poly_modulus_degree(n)
    parameters.set_coeff_modulus([seal.Modulus(q)])
    if scheme == "bgv":
        parameters.set_plain_modulus(2)
    context = seal.SEALContext(parameters, False, seal.sec_level_type.none)
    assert context.parameters_set(), context.parameter_error_message()
    return context, seal.Evaluator(context)


def _record(body: bytes) -> bytes:
    return _HEADER.pack(0xA15E, _HEADER.size, 4, 4, 0, 0, _HEADER.size + len(body)) + body


def _load(context: Any, rows: Words, *, in_ntt_form: bool) -> Any:  # noqa: ANN401
    polynomials, n = rows.shape
    metadata = _METADATA.pack(*context.first_parms_id(), in_ntt_form, polynomials, n, 1, 1.0, 1)
    array = _record(struct.pack("<Q", rows.size) + rows.astype("<u8").tobytes())
    ciphertext = seal.Ciphertext()
    ciphertext.load_bytes(context, _record(metadata + array))
    return ciphertext


def _residues(ciphertext: Any, n: int) -> Words:  # noqa: ANN401
    return np.frombuffer(ciphertext.to_string(), "<u8", offset=_FIRST_RESIDUE).reshape(-1, n)
