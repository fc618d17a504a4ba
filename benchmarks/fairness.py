"""A small call alone, and a second after a request of 1,500 words: python benchmarks/fairness.py MODEL"""

import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2

from gramcall import Catalog, sample

TOOLS = [function.as_openai_tool() for function in Catalog.load(sample.FUNCTIONS)]
CITIES = iter(["Oslo", "Lima", "Riga", "Rome", "Bern", "Kyiv", "Doha", "Baku", "Cork", "Graz"])
FRUITS = iter(["pears", "plums", "figs", "limes", "apples", "melons"])
WORDS, ROUNDS = 1500, 3


def timed(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options, timeout=600).raise_for_status()
    return time.perf_counter() - started


def ask(url, text, **fields):
    return timed(
        httpx2.post, f"{url}/chat/completions", json={"messages": [{"role": "user", "content": text}], **fields}
    )


def small_call(url):
    return ask(url, f"Will it rain in {next(CITIES)}?", tools=TOOLS)


def long_text():
    """Each is new from its first words on, so that none is found in the cache."""
    fruit = next(FRUITS)
    return "".join(f"The {fruit} fill shelf {n}. " for n in range(WORDS // 5 - 1)) + "Will it rain in Turin?"


def beside_a_long_one(url, pool, **fields):
    """The times of the small call, of /health and of the long request."""
    long = pool.submit(ask, url, long_text(), **fields)
    time.sleep(1)
    assert not long.done(), "the long request ended too soon to tell"
    health = pool.submit(timed, httpx2.get, url.replace("/v1", "/health"))
    return small_call(url), health.result(), long.result()


command = [sys.executable, "-m", "gramcall", "serve", "--port", "0", "--no-playground", "--model", sys.argv[1]]
with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, ThreadPoolExecutor() as pool:
    try:
        url = next(line.split()[-1] for line in server.stderr if "Listening" in line)
        small_call(url)  # the first has the list of functions to read
        alone = statistics.median(small_call(url) for _ in range(ROUNDS))
        print(f"alone: {alone:.2f} s")
        for kind, fields in {"with tools": {"tools": TOOLS}, "without tools": {}}.items():
            rounds = [beside_a_long_one(url, pool, max_tokens=1, **fields) for _ in range(ROUNDS)]
            small, health, long = zip(*rounds, strict=True)
            usual = statistics.median(small)
            print(f"after a long request {kind}: {usual:.2f} s ({usual / alone:.1f}×), and at worst {max(small):.2f} s")
            print(f"  /health {max(health):.3f} s; the long request {statistics.median(long):.1f} s")
    finally:
        server.terminate()
