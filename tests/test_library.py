import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import ADD, BASICS, GREET, ROOT

import gramcall
from gramcall import CallError, CallTimeoutError, FakeCaller, GramcallError, PromptTooLongError


def test_sixteen_threads_each_get_their_own_answer(small_caller):
    with ThreadPoolExecutor(16) as pool:
        results = list(pool.map(lambda n: small_caller.call(f"Add {n} and {n + 100}"), range(16)))
    assert [result.parameters for result in results] == [{"a": n, "b": n + 100} for n in range(16)]


def test_a_time_out_or_a_cancel_leaves_it_usable(small_caller):
    slow = "Reverse the string '" + " ".join(map(str, range(300))) + "'"
    with pytest.raises(CallTimeoutError):
        small_caller.call(slow, timeout=0.01)

    async def cancelled_then_answered():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(small_caller.acall(slow), 0.05)
        return await small_caller.acall("Add 2 and 3")

    assert asyncio.run(cancelled_then_answered()).parameters == {"a": 2, "b": 3}


def test_call_raises_where_call_many_marks(small_caller):
    with pytest.raises(PromptTooLongError):
        small_caller.call("word " * 5000)
    results = small_caller.call_many(["Add 2 and 3", "word " * 5000, " "])
    assert [result.status for result in results] == ["ok", "failed", "blank"]


def test_a_blank_prompt_does_not_run_the_model(small_caller):
    before = small_caller.engine.work.tokens
    assert small_caller.call("\n").status == "blank"
    assert small_caller.engine.work.tokens == before


def test_callers_share_a_model_and_close_apart(scripted):
    scripted.says("Add", ("add_numbers", {"a": 2, "b": 3}))
    scripted.says("Ada", ("greet", {"name": "Ada"}))
    first = scripted.caller(BASICS)
    with scripted.caller([GREET], download=False) as other:
        assert other.engine is first.engine
        assert other.call("Add 2 and 3", functions=[ADD]).name == "add_numbers"
        assert other.call("Greet Ada").name == "greet"
    with pytest.raises(GramcallError, match="closed"):
        other.call("Greet Ada")
    assert first.call("Greet Ada").name == "greet"


def test_the_library_is_silent_and_writes_nothing_here(small, tmp_path):
    script = f"""
import signal, sys, gramcall
before = signal.getsignal(signal.SIGINT)
assert gramcall.Caller({BASICS!r}).call("Add 2 and 3").name == "add_numbers"
assert signal.getsignal(signal.SIGINT) is before and "torch" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr, list(tmp_path.iterdir())) == (0, "", "", [])


def test_the_fake_follows_its_script_and_the_schema():
    fake = FakeCaller([("add_numbers", {"a": 1, "b": 2}), None, CallError("no"), ("greet", {})], BASICS)
    assert repr(fake.call("one").parameters) == "{'a': 1.0, 'b': 2.0}"
    assert [result.status for result in fake.call_many(["two", "three"])] == ["no_match", "failed"]
    with pytest.raises(AssertionError, match="breaks its schema"):
        fake.call("four")
    assert fake.requests == ["one", "two", "three", "four"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "output"),
    [
        ("one_call", "37"),
        ("pydantic_model", "BookRoom(people=6, day=datetime.date(2026, 3, 11))"),
        ("concurrent_calls", "{'a': 8.0, 'b': 12.0}"),
        ("run_agent", "get_stock 14"),
        ("support_desk", "of C-17 arrives"),
        ("fake_caller", "14 left"),
        ("openai_client", "37"),
    ],
)
def test_the_examples_run(script, output, granite, monkeypatch, request):
    monkeypatch.setenv("APP_MODEL", str(granite))
    arguments = [request.getfixturevalue("server")] if script == "openai_client" else []
    done = subprocess.run([sys.executable, ROOT / f"examples/{script}.py", *arguments], capture_output=True, text=True)
    assert output in done.stdout, done.stderr


def test_every_public_name_has_a_docstring():
    classes = [getattr(gramcall, name) for name in gramcall.__all__]
    members = [
        (f"{c.__name__}.{n}", m) for c in classes for n, m in vars(c).items() if not n.startswith(("_", "model_"))
    ]
    named = [(name, m) for name, m in members if callable(m) or isinstance(m, property | classmethod)]
    assert [name for name, member in named if not member.__doc__] == []
    assert [c.__name__ for c in classes if not c.__doc__ or c.__doc__.startswith(f"{c.__name__}(")] == []
