"""A small call alone, and beside a prompt of 1,500 tokens: python benchmarks/fairness.py MODEL"""

import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2

from gramcall import Catalog, sample

TOOLS = [function.as_openai_tool() for function in Catalog.load(sample.FUNCTIONS)]
CITIES = iter(["Oslo", "Lima", "Riga", "Rome", "Bern", "Kyiv", "Doha", "Baku"])


def timed(work, *arguments, **options):
    started = time.perf_counter()
    work(*arguments, **options, timeout=600).raise_for_status()
    return time.perf_counter() - started


def ask(url, text, **fields):
    return timed(
        httpx2.post, f"{url}/chat/completions", json={"messages": [{"role": "user", "content": text}], **fields}
    )


def small_calls(url, count):
    return [ask(url, f"Will it rain in {next(CITIES)}?", tools=TOOLS) for _ in range(count)]


command = [sys.executable, "-m", "gramcall", "serve", "--port", "0", "--no-playground", "--model", sys.argv[1]]
with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, ThreadPoolExecutor() as pool:
    try:
        url = next(line.split()[-1] for line in server.stderr if "Listening" in line)
        alone = statistics.median(small_calls(url, 4)[1:])
        long = pool.submit(ask, url, " ".join(f"Shelf {n} holds pears." for n in range(215)), max_tokens=1)
        time.sleep(4)
        health, beside = timed(httpx2.get, url.replace("/v1", "/health")), small_calls(url, 3)
        assert not long.done(), "the long prompt ended too soon to tell"
        print(f"alone {alone:.2f} s; beside it, {statistics.median(beside):.2f} s and at worst {max(beside):.2f} s")
        print(f"/health {health:.3f} s; the long prompt {long.result():.1f} s")
    finally:
        server.terminate()
