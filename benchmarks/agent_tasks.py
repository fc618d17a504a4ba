"""Twenty tasks of one to three steps, with checkable outcomes: the share that the agent solves.

    python benchmarks/agent_tasks.py smollm2-1.7b

It needs git, and mcp-server-time and mcp-server-git on PATH. The tasks and their checks are model-labelled.
"""

import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gramcall import Agent, Caller, read_only

STOCK = {"lamp": 14, "kettle": 37, "rug": 6}
PRICES = {"lamp": 23.5, "kettle": 41.0, "rug": 120.0}
ORDERS = {"A17": ("Mirela", "kettle"), "B42": ("Tomasz", "rug")}
CITIES = {"Mirela": "Porto", "Tomasz": "Gdansk"}
TEMPERATURES = {"Porto": 19, "Gdansk": 4, "Oslo": -3}
sent = []


@read_only
def get_stock(product: str) -> int:
    """Count how many of a product are in stock."""
    return STOCK[product.lower().removesuffix("s")]


@read_only
def get_price(product: str) -> float:
    """Look up the price of a product."""
    return PRICES[product.lower().removesuffix("s")]


@read_only
def get_order(order_id: str) -> dict[str, str]:
    """Look up an order's customer and product."""
    return dict(zip(("customer", "product"), ORDERS[order_id], strict=True))


@read_only
def get_customer_city(customer: str) -> str:
    """Find the city where a customer lives."""
    return CITIES[customer]


@read_only
def get_temperature(city: str) -> str:
    """Get the temperature in a city."""
    return f"{TEMPERATURES[city]} degrees"


@read_only
def multiply(a: float, b: float) -> float:
    """Multiply two numbers."""
    return a * b


def send_message(recipient: str, text: str) -> str:
    """Send a message to a person."""
    sent.append((recipient, text))
    return "Sent."


SHOP = [get_stock, get_price, get_order, get_customer_city, get_temperature, multiply, send_message]


def git(repository, *arguments):
    command = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def scratch_repository(path):
    path.mkdir()
    git(path, "init", "-b", "trunk")
    (path / "plan.txt").write_text("seeds\n")
    git(path, "add", ".")
    git(path, "commit", "-m", "Plant the orchard")
    (path / "harvest.txt").write_text("pears\n")
    return path


def says(*patterns):
    return lambda answer: all(re.search(pattern, answer, re.IGNORECASE) for pattern in patterns)


def tasks(folder):
    a, b, c, d, e = (scratch_repository(folder / name) for name in "abcde")
    return [
        ("shop", "How many kettles are in stock?", says(r"\b37\b")),
        ("shop", "What does a lamp cost?", says(r"\b23\.50?\b")),
        ("shop", "How cold is it in Oslo?", says(r"-3\b")),
        ("shop", "What is 347 times 29?", says(r"\b10,?063\b")),
        ("shop", "Who placed order B42?", says("Tomasz")),
        ("shop", "Send Mirela the message 'Your parcel is late'.", lambda _: ("Mirela", "Your parcel is late") in sent),
        ("shop", "What is the temperature in the city where Tomasz lives?", says(r"\b4\b")),
        ("shop", "What is the price of the product in order A17?", says(r"\b41\b")),
        ("shop", "In which city does the customer of order B42 live?", says("Gdansk")),
        ("shop", "Tell me the temperature in Porto and in Gdansk.", says(r"\b19\b", r"\b4\b")),
        ("shop", "Look up the price of a rug and multiply it by 7.", says(r"\b840\b")),
        ("shop", "Get the stock of lamps and the price of a lamp, and multiply the two.", says(r"\b329\b")),
        ("shop", "How warm is it where the customer of order A17 lives?", says(r"\b19\b")),
        ("time", "Convert 09:00 from Asia/Tokyo to Asia/Kolkata.", says(r"\b0?5:30")),
        ("time", "When it is 14:00 in UTC, what time is it in Asia/Shanghai?", says(r"22:00|10(:00)? ?p\.?m")),
        ("git", f"What is the message of the last commit in the repository {a}?", says("Plant the orchard")),
        ("git", f"Show the status of {b} and name the untracked file.", says(r"harvest\.txt")),
        ("git", f"Create a branch called pruning in {c}.", lambda _: "pruning" in git(c, "branch")),
        ("git", f"Stage the file harvest.txt in {d}.", lambda _: "A  harvest.txt" in git(d, "status", "-s")),
        (
            "git",
            f"In {e}, add harvest.txt and then commit with the message 'Pick pears'.",
            lambda _: "Pick pears" in git(e, "log", "-1", "--format=%s", "--", "harvest.txt"),
        ),
    ]


def main(model):
    with tempfile.TemporaryDirectory() as scratch, Caller(model=model) as caller:
        folder, agents = Path(scratch), {"shop": Agent(SHOP, caller=caller, approve=lambda call: True)}
        for name in ("time", "git"):
            (folder / "mcp.json").write_text(json.dumps({"mcpServers": {name: {"command": f"mcp-server-{name}"}}}))
            agents[name] = Agent(mcp=folder / "mcp.json", caller=caller, approve=lambda call: True)

        def attempt(entry):
            kind, task, check = entry
            trajectory, catalog = agents[kind].run(task), agents[kind].catalog
            invalid = sum(
                step.name not in catalog or bool(catalog[step.name].compiled.violation(step.parameters))
                for step in trajectory.steps
            )
            solved = bool(trajectory.steps) and check(trajectory.answer)
            steps = "".join(
                f"\n    {s.thought} → {s.name} {s.parameters} → {s.observation!r:.60}" for s in trajectory.steps
            )
            print(f"{'solved' if solved else 'FAILED'}: {task}{steps}\n    {trajectory.answer}\n", end="", flush=True)
            return solved, invalid

        with ThreadPoolExecutor(7) as pool:
            outcomes = list(pool.map(attempt, tasks(folder)))
        for agent in agents.values():
            agent.close()
    solved, invalid = map(sum, zip(*outcomes, strict=True))
    print(f"{model}: {solved} of {len(outcomes)} solved, {invalid} unknown tools or invalid arguments")


if __name__ == "__main__":
    main(sys.argv[1])
