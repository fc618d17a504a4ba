"""Refit the scorers for a model: python benchmarks/refit.py --model NAME benchmarks/fitting [FOLDER…]

Each folder holds functions_definition.json and train.jsonl. The fit replaces the one that the model's strategy ships.
"""

import argparse
import json
import random
from dataclasses import replace
from pathlib import Path

from gramcall import Call, Catalog
from gramcall.calling.pipeline import Pipeline
from gramcall.calling.runtime import Runtime, Settings
from gramcall.conversation import Request
from gramcall.evaluation.fitting import Known, refit
from gramcall.fits.fit import FOLDER
from gramcall.teaching.examples import read_examples
from gramcall.teaching.lessons import Lessons

# Every so many cases are also put to one function alone, the right one or another, as small catalogues are common.
_ALSO_ALONE = 8
# The weight of a set with many catalogues, which alone shows required values, formats and near misses.
_VARIED = 2.5
_LESSON_SIZES = (20, 100, 500, 500, 100, 500)


def read_cases(folder: Path, limit: int | None) -> list[Known]:
    """A line's `offered` names the functions that it is put to; without it, all of them."""
    catalog, chance = Catalog.load(folder / "functions_definition.json"), random.Random(0)
    rows = [json.loads(line) for line in (folder / "train.jsonl").read_text("utf-8").splitlines()]
    cases, alone, weight = [], [], _VARIED if "offered" in rows[0] else 1.0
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--model")
    parser.add_argument("--limit", type=int, help="only the first cases of each set")
    arguments = parser.parse_args()
    pipeline = Pipeline(Runtime(Settings(arguments.model)))
    sets = {folder: read_cases(folder, arguments.limit) for folder in arguments.folders}
    for suffix, prepare in (("", lambda cases, _: cases), (".taught", taught)):
        cases = [case for folder, own in sets.items() for case in prepare(own, folder)]
        target = FOLDER / f"{pipeline.strategy.fitted}{suffix}.json"
        target.write_text(refit(pipeline, cases, pipeline.engine.run_each).as_text())
        print(f"{target}: fitted on {len(cases)} cases")


if __name__ == "__main__":
    main()
