"""What each rule and English pattern is worth: python benchmarks/ablate.py [--model NAME] [--limit N] SET…

A set is a BFCL file, or a file of labelled prompts with functions_definition.json beside it. Each rule is switched off
in turn, and the cases in which it had played a part are run again. A line gives the cases that it wins and loses.
"""

import argparse
import random
import re
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest.mock import patch

from gramcall import CallError, Catalog
from gramcall.arguments import asking, filling, options
from gramcall.calling import pipeline as pipelines
from gramcall.calling import rating
from gramcall.calling.runtime import Runtime, Settings
from gramcall.conversation import Request
from gramcall.evaluation.cases import is_bfcl, read_cases
from gramcall.mentions import english
from gramcall.mentions.mentions import Mentions
from gramcall.strategies import overruling, strategy
from gramcall.strategies.staged import rules

# Each rule, and what stands in for it.
RULES = [
    (overruling, "is_certain", lambda option: False),
    (overruling, "is_complete", lambda option: False),
    (overruling, "is_guess", lambda option: False),
    (filling, "_repeats", lambda option, other: False),
    (rules, "_is_not_missing", lambda parameter, option: False),
    (rules, "_own_order", lambda parameter, options: None),
    (rating, "_is_plainly_asked", lambda proposal: False),
    (asking, "_is_miscopied", lambda written, copy: False),
    (asking, "_neighbours", lambda *_: []),
    (asking.Asking, "_mismatch", lambda *_: None),
    (Mentions, "accented", lambda *_: []),
    (filling, "glossed", lambda mentions, _: list(mentions.request.messages)),
    (filling.Filler, "_spelled_as_given", lambda _, option, parameter: option.value),
    (pipelines, "own_words", lambda text: text),
]
# These read a model's words or a later turn, which no labelled request has.
NOT_ABOUT_REQUESTS = {"GIVING_UP", "OUR_QUESTION", "CALLING_OFF"}
NOTHING = re.compile("(?!)")
played = set()


class WatchedPattern:
    def __init__(self, name, pattern):
        self._name, self._pattern = name, pattern

    def __getattr__(self, method):
        def watched(*arguments):
            found = getattr(self._pattern, method)(*arguments)
            found = list(found) if method == "finditer" else found
            played.update([self._name] * bool(found != arguments[1] if method == "sub" else found))
            return found

        return watched


def watched_rule(name, rule, stand_in):
    def watched(*arguments):
        outcome = rule(*arguments)
        played.update([name] * (outcome != stand_in(*arguments)))
        return outcome

    return watched


def switches():
    """By name: the owner, a version that notes where it played a part, and one that does nothing."""
    found = {name: (owner, watched_rule(name, getattr(owner, name), off), off) for owner, name, off in RULES}
    for name, value in vars(english).items():
        if isinstance(value, re.Pattern) and name not in NOT_ABOUT_REQUESTS:
            found[name] = (english, WatchedPattern(name, value), NOTHING)
    return found


def load(path, limit):
    cases = read_cases(path)[: None if is_bfcl(path) else limit]
    shared = None if is_bfcl(path) else Catalog.load(path.parent / "functions_definition.json")
    for case in cases:
        get, multi = case.entry.get, "parallel" in path.name
        catalog = Catalog(get("functions") or [shared[name] for name in get("offered") or ()]) or shared
        request = Request.read(case.entry.prompt, get("context"), get("history"), get("now"))
        yield "BFCL" if shared is None else path.parent.parent.name, case, request, catalog, multi


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--model")
    parser.add_argument("--limit", type=int, help="only the first labelled prompts of each set")
    parser.add_argument("--most", type=int, default=60, help="cases to run again for one rule")
    arguments = parser.parse_args()
    pipeline, rules = pipelines.Pipeline(Runtime(Settings(arguments.model))), switches()

    def is_right(_, case, request, catalog, multi):
        options._parameters.cache_clear()  # it holds what patterns found
        with suppress(CallError):
            result = pipeline.engine.run(pipeline.answer(request, catalog, strategy.Options(multi)))
            return case.is_right([{"name": call.name, "parameters": call.parameters} for call in result.calls])
        return False

    parts = defaultdict(list)
    with ExitStack() as stack:
        for name, (owner, watched, _) in rules.items():
            stack.enter_context(patch.object(owner, name, watched))
        for trial in (trial for path in arguments.sets for trial in load(path, arguments.limit)):
            played.clear()
            right = is_right(*trial)
            for name in played:
                parts[name].append((trial, right))
    for name, (owner, _, off) in rules.items():
        with patch.object(owner, name, off):
            sample = random.Random(0).sample(parts[name], min(len(parts[name]), arguments.most))
            changes = Counter((trial[0], right) for trial, right in sample if is_right(*trial) != right)
        tallies = [f"{g} +{changes[g, True]} -{changes[g, False]}" for g in sorted({group for group, _ in changes})]
        print(f"{name}: in {len(parts[name])} cases; {', '.join(tallies) or 'changes none'}", flush=True)


if __name__ == "__main__":
    main()
