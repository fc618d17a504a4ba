"""Pins, floors, sources, questions and a fallback, on a scripted model and a service on loopback."""

import json
import sys
import threading
import time
from concurrent.futures import Future
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx2
import pytest
from servers import in_process
from support import WEATHER, function, load, save

from gramcall import Agent, Call, Catalog, FakeCaller, InputError, Result, read_only
from gramcall.calling import choosing, resuming, several
from gramcall.calling.pinning import unpinned_catalog
from gramcall.calling.trusting import borne_out
from gramcall.conversation import Message, Request
from gramcall.engine.jobs import awaited, without_engine
from gramcall.evaluation.metrics import coverage, threshold_for
from gramcall.ranking.answers import Answer, Kept

REFUND = function("refund_order", "Refund an order.", customer_id="string", order_id="string")
CANCEL = function("cancel_order", "Cancel an order.", customer_id="string", order_id="string")
PIN = {"customer_id": "C-17"}
OSLO = "Get the weather in Oslo"


def calling(name, /, **arguments):
    return {"tool_calls": [{"id": "1", "function": {"name": name, "arguments": json.dumps(arguments)}}]}


@pytest.fixture
def above():
    """It gives its `replies` in turn, and the last for ever. One is a message, raw bytes, or a status with headers."""
    service = SimpleNamespace(replies=[calling("get_weather", city="Bergen")], asked=[], gate=threading.Event())
    service.gate.set()

    class Handler(BaseHTTPRequestHandler):
        def send(self, status, body, headers=()):
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        def do_GET(self):
            self.send(200, {"data": [{"id": "large"}]})

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            service.asked.append(SimpleNamespace(body=body, headers=self.headers, at=time.monotonic()))
            service.gate.wait(60)
            reply = service.replies.pop(0) if service.replies[1:] else service.replies[0]
            if isinstance(reply, tuple):
                self.send(reply[0], b"no", reply[1:])
            else:
                self.send(200, reply if isinstance(reply, bytes) else {"choices": [{"message": reply}]})

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        service.url, service.server = f"http://127.0.0.1:{server.server_port}/v1", server
        yield service
        service.gate.set()
        server.shutdown()


@pytest.fixture
def unsure(scripted, above):
    """All that its model answers goes up."""
    scripted.says(OSLO, ("get_weather", {"city": "Oslo"}))
    scripted.says("A-1", ("refund_order", {"order_id": "A-1"}))
    return lambda functions=(WEATHER,), **more: scripted.caller(functions, fallback=above.url, fallback_below=1, **more)


def test_a_pin_survives_a_request_that_names_another_value(scripted):
    scripted.says("Refund order A-1", ("refund_order", {"order_id": "A-1"}))
    talk = scripted.caller([REFUND], require_call=True).conversation(pinned=PIN)
    for _ in range(2):
        result = talk.say("Refund order A-1 for C-99")
        assert result.parameters == {"customer_id": "C-17", "order_id": "A-1"}
    assert (result.sources["customer_id"].origin, result.sources["order_id"].text) == ("pinned", "A-1")
    assert not any("customer_id" in prompt or "C-17" in prompt for prompt in scripted.prompts)


@pytest.mark.parametrize("pinned", [{"customer": "C-17"}, {"customer_id": 17}, ["customer_id"], {"customer_id": {1}}])
def test_a_bad_pin_is_an_error(scripted, pinned):
    with pytest.raises(InputError, match="pin"):
        scripted.caller([REFUND]).call("Refund order A-1", pinned=pinned)


TEXT = {"type": "string"}
PAIR = {"type": "object", "properties": {"own": TEXT, "other": TEXT}, "required": ["own", "other"]}


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#/$defs/pair", "$defs": {"pair": PAIR}},
        {"allOf": [PAIR]},
        PAIR | {"properties": {"own": TEXT, "other": {"$ref": "#/properties/own"}}},
    ],
)
def test_a_pin_is_taken_out_however_its_schema_is_spelled(schema):
    (narrower,) = unpinned_catalog(Catalog([{"name": "move", "parameters": schema}]), {"own": "a"})
    assert [member.name for member in narrower.compiled.members] == ["other"]
    assert not narrower.compiled.violation({"other": "b"})


