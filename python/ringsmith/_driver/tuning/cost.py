"""The cost model, which rules schedules out from their descriptions, before code is generated."""

from ringsmith._driver.tuning.space import Description

# On a CPU, moving a byte costs about this many multiplications.
_BYTE_COST = 0.25
# The model ignores latency and occupancy, which have to be worth this factor to make up for it.
_SLACK = 1.6
# A small program is far above its floor, so an excess tells only from this share of its time.
_TELLING = 0.25


def floor_us(description: Description) -> float | None:
    """The least time that a call can take on a GPU."""
    floors = [launch["floor_us"] for launch in description["launches"]]
    return None if None in floors else float(sum(floors))


def estimate(description: Description) -> float:
    """A cost to compare with that of another schedule for the same program and device."""
    if (floor := floor_us(description)) is not None:
        return floor
    return float(sum(each["work"] + _BYTE_COST * each["bytes"] for each in description["launches"]))


def is_hopeless(candidate: Description, best: Description, best_us: float) -> bool:
    own, rival = estimate(candidate), estimate(best)
    if floor_us(candidate) is None:
        return own > _SLACK * rival
    return own > max(best_us, rival) or own > max(_SLACK * rival, rival + _TELLING * best_us)
