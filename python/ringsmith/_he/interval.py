"""Compares and prints intervals of real numbers."""

from ringsmith._he.types import Interval

# An interval may pass its limits by this share of their width, as one with rounded ends does.
_SLACK = 1e-6


def exceeds(interval: Interval, limits: Interval) -> bool:
    slack = _SLACK * (limits[1] - limits[0])
    return not limits[0] - slack <= interval[0] <= interval[1] <= limits[1] + slack


def interval_text(interval: Interval) -> str:
    return f"[{interval[0] + 0:.4g}, {interval[1] + 0:.4g}]"
