"""What a planner may decide."""

from dataclasses import dataclass
from typing import Protocol

from ..conversation import Call


@dataclass(frozen=True)
class Action:
    thought: str
    call: Call


@dataclass(frozen=True)
class Answer:
    text: str
    gave_up: bool


class Planner(Protocol):
    def next_move(self, may_act: bool) -> Action | Answer: ...
