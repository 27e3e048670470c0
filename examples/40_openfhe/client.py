"""An ordinary OpenFHE client. `client.py ask` writes a request, and `client.py read` an answer."""

import sys

import openfhe

VALUES = [0.5, 0.25, -1.0, 2.0]


def ask() -> None:
    parameters = openfhe.CCParamsCKKSRNS()
    parameters.SetMultiplicativeDepth(3)
    parameters.SetBatchSize(4)
    context = openfhe.GenCryptoContext(parameters)
    for feature in (openfhe.PKE, openfhe.KEYSWITCH, openfhe.LEVELEDSHE):
        context.Enable(feature)
    keys = context.KeyGen()
    context.EvalMultKeyGen(keys.secretKey)
    context.EvalRotateKeyGen(keys.secretKey, [1, 2])
    request = context.Encrypt(keys.publicKey, context.MakeCKKSPackedPlaintext(VALUES))

    openfhe.SerializeToFile("context.bin", context, openfhe.BINARY)
    context.SerializeEvalMultKey("relin.bin", openfhe.BINARY)
    context.SerializeEvalAutomorphismKey("rotations.bin", openfhe.BINARY)
    openfhe.SerializeToFile("request.bin", request, openfhe.BINARY)

    openfhe.SerializeToFile("secret.bin", keys.secretKey, openfhe.BINARY)


def read() -> None:
    context, _ = openfhe.DeserializeCryptoContext("context.bin", openfhe.BINARY)
    secret, _ = openfhe.DeserializePrivateKey("secret.bin", openfhe.BINARY)
    request, _ = openfhe.DeserializeCiphertext("request.bin", openfhe.BINARY)

    answer, _ = openfhe.DeserializeCiphertext("answer.bin", openfhe.BINARY)
    found = context.Decrypt(context.EvalAdd(answer, request), secret).GetRealPackedValue()

    score = (0.5 * 0.5 - 1.25 * 0.25 - 2.0 + 0.75 * 2.0) ** 2
    assert all(abs(y - (score + x)) < 1e-6 for x, y in zip(VALUES, found, strict=True)), found
    print("The answer is correct")


if __name__ == "__main__":
    {"ask": ask, "read": read}[sys.argv[1]]()
