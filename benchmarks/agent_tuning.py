"""What agent tuning gains on a small catalogue: the share of held-out calls wholly right, before and after.

    python benchmarks/agent_tuning.py smollm2-135m

The shop has conventions that no description states, such as its codes. The requests are made from templates, and
their labels are model-labelled. Held-out requests have values that no training request has.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

FUNCTIONS = [
    {"name": "ship", "description": "Ship goods.", "parameters": {"to": "string", "speed": {"enum": ["S1", "S2"]}}},
    {"name": "restock", "description": "Order more stock.", "parameters": {"item": "string", "units": "integer"}},
    {"name": "refund", "description": "Refund an order.", "parameters": {"order": "integer", "amount": "number"}},
    {"name": "transfer", "description": "Move stock.", "parameters": {"target": "string", "origin": "string"}},
]
SEEN = (["Porto", "Gdansk", "Lyon", "Graz", "Turin", "Malmo"], ["lamps", "rugs", "kettles", "chairs"], range(10, 50))
UNSEEN = (["Bergen", "Leeds", "Basel", "Cork"], ["mirrors", "towels", "clocks"], range(50, 99))


def cases(values, rounds):
    (cities, items, numbers), chance = values, random.Random(0)
    for _ in range(rounds):
        (city, other), item, (a, b) = chance.sample(cities, 2), chance.choice(items), chance.sample(numbers, 2)
        for prompt, name, parameters in [
            (f"Rush the parcel to {city}", "ship", {"to": city, "speed": "S1"}),
            (f"Post it to {other}, there is no hurry", "ship", {"to": other, "speed": "S2"}),
            (f"We are low on {item}, get {a}", "restock", {"item": item, "units": a}),
            (f"Give {b} back for {a}", "refund", {"order": a, "amount": b}),
            (f"{city} needs what {other} has left", "transfer", {"target": city, "origin": other}),
            (f"{other} can spare some for {city}", "transfer", {"target": city, "origin": other}),
        ]:
            yield {"prompt": prompt, "name": name, "parameters": parameters}


def app(*arguments):
    subprocess.run([sys.executable, "-m", "gramcall", *map(str, arguments)], check=True)


def main(model):
    with tempfile.TemporaryDirectory() as scratch:
        functions, seen, unseen, tuned = (Path(scratch, name) for name in ("f.json", "seen.json", "held.json", "tuned"))
        for path, rows in ((functions, FUNCTIONS), (seen, cases(SEEN, 10)), (unseen, cases(UNSEEN, 5))):
            path.write_text(json.dumps(list(rows)))
        app("train", "-f", functions, "--examples", seen, "-o", tuned, "--model", model, "--hold-out", 0)
        for contestant in (model, tuned):
            # The untuned model declines most of these, so it is also scored when it may not.
            for options in ([], ["--require-call"]):
                app("eval", unseen, "-f", functions, "--model", contestant, "--no-misses", *options)


if __name__ == "__main__":
    main(sys.argv[1])
