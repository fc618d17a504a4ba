import sys
from pathlib import Path
from typing import Annotated

import typer

from . import flags


def grammar(
    functions: flags.Functions = None,
    request: Annotated[str | None, typer.Option(metavar="TEXT", help="Print this request's own grammar.")] = None,
    context: flags.Context = None,
    history: flags.History = None,
    now: flags.Now = None,
    locale: flags.Locale = None,
    require_call: flags.RequireCall = False,
    embedder: flags.Embedder = None,
    method: flags.Method = "fused",
) -> None:
    """Print the GBNF grammar of one call to any of the functions, or of the answer to one request."""
    from ..grammar import call_grammar

    catalog = flags.load_catalog(functions)
    if request is None:
        sys.stdout.write(call_grammar(catalog).text)
        return
    from ..calling.preparing import grammar_for
    from ..calling.runtime import Runtime, Settings
    from ..conversation import Request

    asked = Request.read(request, context, flags.read_history(history), now, locale)
    sys.stdout.write(grammar_for(Runtime(Settings(None, embedder, method)), asked, catalog, require_call).text)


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
