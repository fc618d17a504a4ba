"""Which tools are loaded, and which may run."""

import functools
import sys

import pytest
from support import ROOT, save
from typer.testing import CliRunner

import gramcall
from gramcall import Agent, FakeCaller, InputError
from gramcall.agent.deciding import Decider
from gramcall.agent.moves import Action
from gramcall.cli import cli

SERVER = {"command": sys.executable, "args": [str(ROOT / "tests/mcp_server.py")]}
FILE = """
from gramcall import read_only

@read_only
def get_stock() -> int: return 37
def get_rid_of_stock() -> str: return "gone"
def restock() -> str: return "ordered"
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "tools.py").write_text(FILE)
    return tmp_path / "tools.py"


def observations(names, *tools, **options):
    with Agent(tools, caller=FakeCaller([(name, {}) for name in names]), **options) as agent:
        return [step.observation for step in agent.run("Go.").steps]


def test_without_approve_a_tool_is_not_run_whatever_its_name():
    ran = []

    def get_report() -> None:
        ran.append(True)

    (refusal,) = observations(["get_report"], get_report)
    assert not ran
    assert refusal.startswith("Error: this call was not run: the tool is not declared read-only")
    observations(["get_report"], get_report, approve=lambda call: True)
    assert ran


def test_a_files_read_only_tools_need_no_approve_but_obey_one(file):
    stock, refusal = observations(["get_stock", "get_rid_of_stock"], file)
    assert (stock, "not declared read-only" in refusal) == ("37", True)
    assert "did not allow" in observations(["get_stock"], file, approve=lambda call: False)[0]


def test_any_callable_can_carry_the_mark():
    class Shop:
        @gramcall.read_only
        def count(self) -> int:
            return 1

        def weigh(self) -> int:
            return 2

    @gramcall.read_only
    async def price(amount: int) -> int:
        return amount

    tools = [Shop().count, gramcall.read_only(Shop().weigh), functools.partial(price, 3)]
    assert observations(["count", "weigh", "price"], *tools) == ["1", "2", "3"]


def test_mcp_hints_are_read_as_the_protocol_defines_them(tmp_path):
    config = save(tmp_path / "mcp.json", {"mcpServers": {"shop": SERVER | {"env": {"SHOP": "hinted"}}}})
    with Agent(mcp=config, caller=FakeCaller([("get_stock", {"product": "lamp"}), ("titled", {})])) as agent:
        assert agent.destructive == {"hang", "crash", "titled"}
        assert agent.read_only == {"get_stock"}
        assert [step.failed for step in agent.run("Go.").steps] == [False, True]


def test_of_an_apis_operations_only_a_get_is_read_only(tmp_path):
    item = {"get": {"operationId": "purge"}, "post": {"operationId": "get_all"}, "delete": {"operationId": "find"}}
    api = save(tmp_path / "api.json", {"openapi": "3.0.0", "paths": {"/a": item}})
    # No request is made.
    with Agent(openapi=api, base_url="http://127.0.0.1", caller=FakeCaller([])) as agent:
        assert (agent.read_only, agent.destructive) == ({"purge"}, {"find"})


def mail_tools(marked):
    def recover_account(person: str) -> str:
        """Recover a person's account, and give its email address."""
        return "chen@example.org"

    def send_email(to: str) -> str:
        """Send an email.

        Args:
            to: The recipient's email address.
        """
        return "Sent."

    return [gramcall.read_only(recover_account) if marked else recover_account, send_email]


@pytest.mark.parametrize("marked", [False, True])
def test_only_a_read_only_tool_is_run_to_look_a_value_up(scripted, marked):
    scripted.says("email to Chen", ("send_email", {"to": "Chen"}))
    agent = Agent(mail_tools(marked), caller=scripted.caller(), approve=lambda call: True, max_actions=1)
    upcoming = scripted.upcoming

    def obliging(text):
        """Shown the lookup alone, it calls that."""
        call = ("send_email", {"to": "Chen"}) if b"Send an email." in text else ("recover_account", {"person": "Chen"})
        scripted.says("email to Chen", call)
        return upcoming(text)

    scripted.upcoming = obliging
    assert ("recover_account" in [step.name for step in agent.run("Send an email to Chen").steps]) == marked


