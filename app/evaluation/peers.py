"""The benchmark's contestants, each run as a process of its own: `python -m gramcall.evaluation.peers`.

It reads a `Race` as JSON on standard input and prints a line of JSON for each result as soon as it has it.
"""

import json
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

_MOST_TOKENS = 256
# A reply that has begun no call within so many tokens is in words, and is cut short.
_TOKENS_OF_WORDS = 24
_SERVER_START_SECONDS = 120
_PLAIN_TOKENS = 512


@dataclass(frozen=True)
class Race:
    contestant: str
    model: str
    threads: int
    # Each distinct list of functions; the same as OpenAI's tools; and what a peer's call to one of them must obey.
    catalogs: list[list[dict[str, Any]]]
    tools: list[list[dict[str, Any]]]
    schemas: list[dict[str, Any]]
    grammars: list[str]
    # Each has "prompt", "context", "history", "now", the number of its "catalog",
    # and for peers its OpenAI "messages" and the whole "rendered".
    requests: list[dict[str, Any]]
    context_size: int
    # What the peers' model writes before a call, and after it.
    opening: str = ""
    closing: str = ""
    server: str | None = None
    slots: int = 1
    ngrams: bool = False


def _emit(**fields: Any) -> None:
    print(json.dumps(fields), flush=True)


def _calls_in(text: str) -> list[dict[str, Any]] | None:
    """None if the text does not begin with a call."""
    try:
        call = json.JSONDecoder().raw_decode(text.strip())[0]
        given = call["arguments"]
        return [{"name": call["name"], "parameters": json.loads(given) if isinstance(given, str) else given}]
    except (ValueError, LookupError, TypeError):
        return None


def _emit_text(index: int, text: str | None, started: float, tokens: int) -> None:
    """With no text, the reply was in words."""
    calls = [] if text is None else _calls_in(text)
    _emit(index=index, calls=calls, seconds=time.perf_counter() - started, tokens=tokens)


def _llama(race: Race) -> Any:
    from llama_cpp import Llama

    return Llama(
        race.model,
        n_ctx=race.context_size,
        n_threads=race.threads,
        n_threads_batch=race.threads,
        n_gpu_layers=-1,
        flash_attn=True,
        verbose=False,
    )


def _cached(model: Any, prompt: list[int]) -> int:
    return int(model.longest_token_prefix(model.input_ids[: model.n_tokens].tolist(), prompt))


def _stock(race: Race) -> None:
    from llama_cpp.llama_grammar import LlamaGrammar

    model = _llama(race)
    for index, request in enumerate(race.requests):
        if race.contestant == "stock":
            grammar = LlamaGrammar.from_json_schema(json.dumps(race.schemas[request["catalog"]]), verbose=False)
        else:
            grammar = LlamaGrammar.from_string(race.grammars[request["catalog"]], verbose=False)
        started, prompt = time.perf_counter(), request["rendered"] + race.opening
        cached = _cached(model, model.tokenize(prompt.encode(), special=True))
        reply = model.create_completion(prompt, grammar=grammar, temperature=0, max_tokens=_MOST_TOKENS)
        _emit_text(index, reply["choices"][0]["text"], started, reply["usage"]["total_tokens"] - cached)


def _bare(race: Race) -> None:
    """With no grammar, so that it may also answer in words, which is no call."""
    model, mark, closing = _llama(race), race.opening.strip(), race.closing.strip()
    for index, request in enumerate(race.requests):
        started, prompt = time.perf_counter(), model.tokenize(request["rendered"].encode(), special=True)
        evaluated, written, text = len(prompt) - _cached(model, prompt), [], ""
        for token in islice(model.generate(prompt, temp=0), _MOST_TOKENS):
            written.append(token)
            text = model.detokenize(written, special=True).decode(errors="replace")
            is_words = len(written) > _TOKENS_OF_WORDS and (mark or "{") not in text
            if token == model.token_eos() or is_words or (closing and closing in text):
                break
        call = text[text.index(mark) + len(mark) :] if (mark or "{") in text else None
        _emit_text(index, call, started, evaluated + len(written))


