"""`python -m app` with flags and no command runs a prompt file."""

import sys

from .cli import main

if len(sys.argv) == 1 or (sys.argv[1].startswith("-") and sys.argv[1] not in ("--help", "-h", "--version")):
    sys.argv.insert(1, "run")
main()
