"""The dialect of any chat model: its own template, with tools and calls written out as JSON."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from os.path import commonprefix
from typing import Any

from ..catalog import Function
from ..conversation import Call, Message
from ..engine.model import ADAPTED, ADAPTED_FORMAT, Model
from ..errors import CallError, ModelError
from ..grammar.call_form import JSON_CALL
from . import chat_template


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


class Dialect:
    name = "generic"
    # The model was trained to call functions, and to answer in words once it has their results.
    converses = False
    # What comes before a call, after it, and between two.
    opening, closing, between = "", "", "\n"
    form = JSON_CALL
    # The tags around reasoning, for models that were trained to reason.
    thinking: tuple[str, str] | None = None

    def __init__(self, model: Model) -> None:
        # The vocabulary is freed with its model.
        self._model, self.vocabulary = model, model.vocabulary
        self.start, self.end = (
            self.vocabulary.piece(token).decode(errors="replace") if token >= 0 else ""
            for token in (self.vocabulary.start, self.vocabulary.end)
        )
        self.template = model.metadata("tokenizer.chat_template")
        if not self.template:
            raise ModelError(f"{model.path}: has no chat template; use a chat or instruct model")
        self.is_adapted = bool(found := model.metadata(ADAPTED))
        if found not in ("", ADAPTED_FORMAT):
            raise ModelError(f"{model.path}: was adapted in format {found}, and this release reads {ADAPTED_FORMAT}")

    @staticmethod
    def recognises(template: str, model: Model) -> bool:
        return True

    @property
    def ending(self) -> str:
        """What follows a turn's last call."""
        return self.closing + self.end

    def written(self, call: Call) -> str:
        return self.form.write(Call(self.defused(call.name), self.defused(call.parameters)))

    def defused(self, value: Any) -> Any:
        """Users' text, at any depth, made safe to put beside the template's special tokens."""
        if isinstance(value, str):
            return self.vocabulary.defuse(value)
        if self.vocabulary.defuse(whole := as_json(value)) == whole:
            return value
        if isinstance(value, dict):
            return {self.defused(key): self.defused(item) for key, item in value.items()}
        return [self.defused(item) for item in value] if isinstance(value, list | tuple) else value

    def instructions(self, functions: Sequence[Function]) -> str:
        tools = "\n".join(as_json(function.as_openai_tool()["function"]) for function in functions)
        listing = "" if self._lists_tools else f"You can call these functions:\n{self.defused(tools)}\n\n"
        return (
            f"{listing}To call {'one' if listing else 'a function'}, reply with only a JSON object: "
            '{"name": …, "arguments": {…}}. Take the values from the user\'s words.'
        )

    @cached_property
    def _lists_tools(self) -> bool:
        """Whether the template shows the tools that it is given."""
        probe = Function(name="probe_of_the_template", description="A probe.")
        with suppress(CallError):
            return probe.name in self.render([{"role": "user", "content": "Hi"}], tools=[probe.as_openai_tool()])
        return False

    def tools(self, functions: Sequence[Function]) -> dict[str, Any]:
        """For the template. Many tell an empty list from none at all."""
        return {"tools": self.defused([function.as_openai_tool() for function in functions])} if functions else {}

    def turn(self, message: Message) -> dict[str, Any]:
        content = self.defused(message.content)
        if message.role == "tool":
            return {"role": "user", "content": f"The function returned: {content}"}
        if message.calls:
            calls = self.between.join(map(self.written, message.calls))
            content = f"{content}\n{self.opening}{calls}{self.closing}".lstrip()
        return {"role": message.role, "content": content}

    def prompt(self, messages: Sequence[Message], functions: Sequence[Function] = (), think: bool = False) -> str:
        """The text up to where the model's turn begins."""
        turns = [self.turn(message) for message in (messages if functions else _without_calls(messages))]
        if functions:
            turns.insert(0, {"role": "system", "content": self.instructions(functions)})
        variables = {"enable_thinking": False} | self.tools(functions if self._lists_tools else ())
        try:
            text = self.render(_alternating(turns), **variables)
        except CallError:  # some templates have no system role
            turns = [turn | {"role": "user"} if turn["role"] == "system" else turn for turn in turns]
            text = self.render(_alternating(turns), **variables)
        # Some open a thought whatever they are told.
        return text + ("\n</think>\n\n" if text.rstrip().endswith("<think>") else "")

    def stock_prompt(self, messages: Sequence[Message], functions: Sequence[Function]) -> str:
        """As another program would write it, with nothing moved for the sake of our cache."""
        return self.prompt(messages, functions)

    def shared_start(self, prompt: str, functions: Sequence[Function]) -> int:
        """How many of a prompt's tokens every request to these functions has, which are worth keeping."""
        other = self.prompt([Message("system", "\x00"), Message("user", "\x00")], functions)
        return len(self.vocabulary.encode(commonprefix([prompt, other]))) - 1

    def render(self, turns: list[dict[str, Any]], **variables: Any) -> str:
        variables = (
            {"tools": None}
            | variables
            | {"add_generation_prompt": True, "bos_token": self.start, "eos_token": self.end}
        )
        return chat_template.render(self.template, messages=turns, **variables)


def _without_calls(messages: Sequence[Message]) -> Iterator[Message]:
    """Shown its own call as a turn, a small model writes it again in place of an answer. So results become facts."""
    asked: list[Call] = []
    for message in messages:
        asked += message.calls
        if message.role == "tool":
            call = asked.pop(0) if asked else Call("tool", {})
            topic = " ".join([call.name.replace("_", " "), *map(str, call.parameters.values())])
            wish = "\nSay this result in one sentence." if message is messages[-1] else ""
            yield Message("user", f"The result of {topic} is: {message.content}{wish}")
        elif not message.calls:
            yield message


def _alternating(turns: list[dict[str, Any]]) -> list[dict[str, Any]]:
    joined: list[dict[str, Any]] = []
    for turn in turns:
        if joined and joined[-1]["role"] == turn["role"]:
            turn = turn | {"content": f"{joined.pop()['content']}\n\n{turn['content']}"}
        joined.append(turn)
    return joined
