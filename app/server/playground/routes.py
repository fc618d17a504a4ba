"""The page, and the few JSON routes behind it."""

import json
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from pydantic_core import to_jsonable_python

from ... import sample
from ...batch.answering import details_row, result_row
from ...batch.journal import Row
from ...calling.explaining import explanation
from ...calling.pipeline import Trace
from ...catalog import Catalog
from ...conversation import Request as Asked
from ...engine.jobs import T, Task
from ...storage.files import read_text, to_json
from ...storage.prompts import PromptFile
from ...teaching.sheet_rows import SETTING
from ..guards import Guards
from ..refusal import Refusal
from ..service import Service, json_response
from .batches import answer_all, clock, exported
from .definitions import catalog_of, checked
from .notebook import Notebook
from .takeaway import Takeaway

_PAGES = {path.name: path for path in (Path(__file__).parent / "static").iterdir()}
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class _File(BaseModel):
    name: str
    text: str

    @property
    def path(self) -> Path:
        """Only its ending and its name are used. Nothing is read from there."""
        return Path(PurePath(self.name).name or "file")

    def catalog(self) -> Catalog:
        return catalog_of(self.text, self.path)


class _WithFunctions(BaseModel):
    functions: _File


class _Call(_WithFunctions):
    prompt: str
    context: str | None = None
    history: list[Any] = []
    now: str | None = None
    multi: bool = False


class _Copy(_Call):
    url: str


class _Batch(_WithFunctions):
    prompts: _File
    done: set[int] = set()


class _Correction(_WithFunctions):
    example: dict[str, Any]
    clock: str | None = None


class _Restoring(BaseModel):
    number: Annotated[int, Field(ge=0)]
    example: dict[str, Any]


class _Removal(BaseModel):
    number: Annotated[int, Field(ge=0)]
    prompt: str


class _Export(BaseModel):
    rows: list[dict[str, dict[str, Any]]]
    sheet: bool


@dataclass(frozen=True)
class Opening:
    """The definitions that the page opens on: as they were written, where that is one file."""

    paths: list[Path]
    file: dict[str, str]


def opening_functions(paths: list[Path] | None) -> Opening:
    first, *others = paths = paths or [sample.FUNCTIONS]
    catalog = Catalog.load(*paths)
    if others or first.is_dir():
        text = to_json([function.model_dump(exclude_defaults=True) for function in catalog], 2)
        return Opening(paths, {"name": "functions.json", "text": text})
    return Opening(paths, {"name": first.name, "text": read_text(first)})


