"""Time grows with the input and no faster, and input past a limit is refused quickly.

python benchmarks/growth.py sizes    each awkward input at one and ten times its size
python benchmarks/growth.py limits   each limit of docs/inputs.md, at it and past it, in a process of its own
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gramcall import Catalog, GramcallError, limits
from gramcall.candidates import Candidates
from gramcall.conversation import Request
from gramcall.dialects.abridging import abridged
from gramcall.dialects.prompts import DECLINE
from gramcall.engine.jobs import without_engine
from gramcall.grammar import call_grammar, request_grammar
from gramcall.mentions.texts import clauses, narrowed
from gramcall.retrieval.index import Index
from gramcall.retrieval.shortlist import shortlist
from gramcall.storage.documents import read_document
from gramcall.storage.prompts import PromptFile
from gramcall.storage.tidying import tidied

UNITS = [" ", "\n", "a", "A", "1", ".", ",", "'", '"', "[", "{", "-", "> ", "a ", "aB", "1,", "1 ", "a: ", " '", "/*"]
UNITS += ["and ", "one ", "don't ", "1 hour ", "at 5 ", "May 1 ", '"a" ', "a.b ", "[1] ", "é", "東"]
TYPED = {"text": "string", "minutes": "number", "day": {"type": "string", "format": "date"}}


def function(**parameters):
    return [{"name": "f", "description": "Do it.", "parameters": parameters}]


def read(text, definitions):
    """All that is done with a request short of asking the model."""
    catalog, request = Catalog(definitions), Request(text)
    (listed,), candidates = without_engine(shortlist(request, Index(catalog, "bm25", None), 1)), Candidates(request)
    grammar, mentions = request_grammar([listed.function], candidates, decline=DECLINE).text, candidates.mentions
    shown = abridged(listed.function, mentions), narrowed(text, "a", 1200)
    return grammar, shown, mentions.phrases, clauses(text), tidied(text)


def sizes():
    cases = {
        f"a request of {unit!r}": lambda n, u=unit: read(f"do {u * (n // len(u))}x", function(**TYPED))
        for unit in UNITS
    }
    cases |= {
        "an enum of texts": lambda n: read("bay 7", function(a={"enum": [f"bay {i}" for i in range(n // 2)]})),
        "an enum of numbers": lambda n: read("bay 7", function(a={"enum": list(range(n // 2))})),
        "bounded integers": lambda n: Catalog(function(**bounded(n))),
        "bounded integers' grammar": lambda n: call_grammar(Catalog(function(**bounded(n)))).text,
        "a pattern that backtracks": lambda n: Catalog(function(a={"pattern": "^(a|aa)+$"}))["f"].compiled.violation(
            {"a": "a" * n + "b"}
        ),
    }
    read("1 hour on Friday", function(**TYPED))
    for name, case in cases.items():
        times = []
        for size in (1_900, 19_000):
            started = time.perf_counter()
            case(size)
            times.append(time.perf_counter() - started)
        print(f"{name:32}{times[0]:7.3f} s{times[1]:7.3f} s{times[1] / times[0]:6.1f}×", flush=True)


def bounded(count, width=100):
    def group(first):
        return {
            f"n{i}": {"type": "integer", "minimum": 0, "maximum": count + i}
            for i in range(first, min(first + width, count))
        }

    return {f"g{first}": {"type": "object", "properties": group(first)} for first in range(0, count, width)}


def schema(**keywords):
    return json.dumps(function(a=keywords))


# For each limit: its size, a file of a given size, and what reads that.
LIMITS = {
    "bytes": (limits.FILE_BYTES, lambda n: '"' + "a" * (n - 2) + '"', read_document),
    "values": (limits.DOCUMENT_VALUES, lambda n: "[" + "0," * (n - 1) + "0]", read_document),
    "nesting": (limits.NESTING, lambda n: "[" * n + "0" + "]" * n, read_document),
    "functions": (limits.FUNCTIONS, lambda n: json.dumps([{"name": f"f{i}"} for i in range(n)]), Catalog.load),
    "prompt": (
        limits.PROMPT_CHARACTERS,
        lambda n: json.dumps([" " * n]),
        lambda p: Request(next(iter(PromptFile(p))).prompt).check_size(),
    ),
    "properties": (
        limits.PROPERTIES,
        lambda n: json.dumps(function(**{f"p{i}": "string" for i in range(n)})),
        Catalog.load,
    ),
    "parts": (limits.SCHEMA_PARTS, lambda n: json.dumps(function(**bounded(n - 21, 1000))), Catalog.load),
    "alternatives": (
        limits.SCHEMA_ALTERNATIVES,
        lambda n: schema(anyOf=[{"const": i} for i in range(n)]),
        Catalog.load,
    ),
    "minimum size": (limits.MINIMUM_SIZE, lambda n: schema(type="string", minLength=n), Catalog.load),
}


def attempt(name, path):
    outcome, started = "handled", time.perf_counter()
    try:
        LIMITS[name][2](Path(path))
    except GramcallError:
        outcome = "refused"
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (10**6 if sys.platform == "darwin" else 1000)
    print(f"{outcome} in {time.perf_counter() - started:4.1f} s and {megabytes:4} MB", end="")


def write(name, size, path):
    Path(path).write_text(LIMITS[name][1](int(size)))


def at_limits():
    def step(*arguments):
        return subprocess.run([sys.executable, __file__, *map(str, arguments)], capture_output=True, text=True).stdout

    with tempfile.TemporaryDirectory() as folder:
        for name, (limit, *_) in LIMITS.items():
            path = Path(folder, "input.json")
            at, past = (step("write", name, size, path) + step("attempt", name, path) for size in (limit, limit + 1))
            print(f"{name:14}at it: {at}    past it: {past}", flush=True)


if __name__ == "__main__":
    {"sizes": sizes, "limits": at_limits, "attempt": attempt, "write": write}[sys.argv[1]](*sys.argv[2:])
