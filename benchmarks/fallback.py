"""The share that is right and the share that goes up, in front of a stand-in service that answers from the labels.

python benchmarks/fallback.py LABELS               a folder with expected.json and functions_definition.json, or a file
python benchmarks/fallback.py LABELS --learn 200   also after --learn on 200 lines of the train.jsonl beside them
Any other flag goes to `app run`. The stand-in is always right, if the right function is among those that it is sent.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from gramcall import Catalog
from gramcall.evaluation.cases import even_sample, read_cases
from gramcall.evaluation.scoring import calls_of


def right_value(function, name, label):
    """A label is the value, or a list of right values."""
    is_value = not isinstance(label, list) or not function.compiled.violation({name: label}, under=name)
    return label if is_value or not label else label[0]


def reply_to(body, cases, catalog):
    prompt = next(message["content"] for message in reversed(body["messages"]) if message["role"] == "user")
    offered, calls = {tool["function"]["name"] for tool in body["tools"]}, []
    for name, labels in cases[prompt].calls:
        if name in offered:
            arguments = {key: right_value(catalog[name], key, label) for key, label in labels.items()}
            calls.append({"type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}})
    return {"choices": [{"message": {"content": None if calls else "I cannot do that.", "tool_calls": calls}}]}


@contextmanager
def stand_in(cases, catalog):
    by_prompt = {case.entry.prompt: case for case in cases}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(reply_to(body, by_prompt, catalog)).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def measure(title, cases, functions, folder, flags):
    """The labels are not in the prompts that `app run` reads."""
    keys = ("context", "history", "now", "locale")
    prompts = [{"prompt": case.entry.prompt} | {key: case.entry.get(key) for key in keys} for case in cases]
    (folder / "prompts.json").write_text(json.dumps(prompts))
    command = [sys.executable, "-m", "gramcall", "run", "-f", functions.resolve(), "-i", "prompts.json"]
    command += ["-o", "results.jsonl", "--details", "details.jsonl", "--fallback-model", "stand-in", *flags]
    command += ["--multi"] if any(len(case.calls) > 1 for case in cases) else []
    with stand_in(cases, catalog := Catalog.load(functions)) as url:
        done = subprocess.run([*command, "--fallback", url], cwd=folder, capture_output=True, text=True)
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:
        sys.exit(done.stderr)
    results, details = (
        [json.loads(line) for line in (folder / name).read_bytes().splitlines()]
        for name in ("results.jsonl", "details.jsonl")
    )
    right = sum(case.is_right(calls_of(result), catalog) for case, result in zip(cases, results, strict=True))
    sent = sum(row["sent_up"] for row in details)
    unused = sum(row["sent_up"] and row["answered_by"] == "local" for row in details)
    shares = f"{right / len(cases):.1%} right, {sent / len(cases):.1%} sent up"
    print(f"{title}: {len(cases)} requests, {shares} ({sent}, of which {unused} got no usable reply)", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("labels", type=Path)
    parser.add_argument("-f", "--functions", type=Path, help="default: functions_definition.json beside the labels")
    parser.add_argument("--limit", type=int, help="at most this many requests, spread evenly")
    parser.add_argument("--learn", type=int, metavar="N", help="lines of train.jsonl, spread evenly")
    given, flags = parser.parse_known_args()
    beside = given.labels if given.labels.is_dir() else given.labels.parent
    functions, cases = given.functions or beside / "functions_definition.json", read_cases(given.labels)
    cases = even_sample(cases, given.limit)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure("Before learning" if given.learn else given.labels.name, cases, functions, folder, flags)
        if given.learn:
            training = even_sample(read_cases(beside / "train.jsonl"), given.learn)
            measure("While learning", training, functions, folder, [*flags, "--learn", "learned.jsonl"])
            (folder / "learned.jsonl").touch()
            # As examples, so that nothing is learned from the requests that are measured.
            measure("After learning", cases, functions, folder, [*flags, "--examples", "learned.jsonl"])


if __name__ == "__main__":
    main()