class _Playground:
    def __init__(self, service: Service, notebook: Notebook, opening: Opening) -> None:
        self._service, self._notebook, self._opening = service, notebook, opening

    async def _prepared(self, request: Request, work: Callable[[], T]) -> T:
        return await self._service.outcome(request, lambda: self._service.prepared(work))

    def _use_examples(self) -> None:
        self._notebook.refresh()
        self._service.caller.options = replace(self._service.caller.options, examples=self._notebook.examples)

    async def start(self) -> Response:
        own = {"text": read_text(sample.FUNCTIONS), "requests": [case["prompt"] for case in sample.cases()]}
        return json_response({"functions": self._opening.file, "sample": own, "model": self._service.model})

    async def functions(self, request: Request) -> Response:
        file = _WithFunctions.model_validate(await self._service.body(request)).functions
        return json_response(await self._prepared(request, lambda: checked(file.text, file.path)))

    async def _answer(self, request: Request, body: _Call) -> dict[str, Any]:
        service, caller, traces, started = self._service, self._service.caller, list[Trace](), time.perf_counter()
        asked = Asked.read(body.prompt, body.context, body.history, body.now).with_recent_history()

        def task() -> Task[Any]:
            caller.prepare(catalog := body.functions.catalog(), [asked.text])
            return caller.task(asked, catalog, traces.append, multi=body.multi)

        result = await service.outcome(request, lambda: service.run(task))
        why = [explanation(trace, caller.engine.vocabulary) for trace in traces]
        return {
            "result": result_row(result, multi=True),
            "details": details_row(0, result, time.perf_counter() - started, 0),
            "why": to_jsonable_python(why, fallback=lambda scalar: scalar.item()),  # NumPy's, from the ranker
            # A correction and a copy need the setting as it was read: a long history loses its oldest turns.
            "read": {"history": body.history[len(body.history) - len(asked.history) :], "clock": clock()},
        }

    async def call(self, request: Request) -> Response:
        return json_response(await self._answer(request, _Call.model_validate(await self._service.body(request))))

    async def copy(self, request: Request) -> Response:
        """With the result that the copies give, since the definitions or the examples may have changed."""
        body = _Copy.model_validate(await self._service.body(request))
        self._use_examples()
        answer = await self._answer(request, body)
        setting = {key: value for key, value in body.model_dump(include=set(SETTING)).items() if value}

        def texts() -> dict[str, str]:
            files = self._opening.paths, self._notebook.only_file
            takeaway = Takeaway(
                self._service.caller, body.functions.catalog(), body.prompt, setting, body.multi, *files
            )
            return takeaway.texts(body.url, "authorization" in request.headers)

        copies = await self._prepared(request, texts)
        return json_response({"result": answer["result"], "details": answer["details"], "texts": copies})

    async def examples(self, request: Request) -> Response:
        service, notebook = self._service, self._notebook
        if request.method == "POST":
            correction = _Correction.model_validate(await service.body(request))
            catalog = await self._prepared(request, correction.functions.catalog)
            notebook.add(correction.example, catalog, correction.clock)
        elif request.method == "DELETE":
            removal = _Removal.model_validate(await service.body(request))
            notebook.remove(removal.number, removal.prompt)
        elif request.method == "PUT":
            restoring = _Restoring.model_validate(await service.body(request))
            notebook.restore(restoring.number, restoring.example)
        self._use_examples()
        return json_response({"file": notebook.path and notebook.path.name, "rows": notebook.rows()})

    async def batch(self, request: Request) -> Response:
        service, body = self._service, _Batch.model_validate(await self._service.body(request))
        catalog = await self._prepared(request, body.functions.catalog)
        file = await service.prepared(lambda: PromptFile(body.prompts.path, text=body.prompts.text))
        parts = service.attend(request, lambda emit: answer_all(service, file, catalog, body.done, emit))
        first = await anext(parts)

        async def lines() -> AsyncIterator[str]:
            yield json.dumps(first) + "\n"
            try:
                async for part in parts:
                    yield json.dumps(part or {}) + "\n"
            except Exception as error:
                yield json.dumps({"error": {"message": Refusal.of(error).message}}) + "\n"

        return StreamingResponse(lines(), media_type="application/x-ndjson")

    async def export(self, request: Request) -> Response:
        body = _Export.model_validate(await self._service.body(request))
        try:
            rows = [Row(result=row["result"], details=row["details"]) for row in body.rows]
            return Response(exported(rows, body.sheet), media_type="application/octet-stream")
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise Refusal(400, f"rows: these are not results ({error!r})") from error


async def _page(name: str) -> Response:
    if name not in _PAGES:
        raise Refusal(404, "the playground has no such file")
    return Response(_PAGES[name].read_bytes(), headers=_HEADERS, media_type=_MEDIA_TYPES[_PAGES[name].suffix])


async def _index() -> Response:
    return await _page("index.html")


def playground_routes(service: Service, guards: Guards, notebook: Notebook, opening: Opening) -> APIRouter:
    """The page's own files need no key, since it is the page that asks for one."""
    router, playground = (
        APIRouter(dependencies=[Depends(guards.check_own_page)]),
        _Playground(service, notebook, opening),
    )
    keyed = [Depends(guards.check_key)]
    router.get("/")(_index)
    router.get("/playground/static/{name}")(_page)
    router.get("/playground/start", dependencies=keyed)(playground.start)
    methods = ["GET", "POST", "PUT", "DELETE"]
    router.api_route("/playground/examples", methods=methods, dependencies=keyed)(playground.examples)
    for route in (playground.functions, playground.call, playground.copy, playground.batch, playground.export):
        router.post(f"/playground/{route.__name__}", dependencies=keyed)(route)
    return router
