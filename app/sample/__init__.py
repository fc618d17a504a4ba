"""The sample functions, and requests with their right calls. The labels are model-labelled."""

import json
from pathlib import Path
from typing import Any

FUNCTIONS, CASES = (Path(__file__).parent / name for name in ("functions.json", "cases.json"))


def cases() -> list[dict[str, Any]]:
    return list(json.loads(CASES.read_bytes()))
