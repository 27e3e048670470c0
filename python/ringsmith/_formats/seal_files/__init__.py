"""SEAL 4.x files, read and written by libringsmith_seal.

A reader raises `FileError` for a file that is damaged or of another kind, and `InputError` for one
that is for other parameters or lacks a key. A writer raises `InputError`.
"""

from ringsmith._formats.seal_files.objects import (
    Compression,
    SealCiphertext,
    SealGaloisKeys,
    SealParameters,
    SealPlaintext,
    SealRelinKey,
    SealScheme,
)
from ringsmith._formats.seal_files.reading import (
    MissingKeyError,
    holds_galois_keys,
    is_seal,
    read_ciphertext,
    read_galois_keys,
    read_parameters,
    read_plaintext,
    read_relin_key,
)
from ringsmith._formats.seal_files.writing import (
    parms_id,
    write_ciphertext,
    write_galois_keys,
    write_parameters,
    write_plaintext,
    write_relin_key,
)

__all__ = [
    "Compression",
    "MissingKeyError",
    "SealCiphertext",
    "SealGaloisKeys",
    "SealParameters",
    "SealPlaintext",
    "SealRelinKey",
    "SealScheme",
    "holds_galois_keys",
    "is_seal",
    "parms_id",
    "read_ciphertext",
    "read_galois_keys",
    "read_parameters",
    "read_plaintext",
    "read_relin_key",
    "write_ciphertext",
    "write_galois_keys",
    "write_parameters",
    "write_plaintext",
    "write_relin_key",
]
