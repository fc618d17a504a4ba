"""Continuous batching: jobs join and leave between steps, and each step is one llama.cpp batch."""

from dataclasses import dataclass
from os.path import commonprefix

from ..errors import CallError, PromptTooLongError
from .batching import Piece
from .checkpoints import prefixes_for
from .context import Context
from .decoding import Generating, Peeking, Scoring
from .jobs import Job, Peek, Score
from .judge import Judges

# Logits in one batch: 50 MB, which is 82 rows with Qwen's vocabulary.
_MOST_LOGITS = 12_500_000
# A job may wait a step for another that is evaluating at least this much more of its prefix.
_WORTH_WAITING = 8
# The share of the cache at which no task is begun: those in hand still need room to grow.
_FULL = 0.5
# A prompt with more than this to evaluate is long.
_LONG = 256
# A long prompt's tokens in one step, where others may be waiting: with none in sight, and at the least beside them.
_LONG_ALONE, _LONG_BESIDE = 64, 2


@dataclass(eq=False)
class Run:
    state: Generating | Scoring | Peeking
    # The batch of tasks that it belongs to. With none, somebody is waiting for this one alone.
    batch: object = None
    is_long: bool = False
    slot: int | None = None
    evaluated: int = 0
    # The tokens of its latest piece that another run's had already.
    shared: int = 0
    error: CallError | None = None


