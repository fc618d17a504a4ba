"""A call that the agent settles on by itself is held to the floor, and to what the task forbids."""

import pytest

from gramcall import Agent, Caller, read_only
from gramcall.ranking.profile import tuned_profile


def erase_disk(disk: str) -> str:
    """Erase a disk."""
    return "Erased."


@read_only
def find_address(person: str) -> str:
    """Find a person's email address."""
    return "chen@example.org"


def send_email(to: str) -> str:
    """Send an email.

    Args:
        to: The recipient's email address.
    """
    return "Sent."


@pytest.fixture
def steps(scripted):
    """The tools that are run, where the confidence is the model's own."""
    scripted.profile = tuned_profile(1.0)

    def run(tools, task, hints=(), max_actions=1, **options):
        agent = Agent(tools, caller=scripted.caller(**options), approve=lambda call: True, max_actions=max_actions)
        return [(step.name, step.parameters) for step in agent.run(task, hints=hints).steps]

    return run


@pytest.fixture(params=["conversing", "deciding"])
def either_loop(request, monkeypatch):
    monkeypatch.setattr(Caller, "converses", request.param == "conversing")


ERASE, FIND = ("erase_disk", {"disk": "sdb"}), ("find_address", {"person": "Chen"})
UNADDRESSED = ("send_email", {"to": None})


def test_a_hinted_call_is_held_to_the_floor(scripted, steps, either_loop):
    scripted.wavers("sdb", (0.2, ERASE), (0.8, ("erase_disk", {"disk": "all"})))
    assert steps([erase_disk], "Erase sdb", ["erase_disk"]) == []
    assert steps([erase_disk], "Erase sdb", ["erase_disk"], min_confidence=0) == [ERASE]


def test_a_hinted_call_is_not_made_where_the_task_forbids_it(scripted, steps, either_loop):
    scripted.says("sdb", ERASE)
    assert steps([erase_disk], "Do not erase sdb", ["erase_disk"], min_confidence=0) == []
    assert steps([erase_disk], "Erase sdb", ["erase_disk"]) == [ERASE]


def test_a_lookup_is_held_to_the_floor(scripted, steps):
    scripted.wavers("Chen", (0.2, UNADDRESSED, FIND), (0.8, UNADDRESSED, ("find_address", {"person": "Wu"})))
    assert steps([find_address, send_email], "Send an email to Chen") == []
    assert steps([find_address, send_email], "Send an email to Chen", min_confidence=0) == [FIND]


def test_a_lookup_is_not_made_where_the_task_forbids_it(scripted, steps):
    scripted.says("Chen", UNADDRESSED, FIND)
    assert steps([find_address, send_email], "Send an email to Chen. Do not find the address.") == []
    assert steps([find_address, send_email], "Send an email to Chen.") == [FIND]


def test_a_value_that_only_speaks_of_a_lookup_is_looked_up(scripted, steps):
    @read_only
    def get_city(customer: str) -> str:
        """Find the city where a customer lives."""
        return "Gdansk"

    def get_temperature(city: str) -> str:
        """Get the temperature in a city."""

    calls = [("get_city", {"customer": "Ada"}), ("get_temperature", {"city": "Gdansk"})]
    scripted.says("Ada", ("get_temperature", {"city": "Ada"}), calls[0])
    scripted.says("tool\nGdansk", calls[1])
    assert steps([get_city, get_temperature], "Get the temperature where Ada lives", max_actions=2) == calls
