"""Calls a function on symbolic ciphertexts, and gives the graph of what it did."""

from collections.abc import Callable, Sequence
from typing import Any

from ringsmith._api.encrypted import Encrypted, ciphertext_node, mixed_contexts
from ringsmith._base import locations
from ringsmith._base.errors import CompileError
from ringsmith._he import relinearization
from ringsmith._he.automatic import Approximate, Exact
from ringsmith._he.graph import Circuit, Node
from ringsmith._he.manual import Manual
from ringsmith._he.policy import Policy
from ringsmith._he.types import Context, Type
from ringsmith._poly.values import check_arity, definition

Function = Callable[..., Any]


def trace(function: Function, name: str, types: Sequence[Type]) -> Circuit:
    check_arity(function, name, len(types))
    # Each context has a policy, so that a mixture is refused on the line where they meet.
    policies: dict[tuple[Context, float, bool], Policy] = {}
    arguments = []
    for position, kind in enumerate(types):
        context = kind.context
        policy = policies.setdefault((context, context.scale, context.manual), _policy(context))
        arguments.append(Encrypted(policy, policy.evaluator.input(position, kind)))
    first, *others = policies.values()
    try:
        with locations.user_code():
            returned = function(*arguments)
        packed = isinstance(returned, tuple | list)
        try:
            if others:
                raise mixed_contexts(first.context, others[0].context)
            results = _results(first, name, returned if packed else [returned])
        except CompileError as error:
            error.args = (f"{definition(function)}{error}",)
            raise
    finally:
        for policy in policies.values():
            policy.finished = True
    return Circuit(name, first.context, list(types), results, packed)


def _policy(context: Context) -> Policy:
    automatic = Approximate if context.scheme == "ckks" else Exact
    return (Manual if context.manual else automatic)(context, _here)


def _results(policy: Policy, name: str, values: Sequence[object]) -> list[Node]:
    nodes = [node for value in values if (node := ciphertext_node(value, policy))]
    if not nodes or len(nodes) != len(values):
        raise CompileError(
            f"{name} must return a ciphertext computed from its arguments, or a tuple of them, "
            f"not {', '.join(map(repr, values)) or 'nothing'}"
        )
    results = [policy.checked(policy.result(node)) for node in nodes]
    return results if policy.context.manual else relinearization.placed(results)


def _here() -> locations.Location | None:
    return locations.caller(trace.__code__)