def test_an_agent_neither_asks_for_a_pin_nor_loses_it():
    @read_only
    def list_orders(customer_id: str) -> str:
        """List a customer's orders."""
        return f"orders of {customer_id}"

    with Agent([list_orders], caller=FakeCaller([("list_orders", {"customer_id": "C-99"})]), pinned=PIN) as agent:
        assert agent.run("List the orders of C-99").answer == "orders of C-17"


def test_a_floor_holds_back_only_its_own_functions(scripted):
    scripted.says(OSLO, ("get_weather", {"city": "Oslo"}))
    free, held = (scripted.caller([WEATHER, REFUND], min_confidence={"*": 0, glob: 1}) for glob in ("ref*", "get_*"))
    assert (free.call(OSLO).name, held.call(OSLO).name) == ("get_weather", None)
    assert held.call(OSLO).draft == (Call("get_weather", {"city": "Oslo"}),)
    with pytest.raises(InputError, match="matches no function"):
        scripted.caller([WEATHER], min_confidence={"get_wether": 0.9})


@pytest.mark.parametrize(
    ("origin", "text", "setting"),
    [
        ("request", OSLO, {}),
        ("context", "Get the weather", {"context": "The user is in Oslo"}),
        ("history", "Get the weather", {"history": [{"role": "user", "content": "I am in Oslo"}]}),
    ],
)
def test_an_argument_has_its_source(scripted, origin, text, setting):
    scripted.says("Get the weather", ("get_weather", {"city": "Oslo"}))
    result = scripted.caller([WEATHER], require_call=True).call(text, **setting)
    source = result.sources["city"]
    assert (source.origin, source.text) == (origin, "Oslo")
    assert result.confidence <= source.confidence <= 1


def test_an_unsure_request_goes_up_with_its_setting_and_the_key(unsure, above, monkeypatch):
    monkeypatch.setenv("APP_FALLBACK_KEY", "for-this")
    monkeypatch.setenv("OPENAI_ORG_ID", "for-another")
    history = [{"role": "user", "content": "Hello"}, {"role": "assistant"} | calling("old tool")]
    result = unsure().call(OSLO, context="A sailor", history=history)
    assert (result.parameters, result.answered_by) == ({"city": "Bergen"}, "fallback")
    assert result.sources["city"].origin == "fallback"
    (sent,) = above.asked
    assert [message["role"] for message in sent.body["messages"]] == ["system", "user", "assistant", "tool", "user"]
    assert "A sailor" in sent.body["messages"][0]["content"]
    assert (sent.body["model"], sent.headers["Authorization"]) == ("large", "Bearer for-this")
    assert "for-another" not in str(sent.headers)


def test_a_sure_request_stays_unless_its_floor_holds_it_back(scripted, above):
    scripted.says(OSLO, ("get_weather", {"city": "Oslo"}))
    kept, held = (scripted.caller([WEATHER], fallback=above.url, fallback_below=0, min_confidence=m) for m in (0, 1))
    assert (kept.call(OSLO).sent_up, above.asked) == (False, [])
    assert held.call(OSLO).answered_by == "fallback"


def test_the_fallback_neither_sees_nor_changes_a_pin(unsure, above):
    above.replies = [calling("refund_order", customer_id="C-99", order_id="A-1")]
    assert unsure([REFUND]).call("Refund A-1", pinned=PIN).parameters == PIN | {"order_id": "A-1"}
    assert "C-17" not in str(above.asked[0].body)
    assert "customer_id" not in str(above.asked[0].body)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (calling("get_weather", city=3), "breaks the schema"),
        (calling("get_weather", city="Oslo", wind=True), "no parameter"),
        (calling("drop_tables"), "no function"),
        ({"tool_calls": [{"function": {"name": "get_weather", "arguments": "{"}}]}, "not a JSON object"),
        ({}, "empty"),
        (b"<html>", "does not answer as"),
        (b'{"choices": [{"finish_reason": "length", "message": {"content": "Let me"}}]}', "short"),
        ((401,), "answered 401"),
        ((307, ("Location", "/elsewhere")), "answered 307"),
        ((429, ("Retry-After", "0.01")), "answered 429"),
    ],
)
def test_our_result_stands_where_the_reply_is_of_no_use(unsure, above, reply, cause):
    above.replies = [reply]
    result = unsure(min_confidence=0).call(OSLO)
    assert (result.parameters, result.answered_by, result.sent_up) == ({"city": "Oslo"}, "local", True)
    assert cause in result.reason


