"""`python -m ringsmith` is the `ringsmith` command."""

import sys

from ringsmith._cli import main

sys.exit(main())
