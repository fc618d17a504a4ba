"""One run of a prompt file, from wherever the last one stopped."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import GramcallError
from ..storage.documents import LINES_SUFFIXES
from ..storage.files import STANDARD_STREAM
from ..storage.prompts import Entry, PromptFile
from .journal import Journal, Row
from .output import write_rows, write_sheet

Answerer = Callable[[Iterable[Entry]], Iterator[Row]]


@dataclass
class Run:
    prompts: PromptFile
    journal: Journal
    output: Path
    details: Path | None = None

    def answer(self, answerer: Answerer) -> Iterator[Row]:
        """Each new row, once it is safe in the journal."""
        for row in answerer(entry for entry in self.prompts if entry.index not in self.journal):
            try:
                self.journal.add(row)
            except OSError as error:
                raise self._unwritable(error) from error
            yield row

    def write(self) -> None:
        piped_lines = self.output == STANDARD_STREAM and self.prompts.kind == "lines"
        lines = piped_lines or self.output.suffix.lower() in LINES_SUFFIXES
        try:
            if self.details:
                write_rows(self.details, (row["details"] for row in self.journal.rows()), lines=True)
            if self.output.suffix.lower() in (".csv", ".tsv"):
                write_sheet(self.output, self.journal.rows)
            else:
                write_rows(self.output, (row["result"] for row in self.journal.rows()), lines)
            self.journal.finish()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise self._unwritable(error) from error

    def _unwritable(self, error: OSError) -> GramcallError:
        return GramcallError(
            f"{self.output}: cannot be written: {error.strerror}; the same command will go on from here"
        )
