import typer

from . import flags
from .terminal import say, table

commands = typer.Typer(
    help="See, fill or clear the caches of prefixes and indexes.", no_args_is_help=True, rich_markup_mode=None
)


@commands.command()
def show() -> None:
    """Show each cache's folder, size and bound."""
    from ..storage.cache import INDEXES, PREFIXES

    rows = [
        (cache.folder, f"{cache.size() / 2**20:,.0f}", f"{cache.budget // 2**20:,}") for cache in (PREFIXES, INDEXES)
    ]
    print(table(("folder", "MiB", "at most"), rows))


@commands.command()
def index(functions: flags.Functions = None, embedder: flags.Embedder = None, threads: flags.Threads = None) -> None:
    """Embed the whole of a large catalogue, so that it is searched by meaning as well as by words."""
    from ..calling.runtime import Runtime, Settings

    catalog = flags.load_catalog(functions)
    Runtime(Settings(embedder=embedder, threads=threads)).index(catalog).expect(len(catalog))
    say(f"Indexed {len(catalog):,} functions")


@commands.command()
def clear() -> None:
    """Delete cached prefixes and indexes. Models stay."""
    from ..storage.cache import INDEXES, PREFIXES

    for cache in (PREFIXES, INDEXES):
        cache.clear()
        say(f"Cleared {cache.folder}")
