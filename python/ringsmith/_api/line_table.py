"""A program's source lines as a table, for `simulate` and `inspect`."""

from collections.abc import Sequence

from ringsmith._he.interface import Line

_HEADINGS = (
    "line",
    "interval",
    "level",
    "scale",
    "error",
    "headroom",
    "cost",
    "bootstraps",
    "keys",
)
_NAMED_KEYS = 3


def cells(lines: Sequence[Line]) -> list[list[str]]:
    """The headings and then the rows, without the columns that no line fills."""
    total = sum(line.transforms for line in lines)
    columns = zip(_HEADINGS, *(_row(line, total) for line in lines), strict=True)
    filled = [[cell or "-" for cell in column] for column in columns if any(column[1:])]
    return [list(row) for row in zip(*filled, strict=True)]


def text(lines: Sequence[Line]) -> list[str]:
    rows = cells(lines)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _row(line: Line, transforms: int) -> list[str]:
    more = len(line.keys) - _NAMED_KEYS
    return [
        line.line,
        "[{:.4g}, {:.4g}]".format(*line.interval) if line.interval else "",
        str(line.limbs),
        "" if line.scale_bits is None else f"2^{line.scale_bits:.1f}",
        "" if line.error is None else f"{line.error:.1e}",
        f"{line.headroom_bits:.0f} bits",
        f"{line.transforms / transforms:.0%}" if transforms else "",
        str(line.bootstraps or ""),
        ", ".join(line.keys[:_NAMED_KEYS]) + (f" and {more} more" if more > 0 else ""),
    ]
