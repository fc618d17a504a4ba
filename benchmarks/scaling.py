"""How the parts around the model grow: a prompt file's run, and a catalogue's grammar and search.

python benchmarks/scaling.py prompts 10000
python benchmarks/scaling.py catalogue TOOLS.json QUERIES.jsonl [MODEL]
"""

import json
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

from gramcall import Call, Caller, Catalog, Result
from gramcall.calling.runtime import Runtime, Settings
from gramcall.calling.searching import search_all
from gramcall.cli import cli
from gramcall.engine.jobs import Score, score
from gramcall.grammar import call_grammar


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (10**6 if sys.platform == "darwin" else 1000)


def prompts(count):
    """`app run` with a scripted answer in place of the model's."""

    def scripted(self, request, *_):
        yield from score(list[Score]())
        return Result(prompt=request.text, status="ok", calls=(Call("get_weather", {"city": request.text}),))

    Caller.task = scripted
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "prompts.jsonl")
        source.write_text("".join(f'{{"prompt": "Weather in town {n}"}}\n' for n in range(int(count))))
        cli(["run", "-i", str(source), "-o", f"{folder}/results.json"], standalone_mode=False)
    print(f"{count} prompts: {peak_megabytes()} MB at the peak")


def catalogue(tools, queries, model=None):
    catalog, started = Catalog.load(tools), time.perf_counter()
    size = len(call_grammar(catalog).text)
    print(f"{len(catalog):,} functions: a grammar of {size:,} characters in {time.perf_counter() - started:.1f} s")
    runtime, times = Runtime(Settings(model, method="toolgen" if model else "fused")), []
    runtime.index(catalog)
    for line in Path(queries).read_text(encoding="utf-8").splitlines()[:100]:
        started = time.perf_counter()
        search_all(runtime, catalog, [json.loads(line)["prompt"]], 5)
        times.append(1000 * (time.perf_counter() - started))
    print(f"A search: median {statistics.median(times):.0f} ms, 95th percentile {sorted(times)[-5]:.0f} ms")
    print(f"{peak_megabytes()} MB at the peak")


if __name__ == "__main__":
    {"prompts": prompts, "catalogue": catalogue}[sys.argv[1]](*sys.argv[2:])
