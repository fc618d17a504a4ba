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
from ...teaching.replay import depends_on_clock, unstated


class Notebook:
    def __init__(self, paths: list[Path], read_only: bool = False) -> None:
        self.path, self.read_only = paths[-1] if paths and takes_lines(paths[-1]) else None, read_only
        self._fixed = [example for path in paths if path != self.path for example in read_examples(path, Catalog())]
        self._unsaved: list[str] = []
        self._paths, self._last_read = paths, self._lines()
        self.examples = self._read()

    def _read(self) -> ExampleSet:
        own: list[Example] = read_examples(self.path or self.rows(), Catalog())
        return ExampleSet([*self._fixed, *own])

    def refresh(self) -> None:
        if (lines := self._lines()) != self._last_read:
            self.examples, self._last_read = self._read(), lines

    @property
    def only_file(self) -> Path | None:
        """The file that holds every example, if one does."""
        return self._paths[0] if len(self._paths) == 1 and not self._unsaved else None

    def _lines(self) -> list[str]:
        """From the file each time, since it may have been edited."""
        return read_text(self.path).split("\n") if self.path else list(self._unsaved)

    def _row(self, line: str) -> Any:
        return None if is_aside(line) else parse_json(line, self.path, tidy=True)

    def rows(self) -> list[Any]:
        return [row for row in map(self._row, self._lines()) if row is not None]

    def _check_writable(self) -> None:
        if self.read_only:
            raise InputError("this server is open to others and has no --api-key, so its examples cannot be changed")

    def _append(self, row: dict[str, Any]) -> None:
        if self.path:
            add_example(self.path, row)
        else:
            self._unsaved.append(to_json(row))

    def add(self, row: dict[str, Any], catalog: Catalog, clock: str | None = None) -> None:
        """`clock` is when it was asked. An answer such as tomorrow's date is right for that time alone."""
        self._check_writable()
        if not (checked := read_examples([row], catalog)):
            raise InputError("the prompt is blank")
        (example,) = checked
        if clock and not example.request.now and any(depends_on_clock(v, row["prompt"]) for v in unstated(example)):
            row = row | {"now": clock}
            (example,) = read_examples([row], catalog)
        calls = [vars(call) for call in example.calls] or [{"name": None, "parameters": {}}]
        asked = {key: value for key, value in row.items() if key not in ("name", "parameters", "calls")}
        self.refresh()
        if example not in self.examples.examples:
            self._append(asked | (calls[0] if len(calls) == 1 else {"calls": calls}))
        self.refresh()

    def restore(self, number: int, row: dict[str, Any]) -> None:
        """Undo a removal. The last example of a request wins, so those that came after it move behind it again."""
        self._check_writable()
        read_examples([row], Catalog())
        later = [(n, r) for n, r in enumerate(self.rows()) if n >= number and r.get("prompt") == row.get("prompt")]
        for added in (row, *(other for _, other in later)):
            self._append(added)
        for place, other in reversed(later):
            self.remove(place, other["prompt"])
        self.refresh()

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
        self.refresh()
