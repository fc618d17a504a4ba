"""The practice data as the pipeline meets it: first calls, later calls, examples, and catalogues of one function."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..catalog import Catalog
from ..conversation import Call, Message, Request
from ..mentions import english
from ..practice import Exercise, Practice
from ..ranking.learning import Label
from ..teaching.example_set import NO_EXAMPLES, ExampleSet
from ..teaching.examples import Example

# Users have few examples or many.
_EXAMPLE_COUNTS = (12, 60, 260, 260)
# The shares of requests that are also put to a lone function, and that are asked for a call too many.
_LONE, _ONE_MORE = 0.2, 0.15


@dataclass(frozen=True)
class Drill:
    """One turn of the pipeline, and its right answer."""

    catalogue: str
    kind: str
    catalog: Catalog
    request: Request
    label: Label
    earlier: tuple[Call, ...] = ()
    examples: ExampleSet = NO_EXAMPLES


def _later(first: Drill, made: tuple[Call, ...], as_results: bool) -> Drill:
    """After some of its calls: written in this turn, or run, with their results, as an agent's are."""
    label = Label([call for call in first.label.calls if call not in made])
    drill = replace(first, kind="later", label=label)
    if not as_results:
        return replace(drill, earlier=made)
    progress = tuple(m for call in made for m in (Message("assistant", calls=(call,)), Message("tool", "Done.")))
    return replace(drill, request=replace(first.request, progress=progress))


def _variants(first: Drill, exercise: Exercise, chance: random.Random) -> Iterator[Drill]:
    calls, may_go_on = exercise.calls, english.SEVERAL.search(exercise.request.text)
    if len(calls) > 1:
        as_results = chance.random() < 0.3
        yield from (_later(first, calls[:count], as_results) for count in {1, len(calls)})
    elif calls and not exercise.missing and chance.random() < _ONE_MORE:
        yield _later(first, calls, as_results=not may_go_on)
    if len(calls) < 2 and not exercise.request.turns and chance.random() < _LONE:
        is_kept = calls and chance.random() < 0.6
        function = first.catalog[calls[0].name] if is_kept else chance.choice(list(first.catalog))
        label = first.label if any(call.name == function.name for call in calls) else Label()
        yield replace(first, kind="lone", catalog=Catalog([function]), label=label)


def drills(practice: Practice, set_aside: int = 0) -> Iterator[Drill]:
    """`set_aside` of its requests are left out, to save time."""
    chance = random.Random(practice.name)
    exercises = chance.sample(practice.exercises, len(practice.exercises))
    log = random.Random(0).sample([Example(line.request, line.calls) for line in practice.log], len(practice.log))
    taught = [ExampleSet(log[:count]) for count in _EXAMPLE_COUNTS]
    for number, exercise in enumerate(exercises[set_aside:]):
        label = Label(exercise.calls, exercise.missing)
        yield (first := Drill(practice.name, exercise.kind, practice.catalog, exercise.request, label))
        yield from _variants(first, exercise, chance)
        if log:
            yield replace(first, examples=taught[number % len(taught)])
