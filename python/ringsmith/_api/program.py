"""A compiled HE program: a kernel that knows its context, its keys and its constants."""

import functools
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, cast

from ringsmith._api import arguments
from ringsmith._api.arguments import Argument, Keys
from ringsmith._api.contexts import ClientContext
from ringsmith._base import locations
from ringsmith._base.errors import InputError
from ringsmith._client.constants import Constants
from ringsmith._client.objects import (
    Ciphertext,
    EvaluationKeys,
    has_complex_slots,
    resident_of,
)
from ringsmith._client.signature import Signature, signature_of
from ringsmith._driver import sections
from ringsmith._formats.detection import Input
from ringsmith._he.interface import BareProgram, Interface
from ringsmith._he.types import Type
from ringsmith._runtime.binding import Array, check_gpus
from ringsmith._serving import batches
from ringsmith._serving.kernel import Kernel

Results = Sequence[Ciphertext | bytes]
Answer = Callable[[Sequence[Any]], Results]


class Program(Kernel, BareProgram):
    """What `compile` and `load` return for a function of ciphertexts."""

    def __init__(self, bundle: bytes) -> None:
        super().__init__(bundle)
        self._interface = Interface.from_metadata(
            self._bundle.describe()["metadata"], sections.of_kind(bundle, sections.PROGRAM_CONSTANT)
        )

    @property
    def context(self) -> ClientContext:
        return cast("ClientContext", self._interface.context)

    @property
    def inputs(self) -> list[Type]:
        """The type of each argument."""
        return list(self._interface.inputs)

    @property
    def results(self) -> list[Type]:
        """The type of each result, for which another program can be compiled."""
        return list(self._interface.results)

    @property
    def signature(self) -> Signature:
        """All that a client needs to make keys and arguments. It has none of the constants."""
        return signature_of(self._interface)

    @property
    def description(self) -> dict[str, Any]:
        """What `ringsmith inspect --json` prints."""
        description, interface = super().description, self._interface
        stored = description["metadata"]["program"]
        for constant in stored["constants"]:
            constant.pop("data", None)
        operands = self._bundle.inputs + self._bundle.outputs
        sizes = [math.prod(operand.shape) * operand.word.itemsize for operand in operands]
        trailing = sizes[len(interface.inputs) : len(self._bundle.inputs)]
        keys = [{**key, "bytes": size} for key, size in zip(stored["keys"], trailing, strict=False)]
        return description | {
            "depth": interface.depth,
            "keys": keys,
            "key_bytes": sum(trailing[: len(keys)]),
            "constant_bytes": sum(trailing[len(keys) :]),
            "peak_bytes": sum(sizes)
            + description["workspace_bytes"]
            + description["twiddle_bytes"],
            "security_bits": self.context.security,
            "noise_budget_bits": interface.noise_budget,
            "lines": stored.get("lines", []),
        }

    def __call__(
        self,
        *inputs: object,
        keys: Keys = None,
        threads: int = 1,
        stream: object = None,
        gpu: int = 0,
    ) -> Any:  # noqa: ANN401
        """Return a Ciphertext, or a tuple if the function did. On a GPU the call does not wait.

        An input is a Ciphertext, or the path or bytes of a saved one or of another library's. If
        the first ciphertext is such, so are the results, as bytes. A plaintext may be its values.

        keys: EvaluationKeys, files of them or of another library's keys, or a list of those.
        """
        with locations.at_caller():
            given = self._all_arguments(inputs)
            return self._packed(self._evaluate(given, keys, threads, stream, gpu))

    def map(
        self,
        requests: Iterable[Any],
        *shared: object,
        keys: Keys = None,
        **options: Any,  # noqa: ANN401
    ) -> Iterator[Any]:
        """Yield `self(*request, *shared, keys=keys)` for each request, in order, on the host.

        A request is a tuple of arguments, or one argument. The options are `Kernel.map`'s.
        """
        with locations.at_caller():
            count = batches.given_count(requests, len(shared), len(self.inputs))
            common, loaded = self._arguments(shared, count), self.load_keys(keys)
        pending: deque[Answer] = deque()

        def operands() -> Iterator[tuple[Input, ...]]:
            for number, request in enumerate(requests):
                with batches.numbered(number):
                    own = self._arguments(batches.inputs_of(request, count))
                    pending.append(self._answer(own + common, loaded))
                yield tuple(argument.on_host() for argument in own)

        trailing = [argument.on_host() for argument in common]
        trailing += [key.numpy() for key in arguments.key_operands(loaded)]
        trailing += self._constants.on_host(check_gpus(options.get("gpus", [0]))[0])
        return (
            self._packed(pending.popleft()(outputs if isinstance(outputs, tuple) else [outputs]))
            for outputs in super().map(operands(), *trailing, **options)
        )

    def load_keys(self, *files: Keys) -> EvaluationKeys:
        """Read the keys that this program needs once, to use them in many calls."""
        return arguments.evaluation_keys(files, self._interface)

    def _run(
        self, inputs: Sequence[Any], threads: int, stream: object = None
    ) -> list[bytes | Array]:
        """For the command line: keys follow the arguments, and bare words are answered in kind."""
        count = len(self.inputs)
        given = self._all_arguments(inputs[:count])
        results = self._evaluate(given, inputs[count:], threads, stream, 0)
        if self._first_ciphertext(given).value is None:
            return [resident_of(cast("Ciphertext", result)).numpy() for result in results]
        return list(map(bytes, results))

    def _all_arguments(self, inputs: Sequence[object]) -> list[Argument]:
        if len(inputs) != len(self.inputs):
            raise InputError(
                f"wrong number of arguments: "
                f"the program takes {len(self.inputs)}, not {len(inputs)}"
                + ("; give keys as keys=" if len(inputs) > len(self.inputs) else "")
            )
        return self._arguments(inputs)

    def _first_ciphertext(self, given: Sequence[Argument]) -> Argument:
        return next(a for a, kind in zip(given, self.inputs, strict=True) if kind.parts > 1)

    def _evaluate(
        self, given: Sequence[Argument], keys: Keys, threads: int, stream: object, gpu: int
    ) -> Results:
        loaded = self.load_keys(keys)
        answer = self._answer(given, loaded)
        operands = [argument.on(self, gpu) for argument in given]
        operands += [key.on(self, gpu) for key in arguments.key_operands(loaded)]
        operands += self._constants.on(gpu)
        return answer(super()._run(operands, threads, stream))

    def _answer(self, given: Sequence[Argument], keys: EvaluationKeys) -> Answer:
        """What makes the results of a call out of the kernel's outputs."""
        values = [argument.value for argument in given if argument.value is not None]
        owner = arguments.owner([*values, keys])
        is_complex = self._interface.is_complex or any(
            argument.value is None or has_complex_slots(argument.value) for argument in given
        )
        write = self._first_ciphertext(given).answer
        types = arguments.result_types(given, self._interface)

        def answer(outputs: Sequence[Any]) -> Results:
            results = [
                Ciphertext(kind, words, owner=owner, is_complex=is_complex, is_result=True)
                for kind, words in zip(types, outputs, strict=True)
            ]
            return [write(x.type, resident_of(x).numpy()) for x in results] if write else results

        return answer

    def _packed(self, results: Results) -> object:
        return tuple(results) if self._interface.packed else results[0]

    def _arguments(self, inputs: Sequence[object], first: int = 0) -> list[Argument]:
        return [arguments.argument(v, i, self.inputs[i]) for i, v in enumerate(inputs, first)]

    @functools.cached_property
    def _constants(self) -> Constants:
        return Constants(self._bundle, self._interface)

    def __reduce__(self) -> tuple[type[Kernel], tuple[bytes], object]:
        return Program, (self._bundle.data,), self.__getstate__()

    def __repr__(self) -> str:
        description = self._bundle.describe()
        return f"<Program {description['name']} of {self.context!r} for {description['target']}>"


def constants_of(program: Program) -> Constants:
    return program._constants  # noqa: SLF001
