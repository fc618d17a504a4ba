"""What several test files need."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from gramcall.conversation import Request

ROOT = Path(__file__).resolve().parents[1]
SAMPLE = ROOT / "data/input/functions_definition.json"
# Data sets that are kept beside the checkout, and are no part of it.
SHARED = ROOT.parent / "shared"
APP = str(Path(sys.executable).with_name("app"))
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the outside data sets are not here")


def shared_files(pattern):
    return sorted((SHARED / "data").glob(pattern))


def function(name, description="", /, **parameters):
    return {"name": name, "description": description, "parameters": parameters}


ADD = function("add_numbers", "Add two numbers.", a="number", b="number")
GREET = function("greet", "Greet a person by name.", name="string")
WEATHER = function("get_weather", "Get the weather in a city.", city="string")
REVERSE = function("reverse_text", "Reverse a string.", text="string")
BASICS = [ADD, GREET, WEATHER, REVERSE]


def traced(caller, text, context=None, history=None, now=None, **changes):
    """The result, and the trace of each turn of the pipeline."""
    traces, request = [], Request.read(text, context, history, now)
    return caller.engine.run(caller.task(request, caller.catalog, traces.append, **changes)), traces


def save(path, document):
    lines = "".join(json.dumps(row) + "\n" for row in document) if path.suffix == ".jsonl" else json.dumps(document)
    path.write_text(lines)
    return path


def load(path):
    text = path.read_text(encoding="utf-8")
    return [json.loads(line) for line in text.split("\n") if line] if path.suffix == ".jsonl" else json.loads(text)


def run_app(*arguments, stdin="", **environment):
    command = [APP, *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, env=os.environ | environment)
    assert "Traceback" not in done.stderr, done.stderr
    return done
