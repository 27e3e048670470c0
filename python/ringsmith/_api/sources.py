"""Traces a user's function: of polynomials, of integers or of ciphertexts, as its types say."""

from collections.abc import Sequence

from ringsmith._api import key_elements, tracing
from ringsmith._api.arguments import Keys
from ringsmith._base import progress
from ringsmith._base.errors import ParameterError
from ringsmith._driver import compiler
from ringsmith._driver.compiler import Options, Source
from ringsmith._he import lowering
from ringsmith._he.passes import pipeline
from ringsmith._he.recording import Recording
from ringsmith._he.types import Type
from ringsmith._poly import values
from ringsmith._poly.ring import Ring
from ringsmith._wide import tracer
from ringsmith._wide.integers import Integers


def of_function(
    function: tracing.Function,
    name: str,
    types: object,
    options: Options,
    batch: int | None = None,
    *,
    keys: Keys = None,
) -> Source:
    refuse_unused_keys(keys, types)
    if isinstance(types, Sequence) and all(isinstance(kind, Ring) for kind in types):
        return Source(values.trace(function, name, types, batch), name)
    if isinstance(types, Sequence) and all(isinstance(kind, Integers) for kind in types):
        if batch is not None:
            raise ParameterError("a function of integers takes no batch; give its types an axis")
        return Source(tracer.trace(function, name, types), name)
    if not isinstance(types, Sequence) or not all(isinstance(kind, Type) for kind in types):
        raise ParameterError(
            "types must be a list with a Ring for each argument, or Integers for each, "
            f"or else a context's ciphertext() or plaintext() for each, not {types!r}"
        )
    if batch is not None:
        raise ParameterError("a function of ciphertexts takes no batch")
    return of_recording(tracing.record(function, name, types), options, keys)


def of_recording(
    recording: Recording, options: Options, keys: Keys, elements: set[int] | None = None
) -> Source:
    """Rotations are made from the keys if there are any, or else from these Galois elements."""
    name = recording.name
    if keys is not None:
        elements = key_elements.elements_of(keys, recording.context)
    with progress.stage(f"placing the levels of {name}"):
        plan = pipeline.planned(recording, keys=elements)
    with progress.stage(f"estimating the errors of {name}"):
        analysis, findings = pipeline.analysed(plan)
    pipeline.warn(findings)
    return lowering.source(
        plan.circuit, compiler.cheap_prime_bits(options), analysis, plan.written.boundary
    )


def refuse_unused_keys(keys: Keys, types: object = None) -> None:
    is_encrypted = isinstance(types, Sequence) and any(isinstance(kind, Type) for kind in types)
    if keys is not None and not is_encrypted:
        raise ParameterError("only a function of ciphertexts takes keys")
