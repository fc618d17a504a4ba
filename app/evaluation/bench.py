"""Runs us and our peers in turn, with the same threads and prompts."""

import json
import logging
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..calling.transcribing import openai_messages
from ..catalog import Catalog
from ..conversation import Request
from ..dialects import dialect_for
from ..engine.model import Model
from ..errors import GramcallError
from ..grammar import call_grammar
from ..storage.prompts import Entry
from . import peers
from .cases import Case, catalog_of
from .peers import Race

NAMES = {
    "stock": "llama-cpp-python",
    "stock-our-grammar": "llama-cpp-python, our grammar",
    "no-grammar": "bare model",
}
_SINGLE_CALLS = 30
_TRIAL_PROMPTS = 12
log = logging.getLogger("gramcall")


@dataclass
class Lap:
    """One process from its start to its end."""

    seconds: float = 0.0
    first_result: float = 0.0
    results: list[dict[str, Any]] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Standing:
    name: str
    seconds: float
    calls_a_second: float
    median_ms: float | None = None
    p95_ms: float | None = None
    first_result_seconds: float | None = None
    tokens_a_call: float | None = None
    peak_megabytes: float | None = None
    valid: int | None = None
    right_percent: float | None = None


def _call_schema(catalog: Catalog) -> dict[str, Any]:
    calls = [{"name": {"const": function.name}, "arguments": function.parameters} for function in catalog]
    return {"oneOf": [{"type": "object", "properties": call, "required": list(call)} for call in calls]}


def make_race(model: Path, threads: int, shared: Catalog, entries: Sequence[Entry]) -> Race:
    """`model` is the peers'. An entry may have its own functions, context, history and date."""
    dialect, size, requests = dialect_for(Model(model, gpu_layers=0)), 0, []
    catalogs: dict[str, Catalog] = {}
    for entry in entries:
        catalog = catalog_of(entry, shared)
        catalogs.setdefault(catalog.fingerprint, catalog)
        given = {key: entry.get(key) or None for key in ("context", "history", "now")}
        messages = Request.read(entry.prompt, **given).messages
        tokens = dialect.vocabulary.encode(dialect.stock_prompt(messages, list(catalog)))
        rendered, size = dialect.vocabulary.text(tokens).decode(errors="replace"), max(size, len(tokens) + 512)
        given |= {"prompt": entry.prompt, "messages": openai_messages(messages), "rendered": rendered}
        requests.append(given | {"catalog": list(catalogs).index(catalog.fingerprint)})
    definitions = [[function.model_dump() for function in catalog] for catalog in catalogs.values()]
    tools = [[function.as_openai_tool() for function in catalog] for catalog in catalogs.values()]
    schemas, grammars = [*map(_call_schema, catalogs.values())], [call_grammar(c).text for c in catalogs.values()]
    return Race(
        "", str(model), threads, definitions, tools, schemas, grammars, requests, size, dialect.opening, dialect.closing
    )


def run_lap(race: Race, cache: str) -> Lap:
    lap, started = Lap(), time.perf_counter()
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+", errors="replace") as errors:
        json.dump(asdict(race), given)
        given.seek(0)
        command, environment = [sys.executable, "-m", peers.__name__], os.environ | {"APP_CACHE_DIR": cache}
        with subprocess.Popen(
            command, stdin=given, stdout=subprocess.PIPE, stderr=errors, env=environment, text=True
        ) as process:
            for line in map(json.loads, process.stdout or ()):
                if "index" in line:
                    lap.first_result = lap.first_result or time.perf_counter() - started
                    lap.results.append(line)
                else:
                    lap.extra |= line
        lap.seconds = time.perf_counter() - started
        if process.returncode:
            errors.seek(0)
            raise GramcallError(
                f"{race.contestant} failed: {(errors.read().strip().splitlines() or ['no message'])[-1]}"
            )
    log.info("%s: %.1f s", race.contestant, lap.seconds)
    return lap


