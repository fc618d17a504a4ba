"""Responses that a client may go on from, in bounded memory."""

import json
from collections import OrderedDict
from typing import Any

from ..refusal import Refusal


class Stored:
    """The one that was used longest ago goes first."""

    def __init__(self, most_bytes: int = 32 * 2**20) -> None:
        self._entries: OrderedDict[str, str] = OrderedDict()
        self._room = most_bytes

    def put(self, name: str, entry: Any) -> None:
        self._entries[name] = text = json.dumps(entry)
        self._room -= len(text)
        while self._room < 0:
            self.remove(next(iter(self._entries)))

    def get(self, name: str) -> Any:
        if name not in self._entries:
            message = f"no response is stored as {name!r:.80}; old ones are dropped, and all of them at a restart"
            raise Refusal(404, message, "previous_response_not_found", "previous_response_id")
        self._entries.move_to_end(name)
        return json.loads(self._entries[name])

    def remove(self, name: str) -> None:
        self._room += len(self._entries.pop(name))
