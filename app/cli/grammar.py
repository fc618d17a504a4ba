import sys
from pathlib import Path

from . import flags


def grammar(functions: flags.Functions = None) -> None:
    """Print the GBNF grammar of one call to any of the functions."""
    from ..grammar import call_grammar

    sys.stdout.write(call_grammar(flags.load_catalog(functions)).text)


def save_grammar(text: str, stem: str) -> Path:
    """Into grammars/, or into the cache where the working folder cannot be written."""
    from ..storage.cache import cache_root
    from ..storage.files import write_text

    path = Path("grammars", f"{stem}.gbnf")
    try:
        write_text(path, text)
    except OSError:
        write_text(path := cache_root() / path, text)
    return path