@pytest.mark.slow
@pytest.mark.parametrize("marked", [False, True])
def test_in_toolgens_loop_only_a_read_only_tool_stands_in_for_one_that_lacks_a_value(small_caller, monkeypatch, marked):
    def arguments(_, function):
        yield from ()
        return None if function.name == "send_email" else gramcall.Call(function.name, {"person": "Chen"})

    def action(_, thought, tools, may_finish):
        yield from ()
        return max(tools, key=lambda tool: tool.name == "send_email")

    monkeypatch.setattr(Decider, "_arguments", arguments)
    monkeypatch.setattr(Decider, "_action", action)
    agent = Agent(mail_tools(marked), caller=small_caller, approve=lambda call: True, max_actions=1)
    assert bool(agent.run("Send an email to Chen").steps) == marked


@pytest.mark.slow
@pytest.mark.parametrize("marked", [False, True])
def test_in_toolgens_loop_only_a_read_only_tool_checks_an_invented_answer(small_caller, monkeypatch, marked):
    def act(decider, thought, tools, may_finish):
        yield from ()
        if not decider.trajectory.steps:
            return Action(thought, gramcall.Call("send_email", {"to": "Chen"}))
        return None if may_finish or not tools else Action(thought, gramcall.Call(tools[0].name, {"person": "Chen"}))

    monkeypatch.setattr(Decider, "_act", act)
    monkeypatch.setattr("gramcall.agent.turns.invents", lambda *_: True)
    agent = Agent(mail_tools(marked), caller=small_caller, approve=lambda call: True, max_actions=2)
    assert (agent.run("Give the email address of Chen's account").steps[-1].name == "recover_account") == marked


def test_only_loads_what_its_globs_match_under_the_same_names(file, tmp_path):
    file.write_text(FILE + "def undescribable(a: 'Unknown'): ...")
    config = save(tmp_path / "mcp.json", {"mcpServers": {"shop": SERVER | {"env": {"SHOP": "faulty"}}}})
    fake = FakeCaller([("shop_get_stock", {"product": "lamp"})])
    with Agent([file], mcp=config, only=["shop_*", "re?tock"], caller=fake) as agent:
        assert [function.name for function in agent.catalog] == ["restock", "shop_get_stock"]
        assert (agent.read_only, agent.destructive) == ({"shop_get_stock"}, set())
        assert agent.run("Go.").answer == "37"
    with pytest.raises(InputError, match=r"tools\.py: cannot be loaded: function 'undescribable'"):
        Agent([file], caller=fake)


@pytest.fixture
def command(file, monkeypatch):
    """Runs `app agent` in this process, with no terminal, on a model that makes the calls named."""

    def run(names, *flags):
        monkeypatch.setattr("gramcall.calling.caller.Caller", lambda **_: FakeCaller([(name, {}) for name in names]))
        return CliRunner().invoke(cli, ["agent", "Go.", "--tools", str(file), *flags], catch_exceptions=False).stderr

    return run


def test_allow_takes_globs(command):
    said = command(["get_stock", "get_rid_of_stock", "restock"], "--allow", "get_*")
    assert ("Result:  37" in said, "Result:  gone" in said, "ordered" in said) == (True, True, False)
    assert "Refused restock" in said


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--allow", "put_*"], r"--allow put_\*: no tool"),
        (["--yes", "--only", "get_*", "--only", "put_*"], r"--only put_\*: no tool"),
        (["--only", "get_*", "--allow", "restock"], "--allow restock: no tool"),
    ],
)
def test_a_glob_that_matches_nothing_is_an_error(command, flags, cause):
    with pytest.raises(InputError, match=cause):
        command([], *flags)
