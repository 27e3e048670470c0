"""Recognises what a caller gives to a program, and says how it does not fit."""

import io
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, BinaryIO, TypeAlias, TypeGuard

import numpy as np

from ringsmith._base import files, locations
from ringsmith._base.errors import FileError, InputError
from ringsmith._base.files import File
from ringsmith._base.words import Words
from ringsmith._client import conversions, storage
from ringsmith._client.objects import (
    Ciphertext,
    EvaluationKeys,
    Plaintext,
    encode_plaintext,
    has_complex_slots,
    is_a_result,
    keys_by_element,
    owner_of,
    read_keys,
    require_context,
    resident_of,
)
from ringsmith._client.resident import Resident
from ringsmith._client.storage import parse
from ringsmith._client.switching_keys import SwitchingKey
from ringsmith._formats import detection
from ringsmith._formats.detection import Input
from ringsmith._formats.format import START_BYTES, Format, Writer, naming
from ringsmith._he import noise, scales, sparse_keys
from ringsmith._he.interface import Interface, key_name, key_operand_type
from ringsmith._he.interval import exceeds, interval_text
from ringsmith._he.passes import budget
from ringsmith._he.types import Context, Type, chain_of, ring_of, scheme_of
from ringsmith._serving.kernel import Kernel

Keys: TypeAlias = "EvaluationKeys | File | Sequence[Keys] | None"
_FILES = (str, os.PathLike, bytes, bytearray, memoryview)


@dataclass(frozen=True)
class Argument:
    value: Ciphertext | Plaintext | None
    answer: Writer | None = None  # if it came as another library's ciphertext
    residues: Any = None  # in place of a value; their type is taken on trust

    def on(self, kernel: Kernel, gpu: int) -> Input:
        return self.residues if self.value is None else resident_of(self.value).on(kernel, gpu)

    def on_host(self) -> Input:
        return self.residues if self.value is None else resident_of(self.value).numpy()


def argument(given: object, position: int, wanted: Type) -> Argument:
    name, plain, answer = f"argument {position}", wanted.parts == 1, None
    kind = Plaintext if plain else Ciphertext
    if isinstance(given, _FILES):
        name = files.name_of(given, name)
        data = files.read_binary(given) if isinstance(given, str | os.PathLike) else bytes(given)
        if detection.is_npy(data):
            given = detection.read_npy(data, name)
            if plain and _are_residues(given, wanted):
                words = storage.checked_residues(given, ring_of(wanted), name)
                given = Plaintext(wanted, words, is_complex=True)
        elif not (library := _library(data, name, wanted.context)):
            given = parse(kind, io.BytesIO(data), name)
        elif plain:
            with naming(name):
                given = Plaintext(*library.plaintext(data, wanted), is_complex=True)
        else:
            with naming(name):
                file = library.ciphertext(data, wanted)
            given = Ciphertext(file.type, file.residues, owner=file.owner, is_complex=True)
            answer = file.answer
    if isinstance(given, Ciphertext | Plaintext):
        require_context(wanted.context, given.context, name, "the program")
        if isinstance(given, Ciphertext):
            given = _brought_down(given, wanted, name)
        _require_type(given.type, wanted, name)
        return Argument(given, answer)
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
    context, needed = interface.context, {key.element: key.limbs for key in interface.keys}
    unnamed = iter(needed)
    sets = [_key_set(source, context, needed, unnamed) for source in _flattened(given)]
    offered = (item for keys in sets for item in keys_by_element(keys).items())
    found = dict(sorted(offered, key=lambda item: item[1].limbs))  # the longest for each element
    if missing := [key for key in interface.keys if key.element not in found]:
        first, more = missing[0], len(missing) - 1
        raise InputError(
            f"missing key for {key_name(context, first.element)}"
            + (f", which {first.line} needs" if first.line else "")
            + (f", and {more} more" if more else "")
            + "; pass keys=client.evaluation_keys(program), "
            "or another library's keys for all that `ringsmith inspect` lists; to make its "
            "rotations from other keys, compile the program with keys="
        )
    for key in interface.keys:
        if (limbs := found[key.element].limbs) < key.limbs:
            raise InputError(
                f"the key for {key_name(context, key.element)} is too short: it serves "
                f"{limbs} limbs, but the program uses it at {key.limbs}; "
                "pass keys=client.evaluation_keys(program)"
            )
    keys = {element: found[element].for_use_at(limbs) for element, limbs in needed.items()}
    return EvaluationKeys(context, keys, owner(sets))


def key_operands(keys: EvaluationKeys) -> list[Resident]:
    """The operands of the program for which `evaluation_keys` chose these keys."""
    return [key.operand() for key in keys_by_element(keys).values()]


def owner(objects: Sequence[Ciphertext | Plaintext | EvaluationKeys]) -> str | None:
    owners = {owner_of(item) for item in objects} - {None}
    if len(owners) > 1:
        raise InputError(
            "the ciphertexts and keys come from different clients, whose secret keys differ; "
            "make them all with one client"
        )
    return owners.pop() if owners else None


def _library(start: bytes, name: str, context: Context) -> Format | None:
    """The other library whose file this is, if any."""
    library = detection.format_of(start)
    if not (library or detection.is_npy(start) or start.startswith(storage.MAGIC)):
        raise FileError(
            f"{name} is not a file of Ringsmith's client, "
            "nor one of SEAL, TenSEAL, OpenFHE or Lattigo"
        )
    if library and chain_of(context).has_scales:
        raise InputError(
            f"{name} is a file of {library.name}, whose levels are not those of a context with "
            "prime_bits; use the context's own client"
        )
    return library


