"""Benchmarks. From the repository's root: `python -m bench` and `python -m bench.arithmetic`."""

import sys
from pathlib import Path

# Outputs are checked by the conformance suite's oracle.
sys.path.append(str(Path(__file__).parents[1] / "test" / "conformance"))
