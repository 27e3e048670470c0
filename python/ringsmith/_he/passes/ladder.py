"""Chooses a program's scale for each level, so that terms on one level can always be added.

A product lands on any scale that is asked of it if a factor is a constant, or has a level to spare.
Other products force the next level's scale to be s^2 / q, which doubles its distance from the
primes. So the scale before a run of forced levels is solved backwards from the scale that is wanted
after it, by s = sqrt(s' q), which halves that distance.
"""

from collections.abc import Callable, Container
from fractions import Fraction

from ringsmith._he import scales
from ringsmith._he.passes.levels import Levels
from ringsmith._he.recording import Recording, Value
from ringsmith._he.types import Context, aimed_scale, chain_of, level_of, scale_at

# These leave the choice of their scale to their operand.
_TRANSPARENT = frozenset(
    {"negate", "add_constant", "subtract_constant", "multiply_integer", "multiply_monomial"}
    | {"galois", "sum", "within", "relinearize", "rescale"}
)
# To bring a scale back, a constant's scale may be this many times below the primes.
_COARSER = 4


def is_flexible(value: Value, level: Callable[[Value], int], undecided: Container[Value]) -> bool:
    """Whether a value can take any scale, when only the `undecided` ones can still be changed."""
    if value.operation in {"multiply_constant", "matrix"}:
        return True
    lowest = min(map(level, value.operands), default=0)
    free = [x in undecided or level(x) > lowest for x in value.operands]
    if value.operation == "multiply":
        return any(free)
    return (value.operation in {"add", "subtract"} or value.operation in _TRANSPARENT) and all(free)


def chosen(recording: Recording) -> dict[int, Fraction]:
    """The scale of each level, from that of the highest argument down."""
    context, levels = recording.context, Levels()
    forced, given = _forced(recording, levels), _given(recording, levels)
    lowest = max(1, min(map(levels, recording.results)))
    ladder = {max(given): given[max(given)]}
    for level in range(max(given) - 1, 0, -1):
        above = ladder[level + 1]
        if level in forced:
            ladder[level] = _squared(context, above, level)
            continue
        scale = given.get(level) or _after(context, above, level, lowest)
        # If a plain square lands there too, no factor needs a scale of its own.
        squared = _squared(context, above, level)
        if scales.close(squared, scale) or (
            level not in given and _is_wanted(context, squared, level)
        ):
            scale = squared
        ladder[level] = (
            scale if level in given else _before_run(context, level, scale, forced, given)
        )
    return ladder


def _forced(recording: Recording, levels: Levels) -> set[int]:
    """The levels that some product reaches with no choice of its scale."""
    forced = set()
    undecided: set[Value] = set()
    for value in recording.values:
        if not is_flexible(value, levels, undecided):
            if value.operation == "multiply":
                forced.add(levels(value))
        elif recording.uses[value] == 1:
            undecided.add(value)
    return forced


def _given(recording: Recording, levels: Levels) -> dict[int, Fraction]:
    """The scales of the arguments by level. Of several on a level, the usual one is taken."""
    context, given = recording.context, {}
    for value in recording.values:
        if value.operation == "input":
            kind, level = recording.inputs[value.detail], levels(value)
            scale = scales.exact(kind.scale)
            if level < level_of(kind):
                scale = _rescaled(context, scale, level)
            if level not in given or scales.close(scale, _default(context, level)):
                given[level] = scale
        elif value.operation == "bootstrap":
            given[levels(value)] = aimed_scale(context, levels(value))
    return given


def _rescaled(context: Context, product: Fraction, level: int) -> Fraction:
    """Under a divisor much wider than the scale, a product by an integer keeps the scale up."""
    scale = product / chain_of(context).divisor(level + 1)
    return scales.Scale(scale * scales.boost(scale, aimed_scale(context, level))).ratio


def _default(context: Context, level: int) -> float:
    return scale_at(context, chain_of(context).limbs(level))


def _squared(context: Context, above: Fraction, level: int) -> Fraction:
    return _rescaled(context, above * above, level)


def _wanted(context: Context, level: int) -> Fraction:
    """A type's default scale, which other programs may expect.

    If that has drifted, it is divided by an integer, by which a call can multiply it again.
    """
    usual = _default(context, level)
    is_steady = chain_of(context).has_scales or not scales.runs_away(context.scale, context.moduli)
    is_expected = context.conventions.scales != "any"
    if is_steady or is_expected:
        return scales.exact(usual)
    return scales.exact(usual) / max(round(usual / context.scale), 1)


def _is_wanted(context: Context, scale: Fraction, level: int) -> bool:
    return scales.close(scale, _wanted(context, level), scales.ARGUMENT_TOLERANCE)


def _before_run(
    context: Context, start: int, first: Fraction, forced: set[int], given: dict[int, Fraction]
) -> Fraction:
    """`first`, unless the forced levels after it would then end on the wrong scale."""
    end = start
    while end > 1 and end - 1 in forced and end not in given:
        end -= 1
    scale, reached = given.get(end) or _wanted(context, end), _forwards(context, first, start, end)
    is_right = scales.close(reached, scale) if end in given else _is_wanted(context, reached, end)
    if is_right or end == start:
        return first
    solved = _backwards(context, scale, start, end)
    # Boosts on the way multiply the last scale, which must still divide the default.
    boost = round(_forwards(context, solved, start, end) / scale)
    default = scales.exact(_default(context, end))
    if end in given or boost == 1 or not (times := round(default / scale / boost)):
        return solved
    return _backwards(context, default / (times * boost), start, end)


def _forwards(context: Context, scale: Fraction, start: int, end: int) -> Fraction:
    for level in reversed(range(end, start)):
        scale = _squared(context, scale, level)
    return scale


def _backwards(context: Context, scale: Fraction, start: int, end: int) -> Fraction:
    for level in range(end, start):
        scale = scales.square_root(scale * chain_of(context).divisor(level + 1))
    return scale


def _after(context: Context, above: Fraction, level: int, lowest: int) -> Fraction:
    """Coming back from a large scale takes a coarse constant, so it is done only to make room."""
    chain, wanted = chain_of(context), _wanted(context, level)
    q = chain.divisor(level + 1)
    # The scale of a constant that leads from the one level's aim to the next's.
    usual = q * aimed_scale(context, level) / aimed_scale(context, level + 1)
    precise = above * min(scales.exact(context.scale), usual) / (_COARSER * q)
    scale = max(wanted, min(precise, wanted * chain.divisor(lowest, 1)))
    default = scales.exact(_default(context, level))
    # As in `_wanted`, a call can then take the value to its type's default scale.
    return default / round(default / scale) if wanted < scale < default else scale
