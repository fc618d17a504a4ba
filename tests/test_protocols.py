"""The four protocols on the wire, over a scripted model."""

import json
import logging

import httpx2
import pytest
from support import ADD, WEATHER

from gramcall import Catalog
from gramcall.server.protocols.stored import Stored
from gramcall.server.refusal import Refusal

TOOLS = [function.as_openai_tool() for function in Catalog([WEATHER, ADD])]
FLAT = [tool["function"] for tool in TOOLS]
OSLO = [{"role": "user", "content": "Get the weather in Oslo"}]
CHAT, RESPONSES, MESSAGES, OLLAMA = "/v1/chat/completions", "/v1/responses", "/v1/messages", "/api/chat"
BODIES = {
    CHAT: {"messages": OSLO, "tools": TOOLS},
    RESPONSES: {"input": OSLO, "tools": [{"type": "function", **tool} for tool in FLAT]},
    MESSAGES: {
        "messages": OSLO,
        "tools": [{"name": t["name"], "description": t["description"], "input_schema": t["parameters"]} for t in FLAT],
    },
    OLLAMA: {"messages": OSLO, "tools": TOOLS, "stream": False},
}


@pytest.fixture
def connect(scripted, scripted_server):
    scripted.says("weather in Oslo", ("get_weather", {"city": "Oslo"}))
    return lambda **options: httpx2.Client(base_url=scripted_server(**options).url, timeout=60)


@pytest.fixture
def client(connect):
    return connect()


def chat(client, **fields):
    return client.post(CHAT, json=BODIES[CHAT] | fields).json()


def called(city, name):
    return {
        "id": name,
        "type": "function",
        "function": {"name": "get_weather", "arguments": json.dumps({"city": city})},
    }


@pytest.mark.parametrize("route", BODIES)
def test_every_reply_says_what_only_we_know(client, route):
    whole = client.post(route, json=BODIES[route]).json()["gramcall"]
    assert (whole["status"], whole["function"], whole["missing"], whole["edits"]) == ("ok", "get_weather", [], [])
    assert json.dumps(whole) in client.post(route, json=BODIES[route] | {"stream": True}).text


@pytest.mark.parametrize(
    ("route", "field", "shape"),
    [
        (CHAT, {"logit_bias": {"1": 5}}, lambda body: body["error"]["param"]),
        (CHAT, {"n": 2}, lambda body: body["error"]["param"]),
        (RESPONSES, {"background": True}, lambda body: body["error"]["param"]),
        (
            MESSAGES,
            {"thinking": {"type": "enabled"}},
            lambda body: body["type"] == "error" and body["error"]["message"],
        ),
        (OLLAMA, {"think": True}, lambda body: body["error"]),
    ],
)
def test_a_field_that_is_not_honoured_is_refused_by_name(client, route, field, shape):
    response = client.post(route, json=BODIES[route] | field)
    assert (response.status_code, shape(response.json()).split()[0]) == (400, *field)
    assert client.post(route, json=BODIES[route] | {"frequency_penalty": 0, "user": "x"}).is_success


@pytest.mark.parametrize("route", BODIES)
@pytest.mark.parametrize(
    "junk", [None, 7, [[]], [{"role": 1}], [{"type": "function_call"}], [{"role": "user", "content": [{}]}]]
)
def test_a_malformed_conversation_is_the_clients_error(client, route, junk):
    only_loads = route == OLLAMA and junk is None
    assert client.post(route, json={"messages": junk, "input": junk}).status_code == (200 if only_loads else 400)


def test_an_unknown_route_lists_the_known_ones(client):
    assert "POST /v1/responses" in client.post("/v1/completions").json()["error"]["message"]
    assert "POST /api/chat" in client.post("/api/generate").json()["error"]
    assert client.get("/v1/models/any/name").json()["id"] == client.get("/api/tags").json()["models"][0]["model"]


def test_results_in_another_order_and_the_tools_reach_the_model(client, scripted):
    scripted.says("tool\ncold", "Noted.")
    results = [{"role": "tool", "tool_call_id": name, "content": text} for name, text in (("b", "warm"), ("a", "cold"))]
    turn = {"role": "assistant", "tool_calls": [called("Oslo", "a"), called("Paris", "b")]}
    assert chat(client, messages=[*OSLO, turn, *results])["choices"][0]["message"]["content"] == "Noted."
    assert all(prompt.index("cold") < prompt.index("warm") for prompt in scripted.prompts)
    assert any('"parameters": {"type": "object", "properties": {"a"' in prompt for prompt in scripted.prompts)


