"""A conversation and its result as plain data: for a service, an example or a sheet."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ..conversation import Message, Request
from ..storage.files import to_json
from .pinning import noting_pins
from .result import Result


def openai_messages(messages: Sequence[Message]) -> list[dict[str, Any]]:
    rows, ids = [], list[str]()
    for number, message in enumerate(messages):
        row: dict[str, Any] = {"role": message.role, "content": message.content}
        if message.calls:
            ids = [f"call_{number}_{place}" for place in range(len(message.calls))]
            functions = [{"name": call.name, "arguments": to_json(call.parameters)} for call in message.calls]
            row["tool_calls"] = [
                {"id": i, "type": "function", "function": f} for i, f in zip(ids, functions, strict=True)
            ]
        rows.append(row | ({"tool_call_id": ids.pop(0)} if message.role == "tool" and ids else {}))
    return rows


def setting_of(request: Request, result: Result) -> dict[str, Any]:
    """What must stay with a prompt when its result becomes an example."""
    pins = {
        name: call.parameters[name]
        for call, sources in zip(result.calls, result.all_sources, strict=False)
        for name, source in sources.items()
        if source.origin == "pinned"
    }
    setting = {
        "context": noting_pins(request.context, pins),
        "history": openai_messages(request.history),
        "now": request.now and request.now.isoformat(),
    }
    return {key: value for key, value in setting.items() if value}


def provenance(result: Result) -> dict[str, Any]:
    """Who answered and from what, as the details and the server's replies have it."""
    sources = [
        {name: asdict(source) | {"confidence": round(source.confidence, 4)} for name, source in one.items()}
        for one in result.all_sources
    ]
    about: dict[str, Any] = {
        "answered_by": result.answered_by,
        "sent_up": result.sent_up,
        "sources": sources[0] if sources else {},
    }
    if len(sources) > 1:
        about["all_sources"] = sources
    if result.choices:
        about["choices"] = [asdict(c.call) | {"probability": round(c.probability, 4)} for c in result.choices]
    return about
