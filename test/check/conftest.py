"""Lets the tests beside this file import check_support and the runtime tests' bundle builder."""

import sys
from pathlib import Path

HERE = Path(__file__).parent
sys.path[:0] = [str(HERE), str(HERE.parent / "runtime")]