def test_our_result_stands_where_the_service_is_down_or_late(unsure, above):
    above.gate.clear()
    late = unsure(min_confidence=0, fallback_timeout=0.05).call(OSLO)
    assert (late.name, late.reason) == ("get_weather", "the fallback did not answer in time")
    above.server.shutdown()
    above.server.socket.close()
    down = unsure(min_confidence=0).call(OSLO)
    assert (down.name, down.reason) == ("get_weather", "the fallback could not be reached")


def test_it_waits_as_long_as_it_is_told_to(unsure, above):
    above.replies.insert(0, (429, ("Retry-After", "1")))
    assert unsure().call(OSLO).answered_by == "fallback"
    assert above.asked[1].at - above.asked[0].at >= 1


def test_slow_replies_are_awaited_together_and_hold_up_no_local_answer(unsure, above):
    caller = unsure(examples=[{"prompt": "Hello", "name": None}])
    above.gate.clear()
    tasks = [caller.task(Request(text), caller.catalog) for text in (OSLO, OSLO, "Hello")]
    ended = caller.engine.run_all(tasks)
    assert next(ended)[0] == 2
    waiting = threading.Thread(target=list, args=(ended,))
    waiting.start()
    while len(above.asked) < 2 and waiting.is_alive():
        time.sleep(0.01)
    assert (len(above.asked), caller.call("Hello").status) == (2, "no_match")
    above.gate.set()
    waiting.join()


def test_a_batch_goes_on_past_its_parked_tasks_and_cancels_them(scripted):
    futures = [Future() for _ in range(200)]
    futures[-1].set_result("last")
    ended = scripted.caller().engine.run_all(map(awaited, futures))
    assert next(ended)[1].value == "last"
    ended.close()
    assert all(future.cancelled() for future in futures[:100])


def test_what_is_learned_counts_at_once_and_later_and_for_any_pin(unsure, above, tmp_path, scripted):
    above.replies, path = [calling("refund_order", order_id="A-1")], tmp_path / "learned.jsonl"
    caller, text = unsure([REFUND], learn=path), "Money back on A-1"
    assert caller.call(text, pinned=PIN).answered_by == "fallback"
    for again in (caller, unsure([REFUND], learn=path)):
        result = again.call(text, pinned={"customer_id": "C-2"})
        assert (result.parameters["customer_id"], result.sources["order_id"].origin) == ("C-2", "example")
    assert (len(above.asked), len(load(path))) == (1, 1)
    assert "C-17" not in str(
        scripted.caller([REFUND], examples=path).options.examples.answer(Request(text), caller.catalog)
    )


def test_a_decline_is_not_learned_for_other_functions(unsure, above, tmp_path):
    above.replies = [{"content": "I cannot."}]
    caller = unsure(learn=tmp_path / "learned.jsonl", min_confidence=0)
    assert caller.call(OSLO, functions=[WEATHER, REFUND]).status == "no_match"
    assert not (tmp_path / "learned.jsonl").exists()
    caller.call(OSLO)
    assert [row["name"] for row in load(tmp_path / "learned.jsonl")] == [None]


def test_a_resumed_run_pays_once_and_says_what_stayed(app, unsure, above, tmp_path, monkeypatch):
    prompts = save(tmp_path / "p.json", [OSLO, ""])
    words = ["run", "-f", save(tmp_path / "f.json", [WEATHER]), "-i", prompts, "-o", "r.json", "--details", "d.jsonl"]
    words += ["--fallback", above.url, "--fallback-below", "1", "--learn", "l.jsonl", "--examples", "l.jsonl"]
    with monkeypatch.context() as patch:
        patch.setattr("gramcall.batch.run.Run.write", lambda _: sys.exit(9))
        assert app(*words).code == 9
    done = app(*words)
    assert "2 of 2 are done" in done.err
    assert "1 of 2 stayed local. The fallback answered 1." in done.err
    assert (len(above.asked), load(tmp_path / "d.jsonl")[0]["answered_by"]) == (1, "fallback")


