"""`app serve`, driven by the official client."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import openai
import pytest
from support import BASICS

from gramcall import Catalog

TOOLS = [function.as_openai_tool() for function in Catalog(BASICS)]
STORY = "Write a very long story about a lighthouse."


def asking(url, key="none"):
    client = openai.OpenAI(base_url=url, api_key=key, max_retries=0)

    def ask(*messages, **options):
        messages = [{"role": "user", "content": m} if isinstance(m, str) else m for m in messages]
        return client.chat.completions.create(model="local", messages=messages, **options)

    return ask


@pytest.fixture(scope="module")
def ask(server):
    return asking(server)


def calls(reply):
    return [(c.function.name, json.loads(c.function.arguments)) for c in reply.choices[0].message.tool_calls or ()]


@pytest.mark.slow
def test_a_round_trip_and_a_follow_up(ask):
    system = {"role": "developer", "content": [{"type": "text", "text": "Be brief."}]}
    first = ask(system, "What is the weather in Oslo?", tools=TOOLS)
    message = first.choices[0].message
    assert (calls(first), first.choices[0].finish_reason) == ([("get_weather", {"city": "Oslo"})], "tool_calls")
    result = {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "17 degrees and sunny"}
    so_far = [system, "What is the weather in Oslo?", message, result]
    answer = ask(*so_far, tools=TOOLS, max_tokens=40).choices[0].message
    assert "17" in answer.content
    assert calls(ask(*so_far, answer, "and in Paris?", tools=TOOLS)) == [("get_weather", {"city": "Paris"})]


@pytest.mark.slow
def test_tool_choice_is_enforced(ask):
    assert not calls(ask("Add 2 and 3", tools=TOOLS, tool_choice="none", max_tokens=4))
    assert calls(ask("Who painted the Night Watch?", tools=TOOLS, tool_choice="required"))
    named = {"type": "function", "function": {"name": "greet"}}
    assert [name for name, _ in calls(ask("Add 2 and 3", tools=TOOLS, tool_choice=named))] == ["greet"]
    assert ask("Who painted the Night Watch?", tools=TOOLS, max_tokens=8).choices[0].message.content


@pytest.mark.slow
def test_parallel_calls_stream_with_index_id_and_name_first(ask):
    text = "Get the weather in Oslo and in Lima"
    chunks = list(ask(text, tools=TOOLS, stream=True, stream_options={"include_usage": True}))
    deltas = [call for chunk in chunks[:-1] for call in chunk.choices[0].delta.tool_calls or ()]
    assert [(d.index, bool(d.id), d.function.name) for d in deltas[::2]] == [(i, True, "get_weather") for i in (0, 1)]
    assert [json.loads(delta.function.arguments)["city"] for delta in deltas[1::2]] == ["Oslo", "Lima"]
    assert deltas[0].id != deltas[2].id
    assert chunks[-2].choices[0].finish_reason == "tool_calls"
    assert chunks[-1].usage.completion_tokens > 0
    assert len(calls(ask(text, tools=TOOLS, parallel_tool_calls=False))) == 1


@pytest.mark.slow
def test_a_call_cut_off_is_not_returned(ask):
    reply = ask("Reverse the string 'one two three four five six'", tools=TOOLS, max_tokens=3)
    assert (calls(reply), reply.choices[0].finish_reason, reply.usage.completion_tokens) == ([], "length", 3)


@pytest.mark.slow
def test_text_limits_stops_and_seeds(ask):
    def text(reply):
        return reply.choices[0].message.content

    # Replies that are compared all find their prompt in the cache, since rounding could tip a near-tie otherwise.
    ask(STORY, max_tokens=1)
    whole = ask(STORY, max_tokens=8)
    assert (whole.choices[0].finish_reason, whole.usage.completion_tokens) == ("length", 8)
    stop = " " + text(whole).split()[2]
    streamed = ask(STORY, max_tokens=8, stop=[stop], stream=True)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in streamed) == text(whole).partition(stop)[0]
    # Rounding also depends on where the cache has room, so a draw that is near a tie may go either way.
    first, again = (
        [text(ask(STORY, temperature=1.5, top_p=0.99, seed=s, max_tokens=3)) for s in range(10)] for _ in "12"
    )
    assert sum(one == other for one, other in zip(first, again, strict=True)) >= 6
    assert len(set(first)) >= 4


@pytest.mark.slow
def test_response_format(ask):
    properties = {"name": {"type": "string"}, "age": {"type": "integer"}}
    schema = {"name": "person", "schema": {"type": "object", "properties": properties, "required": ["name", "age"]}}
    reply = ask("Ada is 36 years old.", response_format={"type": "json_schema", "json_schema": schema})
    assert json.loads(reply.choices[0].message.content) == {"name": "Ada", "age": 36}


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"[]",
        b'{"messages": []}',
        b'{"messages": [{"role": "wizard"}]}',
        b'{"messages": [{"role": "user", "content": "a"}], "tools": [{"type": "function"}]}',
        b'{"messages": [{"role": "user", "content": "a"}], "tool_choice": "required"}',
        b'{"messages": [{"role": "user", "content": "%s"}]}' % (b"word " * 5000),
    ],
    ids=range(7),
)
def test_errors_have_openais_shape(scripted_server, body):
    response = httpx2.post(f"{scripted_server().url}/v1/chat/completions", content=body)
    assert (response.status_code, set(response.json()["error"])) == (400, {"message", "type", "param", "code"})


@pytest.mark.slow
def test_concurrent_clients_get_their_own_answers(ask):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda n: calls(ask(f"Add {n} and {n + 50}", tools=TOOLS)), range(8)))
    assert replies == [[("add_numbers", {"a": n, "b": n + 50})] for n in range(8)]


@pytest.mark.slow
def test_the_guards_and_a_client_that_leaves(serving, small):
    with serving("--api-key", "secret", "--max-queue", 1, "--max-body", 2000) as url:
        ask, health = asking(url, "secret"), url.replace("/v1", "/health")
        assert [model.id for model in openai.OpenAI(base_url=url, api_key="secret").models.list()] == ["smollm2-135m"]
        with pytest.raises(openai.AuthenticationError):
            asking(url, "wrong")("Hi")
        with pytest.raises(openai.APIStatusError, match="413"):
            ask("a" * 3000)
        with ask(STORY, stream=True, max_tokens=3000), pytest.raises(openai.RateLimitError):
            ask("Hi")
        for _ in range(100):
            if not httpx2.get(health).json()["requests"]:
                break
            time.sleep(0.05)
        assert ask("Hi", max_tokens=2).choices[0].message.content


def test_a_missing_value_is_asked_for_and_the_answer_gets_the_call(scripted, scripted_server):
    scripted.says("weather", ("get_weather", {"city": None}))
    scripted.says("Paris", ("get_weather", {"city": "Paris"}))
    ask = asking(f"{scripted_server().url}/v1")
    question = ask(first := "Can you check the weather for me?", tools=TOOLS)
    assert (question.choices[0].message.content, question.gramcall["missing"]) == ("What is the city?", ["city"])
    assert calls(ask(first, question.choices[0].message, "Paris", tools=TOOLS)) == [("get_weather", {"city": "Paris"})]


@pytest.mark.slow
def test_on_sigterm_a_request_in_flight_gets_its_protocols_error(serving, small):
    with serving() as url, asking(url)(STORY, stream=True, max_tokens=4000, temperature=2, seed=1) as stream:
        serving.process.terminate()
        try:
            ending = list(stream)[-1].choices[0].finish_reason
        except openai.APIError as error:
            ending = error.code
    assert ending in ("server_stopping", "stop")
