"""OpenFHE's side of `Peer`. It runs under the Python that OpenFHE's wheel was built for."""

# ruff: noqa: ANN401

import json
import sys
import time
from typing import Any

import openfhe  # type: ignore[import-not-found]

_FEATURES = ("PKE", "KEYSWITCH", "LEVELEDSHE", "ADVANCEDSHE")


class Client:
    def __init__(self, settings: dict[str, Any]) -> None:
        """A setting with a capital X is given to CCParams's SetX."""
        scheme, steps = settings.pop("scheme"), settings.pop("steps", [])
        bootstraps, conjugates = settings.pop("bootstraps", []), settings.pop("conjugates", True)
        parameters = getattr(openfhe, f"CCParams{scheme.upper()}RNS")()
        for name, value in settings.items():
            given = getattr(openfhe, value) if isinstance(value, str) else value
            getattr(parameters, f"Set{name}")(given)
        self.is_ckks, self.context = scheme == "ckks", openfhe.GenCryptoContext(parameters)
        for feature in _FEATURES + ("FHE",) * bool(bootstraps):
            self.context.Enable(getattr(openfhe, feature))
        for slots in bootstraps:
            self.context.EvalBootstrapSetup([1, 1], [0, 0], slots, precompute=False)
        self.keys, self.conjugation = self.context.KeyGen(), self.context.GetCyclotomicOrder() - 1
        secret = self.keys.secretKey
        self.context.EvalMultKeyGen(secret)
        self.context.EvalRotateKeyGen(secret, steps)
        if conjugates:
            conjugation = self.context.EvalAutomorphismKeyGen(secret, [self.conjugation])
            self.context.InsertEvalAutomorphismKey(conjugation, secret.GetKeyTag())
        openfhe.SerializeToFile("context.bin", self.context, openfhe.BINARY)
        openfhe.SerializeToFile("context.json", self.context, openfhe.JSON)
        openfhe.SerializeToFile("public.bin", self.keys.publicKey, openfhe.BINARY)
        self.context.SerializeEvalMultKey("relin.bin", openfhe.BINARY)
        self.context.SerializeEvalAutomorphismKey("rotations.bin", openfhe.BINARY)
        self.values: list[Any] = []
        self.seconds = 0.0

    def obey(self, name: str, *arguments: Any) -> Any:
        match name, arguments:
            case "seconds", ():
                return self.seconds
            case "keep", (count,):
                del self.values[count:]
                return None
            case "decrypt", (x,):
                plain = self.context.Decrypt(self.values[x], self.keys.secretKey)
                return plain.GetRealPackedValue() if self.is_ckks else plain.GetPackedValue()
            case "save", (x, path):
                return openfhe.SerializeToFile(path, self.values[x], openfhe.BINARY)
            case "load", (path,):
                value = openfhe.DeserializeCiphertext(path, openfhe.BINARY)[0]
            case "encrypt", (numbers,):
                value = self.context.Encrypt(self.keys.publicKey, self.encoded(numbers, 0))
            case "encode", (numbers, beside):
                value = self.encoded(numbers, self.values[beside].GetLevel())
            case _:
                start = time.process_time()
                value = self.computed(name, self.values[arguments[0]], *arguments[1:])
                self.seconds += time.process_time() - start
        self.values.append(value)
        return len(self.values) - 1

    def encoded(self, numbers: list[float], level: int) -> Any:
        if self.is_ckks:
            return self.context.MakeCKKSPackedPlaintext(numbers, 1, level, None, len(numbers))
        return self.context.MakePackedPlaintext(numbers, 1, level)

    def computed(self, name: str, x: Any, other: int = 0) -> Any:
        context = self.context
        if name == "rotate":
            return context.EvalRotate(x, other)
        if name == "conjugate":
            keys = context.GetEvalAutomorphismKeyMap(x.GetKeyTag())
            return context.EvalAutomorphism(x, self.conjugation, keys)
        if name == "relinearize":
            return context.Relinearize(x)
        if name in {"rescale", "mod_switch"}:
            drops = self.is_ckks and name == "mod_switch"
            return context.LevelReduce(x, None, 1) if drops else context.ModReduce(x)
        y = self.values[other]
        product = context.EvalMultNoRelin if isinstance(y, openfhe.Ciphertext) else context.EvalMult
        return {"add": context.EvalAdd, "subtract": context.EvalSub, "multiply": product}[name](
            x, y
        )


def main() -> None:
    client = Client(json.loads(input())[1])
    print("null", flush=True)
    for line in sys.stdin:
        print(json.dumps(client.obey(*json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
