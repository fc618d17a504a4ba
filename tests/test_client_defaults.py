"""What ordinary clients send, and chats that outgrow the context, over a scripted model whose tokens are bytes."""

import json
import random

import anthropic
import httpx2
import ollama
import pytest
from test_protocols import BODIES, CHAT, MESSAGES, OLLAMA, OSLO, RESPONSES, TOOLS, called

PENALTIES = {"presence_penalty": 1.5, "frequency_penalty": 0.5, "repeat_penalty": 1.1}
DEFAULTS = {"temperature": 0.8, "top_k": 40, "top_p": 0.9, "min_p": 0.05, "typical_p": 1, "seed": 1} | PENALTIES


@pytest.fixture
def url(scripted, scripted_server):
    scripted.says("weather in Oslo", ("get_weather", {"city": "Oslo"}))
    scripted.says("Laugh", "hahahahaha. Done")
    return scripted_server().url


@pytest.fixture
def client(url):
    with httpx2.Client(base_url=url, timeout=60) as client:
        yield client


def user(text):
    return {"role": "user", "content": text}


def small_talk(exchanges):
    turns = [(f"Note {n}: " + "la " * 30, "Noted.") for n in range(exchanges)]
    return [message for said, reply in turns for message in (user(said), {"role": "assistant", "content": reply})]


def ask(client, messages, tools=None, **options):
    response = client.post(OLLAMA, json={"messages": messages, "tools": tools, "stream": False, "options": options})
    assert response.status_code == 200, response.text
    return response.json()


@pytest.mark.parametrize("route", BODIES)
def test_clients_sampling_defaults_are_taken(client, route):
    settings = {"options": DEFAULTS} if route == OLLAMA else DEFAULTS
    assert client.post(route, json=BODIES[route] | settings).json()["gramcall"]["status"] == "ok"


def test_a_penalty_changes_words_and_no_value_of_a_call(client, scripted):
    harsh = {"repeat_penalty": 10, "frequency_penalty": 2, "presence_penalty": 2, "num_predict": 16}
    assert ask(client, [user("Laugh")])["message"]["content"] == "hahahahaha. Done"
    assert not ask(client, [user("Laugh")], **harsh)["message"]["content"].startswith("hah")
    assert ask(client, [user("Laugh")], **harsh, repeat_last_n=0)["message"]["content"] == "hahahahaha. Done"
    scripted.says("weather in Walla", ("get_weather", {"city": "Walla Walla"}))
    reply = ask(client, [user("Get the weather in Walla Walla")], TOOLS, **harsh | {"num_predict": -1})
    assert reply["message"]["tool_calls"][0]["function"]["arguments"] == {"city": "Walla Walla"}


def test_stop_may_be_one_string(client):
    assert ask(client, [user("Laugh")], stop=". ")["message"]["content"] == "hahahahaha"
    reply = client.post(MESSAGES, json={"messages": [user("Laugh")], "stop_sequences": ". "}).json()
    assert (reply["content"][0]["text"], reply["stop_sequence"]) == ("hahahahaha", ". ")


@pytest.mark.parametrize("route", BODIES)
@pytest.mark.parametrize("value", ["NaN", "-Infinity", "1e999", "[" * 500 + "]" * 500], ids=lambda text: text[:9])
def test_what_a_reply_could_not_echo_is_refused_by_name(client, route, value):
    response = client.post(route, content=json.dumps(BODIES[route])[:-1] + f', "metadata": {{"score": {value}}}}}')
    assert response.status_code == 400
    assert "metadata: " in response.text


def test_ollamas_client_loads_the_model_and_finds_it_running(url):
    client = ollama.Client(url)
    assert client.chat("any", messages=[]).done_reason == "load"
    assert [part.done_reason for part in client.chat("any", stream=True)] == ["load"]
    (running,) = client.ps().models
    assert (running.model, running.context_length) == (client.list().models[0].model, 4096)


def test_anthropics_client_counts_tokens(url):
    messages = anthropic.Anthropic(base_url=url, api_key="none").messages

    def count(*turns, **more):
        return messages.count_tokens(model="any", messages=turns, **more).input_tokens

    used = messages.create(model="any", messages=[user("Laugh")], max_tokens=1).usage.input_tokens
    assert count(user("Laugh")) == used
    assert count(user("Laugh" + "!" * 5000)) == used + 5000
    assert count(user("Laugh"), tools=BODIES[MESSAGES]["tools"]) > used + 200
    assert count(user("Laugh"), {"role": "assistant", "content": "Ha"}) > used
    with pytest.raises(anthropic.BadRequestError):
        count()


