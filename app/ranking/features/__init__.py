"""The ranker's features. One stays only if the loss on catalogues that were left out of the fit rises without it."""

import re
from pathlib import Path

from ...storage.cache import digest
from ..registry import FEATURES
from . import arguments, calls, examples, functions

__all__ = ["FEATURES", "arguments", "calls", "examples", "fingerprint", "functions"]


def fingerprint() -> str:
    """Of the code that measures them, whatever its comments and layout. A profile fitted under another is stale."""
    folder = Path(__file__).parent
    sources = (path.read_text("utf-8") for path in [*sorted(folder.glob("[a-z]*.py")), folder.parent / "evidence.py"])
    return digest(*(re.sub(r'(?s)""".*?"""|#[^\n]*|[\s,()]', "", source) for source in sources))
