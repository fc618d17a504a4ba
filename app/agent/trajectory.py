"""What an agent did. Saved, it is what `app train --trajectories` reads."""

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..storage.files import to_json, write_text

FORMAT = 1


@dataclass(frozen=True)
class Step:
    thought: str
    name: str
    parameters: dict[str, Any]
    observation: str

    @property
    def failed(self) -> bool:
        return self.observation.startswith("Error")


@dataclass
class Trajectory:
    task: str
    steps: list[Step] = field(default_factory=list)
    answer: str | None = None
    gave_up: bool = False

    def save(self, path: str | os.PathLike[str]) -> None:
        write_text(Path(path), to_json({"format": FORMAT, **asdict(self)}, indent=2) + "\n")
