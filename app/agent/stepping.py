"""The agent's next call. One that it chose on its own account is checked as any other is."""

from dataclasses import replace

from ..calling.caller import Caller
from ..calling.result import Result
from ..catalog import Catalog
from ..conversation import Request
from ..mentions.acts import forbids


def next_call(caller: Caller, request: Request, catalog: Catalog, is_settled: bool) -> Result:
    """With `is_settled`, the agent has picked these tools itself, so the model is not asked whether they are wanted."""
    result = caller.answer(request, catalog, multi=not is_settled, in_steps=True, is_asked_for=is_settled)
    if is_settled and result.name and forbids(request.text, result.name, catalog[result.name].description):
        return replace(result, status="no_match", calls=(), reason=f"the request says not to call {result.name}")
    return result