def _sampled(race: Race, count: int) -> Race:
    picks = sorted({number * len(race.requests) // count for number in range(count)})
    return replace(race, requests=[race.requests[pick] for pick in picks])


def _is_valid(calls: list[dict[str, Any]] | None, catalog: Catalog) -> bool:
    return calls is not None and all(
        str(call["name"]) in catalog and not catalog[call["name"]].compiled.violation(call["parameters"])
        for call in calls
    )


@dataclass
class Bench:
    race: Race
    # Our GGUF.
    model: str
    cases: Sequence[Case] | None = None

    def _best_server(self, server: Path, cache: str) -> Race:
        """The settings that would end the race soonest, by a trial on a sample."""
        base = replace(self.race, contestant="llama-server", server=str(server))

        def cost(race: Race) -> float:
            trial = run_lap(_sampled(race, _TRIAL_PROMPTS), cache)
            # Each slot's first call evaluates the whole prompt, which the rest of the race would not.
            warm = statistics.fmean(result["seconds"] for result in trial.results[race.slots :] or trial.results)
            return trial.seconds + warm / race.slots * (len(race.requests) - len(trial.results))

        costs = [(cost(race), race) for race in (base, replace(base, ngrams=True))]
        drafting = min(costs, key=lambda pair: pair[0])[1]
        costs.append((cost(replace(drafting, slots=4)), replace(drafting, slots=4)))
        return min(costs, key=lambda pair: pair[0])[1]

    def _standing(self, name: str, laps: list[Lap], single: Lap | None) -> Standing:
        lap = sorted(laps, key=lambda lap: lap.seconds)[len(laps) // 2]
        results = sorted(lap.results, key=lambda result: result["index"])
        # The first call of a process is cold.
        times = [1000 * result["seconds"] for result in single.results[1:]] if single else []
        distinct = [Catalog(definitions) for definitions in self.race.catalogs]
        catalogs = [distinct[request["catalog"]] for request in self.race.requests]
        valid = sum(_is_valid(r["calls"], catalogs[r["index"]]) for r in results)
        right = [
            r["calls"] is not None
            and all(isinstance(c["parameters"], dict) for c in r["calls"])
            and case.is_right(r["calls"], catalogs[r["index"]])
            for case, r in zip(self.cases or (), results, strict=False)
        ]
        median, p95 = map(float, np.percentile(times, [50, 95])) if times else (None, None)
        tokens = statistics.fmean(result["tokens"] for result in results)
        share = 100 * statistics.fmean(right) if right else None
        return Standing(
            name,
            lap.seconds,
            len(results) / lap.seconds,
            median,
            p95,
            lap.first_result,
            tokens,
            lap.extra["peak_megabytes"],
            valid,
            share,
        )

    def run(self, stock: Sequence[str], server: Path | None, rounds: int) -> tuple[list[Standing], dict[str, Any]]:
        laps: dict[str, list[Lap]] = {}
        cold, warm = "gramcall, empty cache", "gramcall"
        ours = replace(self.race, contestant="ours", model=self.model)
        rivals = {NAMES[contestant]: replace(self.race, contestant=contestant) for contestant in stock}
        with tempfile.TemporaryDirectory() as scratch:
            if server:
                best = self._best_server(server, scratch)
                rivals[f"llama-server, {best.slots} slot(s){', n-gram drafts' * best.ngrams}"] = best
            rates = []
            for number in range(rounds):
                cache = f"{scratch}/{number}"
                # Ours before and after the first peer, so that a drift in the machine's speed shows.
                for name, race in [
                    (cold, ours),
                    *list(rivals.items())[:1],
                    (warm, ours),
                    ("", replace(ours, contestant="plain-rate")),
                    *list(rivals.items())[1:],
                ]:
                    laps.setdefault(name, []).append(run_lap(race, cache))
                rates.append(laps.pop("")[0].extra["plain_tokens_a_second"])
            singles = {name: laps[name][0] for name, race in rivals.items() if race.slots == 1}
            for name, race in [(warm, replace(ours, contestant="ours-single")), *rivals.items()]:
                if name not in singles:
                    singles[name] = run_lap(_sampled(replace(race, slots=1), _SINGLE_CALLS), cache)
            edit = run_lap(replace(ours, contestant="after-edit"), cache).extra["seconds_after_edit"]
        standings = [self._standing(name, laps[name], singles.get(name)) for name in (warm, cold, *rivals)]
        rate, extra = statistics.median(rates), laps[warm][0].extra
        least = (standings[0].tokens_a_call or 1) * len(ours.requests) / rate
        standings.append(Standing("limit for our tokens", least, len(ours.requests) / least))
        facts = {"plain_tokens_a_second": rate, "our_tokens_a_second": extra["tokens_a_second"]}
        facts["seconds_by_part"] = extra["split"] | {"starting": laps[warm][0].seconds - sum(extra["split"].values())}
        return standings, facts | {"share_in_llama": extra["share_in_llama"], "seconds_after_edit": edit}
