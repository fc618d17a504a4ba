"""`app mcp`, as the SDK's client sees it."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from servers import on_a_thread
from support import APP, run_app, save

from gramcall import FakeCaller, InputError, ModelError, Result
from gramcall.calling.runtime import Runtime, Settings
from gramcall.gateway.directory import Directory
from gramcall.gateway.gateway import Gateway
from gramcall.gateway.opening import sources_of
from gramcall.gateway.protocol import create_server

pytestmark = pytest.mark.anyio
UPSTREAM = str(Path(__file__).with_name("mcp_upstream.py"))
TOOLS = '''
import time
from pathlib import Path
from gramcall import read_only

print("imported")

@read_only
def double(n: int) -> int:
    """Double a number."""
    print("doubling")
    return 2 * n

@read_only
def search(words: str) -> str:
    """Look through the archive."""
    raise KeyError(words)

def save_note(text: str) -> None:
    """Write a note down."""
    Path("note.txt").write_text(text)

def wait_for(file: str) -> None:
    """Sleep until a file exists."""
    Path("waiting").touch()
    while not Path(file).exists():
        time.sleep(0.05)
'''


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def tools(tmp_path):
    (tmp_path / "tools.py").write_text(TOOLS)
    return tmp_path / "tools.py"


def upstream(*arguments):
    return {"command": sys.executable, "args": [UPSTREAM, *arguments]}


def config(**servers):
    return save(Path("servers.json"), {"mcpServers": servers})


@asynccontextmanager
async def gateway(*files, mcp=None, api=(None, None), start_caller=None, tool_timeout=60, mode="auto", **filters):
    """In this process, and with no model."""
    directory = Directory(sources_of(files, mcp, *api, {}), **filters)
    server = create_server(Gateway(directory, Runtime(Settings(method="bm25")), start_caller, tool_timeout), 60)
    async with Client(server, mode=mode) as client:
        yield client


async def until(ask, holds=bool):
    with anyio.fail_after(180):
        while not holds(answer := await ask()):
            await anyio.sleep(0.1)
    return answer


async def find(client, request="anything", count=50):
    return (await client.call_tool("find_tools", {"request": request, "count": count})).structured_content or {}


def names(found):
    return [tool["name"] for tool in found.get("tools", ())]


async def ready(client):
    return await until(lambda: find(client), lambda found: found and "unavailable" not in found)


async def run(client, name, /, **arguments):
    result = await client.call_tool("call_tool", {"name": name, "arguments": arguments})
    assert result.is_error == result.content[0].text.startswith("Error: ")
    return result.content[0].text


@contextmanager
def started(command, sign):
    """A process, and the line of its log that says that it listens."""
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, next(line for line in process.stderr if sign in line)
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()


@pytest.mark.slow
async def test_find_draft_and_run_on_two_servers_of_which_one_is_killed(granite):
    servers = config(shop=upstream("shop", "legacy"), weather=upstream("weather"))
    arguments = ["mcp", "--mcp", str(servers), "--model", str(granite)]
    async with Client(StdioServerParameters(command=APP, args=arguments, env=dict(os.environ))) as client:
        listed = (await client.list_tools()).tools
        hints = {tool.name: tool.annotations.read_only_hint for tool in listed}
        assert hints == {"find_tools": True, "draft_call": True, "call_tool": False}
        assert len(names(await ready(client))) == 8
        assert names(await find(client, "How many lamps are in stock?", 1)) == ["get_stock"]

        draft = (await client.call_tool("draft_call", {"request": "What is the weather in Lisbon?"})).structured_content
        assert (draft["status"], draft["call"]) == ("ok", {"name": "get_weather", "arguments": {"city": "Lisbon"}})
        assert (await client.call_tool("call_tool", draft["call"])).content[0].text == "weather get_weather Lisbon"

        shop, weather = int(await run(client, "shop_process_id")), int(await run(client, "weather_process_id"))
        os.kill(weather, signal.SIGKILL)
        assert await run(client, "get_stock", product="lamp") == "shop get_stock lamp"
        again = int(await until(lambda: run(client, "weather_process_id"), str.isdigit))
        assert again != weather
        assert await run(client, "get_weather", city="Oslo") == "weather get_weather Oslo"
        assert int(await run(client, "shop_process_id")) == shop
    for process in (shop, again):
        await until(lambda process=process: has_ended(process))


async def has_ended(process):
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return True
    return False


@pytest.mark.slow
def test_standard_output_is_the_protocol_alone_and_the_handshake_waits_for_nothing(tools):
    silent = {"command": sys.executable, "args": ["-c", "import sys; sys.stdin.read()"]}
    command = [APP, "mcp", "--tools", tools, "--mcp", config(silent=silent), "--model", "absent.gguf"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def ask(method, **parameters):
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
            print(json.dumps(message), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())["result"]

        client = {"name": "test", "version": "0"}
        greeting = ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        assert greeting["serverInfo"]["name"] == "gramcall"
        print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=process.stdin, flush=True)
        call = {"name": "double", "arguments": {"n": 21}}
        while "tools.py cannot" in (text := ask("tools/call", name="call_tool", arguments=call)["content"][0]["text"]):
            assert "still starting" in text
        assert text == "42"
        failed = ask("tools/call", name="draft_call", arguments={"request": "Double 4"})
        assert failed["isError"] and "absent.gguf" in failed["content"][0]["text"]
        process.stdin.close()
        assert (process.stdout.read(), process.wait()) == ("", 0)


@pytest.mark.parametrize("mode", [["legacy"], []], ids=["legacy", "current"])
@pytest.mark.slow
async def test_a_server_may_change_its_tools_hang_and_crash(mode):
    async with gateway(mcp=config(shop=upstream("shop", *mode)), tool_timeout=3) as client:
        assert "refund" not in names(await ready(client))
        await run(client, "unlock")
        assert await until(lambda: run(client, "refund"), lambda text: "Error" not in text) == "shop refund"

        whole = await client.call_tool("call_tool", {"name": "photograph"})
        assert (whole.content[0].text, whole.content[1].data) == ("blurred " * 5000, "AAAA")
        assert (whole.structured_content, whole.is_error, whole.meta["lens"]) == ({"iso": 9}, True, 2)

        assert "no answer within 3 s" in await run(client, "hang")
        assert "may or may not have run" in await run(client, "crash")
        assert "refund" not in names(await ready(client))


@pytest.mark.parametrize(("mode", "given"), [("auto", ["wide"]), ("legacy", {"result": ["wide"]})])
async def test_structured_content_that_is_no_object_reaches_any_client(mode, given):
    async with gateway(mcp=config(shop=upstream("shop")), mode=mode) as client:
        await ready(client)
        result = await client.call_tool("call_tool", {"name": "photograph", "arguments": {"wide": True}})
        assert result.structured_content == given


async def test_a_server_that_is_down_costs_only_its_own_tools_and_renames_none():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, UPSTREAM, "weather", str(port)]
    async with gateway(mcp=config(shop=upstream("shop"), weather={"url": f"http://127.0.0.1:{port}/mcp"})) as client:
        alone = await until(lambda: find(client), names)
        assert list(alone["unavailable"]) == ["MCP server 'weather'"]
        with started(command, "running on") as (process, _):
            await ready(client)
            assert sorted(names(await find(client, "process_id", 2))) == ["shop_process_id", "weather_process_id"]
            assert "shop_process_id, weather_process_id" in await run(client, "process_id")
            process.kill()
        assert "'weather'" in await run(client, "get_weather", city="Oslo")
        left = await until(lambda: find(client), lambda found: "unavailable" in found)
        assert "shop_process_id" in names(left) and "get_weather" not in names(left)
        assert "get_weather was not run" in await run(client, "get_weather", city="Oslo")


async def test_a_tool_that_is_named_comes_first(tools):
    async with gateway(tools) as client:
        await ready(client)
        for request, first in {
            " search ": "search",
            "double a number, double it, with save_note.": "save_note",
            "write a note down with `search`": "search",
            "search for how to write a note down": "save_note",
        }.items():
            assert names(await find(client, request, 1)) == [first], request
        (found,) = (await find(client, "double", 1))["tools"]
        assert (found["description"], found["readOnly"]) == ("Double a number.", True)
        assert found["inputSchema"]["required"] == ["n"]


async def test_bad_arguments_run_nothing_and_are_told_with_the_schema(tools):
    async with gateway(tools) as client:
        await ready(client)
        cause, schema = (await run(client, "save_note", text=5)).split("\nIts input schema: ")
        assert "text: 5 is not of type 'string'" in cause and json.loads(schema)["required"] == ["text"]
        assert not Path("note.txt").exists()
        assert "the closest: save_note" in await run(client, "save_notes")
        assert await run(client, "search", words="lamp") == "Error: KeyError: 'lamp'"
        refused = await client.call_tool("find_tools", {"request": "a", "count": 0})
        assert refused.is_error and "count: 0 is less" in refused.content[0].text


@pytest.mark.parametrize(
    ("filters", "served"),
    [({"read_only": True}, ["double", "search"]), ({"read_only": True, "only": ["s*", "nothing"]}, ["search"])],
)
async def test_a_tool_that_is_not_served_cannot_be_run(tools, filters, served):
    async with gateway(tools, **filters) as client:
        assert sorted(names(await ready(client))) == served
        assert "no tool is called 'save_note'" in await run(client, "save_note", text="a")
        assert not Path("note.txt").exists()


async def test_a_name_that_two_files_share_runs_neither(tools):
    Path("more.py").write_text("def double(n: int) -> int:\n    return n")
    async with gateway(tools, Path("more.py")) as client:
        assert "double" not in names(await ready(client))


async def test_calls_at_once_to_one_file_get_their_own_answers(tools):
    answers = {}

    async def double(n):
        answers[n] = await run(client, "double", n=n)

    async with gateway(tools) as client, anyio.create_task_group() as tasks:
        await ready(client)
        for n in range(30):
            tasks.start_soon(double, n)
    assert answers == {n: str(2 * n) for n in range(30)}


async def test_a_file_that_cannot_be_loaded_is_named_and_tried_again(tools):
    tools.write_text("def f(:")
    async with gateway(tools) as client:
        await until(lambda: run(client, "double", n=1), lambda text: "SyntaxError" in text)
        tools.write_text(TOOLS)
        assert "double" in names(await ready(client))


async def test_a_draft_is_the_whole_result_and_runs_nothing(tools):
    lacking = Result(prompt="", status="incomplete", function="double", missing=("n",), question="Which number?")
    callers = [ModelError("the hub is away"), FakeCaller([("save_note", {"text": "milk"}), lacking])]

    def start_caller():
        if isinstance(caller := callers.pop(0), Exception):
            raise caller
        return caller

    async with gateway(tools, start_caller=start_caller) as client:
        await ready(client)
        assert len(callers) == 2
        failed, made, asked = [await client.call_tool("draft_call", {"request": "Go."}) for _ in range(3)]
    assert (failed.is_error, failed.content[0].text) == (True, "Error: the hub is away")
    call = {"name": "save_note", "arguments": {"text": "milk"}}
    assert json.loads(made.content[0].text) == {"call": call, "status": "ok", "confidence": 1, "question": None}
    assert not Path("note.txt").exists()
    asked = asked.structured_content
    assert (asked["call"], asked["question"], asked["missing"]) == (None, "Which number?", ["n"])
    assert asked["closest"]["inputSchema"]["required"] == ["n"]


async def test_an_apis_reply_is_whole_or_says_that_it_is_cut():
    async def filler(scope, _, send):
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": b"a" * int(scope["path"][1:])})

    size = {"name": "size", "in": "path", "required": True, "schema": {"type": "integer"}}
    paths = {"/{size}": {"get": {"operationId": "fill", "parameters": [size]}}}
    with on_a_thread(filler) as url:
        async with gateway(api=(save(Path("api.json"), {"openapi": "3", "paths": paths}), url)) as client:
            await ready(client)
            assert len(await run(client, "fill", size=2**21)) == 2**21
            assert (await run(client, "fill", size=2**24 + 1)).endswith("[cut: the reply is longer than 16 MiB]")
            assert "colour" in await run(client, "fill", size=1, colour="red")


async def test_http_has_the_guards_of_the_server(tools):
    flags = "--port 0 --method bm25 --api-key k --max-body 2000 --max-queue 2 --cors-origin http://friend.example"
    with started([APP, "mcp", "--tools", tools, *flags.split()], "Listening") as (_, line):
        url, key = re.search(r"http://\S+", line)[0], {"Authorization": "Bearer k"}
        ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        async with httpx2.AsyncClient(headers={"Accept": "application/json, text/event-stream"}, timeout=60) as http:

            async def status(headers, body=ping):
                return (await http.post(url, json=body, headers=headers)).status_code

            assert await status({}) == 401
            assert await status(key | {"Origin": "http://other.example"}) == 403
            assert await status(key | {"Origin": "http://other.example", "Host": "other.example"}) == 403
            assert await status(key | {"Origin": "http://friend.example"}) == 200
            assert await status(key, ping | {"params": {"a": "a" * 2000}}) == 413
            for mode in ("legacy", "auto"):
                async with (
                    httpx2.AsyncClient(headers=key, timeout=60) as keyed,
                    Client(streamable_http_client(url, http_client=keyed), mode=mode) as client,
                ):
                    await ready(client)
                    assert await run(client, "double", n=4) == "8"

            waiting = {"name": "call_tool", "arguments": {"name": "wait_for", "arguments": {"file": "go"}}}
            slow = ping | {"method": "tools/call", "params": waiting}
            async with anyio.create_task_group() as tasks:
                for _ in range(2):
                    tasks.start_soon(until, lambda: status(key, slow), lambda code: code == 200)
                await until(lambda: status(key), lambda code: code == 429)
                Path("go").touch()


def test_tools_are_not_offered_to_a_network_without_a_key(tools, monkeypatch):
    monkeypatch.delenv("APP_API_KEY", raising=False)
    done = run_app("mcp", "--tools", "absent.py", "--port", 0, "--host", "0.0.0.0")
    assert (done.returncode, done.stdout) == (2, "") and "--api-key" in done.stderr


def test_a_mistake_in_the_sources_ends_the_command(tools):
    with pytest.raises(InputError, match=r"absent\.py: there is no such file"):
        sources_of([Path("absent.py")], None, None, None, {})
    with pytest.raises(InputError, match="needs the API's base URL"):
        sources_of([], None, tools, None, {})


async def test_a_gateway_that_is_listed_in_its_own_file_does_not_start_itself(monkeypatch):
    script = "import os, json; json.dump(dict(os.environ), open('part', 'w')); os.rename('part', 'given.json')"
    servers = config(inner={"command": sys.executable, "args": ["-c", script]})
    async with gateway(mcp=servers):
        await until(anyio.Path("given.json").exists)
    for name, value in json.loads(Path("given.json").read_text()).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match="lists the `app mcp` that reads it"):
        sources_of([], servers, None, None, {})
