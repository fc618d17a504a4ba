"""The flags for floors, pins and a fallback, which every command that makes calls has."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ..errors import InputError

if TYPE_CHECKING:
    from ..calling.options import Options
    from ..catalog import Catalog

MinConfidence = Annotated[
    list[str] | None,
    Option(metavar="[GLOB=]P", help="Hold back a call that is less sure (0.25), or one function's. May repeat."),
]


@dataclass(frozen=True)
class Unattended:
    min_confidence: MinConfidence = None
    pin: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A parameter that no request can change. May repeat.")
    ] = None
    fallback: Annotated[
        str | None, Option(metavar="URL", help="Send unsure requests to this OpenAI-compatible address, up to /v1.")
    ] = None
    fallback_model: Annotated[
        str | None, Option(help="Default: the first that it lists. Its key is read from APP_FALLBACK_KEY.")
    ] = None
    fallback_below: Annotated[float, Option(min=0, max=1, help="A result that is less sure goes up.")] = 0.9
    fallback_timeout: Annotated[float, Option(min=0.001, help="Seconds to wait; then our own result stands.")] = 30.0
    learn: Annotated[Path | None, Option(help="A .jsonl file that keeps the fallback's answers as examples.")] = None

    def added_to(self, options: "Options", catalog: "Catalog | None" = None, files: Sequence[Path] = ()) -> "Options":
        """`catalog` is given where all requests share one. `files` are those that --learn must not write to."""
        from ..calling.fallback import Fallback
        from ..calling.floors import read_floors
        from ..calling.learning import Learner
        from ..teaching.collecting import check_collection

        general, floors = read_floors(dict(map(_floor, self.min_confidence or ())))
        options = replace(options, min_confidence=general, floors=floors, pinned=dict(map(_pin, self.pin or ())))
        if catalog:
            options.check(catalog)
        if not self.fallback:
            if self.learn or self.fallback_model:
                raise InputError("--learn and --fallback-model need --fallback URL")
            return options
        fallback = Fallback(self.fallback, self.fallback_model, self.fallback_below, self.fallback_timeout)
        if self.learn:
            check_collection(self.learn, list(files))
        return replace(options, fallback=fallback, learner=Learner(self.learn, catalog) if self.learn else None)

    def without_learned(self, examples: list[Path] | None) -> list[Path]:
        """The file of --learn counts by itself, and may not be there yet."""
        return [path for path in examples or () if not self.learn or path.resolve() != self.learn.resolve()]


NOT_GIVEN = Unattended()


def _floor(given: str) -> tuple[str, float]:
    glob, _, floor = given.rpartition("=")
    try:
        return glob or "*", float(floor)
    except ValueError:
        raise InputError(f"--min-confidence {given}: expected a number, such as 0.8 or refund_order=0.98") from None


def _pin(given: str) -> tuple[str, str]:
    from ..calling.pinning import Spelled

    name, equals, value = given.partition("=")
    if not (name and equals):
        raise InputError(f"--pin {given}: expected NAME=VALUE")
    return name, Spelled(value)


def with_unattended(command: Callable[..., None]) -> Callable[..., None]:
    """Typer sees a flag for each field of `Unattended`, and the command gets them as its argument `unattended`."""
    shared = inspect.signature(Unattended).parameters
    own = inspect.signature(command).parameters
    spliced = [p for name in own for p in (shared.values() if name == "unattended" else [own[name]])]

    @wraps(command)
    def gathering(**given: Any) -> None:
        unattended = Unattended(**{name: given.pop(name) for name in shared if name in given})
        command(**given, unattended=unattended)

    vars(gathering)["__signature__"] = inspect.Signature(spliced)
    gathering.__annotations__ = {parameter.name: parameter.annotation for parameter in spliced}
    return gathering
