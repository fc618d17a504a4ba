"""The reasoning that a model may write before it calls."""

from collections.abc import Sequence

from ..catalog import Function
from ..conversation import Request
from ..dialects import Dialect
from ..engine.jobs import Generate, Sampling, Task, generate

_TOKENS, _FUNCTIONS = 512, 5
# As Qwen's model card asks: greedy reasoning repeats itself. The seed keeps a request's answer the same each time.
SAMPLING = Sampling(temperature=0.6, top_p=0.95, top_k=20, seed=0)


def thought(dialect: Dialect, request: Request, functions: Sequence[Function]) -> Task[str]:
    """With its tags, about the first few functions."""
    assert dialect.thinking
    (opening, closing), encode = dialect.thinking, dialect.vocabulary.encode
    prompt, end = dialect.prompt(request.messages, functions[:_FUNCTIONS], think=True), closing.strip()
    job = Generate(encode(prompt + opening), _TOKENS, sampling=SAMPLING)
    job.special, job.watch = frozenset(encode(end)[-1:]), lambda text: end in text
    written = (yield from generate(job)).text.partition(end)[0].strip()
    return opening + dialect.vocabulary.defuse(written) + closing
