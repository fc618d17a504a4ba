"""How a trajectory is put to the model. Training writes it in the same way."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..catalog import Function
from ..conversation import Call, Message, Request
from ..dialects.dialect import as_json
from ..mentions.mentions import Mentions
from ..retrieval.generative import FINISH
from .trajectory import Step

_LONGEST_OBSERVATION = 1000
_LONGEST_SUMMARY = 140
_NO_SETTING = Request("")


def shortened(observation: str) -> str:
    if len(observation) <= _LONGEST_OBSERVATION:
        return observation
    return f"{observation[:_LONGEST_OBSERVATION]} [cut: {len(observation) - _LONGEST_OBSERVATION:,} more characters]"


def one_line(text: str) -> str:
    """On one line, an observation cannot pass for a step of its own."""
    try:
        return (
            as_json(json.loads(text))
            if text.lstrip()[:1] in ("[", "{")
            else " | ".join(filter(None, map(str.strip, text.splitlines())))
        )
    except (ValueError, RecursionError):
        return " ".join(text.split())


def step_lines(step: Step) -> str:
    return f"Action: {step.name} {as_json(step.parameters)}\nResult: {one_line(step.observation)}\n"


def situation(task: str, steps: Sequence[Step]) -> str:
    """What a ToolGen model reads before it writes an identifier. With no steps, it is a plain search."""
    return task + "".join(f"\nUsed {step.name}: {one_line(step.observation)[:200]}" for step in steps)


def invents(answer: str, task: str, steps: Sequence[Step]) -> bool:
    """Whether the answer holds a number or a name that neither the task nor any tool gave."""
    known = Mentions(Request(task, "\n".join(step.observation for step in steps)))
    numbers = [float(number.value) for number in Mentions(Request(answer)).numbers if number.reading == "written"]
    names = re.findall(r"(?<=[a-z,] )[A-Z][a-z]{2,}", answer)
    return not all(known.places(value) for value in (*numbers, *names))


def as_request(task: str, steps: Sequence[Step], setting: Request = _NO_SETTING) -> Request:
    """`setting` has the context, the date and the earlier turns."""
    progress = []
    for step in steps:
        progress += [
            Message("assistant", calls=(Call(step.name, step.parameters),)),
            Message("tool", one_line(step.observation)),
        ]
    return replace(setting, text=task, progress=tuple(progress))


@dataclass(frozen=True)
class _Example:
    tools: str
    task: str
    steps: tuple[Step, ...]
    last_thought: str
    answer: str


_EXAMPLES = (
    _Example(
        "- find_boat: Look up where a boat is moored.\n- harbour_depth: Give the depth of a harbour.\n",
        "How deep is the harbour where the Petrel is moored?",
        (
            Step("First I need to know where the Petrel is.", "find_boat", {"boat": "Petrel"}, "Oban"),
            Step("It is in Oban, so now I need the depth of Oban.", "harbour_depth", {"harbour": "Oban"}, "7.5 m"),
        ),
        "I have the depth, which is all that was asked.",
        "The harbour at Oban is 7.5 m deep.",
    ),
    _Example(
        "- list_plants: List the plants in a bed.\n- water_bed: Water a garden bed.\n",
        "Water the north bed.",
        (Step("I need to water the north bed.", "water_bed", {"bed": "north"}, "Done."),),
        "The bed is watered, which is all that was asked.",
        "I watered the north bed.",
    ),
)
_RULES = (
    "Each task is solved in steps. An action uses one tool, and its result is then shown. "
    f"When the results answer every part of the task, the action is {FINISH}.\n\n"
)


def _so_far(tools: str, task: str, steps: Sequence[Step]) -> str:
    lines = "".join(f"Thought: {step.thought}\n{step_lines(step)}" for step in steps)
    return f"{'Tools:' + chr(10) + tools if tools else ''}Task: {task}\n{lines}"


def worked_examples() -> str:
    return _RULES + "".join(
        f"{_so_far(e.tools, e.task, e.steps)}Thought: {e.last_thought}\nAction: {FINISH}\nAnswer: {e.answer}\n\n"
        for e in _EXAMPLES
    )


def told(setting: Request) -> str:
    """What is known before the task, as lines of a transcript."""
    labels = {"system": "Note", "user": "Earlier task", "assistant": "Earlier answer"}
    messages = [message for message in setting.messages if message.content and message.role in labels]
    return "".join(f"{labels[message.role]}: {one_line(message.content)}\n" for message in messages)


def transcript(tools: Sequence[Function], task: str, steps: Sequence[Step]) -> str:
    """Tools appear by a line each; the documentation of one is shown only once it is chosen."""
    summaries = [" ".join(tool.description.split()).split(". ")[0][:_LONGEST_SUMMARY] for tool in tools]
    listed = "".join(f"- {tool.name}: {summary}\n" for tool, summary in zip(tools, summaries, strict=True))
    return _so_far(listed, task, steps)
