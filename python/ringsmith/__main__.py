"""`python -m ringsmith` is the `ringsmith` command."""

import sys

from ringsmith._cli import entry_point

sys.exit(entry_point())
