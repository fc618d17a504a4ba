"""From the command's files to sources. Only what is quick to check is checked here; the rest is done once serving."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from ..agent.api_tools import ApiTools, checked_base_url
from ..agent.mcp_tools import read_servers
from ..agent.tool_file import ToolFile
from ..errors import InputError
from .source import FileSource, Source
from .upstream import Upstream

# Passed on to each server: the mcpServers files of the gateways above it.
_FILES_ABOVE = "GRAMCALL_GATEWAY_FILES"


def sources_of(
    tools: Sequence[Path], mcp: Path | None, openapi: Path | None, base_url: str | None, headers: Mapping[str, str]
) -> list[Source]:
    for path in filter(None, [*tools, openapi]):
        if not path.is_file():
            raise InputError(f"{path}: there is no such file")
    sources: list[Source] = [FileSource(f"the file {path}", "", partial(ToolFile, path)) for path in tools]
    if mcp:
        sources += _upstreams(mcp)
    if openapi:
        open_api = partial(ApiTools, openapi, checked_base_url(openapi, base_url), headers)
        sources.append(FileSource(f"the API of {openapi}", "api", open_api))
    return sources


def _upstreams(path: Path) -> Iterator[Upstream]:
    above, own = os.environ.get(_FILES_ABOVE, "").splitlines(), str(path.resolve())
    if own in above:  # it would start itself without end
        raise InputError(f"{path}: lists the `app mcp` that reads it; keep the servers behind it in a file apart")
    for name, server in read_servers(path).items():
        environment = server.get("env") or {}
        if not isinstance(environment, dict):
            raise InputError(f'{path}: server {name!r}: "env" must be an object')
        yield Upstream(name, server | {"env": environment | {_FILES_ABOVE: "\n".join([*above, own])}})
