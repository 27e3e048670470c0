"""Reads many requests to one kernel, and what they share only once."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ringsmith._base.errors import DeviceError, Error, InputError
from ringsmith._formats.detection import Input, Prepared
from ringsmith._runtime import binding, operand_words
from ringsmith._runtime.binding import Array, Operand
from ringsmith._schemes.operation import SchemeOperation
from ringsmith._serving.request import Request

Answer = Callable[[Sequence[Array]], list[Array | bytes]]
FAILURES = (Error, MemoryError)
_UNNUMBERED = "_unnumbered"  # the attribute in which a numbered error keeps its original


class Batch:
    """The first `own_count` arrays of a request are its own. The other arrays are `shared`."""

    def __init__(
        self,
        operands: Sequence[Operand],
        operation: SchemeOperation | None,
        read: Callable[[Sequence[Input]], Request],
        requests: Iterable[Any],
        shared: Sequence[Input],
    ) -> None:
        self._given_count = given_count(requests, len(shared), len(operands))
        self._operands, self._read, self._requests, self._given = operands, read, requests, shared
        self._roles = operation.inputs if operation else []
        # How a scheme's ciphertexts and plaintexts are encoded can depend on the other inputs.
        self.own_count = max(self._given_count, sum("key" not in role for role in self._roles))
        self.shared: list[Array] = []  # known once the first request has been read

    def __iter__(self) -> Iterator[tuple[list[Array], Answer]]:
        """Each request's own arrays, and what turns its outputs into its results."""
        shared = list(self._given[self.own_count - self._given_count :])
        for number, given in enumerate(self._requests):
            try:
                inputs = [*inputs_of(given, self._given_count), *self._given][: self.own_count]
                answer: Answer = list
                arrays = self._plain_arrays(inputs)
                if not arrays or number == 0:
                    request = self._read([*(map(Prepared, arrays) if arrays else inputs), *shared])
                    arrays, answer = request.host_arrays, request.answer
            except FAILURES as error:
                raise with_number(number, error) from None
            if number == 0:
                self.shared = arrays[self.own_count :]
                shared = list(map(Prepared, self.shared))
            yield arrays[: self.own_count], answer

    def _plain_arrays(self, inputs: list[Any]) -> list[Array]:
        """The inputs, if they need only the runtime's check of residues; otherwise nothing."""
        are_plain = all(map(operand_words.needs_no_conversion, inputs, self._operands))
        return inputs if are_plain and "plaintext" not in self._roles else []


def check_requests(requests: object) -> None:
    if not isinstance(requests, Iterable) or isinstance(requests, str | bytes | os.PathLike):
        raise InputError(f"requests must be an iterable of them, not {type(requests).__name__}")


def given_count(requests: object, shared_count: int, input_count: int) -> int:
    """How many inputs each request must give."""
    check_requests(requests)
    if shared_count >= input_count:
        raise InputError(
            f"the kernel takes {input_count} inputs, so with {shared_count} shared "
            "none is left for the requests"
        )
    return input_count - shared_count


def inputs_of(request: Any, count: int) -> Sequence[Input]:  # noqa: ANN401
    # A list may also be the rows of a single input.
    is_several = isinstance(request, tuple) or (count > 1 and isinstance(request, list))
    inputs: Sequence[Input] = request if is_several else [request]
    if len(inputs) != count:
        raise InputError(
            f"wrong number of inputs: beside the shared ones the kernel takes {count}, "
            f"not {len(inputs)}"
        )
    return inputs


@contextmanager
def numbered(number: int) -> Iterator[None]:
    """Say in an error which request it concerns. Where a microsecond counts, use `with_number`."""
    try:
        yield
    except FAILURES as error:
        raise with_number(number, error) from None


def with_number(number: int, error: Error | MemoryError) -> Error:
    if isinstance(error, MemoryError):
        error = DeviceError(binding.NO_HOST_MEMORY)
    numbered = type(error)(f"request {number}: {error}")
    vars(numbered)[_UNNUMBERED] = error
    return numbered


def without_number(error: Error) -> Error:
    """The error that `with_number` was given, or else this error."""
    original: Error = vars(error).get(_UNNUMBERED, error)
    return original
