"""A stand-in for `Caller` in users' own tests: scripted, instant, and with no model."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from .calling.caller import Caller, as_catalog
from .calling.pipeline import with_instance
from .calling.result import Result
from .catalog import Definitions
from .dialects.messages import Call
from .errors import CallError, GramcallError

# A call as (name, parameters), several of them, None for "no function fits", a whole result, or an error to raise.
Answer = tuple[str, dict[str, Any]] | list[tuple[str, dict[str, Any]]] | Result | Exception | None


class FakeCaller(Caller):
    """Answers by request, or in turn from a list. Given `functions`, it holds scripted calls to their schemas."""

    def __init__(self, script: Mapping[str, Answer] | Iterable[Answer], functions: Definitions | None = None) -> None:
        self.catalog, self.model = as_catalog(functions), "fake"
        self.requests: list[str] = []
        self._script = dict(script) if isinstance(script, Mapping) else list(script)
        self._closed = False

    def _next(self, text: str) -> Answer:
        try:
            return self._script[text] if isinstance(self._script, dict) else self._script.pop(0)
        except LookupError:
            raise AssertionError(f"FakeCaller has no answer for {text!r}") from None

    def call(self, text: str, *, functions: Definitions | None = None, **_: Any) -> Result:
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
        if not answer:
            return Result(prompt=text, status="no_match")
        catalog, calls = self.catalog if functions is None else as_catalog(functions), []
        for name, parameters in answer if isinstance(answer, list) else [answer]:
            if catalog:
                if name not in catalog:
                    raise AssertionError(f"the script calls {name!r}, which is not among the functions")
                parameters = catalog[name].compiled.conform(json.loads(json.dumps(parameters)))
                if violation := catalog[name].compiled.violation(parameters):
                    raise AssertionError(f"the script's call to {name} breaks its schema: {violation}")
            calls.append(Call(name, parameters))
        result = Result(prompt=text, status="ok", calls=tuple(calls), confidence=1.0, function=calls[0].name)
        return with_instance(result, catalog) if catalog else result

    async def acall(self, text: str, **options: Any) -> Result:
        return self.call(text, **options)

    def call_many(self, texts: Iterable[str], **options: Any) -> list[Result]:
        results = []
        for text in texts:
            try:
                results.append(self.call(text, **options))
            except CallError as error:
                results.append(Result(prompt=text, status="failed", reason=str(error)))
        return results

    def close(self) -> None:
        self._closed = True
