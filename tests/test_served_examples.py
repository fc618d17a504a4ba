"""The examples of `app serve` and the playground."""

import threading

import portalocker
import pytest
from support import GREET, function, load, run_app, save

from gramcall import Call, Catalog, InputError
from gramcall.cli.serve import serve
from gramcall.conversation import Request
from gramcall.server.playground.notebook import Notebook
from gramcall.teaching.collecting import add_example
from gramcall.teaching.replay import Replay


def declined(*prompts):
    return [{"prompt": prompt, "name": None} for prompt in prompts]


def test_an_example_is_added_on_a_disk_without_locks(tmp_path, monkeypatch):
    def no_locks(*_):
        raise portalocker.LockException("No locks available")

    monkeypatch.setattr(portalocker, "lock", no_locks)
    add_example(tmp_path / "e.jsonl", *declined("Hi"))
    assert load(tmp_path / "e.jsonl") == declined("Hi")


def test_examples_are_checked_against_the_functions_at_the_start(tmp_path):
    rows = [{"prompt": "Wave", "name": "a_clients_own"}, {"prompt": "Hi", "name": "greet", "parameters": {"name": 3}}]
    flags = ["-f", save(tmp_path / "f.json", [GREET]), "--examples", save(tmp_path / "e.jsonl", rows)]
    done = run_app("serve", *flags, "--model", "absent.gguf")
    assert "e.jsonl, line 2: breaks the schema of greet" in done.stderr


def test_a_new_examples_file_is_created(tmp_path, monkeypatch):
    def stop(*_):
        raise InputError("reached the model")

    monkeypatch.setattr("gramcall.cli.flags.start_caller", stop)
    with pytest.raises(InputError, match="reached the model"):
        serve(examples=[tmp_path / "new" / "e.jsonl"])
    assert (tmp_path / "new" / "e.jsonl").read_text() == ""


def test_a_sheet_is_read_by_the_types_of_the_requests_tools(tmp_path, caplog):
    (tmp_path / "e.csv").write_text('prompt,name,parameters.code,parameters.count\nThe usual,ship,4711,"2,000"\n')
    replay = Replay(Notebook([tmp_path / "e.csv"]).examples.examples)
    tools = Catalog([function("ship", code="string", count="integer")])
    assert replay.answer(Request("The usual"), tools) == (Call("ship", {"code": "4711", "count": 2000}),)
    assert replay.answer(Request("The usual"), Catalog([function("ship", code="boolean", count="integer")])) is None
    assert "does not fit this request's tools" in caplog.text


def test_an_example_with_a_lone_surrogate_is_text_that_can_be_encoded(tmp_path):
    history = [{"role": "user", "content": "a \udc00"}]
    rows = [*declined("cut \ud83c"), {"prompt": "b", "name": None, "context": "\ud83c", "history": history}]
    examples = Notebook([save(tmp_path / "e.jsonl", rows)]).examples.examples
    texts = [message.content.encode() for example in examples for message in example.request.messages]
    assert all("\ufffd".encode() in text for text in texts[:3])
    assert Replay(examples).answer(Request("cut \ud83c"), Catalog([GREET])) == ()


def test_a_removal_keeps_what_a_process_with_the_file_open_adds(tmp_path):
    notebook = Notebook([path := save(tmp_path / "e.jsonl", declined("a", "b"))])
    with path.open("a") as other:
        notebook.remove(0, "a")
        other.write('{"prompt": "c", "name": null}\n')
    assert load(path) == declined("b", "c")


def test_removals_lose_nothing_that_is_added_meanwhile(tmp_path):
    old, new = [f"old {n}" for n in range(40)], [f"new {n}" for n in range(400)]
    notebook = Notebook([path := save(tmp_path / "e.jsonl", declined(*old))])
    adding = threading.Thread(target=lambda: [add_example(path, row) for row in declined(*new)])
    adding.start()
    for prompt in old:
        notebook.remove(0, prompt)
    adding.join()
    assert load(path) == declined(*new)
