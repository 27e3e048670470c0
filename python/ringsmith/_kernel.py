"""A compiled program, ready to be called or saved."""

import functools
import json
import threading
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ringsmith import _files, _inputs, _runtime
from ringsmith._errors import BundleError, DeviceError, InputError
from ringsmith._files import PathName
from ringsmith._inputs import Input
from ringsmith._operation import Operation
from ringsmith._request import Request, SchemeRequest
from ringsmith._runtime import Array


class Kernel:
    """What `compile` and `load` return. Any number of threads may call it at once."""

    def __init__(self, bundle: bytes) -> None:
        self._bytes = bundle
        self._bundle = _runtime.Bundle(bundle)
        self._lock = threading.Lock()
        self._loaded: _runtime.Module | None = None
        # Executions that no call is using, by their number of threads.
        self._idle: defaultdict[int, list[_runtime.Execution]] = defaultdict(list)

    @property
    def description(self) -> dict[str, Any]:
        """What `ringsmith inspect --json` prints."""
        try:
            return dict(json.loads(self._bundle.description))
        except (TypeError, ValueError):
            raise BundleError("the bundle is damaged: its description is not JSON") from None

    def __call__(self, *inputs: Input, threads: int = 1) -> Any:  # noqa: ANN401
        """Run on arrays of reduced residues. Return a new array, or a tuple if there are several.

        An input may also be the path or the bytes of a .npy file or, for a scheme's recipe, of a
        SEAL file. If the first is a SEAL file, the result is the bytes of one.
        `threads` is how many CPU threads share this call.
        """
        outputs = self._run(inputs, threads)
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def save(self, path: PathName) -> None:
        """Write the bundle. On failure, a file that was there is left as it was."""
        _files.write([(path, self._bytes)])

    @functools.cached_property
    def _operation(self) -> Operation | None:
        return Operation.from_metadata(self.description.get("metadata"))

    def _request(self, inputs: Sequence[Input]) -> Request:
        named = [_inputs.recognise(value, i) for i, value in enumerate(inputs)]
        if self._operation is None:
            return Request(named, self._bundle.inputs)
        return SchemeRequest(named, self._bundle.inputs, self._operation)

    def _run(self, inputs: Sequence[Input], threads: int) -> list[Array | bytes]:
        threads = _runtime.check_threads(threads)
        operands = self._bundle.inputs
        if len(inputs) != len(operands):
            raise InputError(
                f"wrong number of inputs: the kernel takes {len(operands)}, not {len(inputs)}"
            )
        try:
            request = self._request(inputs)
            outputs = self._new_outputs()
        except MemoryError:
            raise DeviceError("the host is out of memory for the operands") from None
        with self._lock:
            idle = self._idle[threads]
            execution = idle.pop() if idle else None
        execution = execution or _runtime.Execution(self._module(), threads)
        execution.run(request.arrays + outputs)
        with self._lock:
            idle.append(execution)
        return request.answer(outputs)

    def _new_outputs(self) -> list[Array]:
        return [np.empty(operand.shape, operand.word) for operand in self._bundle.outputs]

    def _module(self) -> _runtime.Module:
        """Load the code on first use, so that compiling and saving need no device."""
        with self._lock:
            if self._loaded is None:
                self._loaded = _runtime.Module(self._bundle)
            return self._loaded

    def __reduce__(self) -> tuple[type["Kernel"], tuple[bytes]]:
        """Copy and pickle the bundle, never the runtime's pointers."""
        return Kernel, (self._bytes,)

    def __repr__(self) -> str:
        description = self.description
        return f"<Kernel {description['name']} for {description['target']}>"


def load(path: PathName) -> Kernel:
    """Open a bundle. It holds machine code, so call only one that you trust."""
    data = _files.read_bytes(path)
    try:
        return Kernel(data)
    except BundleError as error:
        raise BundleError(f"{path}: {error}") from None
