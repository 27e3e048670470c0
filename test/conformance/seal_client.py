"""A client that uses SEAL in the ordinary way, with real keys."""

import numpy as np
import numpy.typing as npt
import seal

import seal_oracle
from seal_oracle import Native
from setting import Setting

SCALE = 2.0**30


class Client:
    """SEAL takes the first of the setting's special primes."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        moduli = setting.moduli + setting.special_moduli[:1]
        self.parameters = seal_oracle.make_parameters(setting.scheme, setting.n, moduli, setting.t)
        self.context = seal_oracle.make_context(self.parameters)
        self.keys = seal.KeyGenerator(self.context)
        self.evaluator = seal.Evaluator(self.context)
        self._approximate = setting.scheme == "ckks"
        self._encoder = (seal.CKKSEncoder if self._approximate else seal.BatchEncoder)(self.context)

    def encode(self, slots: npt.ArrayLike, scale: float = SCALE) -> Native:
        if self._approximate:
            return self._encoder.encode(np.array(slots, float), scale)
        t = self.setting.t or 0
        return self._encoder.encode((np.array(slots, np.int64) + t // 2) % t - t // 2)

    def encrypt(self, slots: npt.ArrayLike, scale: float = SCALE) -> Native:
        encryptor = seal.Encryptor(self.context, self.keys.create_public_key())
        return encryptor.encrypt(self.encode(slots, scale))

    def decrypt(self, file: bytes) -> list[int]:
        """The first row of slots, to the nearest integer."""
        decryptor = seal.Decryptor(self.context, self.keys.secret_key())
        slots = self._encoder.decode(decryptor.decrypt(self.context.from_cipher_str(file)))
        return [round(slot) for slot in slots[: self.setting.n // 2].tolist()]

    def galois_keys(self, *steps: int) -> Native:
        """Step 0 stands for conjugation."""
        self.keys.create_galois_keys(list(steps), keys := seal.GaloisKeys())
        return keys
