"""The server's examples. Corrections go to the one file that was named for them, or else last until it stops."""

from pathlib import Path
from typing import Any

from ...catalog import Catalog
from ...errors import InputError
from ...storage.documents import parse_json
from ...storage.files import read_text, to_json
from ...storage.tidying import is_aside
from ...teaching.collecting import add_example, remove_line, takes_lines
from ...teaching.example_set import ExampleSet
from ...teaching.examples import Example, read_examples


class Notebook:
    def __init__(self, paths: list[Path], read_only: bool = False) -> None:
        self.path, self.read_only = paths[-1] if paths and takes_lines(paths[-1]) else None, read_only
        self._fixed = [example for path in paths if path != self.path for example in read_examples(path, Catalog())]
        self._unsaved: list[str] = []
        self.examples = self._read()

    def _read(self) -> ExampleSet:
        own: list[Example] = read_examples(self.path or self.rows(), Catalog())
        return ExampleSet([*self._fixed, *own])

    def _lines(self) -> list[str]:
        """From the file each time, since it may have been edited."""
        return read_text(self.path).split("\n") if self.path else self._unsaved

    def _row(self, line: str) -> Any:
        return None if is_aside(line) else parse_json(line, self.path, tidy=True)

    def rows(self) -> list[Any]:
        return [row for row in map(self._row, self._lines()) if row is not None]

    def _check_writable(self) -> None:
        if self.read_only:
            raise InputError("this server is open to others and has no --api-key, so its examples cannot be changed")

    def add(self, row: dict[str, Any], catalog: Catalog) -> None:
        self._check_writable()
        if not (checked := read_examples([row], catalog)):
            raise InputError("the prompt is blank")
        row = row | {"parameters": checked[0].calls[0].parameters if checked[0].calls else {}}
        if self.path:
            add_example(self.path, row)
        else:
            self._unsaved.append(to_json(row))
        self.examples = self._read()

    def remove(self, number: int, prompt: str) -> None:
        def place_in(lines: list[str]) -> int:
            places = [place for place, line in enumerate(lines) if self._row(line) is not None][number : number + 1]
            if not places or self._row(lines[places[0]]).get("prompt") != prompt:
                raise InputError("the examples have changed; look at them again")
            return places[0]

        self._check_writable()
        if self.path:
            remove_line(self.path, place_in)
        else:
            del self._unsaved[place_in(self._unsaved)]
        self.examples = self._read()
