"""Benchmarks, run from the repository's root: `python -m bench`, or `python -m bench.NAME`."""

import sys
from pathlib import Path

# Outputs are checked by the conformance suite's oracle.
sys.path.append(str(Path(__file__).parents[1] / "test" / "conformance"))
