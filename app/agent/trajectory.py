"""What an agent did. Saved, it is what `app train --trajectories` reads."""

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..storage.files import to_json, write_text

FORMAT = 1


@dataclass(frozen=True)
class Step:
    """One call that an agent made, and what came of it."""

    thought: str
    name: str
    parameters: dict[str, Any]
    observation: str

    @property
    def failed(self) -> bool:
        """Whether the tool gave an error."""
        return self.observation.startswith("Error:")


@dataclass
class Trajectory:
    """A task, the steps taken for it, and the answer."""

    task: str
    steps: list[Step] = field(default_factory=list)
    answer: str | None = None
    gave_up: bool = False

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as JSON."""
        write_text(Path(path), to_json({"format": FORMAT, **asdict(self)}, indent=2) + "\n")