def _are_residues(given: object, wanted: Type) -> TypeGuard[Words]:
    return (
        isinstance(given, np.ndarray)
        and given.dtype.kind in "iu"
        and given.shape == ring_of(wanted).shape
    )


def _brought_down(x: Ciphertext, wanted: Type, name: str) -> Ciphertext:
    """Another program's result may have more limbs than this one's author counted on.

    A bootstrap, or a product that costs no level, even leaves the type of a fresh ciphertext.
    """
    context, found = wanted.context, x.type
    may_be_result = (
        is_a_result(x) or found != context.ciphertext() or chain_of(context).can_bootstrap
    )
    is_lower = wanted.limbs < context.ciphertext().limbs and may_be_result
    if context.manual or not is_lower or found.packing != wanted.packing or _fits(found, wanted):
        return x
    request = found, resident_of(x).numpy(), wanted.limbs, wanted.scale
    if (words := conversions.with_scale(*request)) is None:
        if (words := conversions.with_scale(*request, conversions.COARSE)) is None:
            return x
        locations.warn(
            f"{name} has the type {found!r}, and bringing it to {wanted!r} changes its values by "
            f"up to {conversions.COARSE:.2%}; compile the program for the first"
        )
    kind = replace(found, limbs=wanted.limbs, scale=wanted.scale)
    return Ciphertext(kind, words, owner=owner_of(x), is_complex=has_complex_slots(x))


def _fits(found: Type, wanted: Type) -> bool:
    is_near = scales.close(found.scale, wanted.scale, scales.ARGUMENT_TOLERANCE)
    return is_near and replace(found, scale=wanted.scale) == wanted


def _require_type(found: Type, wanted: Type, name: str) -> None:
    if not _fits(found, wanted):
        raise InputError(
            f"{name} has the type {found!r}, but the program takes {wanted!r}; "
            "compile it for the first, or make a value of the second"
        )
    if found.interval and wanted.interval and exceeds(found.interval, wanted.interval):
        locations.warn(
            f"{name} has the interval {interval_text(found.interval)}, but the program is right "
            f"only on {interval_text(wanted.interval)}; compile it for the argument's type"
        )


def result_types(given: Sequence[Argument], interface: Interface) -> list[Type]:
    """The program's, with more noise if an argument has more than it was compiled for."""
    pairs = [
        (argument.value.type, wanted)
        for argument, wanted in zip(given, interface.inputs, strict=True)
        if argument.value is not None and argument.value.type.noise is not None
    ]
    if not pairs or not interface.noise_growth:
        return interface.results
    types = [
        budget.for_arguments(kind, noises, pairs)
        for kind, noises in zip(interface.results, interface.noise_growth, strict=True)
    ]
    bits = min(noise.budget(kind, noise.of_type(kind)) for kind in types)
    if bits < 0 < (excess := budget.excess(pairs)):
        locations.warn(
            f"an argument has {excess:.0f} bits more noise than the program was compiled for, so "
            f"the result may not decrypt: {noise.shortfall(interface.context, bits)}"
        )
    return types


def _flattened(keys: Keys) -> Iterator[object]:
    if isinstance(keys, list | tuple):
        for item in keys:
            yield from _flattened(item)
    elif keys is not None:
        yield keys


def _key_set(
    source: object, context: Context, needed: Mapping[int, int], unnamed: Iterator[int]
) -> EvaluationKeys:
    name = "keys"
    if isinstance(source, _FILES):
        name = files.name_of(source, name)
        with files.opened(source, name) as stream:
            source = _key_file(stream, name, context, needed, unnamed)
    if not isinstance(source, EvaluationKeys):
        raise InputError(
            f"keys must be client.evaluation_keys(program) or files, not {type(source).__name__}"
        )
    require_context(context, source.context, f"each of the {name}", "the program")
    return source


def _key_file(
    stream: BinaryIO, name: str, context: Context, needed: Mapping[int, int], unnamed: Iterator[int]
) -> EvaluationKeys:
    """A .npy file does not say what key it is, so it is taken for the next of `unnamed`."""
    start = stream.read(START_BYTES)
    stream.seek(0)
    if library := _library(start, name, context):
        data = files.whole(stream, name)
        with naming(name):
            arrays, tag = library.keys(data, context, needed), library.owner_of_keys(data, context)
        keys = {g: SwitchingKey.of_words(context, array) for g, array in arrays.items()}
        return EvaluationKeys(context, keys, tag)
    if detection.is_npy(start):
        if (element := next(unnamed, None)) is None:
            raise InputError(f"{name} is one too many: the program takes {len(needed)} keys")
        array = detection.read_npy(files.whole(stream, name), name)
        own = sparse_keys.key_context(context, element)
        ring = scheme_of(own).key_type
        if array.shape != ring.shape:
            ring = key_operand_type(context, element, needed[element])
        key = SwitchingKey.of_words(own, storage.checked_residues(array, ring, name))
        return EvaluationKeys(context, {element: key}, None)
    return parse(
        EvaluationKeys,
        stream,
        name,
        lambda theirs, *rest: read_keys(theirs, *rest, needed=needed if theirs == context else {}),
    )
