"""Confirms a winner. The fastest of many timings is flattered by noise, so it is timed afresh."""

import math
import statistics
from collections.abc import Callable, Sequence

ROUNDS = 15
LEAST_ROUNDS = 3
FINALISTS = 3
# A winner takes less than this share of the default's time, in three rounds out of four.
_MARGIN = 0.99


def interleave(
    timers: Sequence[Callable[[], float]],
    more: Callable[[], bool] = lambda: True,
    rounds: int = ROUNDS,
) -> list[list[float]]:
    """Each timer's times. The timers take turns, so that a drift in speed touches all alike."""
    times: list[list[float]] = [[] for _ in timers]
    for turn in range(rounds):
        if turn >= LEAST_ROUNDS and not more():
            break
        for step in range(len(timers)):
            index = (turn + step) % len(timers)
            times[index].append(timers[index]())
    return times


def winner(times: Sequence[Sequence[float]]) -> int:
    """The position of the fastest schedule that clearly beats the default, which is at 0."""

    def beats_default(own: Sequence[float]) -> bool:
        ratios = sorted(us / default for us, default in zip(own, times[0], strict=True))
        return ratios[math.ceil(0.75 * len(ratios)) - 1] < _MARGIN

    confirmed = [index for index, own in enumerate(times) if index == 0 or beats_default(own)]
    return min(confirmed, key=lambda index: statistics.median(times[index]))