class Scheduler:
    def __init__(self, context: Context, disk_cache: bool) -> None:
        self._context = context
        self._prefixes = prefixes_for(context, disk_cache)
        self._judges = Judges(context.model.vocabulary)
        self._runs: list[Run] = []
        # After running out of room, no more than this many jobs run until one ends.
        self._crowd: int | None = None

    def submit(self, job: Job, batch: object = None) -> Run:
        vocabulary, size = self._context.model.vocabulary, self._context.size
        after = job.continuation if isinstance(job, Score) else job.ahead if isinstance(job, Peek) else []
        tokens = job.prefix + after
        if len(tokens) >= size:
            raise PromptTooLongError.of(len(tokens), size)
        if not job.prefix or not 0 <= min(tokens) <= max(tokens) < vocabulary.size:
            raise CallError("the prompt is empty or holds a token outside the vocabulary")
        if isinstance(job, Score):
            run = Run(Scoring(job, vocabulary))
        elif isinstance(job, Peek):
            run = Run(Peeking(job, vocabulary))
        else:
            judge = None if job.grammar is None else self._judges.fresh(job.grammar)
            run = Run(Generating(job, vocabulary, judge, size))
        run.batch = batch
        self._runs.append(run)
        return run

    def is_full_for(self, batch: object) -> bool:
        """Whether its jobs in hand fill the next step, or most of the cache. More would push their prefixes out."""
        owed, held, previous = 0, [], list[int]()
        runs = (run for run in self._runs if run.batch is batch and (batch or not run.is_long))
        for run in sorted(runs, key=lambda run: run.state.tokens):
            tokens, slot = run.state.tokens, run.slot
            held.append(self._prefixes.longest(tokens) if slot is None else (slot, self._prefixes.lengths[slot]))
            owed, previous = owed + len(tokens) - max(held[-1][1], len(commonprefix([previous, tokens]))), tokens
        return owed >= self._context.batch_size or owed + self._prefixes.cells_in(held) > _FULL * self._context.size

    def cancel(self, run: Run) -> None:
        if run in self._runs:
            self._runs.remove(run)
            self._crowd = None
            self._suspend(run)

    def reset(self) -> None:
        """After an interrupt, the cache may be ahead of our record of it."""
        self._runs.clear()
        self._prefixes.clear()
        self._crowd = None

    def step(self) -> list[Run]:
        """Evaluate one batch, and return the runs that have ended."""
        # Attention is computed for blocks of rows, over every cell that any of them sees. So like prompts go together.
        planned = sorted(self._plan(), key=lambda entry: entry[0].state.tokens)
        while planned and not self._context.decode([piece for _, piece in planned]):
            if not self._prefixes.evict():
                running = [run for run in self._runs if run.slot is not None]
                if len(running) == 1:
                    running[0].error = PromptTooLongError("the context is full; raise --context-size")
                self._suspend(running[-1])
                self._crowd = len(running) - 1
                planned = [(run, piece) for run, piece in planned if run.slot is not None]
        end = 0
        for run, piece in planned:
            end += len(piece.tokens)
            self._advance(run, piece, range(end - piece.outputs, end))
        ended = [run for run in self._runs if run.state.result or run.error]
        for run in ended:
            self.cancel(run)
        return ended

    def _suspend(self, run: Run) -> None:
        if run.slot is not None:
            self._prefixes.release(run.slot)
            run.slot = None

    def _admit(self, run: Run, running: list[Run]) -> None:
        wanted = run.state.tokens[: run.state.first_output]
        if not self._prefixes.has_idle or (self._crowd is not None and len(running) >= self._crowd):
            return
        soon = self._prefixes.longest(wanted)[1] + _WORTH_WAITING
        # It can go in step with a short prompt, but would hurry a long one that is meant to give way.
        leaders = (other for other in running if other.is_long or not self._prefixes.merges)
        ahead = (other for other in leaders if other.slot is not None and self._prefixes.lengths[other.slot] < soon)
        if soon <= len(wanted) and any(other.state.tokens[:soon] == wanted[:soon] for other in ahead):
            return
        run.slot = self._prefixes.claim(wanted, run.state.job.keep)
        run.is_long = len(wanted) - self._prefixes.lengths[run.slot] > _LONG

    def _is_held_back(self, run: Run, running: list[Run]) -> bool:
        """A long prompt gives way, except to the rest of its own batch."""
        assert run.slot is not None
        reading = run.is_long and self._prefixes.lengths[run.slot] < run.state.first_output
        return reading and (run.batch is None or any(other.batch is not run.batch for other in running))

    def _plan(self) -> list[tuple[Run, Piece]]:
        planned, room = list[tuple[Run, Piece]](), self._context.batch_size
        outputs = _MOST_LOGITS // self._context.model.vocabulary.size
        running = [run for run in self._runs if run.slot is not None]
        for run in self._runs:
            if run.slot is None and not run.state.result:
                self._admit(run, running)
                running += [run] if run.slot is not None else []
        if running:
            self._prefixes.trim()
        held = [run for run in running if self._is_held_back(run, running)]
        # Of those, the one that is nearest to its end goes first.
        held.sort(key=lambda run: run.state.first_output - self._prefixes.lengths[run.slot or 0])
        for run in [*(run for run in self._runs if run.slot is not None and run not in held), *held]:
            assert run.slot is not None
            if held and run is held[0]:
                share = max((self._context.batch_size - room) // 3, _LONG_BESIDE) if planned else _LONG_ALONE
                room = min(room, share)
            if (piece := self._piece(run, room, outputs, [piece for _, piece in planned])).tokens:
                planned.append((run, piece))
                room, outputs = room - len(piece.tokens) + run.shared, outputs - piece.outputs
        return planned

    def _piece(self, run: Run, room: int, outputs: int, others: list[Piece]) -> Piece:
        """What it shares with one of the `others` takes no room."""
        assert run.slot is not None
        state, start, first = run.state, self._prefixes.lengths[run.slot], run.state.first_output
        end = min(first + outputs, self._prefixes.before_step(run.slot, first, bool(state.draft)))
        tokens = (state.tokens + state.draft)[start:end]
        stem = tuple(state.tokens[:start]) if self._prefixes.merges else None
        alike = (other for other in others if stem is not None and other.start == start and other.stem == stem)
        run.shared = max((len(commonprefix([other.tokens, tokens])) for other in alike), default=0)
        tokens = tokens[: run.shared + room]
        return Piece(run.slot, start, tokens, max(start + len(tokens) - first, 0), stem)

    def _advance(self, run: Run, piece: Piece, rows: range) -> None:
        state, slot = run.state, piece.sequence
        run.evaluated += len(piece.tokens) - run.shared
        self._prefixes.extend(slot, piece.tokens)
        if piece.start < max(state.job.keep, default=0):
            self._prefixes.store(slot, state.tokens, state.job.keep)
        if not rows:
            return
        try:
            state.read([self._context.logits(row) for row in rows])
        except CallError as error:
            run.error = error
        # Take back the part of the draft that was not written.
        written = zip(piece.tokens, state.tokens[piece.start :], strict=False)
        kept = next((i for i, (fed, taken) in enumerate(written) if fed != taken), len(piece.tokens))
        self._prefixes.truncate(
            slot, min(piece.start + kept, len(state.tokens) if state.result else state.first_output)
        )
