"""The flags that say where tools come from, for any command that runs them."""

from pathlib import Path
from typing import Annotated, TypedDict

from typer import Option

from ..errors import InputError
from .terminal import require

Tools = Annotated[list[Path] | None, Option(help="A Python file of typed functions. May repeat.")]
Mcp = Annotated[Path | None, Option(help="An mcpServers file.")]
OpenApi = Annotated[Path | None, Option(help="An OpenAPI file, whose operations become tools.")]
BaseUrl = Annotated[str | None, Option(metavar="URL", help="Where that API is.")]
Header = Annotated[list[str] | None, Option(metavar="'NAME: VALUE'", help="Sent to it. May repeat.")]
Only = Annotated[list[str] | None, Option(metavar="GLOB", help="Load only the tools that match. May repeat.")]


class Sources(TypedDict):
    """Keyword arguments for `Toolbox` or `Agent`."""

    tools: list[Path]
    mcp: Path | None
    openapi: Path | None
    base_url: str | None
    headers: dict[str, str]
    only: list[str] | None


def read(tools: Tools, mcp: Mcp, openapi: OpenApi, base_url: BaseUrl, header: Header, only: Only) -> Sources:
    if not (tools or mcp or openapi):
        raise InputError("name the tools with --tools FILE.py, --mcp CONFIG or --openapi FILE")
    if mcp:
        require("mcp", "mcp")
    headers = {}
    for name, colon, value in (line.partition(":") for line in header or ()):
        if not (colon and name.strip()):
            raise InputError("--header takes 'NAME: VALUE'")
        headers[name.strip()] = value.strip()
    return Sources(tools=tools or [], mcp=mcp, openapi=openapi, base_url=base_url, headers=headers, only=only or None)


def files(sources: Sources) -> list[Path]:
    return [*sources["tools"], *filter(None, [sources["mcp"], sources["openapi"]])]
