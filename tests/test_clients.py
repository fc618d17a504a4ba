"""Each client's own package, with only the address changed: a question, a call, its result, and the answer."""

import asyncio
import json

import pytest
from support import WEATHER

from gramcall import Catalog

pytestmark = pytest.mark.slow
# The frameworks keep their connections, and with them their event loop.
LOOP = asyncio.new_event_loop()
QUESTION = "What is the weather in Oslo?"
TOOL = Catalog([WEATHER])["get_weather"].as_openai_tool()


def get_weather(city: str) -> str:
    """Get the weather in a city."""
    return "17 degrees and sunny" if city == "Oslo" else "unknown"


def openai_chat(root, stream):
    import openai

    completions, messages = (
        openai.OpenAI(base_url=f"{root}/v1", api_key="-").chat.completions,
        [{"role": "user", "content": QUESTION}],
    )

    def ask():
        if not stream:
            return completions.create(model="m", messages=messages, tools=[TOOL]).choices[0].message
        with completions.stream(model="m", messages=messages, tools=[TOOL]) as events:
            return events.get_final_completion().choices[0].message

    (call,) = (turn := ask()).tool_calls
    messages += [
        turn,
        {"role": "tool", "tool_call_id": call.id, "content": get_weather(**json.loads(call.function.arguments))},
    ]
    return ask().content


def openai_responses(root, stream):
    import openai

    responses = openai.OpenAI(base_url=f"{root}/v1", api_key="-", _strict_response_validation=True).responses

    def ask(**fields):
        fields |= {"model": "m", "tools": [{"type": "function", "strict": False, **TOOL["function"]}]}
        if not stream:
            return responses.create(**fields)
        with responses.stream(**fields) as events:
            return events.get_final_response()

    (call,) = (first := ask(input=QUESTION)).output
    result = {
        "type": "function_call_output",
        "call_id": call.call_id,
        "output": get_weather(**json.loads(call.arguments)),
    }
    return ask(input=[result], previous_response_id=first.id).output_text


def pydantic_agent(root, stream):
    import pydantic_ai

    agent = pydantic_ai.Agent("openai:m", tools=[get_weather])

    async def run():
        if not stream:
            return (await agent.run(QUESTION)).output
        async with agent.run_stream(QUESTION) as running:
            return await running.get_output()

    return LOOP.run_until_complete(run())


def openai_agents(root, stream):
    import agents

    agents.set_tracing_disabled(True)
    agent = agents.Agent(name="Helper", instructions="Be brief.", tools=[agents.function_tool(get_weather)])

    async def run():
        if not stream:
            return (await agents.Runner.run(agent, QUESTION)).final_output
        running = agents.Runner.run_streamed(agent, QUESTION)
        assert [event async for event in running.stream_events()]
        return running.final_output

    return LOOP.run_until_complete(run())


def langchain(root, stream):
    from langchain_core.tools import tool
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(model="m", streaming=stream).bind_tools([weather := tool(get_weather)])
    (call,) = (turn := model.invoke(QUESTION)).tool_calls
    return model.invoke([QUESTION, turn, weather.invoke(call)]).content


def anthropic_messages(root, stream):
    import anthropic

    client = anthropic.Anthropic(base_url=root, api_key="-", _strict_response_validation=True).messages
    tool = {
        "name": "get_weather",
        "description": WEATHER["description"],
        "input_schema": TOOL["function"]["parameters"],
    }
    messages = [{"role": "user", "content": QUESTION}]

    def ask():
        fields = {"model": "m", "max_tokens": 100, "messages": messages, "tools": [tool]}
        if not stream:
            return client.create(**fields).content
        with client.stream(**fields) as events:
            return events.get_final_message().content

    (call,) = ask()
    result = {"type": "tool_result", "tool_use_id": call.id, "content": get_weather(**call.input)}
    messages += [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
    return ask()[0].text


def ollama_chat(root, stream):
    import ollama

    client, messages = ollama.Client(root), [{"role": "user", "content": QUESTION}]
    name = client.list().models[0].model
    assert "tools" in client.show(name).capabilities

    def ask():
        reply = client.chat(name, messages, tools=[get_weather], stream=stream)
        return [part.message for part in (reply if stream else [reply])]

    (call,) = (turn := ask()[0]).tool_calls
    messages += [
        turn,
        {"role": "tool", "tool_name": call.function.name, "content": get_weather(**call.function.arguments)},
    ]
    return "".join(part.content for part in ask())


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize(
    "client", [openai_chat, openai_responses, pydantic_agent, openai_agents, langchain, anthropic_messages, ollama_chat]
)
def test_a_round(server, client, stream, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server)
    monkeypatch.setenv("OPENAI_API_KEY", "-")
    assert "17" in client(server.removesuffix("/v1"), stream)
