"""How large a program or a file may be. docs/reference/security.md lists every limit."""

import itertools
import re

from ringsmith._base.capabilities import LIMITS

OPERATIONS = 200_000  # on polynomials, in a traced program
RESIDUES = LIMITS["max_residues"]  # in one array, with its batch
DIAGONAL_VALUES = 1 << 27  # of one sparse matrix, with the zeros on its diagonals
TENSOR_SLOTS = 1 << 26  # of one tensor, with its padding
NESTING = 64  # of brackets, in a program, a schedule or a device's description

SETTINGS_BYTES = 1 << 20
PROGRAM_BYTES = 64 << 20
MODEL_BYTES = 2 << 30  # which is protobuf's own limit
BUNDLE_BYTES = 4 << 30
FILE_BYTES = 256 << 30  # an operand, or a set of keys

# Strings, comments, arrows and comparisons are matched so that their brackets do not count.
_TOKENS = re.compile(r'"(?:[^"\\\n]|\\.)*"?|//.*|->|[<>]=|([][(){}<>])')


def nests_too_deep(text: str) -> bool:
    """Whether MLIR or JSON has more nested brackets than its recursive parser should meet."""
    steps = (1 if bracket in "[({<" else -1 for bracket in _TOKENS.findall(text) if bracket)
    return any(depth > NESTING for depth in itertools.accumulate(steps))
