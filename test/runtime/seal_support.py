"""SEAL clients, as two independent builds of SEAL play them, and surgery on their files."""

from __future__ import annotations

import functools
import struct
import zlib
from dataclasses import replace
from typing import Any

import numpy as np
import seal
from runtime_support import scratch_folder
from tenseal import sealapi

from ringsmith._formats import seal_files as files

SCHEMES = ("bfv", "ckks", "bgv")
COMPRESSIONS = ("none", "zlib", "zstd")
HEADER = 16
KINDS = {
    "parameters": (
        lambda data, _: files.read_parameters(data),
        lambda parameters, _: files.write_parameters(parameters),
    ),
    "ciphertext": (files.read_ciphertext, files.write_ciphertext),
    "plaintext": (files.read_plaintext, files.write_plaintext),
    "relin_key": (files.read_relin_key, files.write_relin_key),
    "galois_keys": (files.read_galois_keys, files.write_galois_keys),
}


def read(kind: str, data: bytes, parameters: files.SealParameters) -> Any:  # noqa: ANN401
    return KINDS[kind][0](data, parameters)


def rewrite(kind: str, data: bytes, parameters: files.SealParameters, **changes: object) -> bytes:
    return KINDS[kind][1](replace(read(kind, data, parameters), **changes), parameters)


def saved(thing: Any) -> bytes:  # noqa: ANN401
    path = scratch_folder() / "saved"
    thing.save(str(path))
    return path.read_bytes()


def loaded(thing: Any, data: bytes, *context: object) -> Any:  # noqa: ANN401
    path = scratch_folder() / "loaded"
    path.write_bytes(data)
    thing.load(*context, str(path))
    return thing


def make_parameters(
    scheme: str, n: int = 64, bits: tuple[int, ...] = (50, 30, 40, 60)
) -> files.SealParameters:
    moduli = tuple(modulus.value() for modulus in seal.CoeffModulus.Create(n, list(bits)))
    return files.SealParameters(scheme, n, moduli, 0 if scheme == "ckks" else 65537)


class Client:
    """`api` is `seal`, which never compresses, or `sealapi`, which uses zstd and seeds."""

    def __init__(self, api: Any, parameters: files.SealParameters) -> None:  # noqa: ANN401
        self.api, self.parameters = api, parameters
        scheme = SCHEMES.index(parameters.scheme) + 1
        schemes = seal.scheme_type if api is seal else sealapi.SCHEME_TYPE
        security = seal.sec_level_type.none if api is seal else sealapi.SEC_LEVEL_TYPE.NONE
        self.settings = api.EncryptionParameters(schemes(scheme))
        self.settings.set_poly_modulus_degree(parameters.n)
        self.settings.set_coeff_modulus([api.Modulus(q) for q in parameters.moduli])
        if parameters.plain_modulus:
            self.settings.set_plain_modulus(api.Modulus(parameters.plain_modulus))
        self.context = api.SEALContext(self.settings, True, security)
        self.generator = api.KeyGenerator(self.context)
        self.encryptor = api.Encryptor(self.context, self.generator.secret_key())
        self.evaluator = api.Evaluator(self.context)

    def plaintext(self) -> Any:  # noqa: ANN401
        if self.parameters.scheme != "ckks":
            return self.api.Plaintext("7x^3 + FFFFx^1 + 2")
        encoder = self.api.CKKSEncoder(self.context)
        if self.api is seal:
            return encoder.encode(np.array([1.5, -2.0]), 2.0**20)
        encoder.encode([1.5, -2.0], 2.0**20, plaintext := sealapi.Plaintext())
        return plaintext

    def ciphertext(self) -> Any:  # noqa: ANN401
        """`sealapi` gives a seeded one, which can only be saved."""
        return self.encryptor.encrypt_symmetric(self.plaintext())

    def load(self, kind: str, data: bytes) -> Any:  # noqa: ANN401
        if kind == "parameters":
            return loaded(self.api.EncryptionParameters(self.settings.scheme()), data)
        name = "RelinKeys" if kind == "relin_key" else kind.title().replace("_", "")
        return loaded(getattr(self.api, name)(), data, self.context)

    @functools.cached_property
    def files(self) -> dict[str, bytes]:
        """One of each kind. The Galois keys are for the elements 3 and 9."""
        if self.api is seal:
            self.generator.create_galois_keys([1, 2], galois := seal.GaloisKeys())
        else:
            galois = self.generator.create_galois_keys([3, 9])
        return {
            "parameters": saved(self.settings),
            "ciphertext": saved(self.ciphertext()),
            "plaintext": saved(self.plaintext()),
            "relin_key": saved(self.generator.create_relin_keys()),
            "galois_keys": saved(galois),
        }


@functools.cache
def plain_client(scheme: str, *sizes: Any) -> Client:  # noqa: ANN401
    return Client(seal, make_parameters(scheme, *sizes))


@functools.cache
def seeding_client(scheme: str, *sizes: Any) -> Client:  # noqa: ANN401
    return Client(sealapi, make_parameters(scheme, *sizes))


def record(body: bytes, compression: int = 0) -> bytes:
    return struct.pack("<H4BHQ", 0xA15E, HEADER, 4, 4, compression, 0, HEADER + len(body)) + body


def deflated(data: bytes) -> bytes:
    return record(zlib.compress(data[HEADER:]), 1)


def patched(data: bytes, offset: int, layout: str, *values: float) -> bytes:
    changed = bytearray(data)
    struct.pack_into(f"<{layout}", changed, offset, *values)
    return bytes(changed)


def seeded(ciphertext: bytes, generator: int, seed: bytes) -> bytes:
    """Put a seed in place of the second polynomial of an uncompressed ciphertext."""
    fields, residues = ciphertext[HEADER:89], ciphertext[113:]
    first = residues[: len(residues) // 2]
    array = record(struct.pack("<Q", len(first) // 8) + first)
    return record(fields + array + record(bytes([generator]) + seed))
