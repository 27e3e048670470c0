"""`python -m bench` compares with other libraries."""

import sys

from bench.peers import main

sys.exit(main())