def test_a_chat_that_fits_is_not_cut(client):
    assert ask(client, [*small_talk(10), user("Laugh")], num_ctx=8192)["gramcall"]["cuts"] == []


@pytest.mark.parametrize(("num_ctx", "size"), [(1024, 1024), (None, 4096), (-1, 4096), (8192, 4096)])
def test_the_oldest_turns_make_way_within_num_ctx_and_the_servers_limit(client, scripted, num_ctx, size):
    reply = ask(client, [{"role": "system", "content": "Be kind."}, *small_talk(60), user("Laugh")], num_ctx=num_ctx)
    (prompt,) = scripted.prompts
    kept = prompt.count("Note ")
    assert reply["gramcall"]["cuts"] == [f"the {2 * (60 - kept)} oldest turns were left out"]
    assert all(text in prompt for text in ("Be kind.", f"Note {60 - kept}:", "Note 59:"))
    assert size - 256 - 150 < reply["prompt_eval_count"] <= size - 256


@pytest.mark.parametrize("route", BODIES)
def test_a_long_chat_still_gets_its_call(client, route):
    body = BODIES[route] | {"input" if route == RESPONSES else "messages": small_talk(2100) + OSLO}
    about = client.post(route, json=body).json()["gramcall"]
    assert about["status"] == "ok"
    assert "oldest turns were left out" in about["cuts"][0]


def test_a_follow_up_under_a_system_prompt_longer_than_the_context(client, scripted):
    scripted.says("tool\ncold", "It is cold.")
    system = {"role": "system", "content": "You run a home.\n" + "".join(f"- Lamp {n}: off\n" for n in range(400))}
    done = [*OSLO, {"role": "assistant", "tool_calls": [called("Oslo", "a")]}, {"role": "tool", "content": "cold"}]
    reply = ask(client, [system, *done], TOOLS, num_ctx=8192)
    assert reply["message"]["content"] == "It is cold."
    scripted.says("weather in Lima", ("get_weather", {"city": "Lima"}))
    following = ask(client, [system, *done, reply["message"], user("Get the weather in Lima")], TOOLS, num_ctx=8192)
    assert following["message"]["tool_calls"][0]["function"]["arguments"] == {"city": "Lima"}
    for to_fit, to_choose in (reply["gramcall"]["cuts"], following["gramcall"]["cuts"]):
        assert to_fit.startswith(f"the system prompt was shortened from {len(system['content']):,} to ")
        assert to_choose.startswith("the system prompt and context were cut from ")


@pytest.mark.parametrize("after", [[], [user("Go on")]])
def test_a_long_result_is_shortened_before_any_turn_goes(client, after):
    result = [{"role": "assistant", "tool_calls": [called("Oslo", "a")]}, {"role": "tool", "content": "rain " * 2000}]
    (cut,) = ask(client, [user("Laugh"), *small_talk(3), *result, *after])["gramcall"]["cuts"]
    assert cut.startswith("a tool result was shortened from 10,000 to 3,")


def test_the_users_last_words_are_never_cut_nor_anything_against_the_clients_wish(client):
    bodies = {CHAT: {"messages": [user("la " * 2000)]}, RESPONSES: {"input": small_talk(60), "truncation": "disabled"}}
    for route, body in bodies.items():
        assert client.post(route, json=body).json()["error"]["code"] == "context_length_exceeded"


def test_any_chat_with_a_short_request_is_answered(client):
    rng = random.Random(0)

    def text():
        return "la " * rng.choice([1, 30, 400, 3000])

    def used_tools():
        calls = [called(text() if rng.random() < 0.2 else "Oslo", str(n)) for n in range(rng.randrange(1, 3))]
        return [{"role": "assistant", "tool_calls": calls}, *({"role": "tool", "content": text()} for _ in calls)]

    for _ in range(20):
        messages = [{"role": "system", "content": text()}]
        for _ in range(rng.randrange(4)):
            messages += [user(text()), *used_tools(), {"role": "assistant", "content": text()}]
        assert ask(client, [*messages, *OSLO], TOOLS, num_predict=200)["done"]
