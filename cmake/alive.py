"""Runs a command that is silent for minutes, and says every so often that it is still going."""

import subprocess
import sys
import time

started = time.monotonic()
with subprocess.Popen(sys.argv[1:]) as command:
    while True:
        try:
            sys.exit(command.wait(15))
        except subprocess.TimeoutExpired:
            minutes, seconds = divmod(round(time.monotonic() - started), 60)
            print(f"Still installing, {minutes}:{seconds:02} so far", file=sys.stderr, flush=True)
        except KeyboardInterrupt:
            sys.exit(130)
