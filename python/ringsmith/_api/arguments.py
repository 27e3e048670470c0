"""Recognises what a caller gives to a program, and says how it does not fit."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypeGuard

import numpy as np

from ringsmith._base.errors import FileError, InputError
from ringsmith._base.words import Words
from ringsmith._client import encoding, storage
from ringsmith._client.objects import (
    Ciphertext,
    EvaluationKeys,
    Plaintext,
    Resident,
    encode_plaintext,
    keys_by_element,
    owner_of,
    require_context,
    resident_of,
)
from ringsmith._client.storage import File, parse
from ringsmith._formats import detection, seal_files
from ringsmith._formats.detection import Input
from ringsmith._formats.seal_operands import seal_parameters_of
from ringsmith._he import scales
from ringsmith._he.interface import RELINEARIZATION, Interface, key_name
from ringsmith._he.types import Context, Type, ring_of, scheme_of
from ringsmith._poly.ring import FORMS
from ringsmith._serving.kernel import Kernel

Keys: TypeAlias = "EvaluationKeys | File | Sequence[Keys] | None"
_FILES = (str, os.PathLike, bytes, bytearray, memoryview)


@dataclass(frozen=True)
class Argument:
    value: Ciphertext | Plaintext | None
    seal: seal_files.SealCiphertext | None = None  # if it came as such a file
    residues: Any = None  # in place of a value; their type is taken on trust

    def on(self, kernel: Kernel, gpu: int) -> Input:
        return self.residues if self.value is None else resident_of(self.value).on(kernel, gpu)

    def on_host(self) -> Input:
        return self.residues if self.value is None else resident_of(self.value).numpy()


def argument(given: object, position: int, wanted: Type) -> Argument:
    name, plain, seal = f"argument {position}", wanted.parts == 1, None
    kind = Plaintext if plain else Ciphertext
    if isinstance(given, _FILES):
        data, name = storage.read(given, name)
        if detection.is_npy(data):
            given = detection.read_npy(data, name)
            if plain and _are_residues(given, wanted):
                words = storage.checked_residues(given, ring_of(wanted), name)
                given = Plaintext(wanted, words, is_complex=True)
        elif not seal_files.is_seal(data):
            given = parse(kind, data, name)
        elif plain:
            given = _seal_plaintext(data, name, wanted)
        else:
            given, seal = _seal_ciphertext(data, name, wanted.context)
    if isinstance(given, Ciphertext | Plaintext):
        require_context(wanted.context, given.context, name, "the program")
        _require_type(given.type, wanted, name)
        return Argument(given, seal)
    if plain:
        return Argument(encode_plaintext(wanted, given))
    if len(getattr(given, "shape", ())) != len(ring_of(wanted).shape):
        raise InputError(
            f"{name} must be a ciphertext, not {type(given).__name__}; "
            "pass client.encrypt(values), or compile it with the type plaintext()"
        )
    return Argument(None, residues=given)


def evaluation_keys(given: Keys, interface: Interface) -> EvaluationKeys:
    """The keys that the program needs, from any number of objects and files."""
    context, needed = interface.context, [key.element for key in interface.keys]
    unnamed = iter(needed)
    sets = [_key_set(source, context, needed, unnamed) for source in _flattened(given)]
    found = {element: key for keys in sets for element, key in keys_by_element(keys).items()}
    if missing := [key for key in interface.keys if key.element not in found]:
        first, more = missing[0], len(missing) - 1
        raise InputError(
            f"missing key for {key_name(context.n, first.element)}"
            + (f", which {first.line} needs" if first.line else "")
            + (f", and {more} more" if more else "")
            + "; pass keys=client.evaluation_keys(program), "
            "or a SEAL client's keys for all that `ringsmith inspect` lists"
        )
    return EvaluationKeys(context, {element: found[element] for element in needed}, owner(sets))


def owner(objects: Sequence[Ciphertext | Plaintext | EvaluationKeys]) -> str | None:
    owners = {owner_of(item) for item in objects} - {None}
    if len(owners) > 1:
        raise InputError(
            "the ciphertexts and keys come from different clients, whose secret keys differ; "
            "make them all with one client"
        )
    return owners.pop() if owners else None


def seal_answer(result: Ciphertext, request: seal_files.SealCiphertext) -> bytes:
    """A result as a SEAL file, in the request's version and compression."""
    answer = replace(
        request,
        residues=resident_of(result).numpy(),
        scale=result.type.scale,
        correction_factor=result.type.correction_factor,
    )
    return seal_files.write_ciphertext(answer, seal_parameters_of(result.context))


