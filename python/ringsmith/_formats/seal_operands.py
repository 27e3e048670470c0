"""Reads a SEAL file as one input of an HE operation, and says how it does not fit."""

from dataclasses import replace

import numpy as np

from ringsmith._base.errors import InputError
from ringsmith._formats import seal_files
from ringsmith._formats.format import naming
from ringsmith._formats.seal_files import (
    SealCiphertext,
    SealParameters,
    SealPlaintext,
    SealRelinKey,
)
from ringsmith._he.types import Context
from ringsmith._poly.ring import FORMS, Form
from ringsmith._schemes.operation import Role, SchemeOperation

Loaded = SealCiphertext | SealPlaintext | SealRelinKey  # the last stands for any key

_UNKNOWN_SPECIAL_PRIME = 0


def parameters(operation: SchemeOperation) -> SealParameters:
    if operation.scheme != "ckks" and operation.plain_modulus is None:
        raise InputError(
            "a SEAL file can be read only if the plain modulus is known; "
            "compile with the plain modulus or with the SEAL parameters"
        )
    return seal_parameters_of(operation)


def seal_parameters_of(chain: Context | SchemeOperation) -> SealParameters:
    """SEAL has one special prime. With any other number, only its keys cannot be read."""
    special = chain.special_moduli
    moduli = (*chain.moduli, special[0] if len(special) == 1 else _UNKNOWN_SPECIAL_PRIME)
    return SealParameters(chain.scheme, chain.n, moduli, chain.plain_modulus or 0)


def read(
    data: bytes, name: str, operation: SchemeOperation, role: Role, shape: tuple[int, ...]
) -> Loaded:
    """`shape` is that of the kernel's operand."""
    with naming(name):
        if role in {"relin_key", "galois_key"}:
            return _key(data, operation)
        if len(shape) > (3 if role == "ciphertext" else 2):
            raise InputError(f"a SEAL file holds one {role}, but the kernel takes a batch")
        if role == "ciphertext":
            return _ciphertext(data, operation, parts=shape[0])
        return _plaintext(data, operation)


def _ciphertext(data: bytes, operation: SchemeOperation, parts: int) -> SealCiphertext:
    ciphertext = seal_files.read_ciphertext(data, parameters(operation))
    found, limbs, _ = ciphertext.residues.shape
    _check_level("ciphertext", limbs, operation)
    if found != parts:
        raise InputError(f"the ciphertext has {found} parts, but the kernel takes {parts}")
    form: Form = "eval" if ciphertext.is_ntt else "coeff"
    if form != operation.form:
        remedy = f"; compile with the form {form}" if operation.scheme == "bgv" else ""
        raise InputError(
            f"the ciphertext is in {FORMS[form]} form, "
            f"but the kernel takes {FORMS[operation.form]} form{remedy}"
        )
    return ciphertext


def _plaintext(data: bytes, operation: SchemeOperation) -> SealPlaintext:
    plaintext = seal_files.read_plaintext(data, parameters(operation))
    if plaintext.is_ntt != (operation.scheme == "ckks"):
        forms = ["evaluation", "coefficient"]
        found, wanted = forms if plaintext.is_ntt else forms[::-1]
        raise InputError(f"the plaintext is in {found} form, but the kernel takes {wanted} form")
    if plaintext.is_ntt:
        _check_level("plaintext", len(plaintext.residues), operation)
        return plaintext
    padded = np.zeros((1, operation.n), np.uint64)
    padded[0, : len(plaintext.residues)] = plaintext.residues
    return replace(plaintext, residues=padded)


def _key(data: bytes, operation: SchemeOperation) -> SealRelinKey:
    if len(operation.special_moduli) != 1:
        raise InputError(
            f"SEAL's keys have one special prime, but the kernel takes a hybrid key with "
            f"{len(operation.special_moduli)}, as an array"
        )
    stored, g = parameters(operation), operation.galois_element
    if g is None:
        return seal_files.read_relin_key(data, stored)
    try:
        keys = seal_files.read_galois_keys(data, stored, [] if g == 1 else [g])
    except seal_files.MissingKeyError as error:
        use = (
            "conjugation"
            if operation.steps is None
            else f"a rotation with steps = {operation.steps}"
        )
        raise InputError(f"{error}, which {use} needs") from None
    # A rotation by no steps does not read its key.
    return SealRelinKey(np.zeros(stored.key_shape, np.uint64) if g == 1 else keys[g])


def _check_level(what: str, limbs: int, operation: SchemeOperation) -> None:
    if limbs != operation.limbs:
        raise InputError(
            f"the {what} is at the wrong level: it has {limbs} of the {len(operation.moduli)} "
            f"limbs, but the kernel was compiled for {operation.limbs}"
        )
