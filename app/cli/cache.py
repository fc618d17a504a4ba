import typer

from .terminal import say, table

commands = typer.Typer(
    help="See or clear the caches of prefixes and indexes.", no_args_is_help=True, rich_markup_mode=None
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
def clear() -> None:
    """Delete cached prefixes and indexes. Models stay."""
    from ..storage.cache import INDEXES, PREFIXES

    for cache in (PREFIXES, INDEXES):
        cache.clear()
        say(f"Cleared {cache.folder}")
