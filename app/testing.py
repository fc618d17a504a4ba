"""A stand-in for `Caller` in users' own tests: scripted, instant, and with no model."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from .calling.caller import Caller, as_catalog
from .calling.options import Options
from .calling.pinning import Pins, check_pins, joined_pins, unpinned_call, unpinned_catalog, with_pins
from .calling.result import Result
from .calling.verifying import with_instance
from .catalog import Catalog, Definitions
from .conversation import Call, Request
from .errors import CallError, GramcallError
from .teaching.examples import read_examples

# A call as (name, parameters), several of them, None for "no function fits", a whole result, an error to raise, or
# the words with which an agent answers.
Answer = tuple[str, dict[str, Any]] | list[tuple[str, dict[str, Any]]] | Result | Exception | str | None


class FakeCaller(Caller):
    """Answers by request, or in turn from a list. Given `functions`, it holds scripted calls to their schemas."""

    converses = True
    is_scripted = True

    def __init__(self, script: Mapping[str, Answer] | Iterable[Answer], functions: Definitions | None = None) -> None:
        self.catalog, self.model = as_catalog(functions), "fake"
        self.requests: list[str] = []
        self.taught: list[dict[str, Any]] = []
        self._script = dict(script) if isinstance(script, Mapping) else list(script)
        self._closed, self._words, self.options = False, "", Options()

    def _next(self, text: str) -> Answer:
        try:
            return self._script[text] if isinstance(self._script, dict) else self._script.pop(0)
        except LookupError:
            raise AssertionError(f"FakeCaller has no answer for {text!r}") from None

    def call(self, text: str, *, functions: Definitions | None = None, pinned: Pins | None = None, **_: Any) -> Result:
        """The script's answer for `text`."""
        if self._closed:
            raise GramcallError("this Caller is closed")
        self.requests.append(text)
        if not text.strip():
            return Result(prompt=text, status="blank")
        answer = self._next(text)
        if isinstance(answer, Exception):
            raise answer
        if isinstance(answer, Result):
            return answer
        if not answer or isinstance(answer, str):
            self._words = answer if isinstance(answer, str) else ""
            return Result(prompt=text, status="no_match")
        catalog, calls = self.catalog if functions is None else as_catalog(functions), []
        pinned = joined_pins(self.options.pinned, check_pins(pinned, catalog)) if catalog else {}
        unpinned = unpinned_catalog(catalog, pinned)
        for name, parameters in answer if isinstance(answer, list) else [answer]:
            if catalog:
                if name not in catalog:
                    raise AssertionError(f"the script calls {name!r}, which is not among the functions")
                parameters = unpinned_call(Call(name, parameters), pinned).parameters
                parameters = unpinned[name].compiled.conform(json.loads(json.dumps(parameters)))
                if violation := unpinned[name].compiled.violation(parameters):
                    raise AssertionError(f"the script's call to {name} breaks its schema: {violation}")
            calls.append(Call(name, parameters))
        result = Result(prompt=text, status="ok", calls=tuple(calls), confidence=1.0, function=calls[0].name)
        return with_instance(with_pins(result, catalog, pinned), catalog) if catalog else result

    async def acall(self, text: str, **options: Any) -> Result:
        """`call` for asyncio."""
        return self.call(text, **options)

    def call_many(self, texts: Iterable[str], **options: Any) -> list[Result]:
        """A result for each text; a scripted CallError makes it "failed"."""
        results = []
        for text in texts:
            try:
                results.append(self.call(text, **options))
            except CallError as error:
                results.append(Result(prompt=text, status="failed", reason=str(error)))
        return results

    def teach(self, prompt: str, name: str | None, parameters: Mapping[str, Any] | None = None) -> None:
        """The example is checked, and recorded in `taught`. The script alone decides the answers."""
        row = {"prompt": prompt, "name": name, "parameters": dict(parameters or {})}
        read_examples([row], self.catalog)
        self.taught.append(row)

    def answer(
        self, request: Request, functions: Definitions | None, timeout: float | None = None, **changes: Any
    ) -> Result:
        """The script's next step. A task that is under way ends with the script."""
        if request.progress and not self._script:
            return Result(prompt=request.text, status="no_match")
        return self.call(request.text, functions=functions, pinned=changes.get("pinned"))

    def reply(self, request: Request, catalog: Catalog) -> str:
        """Unless the script has words, the last tool's result."""
        words, self._words = self._words, ""
        return words or "".join(message.content for message in request.progress[-1:])

    def close(self) -> None:
        """Later calls raise, as a real Caller's do."""
        self._closed = True
