"""Microsoft SEAL as an oracle. Residues go in and out through its serialised ciphertexts.

The transforms and the product here treat each limb alone, so each prime gets a context of its own.
"""

import functools
import struct
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import seal

Words = npt.NDArray[np.uint64]
Native: TypeAlias = Any  # an object of SEAL's, which has no annotations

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
        results.append(rows_of(ciphertext, n)[:-1])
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
            result[index][:, limb] = rows_of(x, n)
    return result


@functools.lru_cache(maxsize=8)
def _context(scheme: str, n: int, q: int) -> tuple[Native, Native]:
    context = make_context(make_parameters(scheme, n, [q], 2), whole_chain=False)
    return context, seal.Evaluator(context)


def make_parameters(scheme: str, n: int, moduli: Sequence[int], t: int | None) -> Native:
    parameters = seal.EncryptionParameters(getattr(seal.scheme_type, scheme))
    parameters.set_poly_modulus_degree(n)
    parameters.set_coeff_modulus([seal.Modulus(q) for q in moduli])
    if scheme != "ckks":
        parameters.set_plain_modulus(t)
    return parameters


def make_context(parameters: Native, *, whole_chain: bool = True) -> Native:
    context = seal.SEALContext(parameters, whole_chain, seal.sec_level_type.none)
    assert context.parameters_set(), context.parameter_error_message()
    return context


def record(body: bytes) -> bytes:
    return _HEADER.pack(0xA15E, _HEADER.size, 4, 4, 0, 0, _HEADER.size + len(body)) + body


def array_record(words: Words) -> bytes:
    return record(struct.pack("<Q", words.size) + words.astype("<u8").tobytes())


def ciphertext_file(
    parms_id: Sequence[int], words: Words, *, in_ntt_form: bool, correction_factor: int = 1
) -> bytes:
    parts, limbs, n = words.shape
    metadata = _METADATA.pack(*parms_id, in_ntt_form, parts, n, limbs, 1.0, correction_factor)
    return record(metadata + array_record(words))


def rows_of(ciphertext: Native, n: int) -> Words:
    return np.frombuffer(ciphertext.to_string(), "<u8", offset=_FIRST_RESIDUE).reshape(-1, n)


def _load(context: Native, rows: Words, *, in_ntt_form: bool) -> Native:
    file = ciphertext_file(context.first_parms_id(), rows[:, np.newaxis], in_ntt_form=in_ntt_form)
    ciphertext = seal.Ciphertext()
    ciphertext.load_bytes(context, file)
    return ciphertext
