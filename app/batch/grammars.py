"""Saves the grammar that each request was sampled under."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import InputError
from ..storage.files import write_text
from ..storage.prompts import Entry
from .journal import Row
from .run import Answerer


def check_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"--grammars {folder}: cannot be made a folder: {error.strerror}") from error


def saving_grammars(answerer: Answerer, folder: Path, entries: Iterable[Entry]) -> Iterator[Row]:
    """The details then name the file: `7.gbnf` for index 7. A later call's grammar, where it differs, is `7-2.gbnf`."""
    for row in answerer(entries):
        details, paths = row["details"], list[str]()
        for number, text in enumerate(dict.fromkeys(details["grammar"]), 1):
            path = folder / (f"{details['index']}.gbnf" if number == 1 else f"{details['index']}-{number}.gbnf")
            try:
                write_text(path, text)
            except OSError as error:
                raise InputError(f"{path}: cannot be written: {error.strerror}") from error
            paths.append(str(path))
        details["grammar"] = paths[0] if paths else None
        yield row
