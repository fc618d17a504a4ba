"""ToolGen: a trained model finds a tool by generating its identifier, under a trie of the identifiers."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from ..catalog import Function
from ..engine.context import Floats
from ..engine.jobs import Score, Task, score
from ..engine.vocabulary import Vocabulary
from ..errors import ModelError
from ..storage.cache import digest
from ..storage.documents import read_document
from ..weights.locate import TRAINED_MANIFEST
from .query import Query

FORMAT = 1
FINISH = "Finish"
CATALOG_FILE = "functions.json"
EXAMPLES_FILE = "examples.json"
_BEAMS = 5
# The log-probability of what the beams did not reach, and the least that fusion counts.
_UNREACHED = -40.0
_LONGEST_REQUEST = 2000


class Tool(BaseModel):
    tokens: list[int]
    # Of the definition that the model was trained on.
    fingerprint: str = ""
    # Whether the model saw its documentation alone, and no request for it.
    only_memorised: bool = False
    # Whether the model was tuned on calls of it, and the parameters whose values their requests only implied.
    practised: bool = False
    implied: list[str] = []


class Manifest(BaseModel):
    format: int
    base: str
    indexing: str
    stages: list[str]
    # Tokens of the chat template around a request.
    before_request: list[int]
    after_request: list[int]
    tools: dict[str, Tool]
    finish: Tool
    # Of its log-probabilities, in fusion.
    weight: float = 0.025
    report: dict[str, Any] = {}


def fingerprint(function: Function) -> str:
    parameters = json.dumps(function.parameters) if function.compiled.members else ""
    return digest(function.name, function.description, parameters)[:12]


def read_manifest(folder: Path) -> Manifest:
    path = folder / TRAINED_MANIFEST
    try:
        document = json.loads(path.read_bytes())
        if document["format"] != FORMAT:
            raise ModelError(f"{path}: is in format {document['format']}, and this release reads {FORMAT}; upgrade")
        return Manifest.model_validate(document)
    except (OSError, ValueError, LookupError, TypeError) as error:
        cause = error.errors()[0] if isinstance(error, ValidationError) else error
        raise ModelError(f"{path}: is damaged ({cause!s:.120}); train again") from error


@dataclass(frozen=True)
class ToolGen:
    manifest: Manifest
    vocabulary: Vocabulary
    folder: Path | None = None

    def with_examples(self, functions: list[Function]) -> list[Function]:
        """The other retrievers learn from the requests that the model was trained on."""
        examples = read_document(self.folder / EXAMPLES_FILE) if self.folder else {}
        return [
            function.model_copy(
                update={"examples": tuple(dict.fromkeys((*function.examples, *examples[function.name])))}
            )
            if function.name in examples and self.knows(function)
            else function
            for function in functions
        ]

    def prompt(self, request: str) -> list[int]:
        request_tokens = self.vocabulary.encode_plain(request[:_LONGEST_REQUEST])
        return self.manifest.before_request + request_tokens + self.manifest.after_request

    def knows(self, function: Function) -> bool:
        tool = self.manifest.tools.get(function.name)
        return tool is not None and tool.fingerprint == fingerprint(function)

    def practice(self, function: Function) -> Tool | None:
        """The tool's record, if the model was tuned to write its arguments."""
        tool = self.manifest.tools.get(function.name)
        return tool if tool and tool.practised and self.knows(function) else None


@dataclass
class _Branch:
    children: dict[int, "_Branch"] = field(default_factory=dict)
    # Identifiers that end one token on: that token, and the function's place.
    last_tokens: Any = field(default_factory=list)
    places: Any = field(default_factory=list)


class Generative:
    """Only the catalogue's own functions are in the trie, so one that was removed is never produced."""

    def __init__(self, functions: Sequence[Function], toolgen: ToolGen, *, with_memorised: bool) -> None:
        self._toolgen, tools = toolgen, toolgen.manifest.tools
        self.known = np.array(
            [toolgen.knows(f) and (with_memorised or not tools[f.name].only_memorised) for f in functions], bool
        )
        self._root = _Branch()
        for place in np.flatnonzero(self.known).tolist():
            *path, last = tools[functions[place].name].tokens
            if max((*path, last)) >= toolgen.vocabulary.size:
                raise ModelError("the manifest names tokens that the model lacks; they come from different trainings")
            branch = self._root
            for token in path:
                branch = branch.children.get(token) or branch.children.setdefault(token, _Branch())
            branch.last_tokens.append(last)
            branch.places.append(place)
        self._root.last_tokens, self._root.places = (
            np.array(a, np.intp) for a in (self._root.last_tokens, self._root.places)
        )

    def scores(self, query: Query, count: int = _BEAMS) -> Task[Floats]:
        """Log-probabilities by beam search. With atomic identifiers that is one forward pass."""
        prompt = self._toolgen.prompt(query.text)
        scores = np.full(len(self.known), _UNREACHED, np.float32)
        beams: list[tuple[float, list[int], _Branch]] = [(0.0, [], self._root)]
        while beams:
            wanted = [np.concatenate([b.last_tokens, list(b.children)]).astype(np.intp) for _, _, b in beams]
            results = yield from score([Score(prompt + b[1], candidates=c) for b, c in zip(beams, wanted, strict=True)])
            longer = []
            for (total, path, branch), result in zip(beams, results, strict=True):
                # The trie masks every other token, so what is left shares all the probability.
                logprobs = result.candidates - result.candidates.max()
                logprobs += total - np.log(np.exp(logprobs).sum())
                scores[branch.places] = np.maximum(logprobs[: len(branch.places)], _UNREACHED)
                for (token, child), logprob in zip(
                    branch.children.items(), logprobs[len(branch.places) :], strict=True
                ):
                    longer.append((float(logprob), [*path, token], child))
            width = min(max(_BEAMS, count), len(scores))
            bar = np.partition(scores, -width)[-width] if longer else 0.0
            beams = sorted((beam for beam in longer if beam[0] > bar), key=lambda beam: -beam[0])[:width]
        return scores