def test_a_call_may_be_repeated(client):
    busy = [{"role": "assistant", "tool_calls": [called("Oslo", "a")]}, {"role": "tool", "content": "Busy; retry."}]
    assert chat(client, messages=OSLO + busy)["choices"][0]["finish_reason"] == "tool_calls"


def test_legacy_functions_and_allowed_tools(client):
    (choice,) = chat(client, tools=None, functions=FLAT)["choices"]
    assert (choice["finish_reason"], choice["message"]["function_call"]) == (
        "function_call",
        called("Oslo", "")["function"],
    )
    allowed = {"mode": "required", "tools": [{"type": "function", "function": {"name": "add_numbers"}}]}
    body = {"messages": [{"role": "user", "content": "Get the weather in Oslo, 2 and 3"}]}
    assert (
        chat(client, tool_choice={"type": "allowed_tools", "allowed_tools": allowed}, **body)["gramcall"]["function"]
        == "add_numbers"
    )


def test_a_response_can_be_gone_on_from_until_it_is_deleted(client, scripted):
    scripted.says("tool\ncold", "It is cold.")
    first = client.post(RESPONSES, json=BODIES[RESPONSES]).json()
    result = {"type": "function_call_output", "call_id": first["output"][0]["call_id"], "output": "cold"}
    following = BODIES[RESPONSES] | {"input": [result], "previous_response_id": first["id"]}
    assert client.post(RESPONSES, json=following).json()["output"][0]["content"][0]["text"] == "It is cold."
    assert client.get(f"{RESPONSES}/{first['id']}").json() == first
    client.delete(f"{RESPONSES}/{first['id']}")
    assert client.post(RESPONSES, json=following).json()["error"]["code"] == "previous_response_not_found"


def test_stored_responses_are_bounded():
    stored = Stored(100)
    for name in "abc":
        stored.put(name, "x" * 40)
    assert stored.get("b") == stored.get("c")
    with pytest.raises(Refusal):
        stored.get("a")


def test_other_sites_are_refused_unless_named(client, connect):
    site = {"Origin": "https://shop.example"}
    refused, named = (
        each.post(CHAT, json=BODIES[CHAT], headers=site) for each in (client, connect(origins=[site["Origin"]]))
    )
    assert (refused.status_code, refused.headers.get("access-control-allow-origin")) == (403, None)
    assert (named.status_code, named.headers["access-control-allow-origin"]) == (200, site["Origin"])
    by_name = {"Host": "gramcall.internal"}
    assert [client.get(path, headers=by_name).status_code for path in ("/v1/models", "/", "/playground/start")] == [
        200,
        403,
        403,
    ]
    assert client.post("/playground/examples", json={}, headers=site).status_code == 403


def test_the_key_guards_everything_but_the_page_and_health(connect):
    client = connect(api_key="secret")
    paths = ("/", "/health", "/playground/start", "/metrics", "/api/tags")
    assert [client.get(path).status_code for path in paths] == [200, 200, 401, 401, 401]
    assert client.post(MESSAGES, json=BODIES[MESSAGES], headers={"x-api-key": "secret"}).is_success


def test_the_time_limit_covers_reading_the_tools(connect):
    assert chat(connect(timeout=1e-6))["error"]["code"] == "timeout"


def test_the_log_and_the_metrics_hold_no_text_of_the_user(client, caplog):
    with caplog.at_level(logging.INFO, "gramcall"):
        chat(client)
        client.get("/Oslo")
        metrics = client.get("/metrics").text
    assert [record.getMessage().split()[1:4] for record in caplog.records if record.name == "gramcall"] == [
        ["POST", CHAT, "200"],
        ["GET", "unknown", "404"],
    ]
    assert 'gramcall_results_total{status="ok"} 1.0' in metrics
    assert "Oslo" not in metrics + "".join(r.getMessage() for r in caplog.records if r.name == "gramcall")
