"""A request as a command, as Python and as curl. Each runs in any folder, and carries what is in no file."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from pprint import pformat
from typing import Any

from ...calling.caller import Caller
from ...calling.runtime import Settings
from ...catalog import Catalog
from ...conversation import Message
from ...errors import InputError
from ...storage.files import to_json
from ...teaching.examples import Example, checked_call, read_examples
from .definitions import as_definitions

Rows = list[dict[str, Any]]


def _message(message: Message) -> dict[str, Any]:
    calls = [{"function": {"name": call.name, "arguments": call.parameters}} for call in message.calls]
    return {"role": message.role, "content": message.content} | ({"tool_calls": calls} if calls else {})


def _rows(examples: list[Example], catalog: Catalog) -> Iterator[dict[str, Any]]:
    """Without those of other functions, which a server keeps and a command refuses."""
    for example in examples:
        request = example.request
        setting = {"context": request.context, "history": [*map(_message, request.history)], "general": example.general}
        with suppress(InputError):
            calls = [vars(checked_call(call.name, call.parameters, catalog)) for call in example.calls]
            yield {"prompt": request.text, "calls": calls} | _given(setting | {"now": str(request.now or "")})


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def _anywhere(name: str) -> str:
    return str(Path(name).resolve()) if Path(name).exists() else name


def _options(caller: Caller) -> dict[str, Any]:
    """The model, and whatever else the server was started with that bears on a call."""
    own, usual = caller.runtime.settings, Settings()
    options: dict[str, Any] = {"model": _anywhere(own.model or caller.model)}
    options |= {"embedder": own.embedder and _anywhere(own.embedder), "locale": caller.options.locale}
    options |= {k: getattr(own, k) for k in ("method", "context_size") if getattr(own, k) != getattr(usual, k)}
    options["min_confidence"] = caller.options.min_confidence
    return {name: value for name, value in options.items() if value is not None}


def _environment() -> dict[str, str]:
    folder = os.environ.get("APP_MODELS_DIR")
    return {"APP_MODELS_DIR": str(Path(folder).resolve())} if folder else {}


@dataclass(frozen=True)
class Takeaway:
    caller: Caller
    catalog: Catalog
    prompt: str
    # The context, the history and the time, as far as they were given.
    setting: dict[str, Any]
    multi: bool
    # The files that the server was started with.
    function_paths: list[Path]
    example_path: Path | None

    def _function_files(self) -> list[str]:
        """Empty, unless they hold just what the page does."""
        with suppress(InputError):
            if as_definitions(Catalog.load(*self.function_paths)) == as_definitions(self.catalog):
                return [str(path.resolve()) for path in self.function_paths]
        return []

    def _examples(self) -> str | Rows:
        """Their file, if it holds them all and they fit these functions."""
        examples = self.caller.options.examples.examples
        with suppress(InputError):
            if self.example_path and read_examples(self.example_path, self.catalog):
                return str(self.example_path.resolve())
        return list(_rows(examples, self.catalog))

    def _command(self, files: list[str], examples: str | Rows) -> str:
        flags = _options(self.caller) | self.setting
        flags |= {"history": to_json(flags["history"])} if "history" in flags else {}
        # What is in no file is handed over on a file descriptor.
        inline = {} if files else {3: as_definitions(self.catalog)}
        if examples and isinstance(examples, list):
            inline[4], examples = examples, "/dev/fd/4"
        flags |= _given({"examples": examples})
        words = [sys.executable, "-m", "gramcall", "call"]
        words += [word for file in files or ["/dev/fd/3"] for word in ("-f", file)]
        words += [word for name, value in flags.items() for word in ("--" + name.replace("_", "-"), str(value))]
        words += ["--multi"] if self.multi else []
        variables = [f"{name}={shlex.quote(value)}" for name, value in _environment().items()]
        line = " ".join([*variables, shlex.join([*words, "--", self.prompt]), *(f"{n}<<'END'" for n in inline)])
        return "\n".join([line, *(f"{to_json(rows)}\nEND" for rows in inline.values())]) + "\n"

    def _python(self, files: list[str], examples: str | Rows) -> str:
        def keywords(values: dict[str, Any]) -> str:
            return "".join(f", {name}={value!r}" for name, value in values.items())

        def literal(value: Any) -> str:
            return pformat(value, width=100, sort_dicts=False)

        paths = ", ".join(map(repr, files))
        environment = [f"os.environ[{name!r}] = {value!r}" for name, value in _environment().items()]
        lines = ["import os\n"] if environment else []
        lines += ["from gramcall import Caller, Catalog\n", *environment]
        functions = f"Catalog.load({paths})" if files else f"Catalog({literal(as_definitions(self.catalog))})"
        lines += [f"functions = {functions}"]
        lines += [f"examples = {literal(examples)}"] if examples else []
        taught = ", examples=examples" if examples else ""
        lines += [f"with Caller(functions{taught}{keywords(_options(self.caller))}) as caller:"]
        setting = self.setting | _given({"multi": self.multi})
        lines += [f"    print(caller.call({self.prompt!r}{keywords(setting)}).calls)"]
        return "\n".join(lines) + "\n"

    def _curl(self, url: str, has_key: bool) -> str:
        definitions = as_definitions(self.catalog)
        system = [{"role": "system", "content": self.setting["context"]}] if "context" in self.setting else []
        messages = [*system, *self.setting.get("history", []), {"role": "user", "content": self.prompt}]
        tools = [{"type": "function", "function": definition} for definition in definitions]
        route, body = "v1/chat/completions", {"messages": messages, "tools": tools, "parallel_tool_calls": self.multi}
        if "now" in self.setting:  # the chat API has no field for it
            route, file = "playground/call", {"name": "functions.json", "text": to_json(definitions)}
            body = {"functions": file, "prompt": self.prompt, "multi": self.multi} | self.setting
        key = ' -H "Authorization: Bearer $APP_API_KEY"' if has_key else ""
        line = f"curl {shlex.quote(url + route)} -H 'Content-Type: application/json'{key} --data-binary @- <<'END'"
        return f"{line}\n{to_json(body)}\nEND\n"

    def texts(self, url: str, has_key: bool) -> dict[str, str]:
        """`url` is the page's, and ends in a slash."""
        parts = self._function_files(), self._examples()
        return {"Command": self._command(*parts), "Python": self._python(*parts), "curl": self._curl(url, has_key)}