def test_a_sheet_keeps_the_setting_and_review_can_go_back(app, scripted, tmp_path, monkeypatch):
    scripted.says("Refund order", ("refund_order", {"order_id": "A-1"}))
    history = [{"role": "user", "content": "Hello"}]
    entries = [{"prompt": f"Refund order A-1{end}", "history": history, "pinned": PIN} for end in ".!"]
    functions = ["-f", save(tmp_path / "f.json", [REFUND, CANCEL])]
    setting = ["--context", "A shop", "--now", "2027-01-05T09:00", "--require-call"]
    assert app("run", *functions, "-i", save(tmp_path / "p.json", entries), "-o", "r.csv", *setting).code == 0
    typed = iter(["d\n", "b\n", "a\n", "s\n"])
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(readline=typed.__next__))
    assert "runners-up: cancel_order" in app("review", "r.csv", *functions, "--examples", "e.jsonl").err
    (example,) = load(tmp_path / "e.jsonl")
    assert (example["name"], example["history"], example["now"]) == ("refund_order", history, "2027-01-05T09:00:00")
    assert example["context"] == 'A shop\nPinned: {"customer_id": "C-17"}'


def test_a_pin_on_the_command_line_takes_its_parameters_type(app, scripted, tmp_path):
    scripted.says("Close", ("close", {}))
    functions = save(tmp_path / "f.json", [function("close", "Close.", desk="integer", code="string")])
    done = app("call", "Close", "-f", functions, "--pin", "desk=7", "--pin", "code=7", "--require-call")
    assert json.loads(done.out)["parameters"] == {"desk": 7, "code": "7"}
    for flags in (["--pin", "desk=x"], ["--pin", "dusk=1"], ["--min-confidence", "close=2"], ["--learn", "l.jsonl"]):
        assert app("call", "Close", "-f", functions, *flags).code == 2


def test_the_server_takes_pins_and_counts_who_answered(unsure, above):
    above.replies = [calling("refund_order", order_id="A-1")]
    body = {"messages": [{"role": "user", "content": "Refund A-1"}], "tools": [REFUND]}
    with in_process(unsure(None)) as server, httpx2.Client(base_url=server.url, timeout=60) as client:
        reply = client.post("/v1/chat/completions", json=body | {"gramcall": {"pinned": PIN}}).json()
        assert "C-17" in reply["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"]
        assert reply["gramcall"]["sources"]["customer_id"]["origin"] == "pinned"
        assert 'gramcall_answers_total{by="fallback"} 1' in client.get("/metrics").text
        for own in ({"pinned": {"customer": "C-17"}}, {"pins": PIN}):
            assert client.post("/v1/chat/completions", json=body | {"gramcall": own}).status_code == 400
        in_words = body | {"gramcall": {"pinned": PIN}, "tool_choice": "none", "max_tokens": 1}
        assert client.post("/v1/chat/completions", json=in_words).status_code == 200


@pytest.fixture
def torn(scripted, monkeypatch):
    """A caller whose ranker gives these answers, each as (probability, function, arguments), and then `later`."""

    def start(*answers, later=(), **options):
        catalog, decide = Catalog([WEATHER, REFUND, CANCEL]), several.decide

        def ranked(share, name, values):
            return Answer(
                share, catalog[name], None, tuple(Kept(k, v, 1.0, True, None, None) for k, v in values.items())
            )

        def deciding(runtime, request, functions, options, earlier=()):
            trace = yield from decide(runtime, request, functions, options)
            vars(trace.ranking)["answers"] = (*(ranked(*one) for one in (later if earlier else answers)), Answer(0.01))
            return trace

        monkeypatch.setattr(several, "decide", deciding)
        for text in ("New York", "A-1"):
            scripted.says(text, answers[0][1:])
        return scripted.caller(catalog, **options)

    return start


