"""What features look at: the request and its search, one function in it, and one argument of a hypothesis."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..candidates import Candidate, Candidates, Parameter, parameters_of
from ..conversation import Call
from ..mentions import english
from ..mentions.mentions import Mentions, leaves
from ..mentions.words import Span, overlap, terms
from ..retrieval.shortlist import Listed
from ..retrieval.text import parameter_text, summary
from ..schema.ecma import to_python
from ..search.hypotheses import Argument, Hypothesis
from ..search.search import Filling, Found
from ..teaching.example_set import Neighbours

# In characters.
_NEAR = 24


@dataclass(frozen=True)
class Evidence:
    candidates: Candidates
    shortlist: Sequence[Listed]
    found: Found
    # The calls that this request has had already.
    made: Sequence[Call] = ()
    examples: Neighbours | None = None

    @property
    def mentions(self) -> Mentions:
        return self.candidates.mentions

    @cached_property
    def functions(self) -> list["FunctionEvidence"]:
        fillings = {filling.function.name: filling for filling in self.found.fillings}
        return [FunctionEvidence(self, listed, fillings.get(listed.function.name)) for listed in self.shortlist]

    @cached_property
    def placed_terms(self) -> list[tuple[Span, str]]:
        return [(word.span(), term) for word in re.finditer(r"\w+", self.mentions.own) for term in terms(word[0])[:1]]

    @cached_property
    def spans_taken(self) -> list[Span]:
        """The words that the calls made so far took their values from."""
        values = [leaf for call in self.made for leaf in leaves(call.parameters)]
        return [span for value in values for span in self.mentions.places(value)[:1]]


@dataclass(frozen=True)
class FunctionEvidence:
    request: Evidence
    listed: Listed
    # None, if the search did not fill it.
    filling: Filling | None

    @property
    def name(self) -> str:
        return self.listed.function.name

    @property
    def call_logprob(self) -> float:
        """For one that was not filled, the least of those that were."""
        return (self.filling or min(self.request.found.fillings, key=lambda other: other.call_logprob)).call_logprob

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        return {parameter.name: parameter for parameter in parameters_of(self.listed.function)}

    @property
    def required(self) -> tuple[str, ...]:
        return tuple(name for name, parameter in self.parameters.items() if parameter.required)

    @cached_property
    def summary_terms(self) -> set[str]:
        return set(terms(summary(self.listed.function)))

    @cached_property
    def spare_words(self) -> list[Span]:
        """The request's words that the definition does not account for. They are where the values are."""
        known = self.summary_terms.union(*(parameter.name_terms for parameter in self.parameters.values()))
        return [span for span, term in self.request.placed_terms if term not in known]

    @cached_property
    def definition_terms(self) -> set[str]:
        return self.summary_terms.union(terms(parameter_text(self.listed.function)))

    @cached_property
    def hypotheses(self) -> list["HypothesisEvidence"]:
        return [
            HypothesisEvidence(self, hypothesis) for hypothesis in (self.filling.hypotheses if self.filling else ())
        ]


@dataclass(frozen=True)
class HypothesisEvidence:
    function: FunctionEvidence
    hypothesis: Hypothesis

    @cached_property
    def arguments(self) -> list["ArgumentEvidence"]:
        return [ArgumentEvidence(self, argument) for argument in self.hypothesis.arguments]


@dataclass(frozen=True)
class ArgumentEvidence:
    call: HypothesisEvidence
    argument: Argument

    @property
    def function(self) -> FunctionEvidence:
        return self.call.function

    @property
    def value(self) -> Any:
        return self.argument.value

    @property
    def mentions(self) -> Mentions:
        return self.function.request.mentions

    @cached_property
    def parameter(self) -> Parameter:
        """An argument that is not declared goes by the whole schema's wording."""
        root = self.function.listed.function.compiled.root
        return self.function.parameters.get(self.argument.name) or Parameter(self.argument.name, root, required=False)

    @cached_property
    def refusal(self) -> str | None:
        """Why the value cannot be kept."""
        name, value = self.argument.name, self.argument.value
        if violation := self.function.listed.function.compiled.violation({name: value}, under=name):
            return str(violation)
        try:
            if isinstance(value, str) and english.REGEX_WORDING.search(self.parameter.wording):
                to_python(value)
        except ValueError as error:
            return f"{name}: {error}"
        return None

    @cached_property
    def sources(self) -> list[Candidate]:
        return self.function.request.candidates.locate(self.parameter, self.argument.value)

    @cached_property
    def span(self) -> Span | None:
        """The words that the value came from: of several places, the first that no earlier call took."""
        spans = sorted({source.span for source in self.sources if source.span})
        free = (span for span in spans if not any(overlap(span, other) for other in self.function.request.spans_taken))
        return next(free, spans[0] if spans else None)

    @cached_property
    def spans(self) -> list[Span]:
        """The same for each value inside a list or an object."""
        if not isinstance(self.argument.value, list | dict):
            return [self.span] if self.span else []
        return [span for leaf in leaves(self.argument.value) for span in self.mentions.places(leaf)[:1]]

    @property
    def is_copy(self) -> bool:
        """Whether it is a text that is a run of the conversation's words."""
        return (
            self.parameter.takes_text and isinstance(self.value, str) and any(s.kind == "words" for s in self.sources)
        )

    @cached_property
    def own_terms(self) -> set[str]:
        """Those of its name and description that neither the function's name nor another parameter has."""
        others = [other.terms for other in self.function.parameters.values() if other is not self.parameter]
        return self.parameter.terms.difference(terms(self.function.name), *others)

    @property
    def text_before(self) -> str:
        return self.mentions.text[max(self.span[0] - _NEAR, 0) : self.span[0]].rpartition("\n")[2] if self.span else ""

    @property
    def text_after(self) -> str:
        return self.mentions.text[self.span[1] : self.span[1] + _NEAR].partition("\n")[0] if self.span else ""
