"""Starts `app serve`, and sends it 300 mixed requests from 16 clients, beside a sample from one client.

    python benchmarks/server_load.py smollm2-360m [ROUNDS_OF_100]

It reads the server's memory from /proc, so it needs Linux.
"""

import json
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openai

from gramcall import Catalog

TOOLS = [function.as_openai_tool() for function in Catalog.load("data/input/functions_definition.json")]


def request(client, number):
    """Of every ten: one is malformed, one hangs up, two are chat and six are calls that carry their number."""

    def ask(text, **options):
        return client.chat.completions.create(model="local", messages=[{"role": "user", "content": text}], **options)

    kind = number % 10
    try:
        if kind == 0:
            ask("Hello", tools=[{"type": "function"}])
        elif kind == 1:
            with ask(f"Tell story number {number}.", stream=True) as stream:
                next(stream)
            return "hung up"
        elif kind < 4:
            reply = ask(f"Say something about the number {number}.", max_tokens=16)
            return "answered" if reply.choices[0].message.content else "WRONG"
        else:
            reply = ask(f"Set the office to {number} degrees", tools=TOOLS)
            arguments = [json.loads(call.function.arguments) for call in reply.choices[0].message.tool_calls or ()]
            return "answered" if arguments == [{"room": "office", "degrees": number}] else "WRONG"
    except openai.BadRequestError:
        return "refused" if kind == 0 else "WRONG"
    return "WRONG"


def main(model, rounds=3):
    command = [sys.executable, "-m", "gramcall", "serve", "--port", "0", "--model", model]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line)))
            client = openai.OpenAI(base_url=url, api_key="none", max_retries=0)
            request(client, 9)
            crowds = [(16, range(start, start + 100)) for start in range(50, 100 * int(rounds), 100)]
            for clients, numbers in [(1, range(10, 50)), *crowds]:
                started = time.perf_counter()
                with ThreadPoolExecutor(clients) as pool:
                    outcomes = Counter(pool.map(lambda number: request(client, number), numbers))
                rate = len(numbers) / (time.perf_counter() - started)
                memory = int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]) // 1000
                print(f"{model}, {clients} client(s): {rate:.2f} requests a second, {memory} MB, {dict(outcomes)}")
        finally:
            server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
