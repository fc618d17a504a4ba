"""Responses that a client may go on from, in bounded memory."""

import json
from typing import Any

from cachetools import LRUCache

from ..refusal import Refusal


class Stored:
    """The one that was used longest ago goes first."""

    def __init__(self, most_bytes: int = 32 * 2**20) -> None:
        self._entries = LRUCache[str, str](most_bytes, getsizeof=len)

    def put(self, name: str, entry: Any) -> None:
        if len(text := json.dumps(entry)) <= self._entries.maxsize:
            self._entries[name] = text

    def get(self, name: str) -> Any:
        if name not in self._entries:
            message = f"no response is stored as {name!r:.80}; old ones are dropped, and all of them at a restart"
            raise Refusal(404, message, "previous_response_not_found", "previous_response_id")
        return json.loads(self._entries[name])

    def remove(self, name: str) -> None:
        del self._entries[name]
