"""The three stages' samples, tokenised by llama.cpp itself so that training and inference agree."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..agent import turns
from ..agent.trajectory import Step, Trajectory
from ..candidates import Candidates
from ..catalog import Catalog, Function
from ..conversation import Call, Message
from ..dialects import Dialect
from ..dialects.adapted import AdaptedPrompts
from ..dialects.prompts import ChatPrompts
from ..mentions.mentions import Mentions
from ..mentions.support import support
from ..mentions.words import spaced
from ..retrieval.generative import FINISH, Manifest, ToolGen
from ..retrieval.text import parameter_text, summary
from .drafts import requests_from
from .examples import Example, Material

STAGES = ("memorisation", "retrieval", "agent")
_LONGEST_DOCUMENT = 600
_LONGEST_SAMPLE = 1024
# Past this, a tool has one view of its documentation, and fewer requests are made from it.
_WORTH_MORE_VIEWS = 5000
_DRAFTS, _FEWER_DRAFTS = 6, 2


@dataclass(frozen=True)
class Sample:
    """The loss is on `answer` alone: the model's turn."""

    prompt: tuple[int, ...]
    answer: tuple[int, ...]

    @property
    def inputs(self) -> tuple[int, ...]:
        """The last token is only predicted."""
        return self.prompt + self.answer[:-1]


def request_frame(dialect: Dialect) -> tuple[list[int], list[int]]:
    """The tokens before and after a request. The opening words gather its topic into the last hidden state."""
    mark = "REQUEST"
    before, _, after = dialect.prompt([Message("system", "Name the tool."), Message("user", mark)]).partition(mark)
    return dialect.vocabulary.encode(before), dialect.vocabulary.tokenize(f"{after}You need a tool for", special=True)


def note_lessons(manifest: Manifest, material: Material, with_words: bool) -> None:
    """Record what the stages teach of each tool, so that inference trusts the model that far and no further."""
    requested = {name for example in material.examples for name in example.tools if "retrieval" in manifest.stages}
    for trajectory in material.trajectories if "agent" in manifest.stages else ():
        for number, step in enumerate(trajectory.steps):
            requested.add(step.name)
            if with_words:
                tool, request = manifest.tools[step.name], turns.as_request(trajectory.task, trajectory.steps[:number])
                tool.practised = True
                tool.implied = sorted({*tool.implied, *_implied(material.catalog[step.name], step, Mentions(request))})
    for name, tool in manifest.tools.items():
        tool.only_memorised = name not in requested


def _implied(function: Function, step: Step, mentions: Mentions) -> Iterator[str]:
    """The parameters with listed choices whose value the request does not spell out."""
    for member in function.compiled.members:
        listed = len(member.node.choices) == len(member.node.shapes)
        if listed and member.name in step.parameters and support(step.parameters[member.name], mentions) < 0.5:
            yield member.name


@dataclass
class Samples:
    dialect: Dialect
    toolgen: ToolGen
    catalog: Catalog
    # What each prompt that asks for a tool says.
    texts: dict[tuple[int, ...], str] = field(default_factory=dict)

    def _finding(self, text: str, name: str | None) -> Sample:
        manifest, prompt = self.toolgen.manifest, tuple(self.toolgen.prompt(text))
        self.texts[prompt] = text
        return Sample(prompt, tuple((manifest.tools[name] if name else manifest.finish).tokens))

    def _writing(self, prompt: list[int], answer: str) -> Sample:
        return Sample(tuple(prompt[-_LONGEST_SAMPLE:]), tuple(self.dialect.vocabulary.encode_plain(answer)[:256]))

    def documents(self, function: Function) -> list[Sample]:
        views = [f"{summary(function)} {parameter_text(function)}".strip()]
        if len(self.catalog) <= _WORTH_MORE_VIEWS:
            views += [function.description, spaced(function.name)]
        return [self._finding(view[:_LONGEST_DOCUMENT], function.name) for view in dict.fromkeys(views) if view]

    def requests(self, example: Example) -> list[Sample]:
        return [self._finding(example.prompt, name) for name in example.tools]

    def drafts(self, function: Function, seed: int) -> list[Sample]:
        count = _DRAFTS if len(self.catalog) <= _WORTH_MORE_VIEWS else _FEWER_DRAFTS
        return [self._finding(text, function.name) for text in requests_from(function, count, seed)]

    def turns(self, trajectory: Trajectory, with_words: bool) -> Iterator[Sample]:
        """Each step's action; and `with_words`, where the base model is trained too, its thought and arguments."""
        task, steps, encode = trajectory.task, trajectory.steps, self.dialect.vocabulary.encode_plain
        for number, step in enumerate(steps):
            yield self._finding(turns.situation(task, steps[:number]), step.name)
            if with_words and step.thought:
                yield self._writing(
                    encode(turns.transcript((), task, steps[:number]) + "Thought:"), f" {step.thought}\n"
                )
            if with_words:
                yield self._arguments(task, steps[:number], step)
        if not trajectory.gave_up:
            yield self._finding(turns.situation(task, steps), None)
            if with_words and trajectory.answer:
                prompt = encode(f"{turns.transcript((), task, steps)}Action: {FINISH}\nAnswer:")
                yield self._writing(prompt, f" {' '.join(trajectory.answer.split())}\n")

    def _arguments(self, task: str, before: list[Step], step: Step) -> Sample:
        function, kind = self.catalog[step.name], AdaptedPrompts if self.dialect.is_adapted else ChatPrompts
        prompts = kind(self.dialect, Candidates(turns.as_request(task, before)))
        call = Call(step.name, function.compiled.conform(step.parameters))
        return self._writing(prompts.to_fill(function).tokens, prompts.form.write(call))
