"""The model's reply in words, where there is no call to make."""

from collections.abc import Callable, Sequence

from ..catalog import Function
from ..conversation import Message
from ..dialects import Dialect
from ..engine.jobs import Generate, Sampling

_MOST_SHOWN = 6


def reply_job(
    dialect: Dialect,
    messages: Sequence[Message],
    functions: Sequence[Function],
    limit: int,
    sampling: Sampling,
    watch: Callable[[str], bool] | None = None,
) -> Generate:
    """A model that knows tools is shown those that were called, which its results mean nothing without."""
    called = {call.name for message in messages for call in message.calls}
    shown = [function for function in functions if function.name in called][:_MOST_SHOWN] * dialect.converses
    return Generate(dialect.vocabulary.encode(dialect.prompt(messages, shown)), limit, sampling=sampling, watch=watch)
