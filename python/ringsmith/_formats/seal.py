"""SEAL's files, as the arguments, keys and results of a program."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ringsmith._base.errors import InputError
from ringsmith._base.words import Words
from ringsmith._client import conversions, encoding
from ringsmith._formats import seal_files
from ringsmith._formats.format import Format, Received
from ringsmith._formats.seal_files import SealParameters
from ringsmith._formats.seal_operands import seal_parameters_of
from ringsmith._he.interface import RELINEARIZATION
from ringsmith._he.types import Context, Type, scheme_of
from ringsmith._poly.ring import FORMS


class Seal(Format):
    name = "SEAL"

    def recognises(self, start: bytes) -> bool:
        return seal_files.is_seal(start)

    def ciphertext(self, data: bytes, wanted: Type) -> Received:
        context = wanted.context
        parameters = _parameters(context)
        file = seal_files.read_ciphertext(data, parameters)
        form = scheme_of(context).forms[0]
        if file.is_ntt != (form == "eval") and context.scheme != "bfv":
            raise InputError(f"it is not in {FORMS[form]} form, as SEAL's are from version 4.1")

        def answer(kind: Type, residues: Words) -> bytes:
            """In the request's version and compression, and in the form that SEAL decrypts."""
            result = replace(file, residues=residues, is_ntt=form == "eval")
            result = replace(result, scale=kind.scale, correction_factor=kind.correction_factor)
            return seal_files.write_ciphertext(result, parameters)

        parts, limbs, _ = file.residues.shape
        kind = Type(context, limbs, parts, file.scale, file.correction_factor)
        words = conversions.in_own_form(kind, file.residues, "eval" if file.is_ntt else "coeff")
        return Received(kind, words, answer)

    def plaintext(self, data: bytes, wanted: Type) -> tuple[Type, Words]:
        context = wanted.context
        file = seal_files.read_plaintext(data, _parameters(context))
        if file.is_ntt != (context.scheme == "ckks"):
            raise InputError("it is not in the form that SEAL's encoder gives a plaintext")
        if file.is_ntt:
            return Type(context, len(file.residues), 1, file.scale), file.residues
        coefficients = np.pad(file.residues, (0, context.n - len(file.residues)))
        return wanted, encoding.signed(context, coefficients)

    def keys(self, data: bytes, context: Context, elements: Collection[int]) -> dict[int, Words]:
        parameters = _parameters_of_keys(context)
        if not seal_files.holds_galois_keys(data):
            return {RELINEARIZATION: seal_files.read_relin_key(data, parameters).residues}
        try:
            rotations = set(elements) - {RELINEARIZATION}
            return dict(seal_files.read_galois_keys(data, parameters, rotations))
        except seal_files.MissingKeyError:  # Another file may hold the rest.
            return dict(seal_files.read_galois_keys(data, parameters))

    def key_elements(self, data: bytes, context: Context) -> set[int]:
        if not seal_files.holds_galois_keys(data):
            return set(self.keys(data, context, [RELINEARIZATION]))
        return set(seal_files.read_galois_keys(data, _parameters_of_keys(context)))


def _parameters(context: Context) -> SealParameters:
    if not context.conventions.are_seals:
        raise InputError(
            "it is a file of SEAL, but the program is for another library; "
            "compile it under the context that ringsmith.from_seal gives"
        )
    return seal_parameters_of(context)


def _parameters_of_keys(context: Context) -> SealParameters:
    if len(context.special_moduli) != 1:
        raise InputError(
            f"SEAL's keys have one special prime, but the program has {len(context.special_moduli)}"
        )
    return _parameters(context)
