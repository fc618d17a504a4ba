"""Flags that several commands share."""

import gc
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from ..errors import InputError
from .terminal import say

if TYPE_CHECKING:
    from ..calling.caller import Caller
    from ..calling.options import Options
    from ..calling.runtime import Settings
    from ..catalog import Catalog
    from ..teaching.example_set import ExampleSet

SAMPLE_FUNCTIONS = Path("data/input/functions_definition.json")
CONTEXT_SIZE = 4096


def _known_locale(given: str | None) -> str | None:
    if not given:
        return None
    from ..conversation import read_locale

    return read_locale(given)


Functions = Annotated[
    list[Path] | None,
    Option(
        "-f",
        "--functions_definition",
        "--functions-definition",
        help="Function definitions: a JSON, JSON Lines or YAML file, or a folder. May repeat.",
    ),
]
Model = Annotated[
    str | None, Option(envvar="APP_MODEL", help="A known name, a hub repository, a GGUF file or a trained folder.")
]
TeacherModel = Annotated[str | None, Option(help="Default: the first that it lists.")]
TeacherKey = Annotated[str | None, Option(envvar="APP_TEACHER_KEY", help="Its API key.")]
Embedder = Annotated[str | None, Option(help="The sentence embedder: a known name, a repository or a GGUF.")]
Method = Annotated[Literal["fused", "dense", "bm25", "toolgen"], Option(help="How functions are ranked.")]
Threads = Annotated[int | None, Option(min=1, max=512, help="Default: the cores that this process may use.")]
GpuLayers = Annotated[int, Option(min=-1, help="Layers on Metal or CUDA, where the build has it; -1 is all.")]
ContextSize = Annotated[int, Option(min=256, help="Tokens that the model can hold.")]
Multi = Annotated[bool, Option("--multi", help="Allow several calls for one request.")]
RequireCall = Annotated[bool, Option("--require-call", help="Never decline: always call the closest function.")]
MinConfidence = Annotated[
    float | None, Option(min=0, max=1, help="Hold back a call whose confidence is under this. Default: 0.25.")
]
Think = Annotated[bool, Option("--think", help="Let Qwen3 reason, for at most 512 tokens, before it calls.")]
Context = Annotated[str | None, Option(help="Facts that requests may rely on, such as who is asking.")]
History = Annotated[str | None, Option(help="Earlier turns as OpenAI messages: a JSON file, or the JSON itself.")]
Now = Annotated[str | None, Option(help='The ISO 8601 time against which "tomorrow" is read. Default: the clock.')]
Locale = Annotated[
    str | None,
    Option(envvar="APP_LOCALE", callback=_known_locale, help="Such as de or en-GB. It decides 1.250 and 03/04/2027."),
]
Examples = Annotated[
    list[Path] | None, Option(help="Right answers to learn from: JSON, JSON Lines or CSV, as results are. May repeat.")
]
PromptField = Annotated[str, Option(help="The key or column that holds the prompt; or several, with commas.")]


def definition_paths(paths: list[Path] | None, model: str | None) -> list[Path] | None:
    """A trained model brings its own catalogue."""
    own = Path(model or "", "functions.json")
    return paths or ([own] if model and own.is_file() else None)


def load_catalog(paths: list[Path] | None) -> "Catalog":
    from ..catalog import Catalog

    if not paths and not SAMPLE_FUNCTIONS.exists():
        raise InputError(f"name the function definitions with -f (there is no {SAMPLE_FUNCTIONS} here)")
    # A large catalogue is a million small objects that all stay, and collecting among them doubles the time.
    gc.disable()
    try:
        return Catalog.load(*(paths or [SAMPLE_FUNCTIONS]))
    finally:
        gc.freeze()
        gc.enable()


def load_examples(paths: list[Path] | None, catalog: "Catalog | None") -> "ExampleSet":
    from ..catalog import Catalog
    from ..teaching.example_set import ExampleSet
    from ..teaching.examples import read_examples

    return ExampleSet(example for path in paths or () for example in read_examples(path, catalog or Catalog()))


def read_history(given: str | None) -> Any:
    from ..conversation import read_messages
    from ..storage.documents import parse_json, read_document

    if given is None:
        return None
    history = parse_json(given, "--history") if given.lstrip()[:1] == "[" else read_document(Path(given))
    read_messages(history, "--history")
    return history


def start_caller(settings: "Settings", catalog: "Catalog | None" = None, options: "Options | None" = None) -> "Caller":
    from ..calling.caller import Caller
    from ..calling.runtime import Runtime

    runtime = Runtime(settings)
    say(f"Model: {runtime.located.name} ({runtime.engine.threads} threads)")
    return Caller.on(runtime, catalog, options)
