"""One call of a kernel: from what the caller gave to its operands, and back to the answer."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ringsmith._base.errors import InputError
from ringsmith._formats import seal_files, seal_operands
from ringsmith._formats.detection import Input, LibraryFile, Named, Prepared, recognise
from ringsmith._formats.seal import Seal
from ringsmith._formats.seal_files import SealCiphertext, SealPlaintext
from ringsmith._runtime import operand_words
from ringsmith._runtime.binding import Array, Operand
from ringsmith._runtime.device_arrays import DeviceArray
from ringsmith._schemes import bookkeeping, host_arithmetic
from ringsmith._schemes.operation import SchemeOperation


class Request:
    """A call of a program on bare polynomials."""

    def __init__(self, inputs: Sequence[Named], operands: Sequence[Operand]) -> None:
        self.arrays = [
            self._array(i, *pair) for i, pair in enumerate(zip(inputs, operands, strict=True))
        ]

    @property
    def host_arrays(self) -> list[Array]:
        return [np.asarray(array) for array in self.arrays]

    def answer(self, outputs: Sequence[Array]) -> list[Array | bytes]:
        return list(outputs)

    def _array(self, _position: int, given: Named, operand: Operand, /) -> Array | DeviceArray:
        if isinstance(given.value, Prepared):
            return given.value.words
        if isinstance(given.value, DeviceArray):
            return operand_words.accept(given.value, operand, given.name)
        if isinstance(given.value, LibraryFile):
            raise InputError(
                f"{given.name} is a SEAL file, but the kernel takes only arrays, "
                "since it was not compiled from a scheme's recipe"
                if isinstance(given.value.format, Seal)
                else f"{given.name} is a file of {given.value.format.name}, "
                "which only a function of ciphertexts takes"
            )
        return operand_words.convert(given.value, operand, given.name)


class SchemeRequest(Request):
    """A call of an HE operation. An array counts as having the correction factor 1."""

    def __init__(
        self, inputs: Sequence[Named], operands: Sequence[Operand], operation: SchemeOperation
    ) -> None:
        self._operation = operation
        self._level = operation.moduli[: operation.limbs]
        self._t = operation.plain_modulus or 0
        self._files: dict[int, seal_operands.Loaded] = {}
        super().__init__(inputs, operands)
        first = self._files.get(0)
        # The answer takes the first input's version and compression.
        self._template = first if isinstance(first, SealCiphertext) else None
        self._factor = self._balance() if operation.scheme == "bgv" else 1
        if operation.scheme == "ckks":
            self._scale(inputs)
        elif "plaintext" in operation.inputs:
            self._encode(operands[1])

    def answer(self, outputs: Sequence[Array]) -> list[Array | bytes]:
        if self._template is None:
            return list(outputs)
        result = replace(
            self._template,
            residues=outputs[0].astype(np.uint64, copy=False),
            correction_factor=self._factor,
        )
        return [seal_files.write_ciphertext(result, seal_operands.parameters(self._operation))]

    def _array(self, position: int, given: Named, operand: Operand, /) -> Array | DeviceArray:
        role = self._operation.inputs[position]
        if isinstance(given.value, LibraryFile) and isinstance(given.value.format, Seal):
            loaded = seal_operands.read(
                given.value.data, given.name, self._operation, role, operand.shape
            )
            self._files[position] = loaded
            # The reader has checked the residues.
            return loaded.residues.astype(operand.word, copy=False)
        if role == "plaintext" and self._operation.scheme != "ckks":
            operand = replace(operand, moduli=(self._t,))
        return super()._array(position, given, operand)

    def _scale(self, inputs: Sequence[Named]) -> None:
        """Give a CKKS answer its scale."""
        if self._template is None:
            return
        scales = []
        for i, role in enumerate(self._operation.inputs):
            if isinstance(file := self._files.get(i), SealCiphertext | SealPlaintext):
                scales.append(file.scale)
            elif role in {"ciphertext", "plaintext"}:
                raise InputError(
                    f"{inputs[i].name} is an array, which has no scale; "
                    "beside a CKKS ciphertext in a SEAL file it must be a SEAL file too"
                )
        scale = bookkeeping.ckks_scale(self._operation.operation, scales, self._level)
        self._template = replace(self._template, scale=scale)

    def _balance(self) -> int:
        """Bring the terms of a BGV sum to one correction factor, and give the answer's factor."""
        name, t = self._operation.operation, self._t
        if not self._files:
            return 1
        factors = [
            file.correction_factor if isinstance(file := self._files.get(i), SealCiphertext) else 1
            for i in range(self._operation.inputs.count("ciphertext"))
        ]
        if name not in {"add", "subtract"} or factors[0] == factors[1]:
            return bookkeeping.bgv_factor(name, factors, self._level, t)
        if any(math.gcd(factor, t) != 1 for factor in factors):
            raise InputError(f"the correction factors {factors} are not both coprime to {t}")
        multipliers, factor = bookkeeping.balance(factors[0], factors[1], t)
        self.arrays = [
            host_arithmetic.multiply_limbs(np.array(array, np.uint64), e, self._level).astype(
                array.dtype
            )
            for array, e in zip(self.arrays, multipliers, strict=True)
        ]
        return factor

    def _encode(self, operand: Operand) -> None:
        """Turn a plaintext's coefficients modulo t into the integers that SEAL computes with."""
        operation, t = self._operation, self._t
        product = operation.operation == "multiply_plain"
        if operation.scheme == "bfv" and not product:
            return
        m = np.array(self.arrays[1], np.uint64)
        if not product:
            m = host_arithmetic.multiply(m, self._factor, t)
        # SEAL multiplies coefficients by a monomial without a transform, and without centring it.
        shortcut = product and operation.form == "coeff" and min(self._level) > t
        signed = host_arithmetic.centre(m, t, operand.moduli[0], spare_monomials=shortcut)
        self.arrays[1] = signed.astype(operand.word)


def read_request(
    operands: Sequence[Operand], operation: SchemeOperation | None, inputs: Sequence[Input]
) -> Request:
    """Check and convert what a caller gave for a kernel's input operands."""
    if len(inputs) != len(operands):
        raise InputError(
            f"wrong number of inputs: the kernel takes {len(operands)}, not {len(inputs)}"
        )
    named = [recognise(value, i) for i, value in enumerate(inputs)]
    if operation is None:
        return Request(named, operands)
    return SchemeRequest(named, operands, operation)
