"""`python -m lawsmith` is the `lawsmith` command."""

import sys

from lawsmith.cli.main import main

sys.exit(main())