def _are_residues(given: object, wanted: Type) -> TypeGuard[Words]:
    return (
        isinstance(given, np.ndarray)
        and given.dtype.kind in "iu"
        and given.shape == ring_of(wanted).shape
    )


def _require_type(found: Type, wanted: Type, name: str) -> None:
    if replace(found, scale=wanted.scale) != wanted or not scales.close(found.scale, wanted.scale):
        raise InputError(
            f"{name} has the type {found!r}, but the program takes {wanted!r}; "
            "compile it for the first, or make a value of the second"
        )


def _seal_ciphertext(
    data: bytes, name: str, context: Context
) -> tuple[Ciphertext, seal_files.SealCiphertext]:
    try:
        file = seal_files.read_ciphertext(data, seal_parameters_of(context))
    except (FileError, InputError) as error:
        raise type(error)(f"{name}: {error}") from None
    form = scheme_of(context).forms[0]
    if file.is_ntt != (form == "eval"):
        raise InputError(f"{name} is not in {FORMS[form]} form, as SEAL's are from version 4.1")
    parts, limbs, _ = file.residues.shape
    kind = Type(context, limbs, parts, file.scale, file.correction_factor)
    return Ciphertext(kind, file.residues, is_complex=True), file


def _seal_plaintext(data: bytes, name: str, wanted: Type) -> Plaintext:
    context = wanted.context
    try:
        file = seal_files.read_plaintext(data, seal_parameters_of(context))
    except (FileError, InputError) as error:
        raise type(error)(f"{name}: {error}") from None
    if file.is_ntt != (context.scheme == "ckks"):
        raise InputError(f"{name} is not in the form that SEAL's encoder gives a plaintext")
    if file.is_ntt:
        kind = Type(context, len(file.residues), 1, file.scale)
        return Plaintext(kind, file.residues, is_complex=True)
    coefficients = np.pad(file.residues, (0, context.n - len(file.residues)))
    return Plaintext(wanted, encoding.signed(context, coefficients))


def _flattened(keys: Keys) -> Iterator[object]:
    if isinstance(keys, list | tuple):
        for item in keys:
            yield from _flattened(item)
    elif keys is not None:
        yield keys


def _key_set(
    source: object, context: Context, needed: Collection[int], unnamed: Iterator[int]
) -> EvaluationKeys:
    """A .npy file does not say what key it is, so it is taken for the next of `unnamed`."""
    name = "keys"
    if isinstance(source, _FILES):
        data, name = storage.read(source, name)
        if seal_files.is_seal(data):
            try:
                return _seal_keys(data, context, needed)
            except (FileError, InputError) as error:
                raise type(error)(f"{name}: {error}") from None
        if detection.is_npy(data):
            if (element := next(unnamed, None)) is None:
                raise InputError(f"{name} is one too many: the program takes {len(needed)} keys")
            array, ring = detection.read_npy(data, name), scheme_of(context).key_type
            key = Resident(storage.checked_residues(array, ring, name))
            return EvaluationKeys(context, {element: key}, None)
        source = parse(EvaluationKeys, data, name)
    if not isinstance(source, EvaluationKeys):
        raise InputError(
            f"keys must be client.evaluation_keys(program) or files, not {type(source).__name__}"
        )
    require_context(context, source.context, f"each of the {name}", "the program")
    return source


def _seal_keys(data: bytes, context: Context, needed: Collection[int]) -> EvaluationKeys:
    if len(context.special_moduli) != 1:
        raise InputError(
            f"SEAL's keys have one special prime, but the program has {len(context.special_moduli)}"
        )
    parameters = seal_parameters_of(context)
    if not seal_files.holds_galois_keys(data):
        arrays = {RELINEARIZATION: seal_files.read_relin_key(data, parameters).residues}
    else:
        try:
            elements = set(needed) - {RELINEARIZATION}
            arrays = dict(seal_files.read_galois_keys(data, parameters, elements))
        except seal_files.MissingKeyError:  # Another file may hold the rest.
            arrays = dict(seal_files.read_galois_keys(data, parameters))
    return EvaluationKeys(context, {g: Resident(array) for g, array in arrays.items()}, None)
