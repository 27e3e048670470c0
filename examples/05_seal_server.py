"""A SEAL client encrypts, Ringsmith computes, and the client decrypts. They share only files.

It writes into the current folder, and needs the package `seal-python` for the client.
"""

from pathlib import Path

import numpy as np
import seal

import ringsmith as rs


def serve() -> None:
    """Multiply x by y, move the slots one place left, and go down a level. It needs no SEAL."""
    parameters = "parameters.seal"
    multiply = rs.compile("bfv.multiply_relinearize", seal_parameters=parameters)
    rotate = rs.compile("bfv.rotate", seal_parameters=parameters, steps=1)
    shrink = rs.compile("bfv.mod_switch", seal_parameters=parameters)

    product = multiply("x.seal", "y.seal", "relin.seal")
    Path("answer.seal").write_bytes(shrink(rotate(product, "galois.seal")))


def main() -> None:
    """The client, as it would be with a SEAL server."""
    n = 4096
    parameters = seal.EncryptionParameters(seal.scheme_type.bfv)
    parameters.set_poly_modulus_degree(n)
    parameters.set_coeff_modulus(seal.CoeffModulus.BFVDefault(n))
    parameters.set_plain_modulus(seal.PlainModulus.Batching(n, 17))
    context = seal.SEALContext(parameters)
    keys, encoder = seal.KeyGenerator(context), seal.BatchEncoder(context)
    encryptor = seal.Encryptor(context, keys.create_public_key())
    x, y = np.random.default_rng().integers(100, size=(2, n))

    parameters.save("parameters.seal")
    keys.create_relin_keys().save("relin.seal")
    keys.create_galois_keys([1], galois := seal.GaloisKeys())
    galois.save("galois.seal")
    encryptor.encrypt(encoder.encode(x)).save("x.seal")
    encryptor.encrypt(encoder.encode(y)).save("y.seal")

    serve()

    answer = seal.Ciphertext()
    answer.load(context, "answer.seal")
    slots = encoder.decode(seal.Decryptor(context, keys.secret_key()).decrypt(answer))
    # The slots form two rows, and each turns by itself.
    assert np.array_equal(slots.reshape(2, -1), np.roll((x * y).reshape(2, -1), -1, axis=1))
    print(f"All {n} slots are correct")


if __name__ == "__main__":
    main()
