"""The fallback's answers are kept as examples, so that fewer requests go up."""

import logging
import threading
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..catalog import Catalog
from ..conversation import Request
from ..errors import InputError
from ..teaching.collecting import add_example, check_collection
from ..teaching.example_set import ExampleSet
from ..teaching.examples import read_examples
from .result import Result
from .transcribing import setting_of

# Joining takes time for each example, so a large set is joined anew only once it has grown by this share.
_GROWTH = 0.02
log = logging.getLogger("gramcall")


class Learner:
    """A decline holds only for one set of functions, so declines are learned only for `catalog`."""

    def __init__(self, path: Path, catalog: Catalog | None = None) -> None:
        check_collection(path, [])
        self._path, self._catalog, self._lock = path, catalog, threading.Lock()
        self._learned = read_examples(path, Catalog()) if path.exists() else []
        self._given: ExampleSet | None = None
        self._joined, self._count = ExampleSet(), 0

    def joined(self, given: ExampleSet, text: str = "") -> ExampleSet:
        """What was learned, and then the user's own examples, which correct it. `text` is the request at hand."""
        with self._lock:
            fresh = self._learned[self._count :]
            is_due = len(fresh) > _GROWTH * self._count or any(example.request.text == text for example in fresh)
            if is_due or given is not self._given:
                self._joined = ExampleSet([*self._learned, *given.examples])
                self._given, self._count = given, len(self._learned)
            return self._joined

    def learn(self, request: Request, result: Result, catalog: Catalog) -> None:
        """An example is a whole answer to a request, so a question, a later step or a part makes none."""
        is_decline = result.status == "no_match" and catalog is self._catalog
        is_whole = bool(result.calls) and not result.reason
        if result.answered_by != "fallback" or request.progress or not (is_whole or is_decline):
            return
        answer: dict[str, Any] = {"name": result.name, "parameters": result.parameters}
        if len(result.calls) > 1:
            answer = {"calls": [asdict(call) for call in result.calls]}
        row = {"prompt": request.text} | setting_of(request, result) | answer | {"answered_by": "fallback"}
        try:
            with self._lock:
                self._learned += read_examples([row], Catalog())
            add_example(self._path, row)
        except InputError as error:
            log.warning("An answer was not kept: %s", error)
