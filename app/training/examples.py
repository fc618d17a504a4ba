"""Reads what a model learns from: requests with their tools, labelled calls, and trajectories."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..agent import trajectory as traces
from ..agent.trajectory import Step, Trajectory
from ..agent.turns import shortened
from ..catalog import Catalog, Function
from ..catalog.catalog import definition_files
from ..errors import InputError
from ..retrieval.generative import FINISH
from ..storage.documents import read_document
from ..storage.prompts import PromptFile


@dataclass(frozen=True)
class Example:
    prompt: str
    tools: tuple[str, ...]


@dataclass
class Material:
    catalog: Catalog
    examples: list[Example] = field(default_factory=list)
    trajectories: list[Trajectory] = field(default_factory=list)

    def without_requests(self) -> list[Function]:
        asked = {name for example in self.examples for name in example.tools}
        asked |= {step.name for trajectory in self.trajectories for step in trajectory.steps}
        return [function for function in self.catalog if function.name not in asked]


def read_material(catalog: Catalog, example_files: Iterable[Path], trajectory_files: Iterable[Path]) -> Material:
    material = Material(catalog)
    for path in definition_files(trajectory_files):
        document = read_document(path)
        for number, entry in enumerate(document if isinstance(document, list) else [document], 1):
            _add_trajectory(material, entry, f"{path}, trajectory {number}")
    material.examples += [Example(text, (function.name,)) for function in catalog for text in function.examples]
    for path in example_files:
        for entry in PromptFile(path):
            if entry.error:
                raise InputError(entry.error)
            if "name" in entry.fields and entry.get("name") is None:  # labelled as fitting no function
                continue
            tools = entry.get("tools") or entry.get("name")
            tools = [tools] if isinstance(tools, str) else tools
            if not isinstance(tools, list) or not entry.prompt.strip():
                raise InputError(
                    f'{entry.place}: expected a "prompt" with its "tools", or with a "name" and "parameters"'
                )
            for name in tools:
                _check_known(material.catalog, name, entry.place)
            material.examples.append(Example(entry.prompt, tuple(tools)))
            if (parameters := entry.get("parameters")) is not None and len(tools) == 1:
                if violation := material.catalog[tools[0]].compiled.violation(parameters):
                    raise InputError(f"{entry.place}: the parameters break the schema: {violation}")
                material.trajectories.append(Trajectory(entry.prompt, [Step("", tools[0], parameters, "Done.")]))
    return material


def _check_known(catalog: Catalog, name: Any, place: str) -> None:
    if not isinstance(name, str) or name not in catalog:
        raise InputError(f"{place}: the tool {name!r} is not in the catalogue")


def _add_trajectory(material: Material, entry: Any, place: str) -> None:
    try:
        if "answer_generation" in entry:
            trajectory = _from_toolbench(material, entry["answer_generation"])
        elif entry["format"] != traces.FORMAT:
            raise InputError(f"{place}: is in format {entry['format']}, and this release reads {traces.FORMAT}")
        else:
            steps = [
                Step(str(s["thought"]), s["name"], dict(s["parameters"]), str(s["observation"])) for s in entry["steps"]
            ]
            trajectory = Trajectory(str(entry["task"]), steps, entry["answer"], entry["gave_up"])
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{place}: neither a trace of `app agent` nor a ToolBench run ({error!r})") from error
    for step in trajectory.steps:
        _check_known(material.catalog, step.name, place)
    material.trajectories.append(trajectory)


def _from_toolbench(material: Material, run: dict[str, Any]) -> Trajectory:
    """The run's tools join the catalogue. Steps in which its model invented a tool or broke a schema are dropped."""
    if unknown := [f for f in run["function"] if f["name"] != FINISH and f["name"] not in material.catalog]:
        material.catalog = Catalog([*material.catalog, *unknown])
    trajectory, thought = Trajectory(run["query"].strip()), ""
    messages: list[dict[str, Any]] = run["train_messages"][-1] if run.get("train_messages") else []
    for message, reply in zip(messages, [*messages[1:], {}], strict=False):
        if message["role"] != "assistant":
            continue
        thought = " ".join(f"{thought} {message.get('content') or ''}".split())
        if not (call := message.get("function_call")):
            continue
        try:
            arguments = json.loads(call["arguments"] or "{}", strict=False)
        except ValueError:
            continue
        if call["name"] == FINISH:
            trajectory.answer, trajectory.gave_up = (
                arguments.get("final_answer"),
                arguments.get("return_type") != "give_answer",
            )
        elif call["name"] in material.catalog and not material.catalog[call["name"]].compiled.violation(arguments):
            trajectory.steps.append(Step(thought, call["name"], arguments, shortened(reply.get("content") or "")))
        thought = ""
    return trajectory
