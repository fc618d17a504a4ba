"""The page, and the few JSON routes behind it."""

import json
import time
from collections.abc import AsyncIterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from ... import sample
from ...batch.answering import details_row, result_row
from ...batch.journal import Row
from ...calling.explaining import explanation
from ...calling.pipeline import Trace
from ...catalog import Catalog
from ...catalog.catalog import parse_catalog
from ...conversation import Request as Asked
from ...engine.jobs import Task
from ...storage.files import read_text, to_json
from ...storage.prompts import PromptFile
from ..guards import Guards
from ..refusal import Refusal
from ..service import Service, json_response
from .batches import answer_all, exported
from .notebook import Notebook

_PAGES = {path.name: path for path in (Path(__file__).parent / "static").iterdir()}
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class _File(BaseModel, frozen=True):
    name: str
    text: str

    @property
    def path(self) -> Path:
        """Only its ending and its name are used. Nothing is read from there."""
        return Path(PurePath(self.name).name or "file")


class _WithFunctions(BaseModel):
    functions: _File


class _Call(_WithFunctions):
    prompt: str
    context: str | None = None
    history: list[Any] = []
    now: str | None = None
    multi: bool = False


class _Batch(_WithFunctions):
    prompts: _File


class _Correction(_WithFunctions):
    example: dict[str, Any]


class _Removal(BaseModel):
    number: Annotated[int, Field(ge=0)]
    prompt: str


class _Export(BaseModel):
    rows: list[dict[str, dict[str, Any]]]
    sheet: bool


@lru_cache(maxsize=4)
def _catalog(file: _File) -> Catalog:
    return parse_catalog(file.text, file.path)


def opening_functions(paths: list[Path] | None) -> dict[str, Any]:
    """The definitions as they were written, where that is one file; and requests to try on them."""
    catalog, requests = Catalog.load(*(paths or [sample.FUNCTIONS])), [case["prompt"] for case in sample.cases()]
    first, *others = paths or [sample.FUNCTIONS]
    if others or first.is_dir():
        file = {"name": "functions.json", "text": to_json([f.model_dump(exclude_defaults=True) for f in catalog], 2)}
    else:
        file = {"name": first.name, "text": read_text(first)}
    return {"functions": file, "sample": {"text": read_text(sample.FUNCTIONS), "requests": requests}}


class _Playground:
    def __init__(self, service: Service, notebook: Notebook, opening: dict[str, Any]) -> None:
        self._service, self._notebook, self._opening = service, notebook, opening

    async def _catalog(self, request: Request, file: _File) -> Catalog:
        return await self._service.outcome(request, lambda: self._service.prepared(lambda: _catalog(file)))

    async def start(self) -> Response:
        return json_response(self._opening | {"model": self._service.model})

    async def functions(self, request: Request) -> Response:
        body = _WithFunctions.model_validate(await self._service.body(request))
        catalog = await self._catalog(request, body.functions)
        return json_response([f.as_openai_tool()["function"] | {"examples": f.examples} for f in catalog])

    async def call(self, request: Request) -> Response:
        service, body = self._service, _Call.model_validate(await self._service.body(request))
        caller, traces, started = service.caller, list[Trace](), time.perf_counter()

        def task() -> Task[Any]:
            asked, catalog = Asked.read(body.prompt, body.context, body.history, body.now), _catalog(body.functions)
            caller.prepare(catalog, [asked.text])
            return caller.task(asked.with_recent_history(), catalog, traces.append, multi=body.multi)

        result = await service.outcome(request, lambda: service.run(task))
        why = [explanation(trace, caller.engine.vocabulary) for trace in traces]
        details = details_row(0, result, time.perf_counter() - started, 0)
        return json_response({"result": result_row(result, multi=True), "details": details, "why": why})

    async def examples(self, request: Request) -> Response:
        service, notebook = self._service, self._notebook
        if request.method == "POST":
            correction = _Correction.model_validate(await service.body(request))
            notebook.add(correction.example, await self._catalog(request, correction.functions))
        elif request.method == "DELETE":
            removal = _Removal.model_validate(await service.body(request))
            notebook.remove(removal.number, removal.prompt)
        service.caller.options = replace(service.caller.options, examples=notebook.examples)
        return json_response({"file": notebook.path and notebook.path.name, "rows": notebook.rows()})

    async def batch(self, request: Request) -> Response:
        service, body = self._service, _Batch.model_validate(await self._service.body(request))
        catalog = await self._catalog(request, body.functions)
        file = await service.prepared(lambda: PromptFile(body.prompts.path, text=body.prompts.text))
        parts = service.attend(request, lambda emit: answer_all(service, file, catalog, emit))
        first = await anext(parts)

        async def lines() -> AsyncIterator[str]:
            yield json.dumps(first) + "\n"
            try:
                async for part in parts:
                    yield json.dumps(part) + "\n"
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


def playground_routes(service: Service, guards: Guards, notebook: Notebook, opening: dict[str, Any]) -> APIRouter:
    """The page's own files need no key, since it is the page that asks for one."""
    router, playground = (
        APIRouter(dependencies=[Depends(guards.check_own_page)]),
        _Playground(service, notebook, opening),
    )
    keyed = [Depends(guards.check_key)]
    router.get("/")(_index)
    router.get("/playground/static/{name}")(_page)
    router.get("/playground/start", dependencies=keyed)(playground.start)
    router.api_route("/playground/examples", methods=["GET", "POST", "DELETE"], dependencies=keyed)(playground.examples)
    for route in (playground.functions, playground.call, playground.batch, playground.export):
        router.post(f"/playground/{route.__name__}", dependencies=keyed)(route)
    return router
