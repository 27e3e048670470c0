"""Draws the rows of `python -m bench --json` as the chart in docs/reference/performance.md."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="the JSON")
    parser.add_argument("output", type=Path, help="an .svg or .png file")
    options = parser.parse_args(argv)
    rows = [row for row in json.loads(options.rows.read_bytes()) if not row["error"]]

    figure = Figure(figsize=(7.5, 1 + 0.24 * len(rows)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(
        [row["case"] for row in rows], [row["speedup"] for row in rows], color="#2b6cb0"
    )
    axes.bar_label(bars, fmt="%.2f", padding=3, fontsize=8)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xlabel("Times as fast as the fastest other library")
    axes.margins(x=0.08, y=0.01)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    # The same rows give the same file, and its labels stay text.
    with mpl.rc_context({"svg.hashsalt": "", "svg.fonttype": "none"}):
        figure.savefig(options.output, metadata={"Date": None, "Creator": None})
    return 0


if __name__ == "__main__":
    sys.exit(main())
