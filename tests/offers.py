"""What a request offers to one parameter, with no model."""

from support import function

from gramcall import Catalog
from gramcall.candidates import Candidates, parameters_of
from gramcall.candidates.values import why_none
from gramcall.conversation import Request

TUESDAY = "2026-03-10T10:00:00+01:00"


def asked(text, schema, name="value", now=TUESDAY, siblings=None, **setting):
    parameter = parameters_of(Catalog([function("f", **{name: schema}, **siblings or {})])["f"])[0]
    return parameter, Candidates(Request.read(text, now=now, **setting))


def offered(text, schema, name="value", **setting):
    parameter, candidates = asked(text, schema, name, **setting)
    found = candidates.offered(parameter)
    dates = [candidate for candidate in found if candidate.kind == "date"]
    return list(dict.fromkeys(candidate.value for candidate in dates or found))


def reason(text, schema, name="value", **setting):
    parameter, candidates = asked(text, schema, name, **setting)
    assert not candidates.offered(parameter)
    return why_none(parameter, candidates.mentions)


def after_call(**parameters):
    call = {"function": {"name": "f", "arguments": parameters}}
    return [{"role": "user", "content": "Do it"}, {"role": "assistant", "tool_calls": [call]}]
