import os
import pty
import subprocess
import sys

import pytest
from support import APP, ROOT, load, run_app, save

from gramcall import Agent, Caller, Catalog, FakeCaller, Step, read_only
from gramcall.agent.turns import invents
from gramcall.training.examples import read_material

TOOLS = ROOT / "examples/tools.py"
TASK = "How many kettles are in stock?"


@read_only
def get_city(customer: str) -> str:
    """Find the city where a customer lives."""
    return {"Tomasz": "Gdansk"}[customer]


@read_only
def get_temperature(city: str) -> str:
    """Get the temperature in a city."""
    return {"Gdansk": "4 degrees"}[city]


@pytest.mark.slow
def test_one_tools_result_feeds_the_next(caller):
    task = "Find the city where Tomasz lives, and get the temperature there."
    trajectory = Agent([get_city, get_temperature], caller=caller).run(task)
    assert [step.observation for step in trajectory.steps] == ["Gdansk", "4 degrees"]
    assert "4" in trajectory.answer


@pytest.mark.slow
def test_it_must_answer_after_its_actions_and_repeats_no_call(model):
    task = "Get the temperature in Oslo, in Lima and in Riga."
    trajectory = Agent([get_temperature], caller=Caller(model=model, require_call=True), max_actions=2).run(task)
    cities = [step.parameters["city"] for step in trajectory.steps]
    assert 1 <= len(cities) == len(set(cities)) <= 2
    assert "KeyError" in trajectory.steps[0].observation
    assert trajectory.answer is not None


def test_a_call_that_is_not_approved_is_not_run(scripted):
    scripted.says("Delete", ("delete_file", {"path": "notes.txt"}))
    ran, asked = [], []

    def delete_file(path: str) -> None:
        """Delete a file."""
        ran.append(path)

    Agent([delete_file], caller=scripted.caller(), approve=asked.append, max_actions=1).run("Delete notes.txt")
    assert (ran, [call.name for call in asked]) == ([], ["delete_file"])


@pytest.mark.slow
def test_the_command_prints_only_the_answer_and_its_trace_trains(model, tmp_path):
    server = {"command": sys.executable, "args": [str(ROOT / "tests/mcp_server.py")]}
    config = save(tmp_path / "mcp.json", {"mcpServers": {"shop": server}})
    done = run_app("agent", TASK, "--mcp", config, "--allow", "get_stock", "--trace", "t.json", "--model", model)
    assert (done.returncode, done.stdout) == (0, load(tmp_path / "t.json")["answer"] + "\n")
    assert "37" in done.stdout
    assert "Action:  get_stock" in done.stderr
    material = read_material(Catalog([{"name": "get_stock"}]), [], [tmp_path / "t.json"])
    assert material.trajectories[0].steps[0].observation == "37"


def test_with_no_terminal_it_refuses():
    done = run_app("agent", TASK, "--tools", TOOLS)
    assert (done.returncode, done.stdout) == (2, "")
    assert "--yes" in done.stderr


@pytest.mark.parametrize(("typed", "shown"), [(b"y\n", "Result:  37"), (b"\n", "did not allow")])
@pytest.mark.slow
def test_on_a_terminal_it_asks(small, typed, shown):
    ours, theirs = pty.openpty()
    os.write(ours, typed)
    command = [APP, "agent", TASK, "--tools", TOOLS, "--max-actions", "1"]
    said = subprocess.run(command, stdin=theirs, capture_output=True, text=True).stderr
    os.close(ours)
    os.close(theirs)
    assert "Run get_stock" in said
    assert shown in said


@pytest.mark.parametrize(
    ("answer", "invented"), [("It is in Gdansk.", False), ("It is 18.5 in Gdansk.", True), ("It is in Warsaw.", True)]
)
def test_an_answer_that_no_tool_gave_is_noticed(answer, invented):
    assert invents(answer, "Where is Tomasz?", [Step("", "get_city", {}, "Gdansk")]) == invented


def test_a_fake_caller_drives_it():
    fake = FakeCaller([("get_city", {"customer": "Tomasz"}), ("get_temperature", {"city": "Gdansk"}), "It is cold."])
    trajectory = Agent([get_city, get_temperature], caller=fake).run("How cold is it for Tomasz?")
    assert ([step.observation for step in trajectory.steps], trajectory.answer) == (
        ["Gdansk", "4 degrees"],
        "It is cold.",
    )


@read_only
def find_address(person: str) -> str:
    """Look up a person's email address."""
    return "chen@example.org"


def send_email(to: str, subject: str) -> str:
    """Send an email.

    Args:
        to: The recipient's email address.
    """
    return "Sent."


@pytest.mark.slow
def test_an_address_is_looked_up_and_not_invented(caller):
    agent = Agent([find_address, send_email], caller=caller, approve=lambda call: True)
    trajectory = agent.run("Email Bo Chen with the subject 'Lunch'.")
    assert [step.name for step in trajectory.steps] == ["find_address", "send_email"]
    assert trajectory.steps[1].parameters == {"to": "chen@example.org", "subject": "Lunch"}


def test_it_asks_for_what_it_lacks_and_goes_on(scripted):
    scripted.says("temperature", ("get_temperature", {"city": None}))
    scripted.says("Gdansk", ("get_temperature", {"city": "Gdansk"}))
    agent = Agent([get_temperature], caller=scripted.caller())
    assert agent.say("Get the temperature, please.").answer == "What is the city?"
    assert [step.observation for step in agent.say("Gdansk").steps] == ["4 degrees"]


def test_it_is_told_the_context_the_date_and_its_instructions(scripted):
    setting = {"instructions": "Be brief.", "context": "The user is in Gdansk.", "now": "2026-03-10T09:00"}
    scripted.says("Tell a joke", "Hi.")
    assert (
        Agent([get_temperature], caller=scripted.caller(), max_actions=0, **setting).run("Tell a joke").answer == "Hi."
    )
    assert any("Be brief.\nThe user is in Gdansk.\nToday is Tuesday" in prompt for prompt in scripted.prompts)


@pytest.mark.slow
def test_the_command_can_be_talked_to(granite):
    done = run_app("agent", "--chat", "--tools", TOOLS, "--yes", "--model", granite, stdin="Check the stock\nkettle\n")
    assert done.stdout.startswith("What is the product?\n")
    assert "Result:  37" in done.stderr
