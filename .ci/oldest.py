"""Installs the oldest release of each dependency that pyproject.toml allows, into the folder that is named."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
extras = [line for extra in ("chart", "mcp", "server") for line in project["optional-dependencies"][extra]]
bounds = [re.match(r"(.+)>=([\d.]+)", line) for line in project["dependencies"] + extras]
# pydantic pins its own core.
pins = [f"{bound[1]}=={bound[2]}" for bound in bounds if bound and bound[1] != "pydantic-core"]
pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-warn-conflicts"]
sys.exit(subprocess.run([*pip, "--no-compile", "--target", sys.argv[1], *pins]).returncode)