def cities(first, second):
    return (first, "get_weather", {"city": "New York"}), (second, "get_weather", {"city": "York"})


@pytest.mark.parametrize(("said", "city"), [("York", "York"), ("new york", "New York"), ("The second one", "York")])
def test_two_readings_make_a_question_that_the_next_turn_answers(torn, said, city):
    talk = torn(*cities(0.45, 0.4)).conversation()
    asked = talk.say("Weather in New York")
    assert (asked.status, asked.question) == ("incomplete", 'Which city do you mean: "New York" or "York"?')
    assert talk.say(said).parameters == {"city": city}


def test_two_close_functions_make_a_question(torn):
    order = {"order_id": "A-1"}
    talk = torn((0.45, "refund_order", order), (0.44, "cancel_order", order)).conversation(pinned=PIN)
    asked = talk.say("Undo A-1")
    assert asked.question == 'Which do you mean: "refund order" or "cancel order"?'
    assert [choosing.picked(asked, text) for text in ("don't cancel", "cancel order A-2", "order")] == [None] * 3
    assert talk.say("Cancel, please").calls == (Call("cancel_order", PIN | order),)


@pytest.mark.parametrize(("shares", "required"), [((0.55, 0.4), False), ((0.45, 0.1), False), ((0.45, 0.4), True)])
def test_it_asks_only_where_it_is_open(torn, shares, required):
    assert torn(*cities(*shares), require_call=required).call("Weather in New York").status == "ok"


@pytest.mark.parametrize(
    ("said", "status", "values"),
    [
        ("/var/log/app.log", "ok", {"path": "/var/log/app.log"}),
        ("Never mind", "no_match", {}),
        ("Tell me a joke", "no_match", {}),
    ],
)
def test_a_question_takes_a_bare_path_and_traps_nobody(said, status, values):
    def decide(request, _):
        yield from ()
        if not request.text.startswith("Open"):
            return Result(prompt="", status="no_match")
        return Result(prompt="", status="incomplete", function="open", missing=("path",), question="What is the path?")

    request = Request(said, history=(Message("user", "Open it"), Message("assistant", "What is the path?")))
    _, result = without_engine(resuming.resumed(decide, request, Catalog([function("open", path="string")])))
    assert (result.status, result.parameters) == (status, values)


@pytest.mark.parametrize("is_asked", [True, False])
def test_only_a_request_that_was_left_out_is_noted_and_lowers_the_confidence(torn, monkeypatch, is_asked):
    monkeypatch.setattr("gramcall.retrieval.index.Match.is_close", True)
    later = [(0.95, "refund_order", {"order_id": "A-1"})] if is_asked else []
    caller = torn((0.9, "get_weather", {"city": "New York"}), later=later)
    result = caller.call("Get the weather in New York, and refund order A-1", pinned=PIN)
    assert (result.name, "left out" in str(result.reason), result.confidence < 0.9) == (
        "get_weather",
        is_asked,
        is_asked,
    )


@pytest.mark.parametrize(
    ("outcome", "words", "is_used"),
    [
        ('{"sky": "clear", "degrees": 17}', "It is clear in Oslo, at 17 degrees.", True),
        ('{"degrees": 17}', "It is 21 degrees in Oslo.", False),
        ('{"sky": "clear"}', "The sky is cloudy.", False),
        ('{"sky": "clear"}', "Sorry, it is not clear.", False),
        ("Error: no such city", "Here is your forecast!", False),
        ("Error: no such city", "Sorry, I could not find it.", True),
        ("Done.", "I have sent it.", True),
    ],
)
def test_words_that_the_result_does_not_bear_out_give_way_to_it(outcome, words, is_used):
    assert borne_out(words, Request(OSLO, progress=(Message("tool", outcome),))) == (words if is_used else outcome)


def test_what_is_held_back_never_stays_local():
    assert threshold_for(coverage([(0.9, True), (0.8, True), (0.3, False)], of=4), 0.95).covered == 50
