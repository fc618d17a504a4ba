import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from . import flags, sources
from .terminal import brief, harmless, say
from .unattended import NOT_GIVEN, Unattended, with_unattended


@with_unattended
def agent(
    task: Annotated[str | None, typer.Argument(help="What to get done, in plain words.")] = None,
    tools: sources.Tools = None,
    mcp: sources.Mcp = None,
    openapi: sources.OpenApi = None,
    base_url: sources.BaseUrl = None,
    header: sources.Header = None,
    only: sources.Only = None,
    chat: Annotated[bool, typer.Option("--chat", help="Go on with a turn for each line of standard input.")] = False,
    instructions: Annotated[str | None, typer.Option(help="How to behave, as a system message.")] = None,
    context: flags.Context = None,
    now: flags.Now = None,
    locale: flags.Locale = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Run every tool without asking.")] = False,
    allow: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Run the tools that match without asking. May repeat.")
    ] = None,
    hint: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A tool known to be right. May repeat.")
    ] = None,
    max_actions: Annotated[int, typer.Option(min=0, help="After this many it must answer.")] = 5,
    tool_timeout: Annotated[float, typer.Option(min=0.01, help="Seconds that one tool may take.")] = 30.0,
    trace: Annotated[Path | None, typer.Option(help="Save the trajectory, as `app train` reads it.")] = None,
    examples: flags.Examples = None,
    unattended: Unattended = NOT_GIVEN,
    model: flags.Model = None,
    embedder: flags.Embedder = None,
    method: flags.Method = "fused",
    threads: flags.Threads = None,
    gpu_layers: flags.GpuLayers = -1,
    context_size: flags.ContextSize = flags.CONTEXT_SIZE,
) -> None:
    """Solve a task by running tools, and print the answer."""
    from ..agent.agent import Agent
    from ..agent.toolbox import matching
    from ..agent.trajectory import Step
    from ..calling.caller import Caller
    from ..calling.options import Options
    from ..conversation import Call
    from ..storage.files import check_writable, to_json

    given = sources.read(tools, mcp, openapi, base_url, header, only)
    if task is None and not chat:
        raise InputError("give a task, or --chat to type them")
    can_ask = sys.stdin is not None and sys.stdin.isatty()
    if not (can_ask or yes or allow):
        raise InputError("there is no terminal to ask on before running a tool; pass --yes, or --allow NAME")
    if trace:
        check_writable(trace, sources.files(given))

    def approve(call: Call) -> bool:
        if yes or call.name in allowed:
            return True
        if not can_ask:
            say(f"Refused {call.name}: there is no terminal to ask on, and --allow does not match it")
            return False
        warning = " It may be destructive." if call.name in solver.destructive else ""
        question = f"Run {call.name} {to_json(call.parameters)}?{warning} [y/N] "
        print(harmless(question), end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    def show(step: Step) -> None:
        say((f"Thought: {step.thought}\n" if step.thought else "") + f"Action:  {step.name} {to_json(step.parameters)}")
        say(f"Result:  {brief(step.observation, 300)}")

    options = unattended.added_to(Options(locale=locale), files=[*sources.files(given), *filter(None, [trace])])
    caller = Caller(
        model=model,
        embedder=embedder,
        method=method,
        threads=threads,
        gpu_layers=gpu_layers,
        context_size=context_size,
    )
    caller.options = options
    say(f"Model: {caller.model}")
    gave_up = False
    with Agent(
        **given,
        caller=caller,
        approve=approve,
        max_actions=max_actions,
        tool_timeout=tool_timeout,
        instructions=instructions,
        context=context,
        now=now,
    ) as solver:
        allowed = matching(allow or (), [function.name for function in solver.catalog], "--allow")
        options.check(solver.catalog)
        solver.learn(flags.load_examples(unattended.without_learned(examples), solver.catalog))
        for text in chain([task] if task is not None else [], _typed(can_ask) if chat else []):
            trajectory = solver.say(text, hints=hint or (), on_step=show)
            if trace:
                trajectory.save(trace)
            print(harmless(trajectory.answer or "The model gave no answer."), flush=True)
            gave_up = trajectory.gave_up
    raise typer.Exit(int(gave_up))


def _typed(prompting: bool) -> Iterator[str]:
    while True:
        print(("> " if prompting else ""), end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            return
        yield from filter(None, [line.strip()])
