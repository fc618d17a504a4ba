"""Runs us and our peers in turn, on the same GGUF, threads and prompts."""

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

from ..catalog import Catalog
from ..conversation import Message
from ..dialects import dialect_for
from ..engine.model import Model
from ..errors import GramcallError
from ..grammar import call_grammar
from . import peers
from .cases import Case
from .peers import Race

NAMES = {
    "stock": "llama-cpp-python",
    "stock-our-grammar": "llama-cpp-python, our grammar",
    "no-grammar": "llama-cpp-python, no grammar",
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
    extra: dict[str, float] = field(default_factory=dict)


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


def make_race(model: Path, threads: int, catalog: Catalog, prompts: list[str]) -> Race:
    loaded = Model(model, gpu_layers=0)
    dialect, functions = dialect_for(loaded), list(catalog)
    tokens = [
        dialect.vocabulary.encode(dialect.prompt([Message("user", p)], functions) + dialect.opening) for p in prompts
    ]
    calls = [
        {
            "type": "object",
            "properties": {"name": {"const": f.name}, "arguments": f.parameters},
            "required": ["name", "arguments"],
        }
        for f in functions
    ]
    rendered = [dialect.vocabulary.text(each).decode(errors="replace") for each in tokens]
    definitions, size = [function.model_dump() for function in functions], max(map(len, tokens)) + 512
    return Race(
        "", str(model), threads, definitions, prompts, rendered, {"oneOf": calls}, call_grammar(functions).text, size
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
    picks = sorted({number * len(race.prompts) // count for number in range(count)})
    return replace(race, prompts=[race.prompts[i] for i in picks], rendered=[race.rendered[i] for i in picks])


@dataclass
class Bench:
    race: Race
    catalog: Catalog
    cases: Sequence[Case] | None = None

    def _best_server(self, server: Path, cache: str) -> Race:
        """The settings that would end the race soonest, by a trial on a sample."""
        base = replace(self.race, contestant="llama-server", server=str(server))

        def cost(race: Race) -> float:
            trial = run_lap(_sampled(race, _TRIAL_PROMPTS), cache)
            # Each slot's first call evaluates the whole prompt, which the rest of the race would not.
            warm = statistics.fmean(result["seconds"] for result in trial.results[race.slots :] or trial.results)
            return trial.seconds + warm / race.slots * (len(race.prompts) - len(trial.results))

        costs = [(cost(race), race) for race in (base, replace(base, ngrams=True))]
        drafting = min(costs, key=lambda pair: pair[0])[1]
        costs.append((cost(replace(drafting, slots=4)), replace(drafting, slots=4)))
        return min(costs, key=lambda pair: pair[0])[1]

    def _standing(self, name: str, laps: list[Lap], single: Lap | None) -> Standing:
        lap = sorted(laps, key=lambda lap: lap.seconds)[len(laps) // 2]
        results = sorted(lap.results, key=lambda result: result["index"])
        # The first call of a process is cold.
        times = [1000 * result["seconds"] for result in single.results[1:]] if single else []
        valid = sum(
            result["calls"] is not None
            and all(
                str(c["name"]) in self.catalog and not self.catalog[c["name"]].compiled.violation(c["parameters"])
                for c in result["calls"]
            )
            for result in results
        )
        right = [
            r["calls"] is not None
            and all(isinstance(c["parameters"], dict) for c in r["calls"])
            and case.is_right(r["calls"])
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

    def run(self, stock: Sequence[str], server: Path | None, rounds: int) -> tuple[list[Standing], dict[str, float]]:
        laps: dict[str, list[Lap]] = {}
        cold, warm, ours = "gramcall, empty cache", "gramcall", replace(self.race, contestant="ours")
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
        least = (standings[0].tokens_a_call or 1) * len(ours.prompts) / rate
        standings.append(Standing("limit for our tokens", least, len(ours.prompts) / least))
        facts = {"plain_tokens_a_second": rate, "our_tokens_a_second": extra["tokens_a_second"]}
        return standings, facts | {"share_in_llama": extra["share_in_llama"], "seconds_after_edit": edit}
