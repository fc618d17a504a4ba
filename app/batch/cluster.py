"""Spreads entries over a Ray cluster, with one warm model for each worker."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import ray

from ..calling.caller import Caller
from ..calling.options import Options
from ..calling.runtime import Runtime, Settings
from ..catalog import Catalog
from ..errors import GramcallError
from ..storage.prompts import Entry
from .answering import Answering, Defaults
from .journal import Row

_CHUNK = 16
# A chunk that has seen this many workers die is probably what kills them.
_DEATHS_PER_CHUNK = 4
_START_SECONDS = 600
log = logging.getLogger("gramcall")


@dataclass(frozen=True)
class Assignment:
    settings: Settings
    functions: list[dict[str, Any]]
    options: Options
    defaults: Defaults
    keep: tuple[str, ...]
    with_grammars: bool = False


class Worker:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._answering: Answering | None = None

    def answer(self, entries: list[Entry]) -> list[Row]:
        # Loaded here and not in __init__, so that an error comes back as itself and not as a death.
        if not self._answering:
            job = self._assignment
            caller = Caller.on(Runtime(job.settings), Catalog(job.functions), job.options)
            self._answering = Answering(caller, caller.catalog, job.defaults, job.keep, job.with_grammars)
        return list(self._answering(entries))


def _hire(assignment: Assignment) -> list[Any]:
    """A worker for each node, or with `--threads`, as many as the node's CPUs allow."""
    workers = []
    for node in ray.nodes():
        cpus = int(node["Resources"].get("CPU", 0)) if node["Alive"] else 0
        threads = min(assignment.settings.threads or cpus, cpus)
        own = replace(assignment, settings=replace(assignment.settings, threads=threads))
        place = ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(node["NodeID"], soft=True)
        actor = ray.remote(Worker).options(num_cpus=threads, max_restarts=-1, scheduling_strategy=place)
        workers += [actor.remote(own) for _ in range(cpus // threads if cpus else 0)]
    if not workers:
        raise GramcallError("the Ray cluster has no CPUs")
    return workers


def answer_on_cluster(address: str, assignment: Assignment, entries: Iterable[Entry]) -> Iterator[Row]:
    try:
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise GramcallError(f"no Ray cluster answers at {address}: {error}") from error
    try:
        workers = _hire(assignment)
        log.info("Ray: %d workers", len(workers))
        yield from _share_out(workers, iter(entries))
    finally:
        ray.shutdown()


def _share_out(workers: list[Any], entries: Iterator[Entry]) -> Iterator[Row]:
    # A worker gets entries only once it has answered an empty chunk: one that never comes back holds none.
    flying: dict[Any, tuple[Any, list[Entry], int]] = {worker.answer.remote([]): (worker, [], 0) for worker in workers}
    idle: list[Any] = []
    waiting: deque[tuple[list[Entry], int]] = deque()
    while True:
        if not waiting and (chunk := list(islice(entries, _CHUNK))):
            waiting.append((chunk, 0))
        if waiting and idle:
            worker, (chunk, deaths) = idle.pop(), waiting.popleft()
            flying[worker.answer.remote(chunk)] = (worker, chunk, deaths)
            continue
        busy = any(chunk for _, chunk, _ in flying.values())
        if not waiting and not busy:
            return
        done, _ = ray.wait(list(flying), timeout=None if busy else _START_SECONDS)
        if not done:
            raise GramcallError("no Ray worker is left; the same command will go on from here")
        worker, chunk, deaths = flying.pop(done[0])
        try:
            yield from ray.get(done[0])
            idle.append(worker)
        except ray.exceptions.RayTaskError as error:
            raise GramcallError(f"a Ray worker failed: {error.cause}") from error
        except ray.exceptions.RayError as error:
            if deaths + 1 >= _DEATHS_PER_CHUNK:
                raise GramcallError(f"Ray workers keep dying at {chunk[0].place}") from error
            if chunk:
                log.warning("A Ray worker died; its %d prompts go to the others", len(chunk))
                waiting.append((chunk, deaths + 1))
            if not isinstance(error, ray.exceptions.ActorDiedError) or chunk:
                flying[worker.answer.options(max_task_retries=-1).remote([])] = (worker, [], 0)
