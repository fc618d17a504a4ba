"""Refit the scorers for a model: python benchmarks/refit.py --model NAME benchmarks/fitting [FOLDER…]

Each folder holds functions_definition.json and train.jsonl. The fit replaces the one that the model's strategy ships.
"""

import argparse
import json
import math
import random
from collections import Counter
from dataclasses import fields, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from gramcall import Call, Catalog
from gramcall.calling.pipeline import Pipeline
from gramcall.calling.runtime import Runtime, Settings
from gramcall.conversation import Request
from gramcall.evaluation.fitting import Known, refit
from gramcall.fits.fit import FOLDER, Fit
from gramcall.fits.learning import Decision, learn
from gramcall.teaching.examples import read_examples
from gramcall.teaching.lessons import Lessons

# Every so many cases are also put to one function alone, the right one or another, as small catalogues are common.
_ALSO_ALONE = 8
# The weight of a set with many catalogues, which alone shows required values, formats and near misses; and of the rest.
_VARIED, _UNIFORM = 1.5, 0.5
_LESSON_SIZES = (20, 100, 500, 500, 100, 500)


def read_cases(folder: Path, limit: int | None) -> list[Known]:
    """A line's `offered` names the functions that it is put to; without it, all of them."""
    catalog, chance = Catalog.load(folder / "functions_definition.json"), random.Random(0)
    rows = [json.loads(line) for line in (folder / "train.jsonl").read_text("utf-8").splitlines()]
    cases, alone, weight = [], [], _VARIED if "offered" in rows[0] else _UNIFORM
    for number, row in enumerate(rows if "offered" in rows[0] else rows[:limit]):
        request = Request.read(row["prompt"], row.get("context"), row.get("history"), row.get("now"))
        offered = Catalog(catalog[name] for name in row["offered"]) if "offered" in row else catalog
        cases.append(case := Known(request, offered, row["name"] and Call(row["name"], row["parameters"]), weight))
        if case.call and "offered" not in row and number % _ALSO_ALONE == 0:
            function = chance.choice([catalog[case.call.name], chance.choice(list(catalog))])
            call = case.call if function.name == case.call.name else None
            alone.append(replace(case, catalog=Catalog([function]), call=call))
        elif case.call and len(offered) > 1 and (number % 2 or "offered" in row):
            # Else the fit learns that a lone function is seldom the right one.
            alone.append(replace(case, catalog=Catalog([catalog[case.call.name]]), weight=weight / 2))
    # Cases of one function share a prompt, which is then evaluated once.
    return sorted(cases, key=lambda case: case.call.name if case.call else "") + alone


def taught(cases: list[Known], folder: Path) -> list[Known]:
    """Each case with a few of the set's other lines as examples, or with many. None has itself among them."""
    rows = [json.loads(line) for line in (folder / "train.jsonl").read_text("utf-8").splitlines()]
    examples, chance = read_examples(rows, Catalog()), random.Random(0)
    groups = []
    for number, size in enumerate(_LESSON_SIZES):
        own = cases[number :: len(_LESSON_SIZES)]
        hidden = {case.request.text for case in own}
        others = [example for example in examples if example.request.text not in hidden]
        lessons = Lessons(chance.sample(others, min(size, len(others))))
        groups += [replace(case, lessons=lessons) for case in own]
    return groups


def report_signals(scorer: str, decisions: list[Decision], *settings: float, **named: float) -> None:
    """For each signal, how much worse held-out decisions are predicted once it is switched off, in nats."""
    worth: Counter[str] = Counter()
    for fold in range(3):
        fitted = learn([d for i, d in enumerate(decisions) if i % 3 != fold], *settings, **named)
        held = [decision for decision in decisions[fold::3] if decision.rows]
        table = fitted.table([row for decision in held for row in decision.rows])
        for column, name in enumerate(fitted.signals):
            without = table * (np.arange(table.shape[1]) != column)
            worth[name] += surprise(held, fitted.of_table(without)) - surprise(held, fitted.of_table(table))
    print(f"{scorer}:", ", ".join(f"{name} {nats:.1f}" for name, nats in worth.most_common()))


def surprise(decisions: list[Decision], scores: list[float]) -> float:
    nats, each = 0.0, iter(scores)
    for decision in decisions:
        odds = [math.exp(min(next(each), 40)) for _ in decision.rows]
        wanted = sum(odds[index] for index in decision.right) if decision.right else 1.0
        nats -= decision.weight * math.log(wanted / (sum(odds) + decision.may_decline))
    return nats


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--model")
    parser.add_argument("--limit", type=int, help="only the first cases of each set")
    parser.add_argument("--signals", action="store_true", help="say what each signal is worth")
    arguments = parser.parse_args()
    pipeline = Pipeline(Runtime(Settings(arguments.model)))
    sets = {folder: read_cases(folder, arguments.limit) for folder in arguments.folders}
    for suffix, prepare in (("", lambda cases, _: cases), (".taught", taught)):
        cases = [case for folder, own in sets.items() for case in prepare(own, folder)]
        target = FOLDER / f"{pipeline.strategy.fitted}{suffix}.json"
        with patch("gramcall.evaluation.fitting.learn", wraps=learn) as learning:
            target.write_text(refit(pipeline, cases, pipeline.engine.run_each).as_text())
        print(f"{target}: fitted on {len(cases)} cases", flush=True)
        # The last four are the scorers that were kept.
        for field, call in zip(fields(Fit)[1:], learning.call_args_list[-4:], strict=True) if arguments.signals else ():
            report_signals(field.name, *call.args, **call.kwargs)


if __name__ == "__main__":
    main()