@contextmanager
def _server(race: Race) -> Iterator[Any]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = {"-m": race.model, "--host": "127.0.0.1", "--port": port, "-t": race.threads, "-np": race.slots}
    options |= {"-c": race.context_size * race.slots} | ({"--spec-type": "ngram-simple"} if race.ngrams else {})
    command = [str(race.server), "--jinja", *(str(part) for pair in options.items() for part in pair)]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(route: str, body: Any = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        with opener.open(
            urllib.request.Request(f"http://127.0.0.1:{port}{route}", data, {"Content-Type": "application/json"})
        ) as reply:
            return json.load(reply)

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + _SERVER_START_SECONDS
            while True:
                try:
                    ask("/health")
                    break
                except OSError:
                    if process.poll() is not None or time.monotonic() > deadline:
                        sys.exit(f"{race.server} did not start")
                    time.sleep(0.02)
            yield ask
        finally:
            process.terminate()


def _llama_server(race: Race) -> None:
    with _server(race) as ask, ThreadPoolExecutor(race.slots) as pool:

        def one(index: int) -> tuple[int, str | None, float, int]:
            started, request = time.perf_counter(), race.requests[index]
            body = {"messages": request["messages"], "tools": race.tools[request["catalog"]], "temperature": 0}
            try:
                reply = ask("/v1/chat/completions", body | {"parallel_tool_calls": False, "max_tokens": _MOST_TOKENS})
            except urllib.error.HTTPError:  # it could not read its own call
                return index, "", started, 0
            calls = [json.dumps(call["function"]) for call in reply["choices"][0]["message"].get("tool_calls") or ()]
            return (
                index,
                next(iter(calls), None),
                started,
                reply["timings"]["prompt_n"] + reply["timings"]["predicted_n"],
            )

        for future in as_completed([pool.submit(one, index) for index in range(len(race.requests))]):
            _emit_text(*future.result())


def _ours(race: Race) -> None:
    from ..calling.caller import Caller
    from ..calling.runtime import Runtime, Settings
    from ..catalog import Catalog
    from ..conversation import Request
    from ..engine.judge import Judge

    caller = Caller.on(Runtime(Settings(race.model, threads=race.threads)))
    catalogs = lru_cache(lambda number: Catalog(race.catalogs[number]))
    engine, embedding, started = caller.engine, caller.runtime.embedder.work, time.perf_counter()
    tasks = (
        caller.task(Request.read(r["prompt"], r["context"], r["history"], r["now"]), catalogs(r["catalog"]))
        for r in race.requests
    )
    # One at a time, or all in one batch.
    single = race.contestant == "ours-single"
    for number, (index, pending) in enumerate(
        (next(engine.run_all([t])) for t in tasks) if single else engine.run_all(tasks)
    ):
        calls = None if pending.error else [vars(call) for call in pending.value.calls]
        _emit(index=number if single else index, calls=calls, seconds=pending.seconds, tokens=pending.evaluated)
    work, whole = engine.work, time.perf_counter() - started
    split = {"prompt tokens": work.seconds - work.output_seconds, "generated tokens": work.output_seconds}
    split |= {"embedding": embedding.seconds, "grammar": Judge.seconds}
    _emit(
        share_in_llama=(work.seconds + embedding.seconds) / whole,
        tokens_a_second=work.tokens / max(work.seconds, 1e-9),
        split=split | {"Python": whole - sum(split.values())},
    )


def _after_edit(race: Race) -> None:
    """The first call after one of 40 functions, with a 200-value enum, is edited."""
    from ..calling.caller import Caller

    def functions(edit: int) -> list[dict[str, Any]]:
        bay = {"type": "string", "enum": [f"bay-{number}" for number in range(edit, 200 + edit)]}
        padding = [{"name": f"spare_{n}", "description": f"Run maintenance routine {n}."} for n in range(40)]
        return [
            {"name": "reserve_bay", "description": "Reserve a loading bay.", "parameters": {"bay": bay}},
            *[*race.catalogs[0], *padding][:39],
        ]

    caller = Caller(functions(0), model=race.model, threads=race.threads)
    caller.call("Reserve loading bay-17")
    started = time.perf_counter()
    caller.call("Reserve loading bay-200", functions=functions(1))
    _emit(seconds_after_edit=time.perf_counter() - started)


def _plain_rate(race: Race) -> None:
    """One prompt of 512 tokens in one batch, as llama-bench's pp512 measures it."""
    from ..engine.batching import Piece
    from ..engine.context import Context
    from ..engine.model import Model

    context = Context(Model(Path(race.model)), _PLAIN_TOKENS, race.threads, 1, _PLAIN_TOKENS)
    context.decode([Piece(0, 0, [0] * 8, 1)])  # brings the weights into memory
    rates = []
    for _ in range(3):
        context.forget(0)
        started = time.perf_counter()
        context.decode([Piece(0, 0, list(range(_PLAIN_TOKENS)), 1)])
        context.logits(_PLAIN_TOKENS - 1)
        rates.append(_PLAIN_TOKENS / (time.perf_counter() - started))
    _emit(plain_tokens_a_second=sorted(rates)[1])


def _peak_megabytes() -> float | None:
    if sys.platform == "win32":  # it has no `resource`
        return None
    import resource

    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]  # as the command does
    race = Race(**json.load(sys.stdin))
    special = {"no-grammar": _bare, "llama-server": _llama_server, "after-edit": _after_edit, "plain-rate": _plain_rate}
    special.get(race.contestant, _ours if race.contestant.startswith("ours") else _stock)(race)
    _emit(peak_megabytes=_peak_megabytes())


if __name__ == "__main__":
    main()
