"""An adapter teaches calls at the cost of words. So words are written on a second engine, which takes it away again."""

import tempfile
import threading
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from pathlib import Path

from ..engine.engine import Engine
from ..engine.jobs import T, Task, awaited
from ..errors import ModelError
from ..weights.known import SHIPPED


def without_adapter(engine: Engine) -> Engine:
    """The two share their weights. The adapter is ours, or lies beside the GGUF, where `app model adapt` put it."""
    from ..weights.convert import write_negated

    model = engine.model
    file = model.metadata("general.name") + ".safetensors"
    if not (adapter := next(filter(Path.exists, (SHIPPED / file, model.path.with_name(file))), None)):
        raise ModelError(f"{model.path}: to reply in words, it needs its adapter beside it: {file}")
    with tempfile.TemporaryDirectory() as scratch:
        write_negated(adapter, Path(scratch, "negated.gguf"), model.metadata)
        return engine.with_lora(Path(scratch, "negated.gguf"))


def run_on(engine: Engine, task: Task[T]) -> Task[T]:
    """For a task of another engine, which is parked meanwhile. Cancelling that one stops this one."""
    pending, outcome = engine.submit(task), Future[T]()
    outcome.add_done_callback(lambda _: engine.cancel(pending))

    def wait() -> None:
        with suppress(InvalidStateError):
            try:
                outcome.set_result(engine.finish(pending))
            except Exception as error:
                outcome.set_exception(error)

    threading.Thread(target=wait).start()
    return (yield from awaited(outcome))
