"""Asks the model about one parameter: how likely it finds each option, and what it would write if left alone."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import partial
from typing import Any

import numpy as np

from ..decoding.spelling import Spelling
from ..decoding.weighing import UNSEEN, Prompt, Scales, Weighed
from ..decoding.writing import Writer, Written
from ..engine.jobs import Score, Task, both, score
from ..engine.vocabulary import Vocabulary
from ..fits.fit import squashed
from ..mentions import english
from ..mentions.mentions import Mentions
from ..schema.schema import Schema, Violation
from .options import Option, Parameter

# In nats: how far under the best option the search goes, and how unlikely an option may be.
_MARGIN, _FLOOR, _FLOOR_IF_OPTIONAL = 3.0, -12.0, -7.0
# An optional value of the model's own is written only while the model is fairly sure of it.
_SURE_KEY, _SURE_START, _SURE_VALUE = -2.5, -0.4, -2.0
_MOST_LISTED, _MOST_KEPT = 64, 12
# Characters by which a copy counts as begun.
_BEGUN = 12
_COMPARED = 200


@dataclass
class Asking:
    vocabulary: Vocabulary
    spelling: Spelling
    mentions: Mentions
    writer: Writer
    # The prompt up to the arguments; and the same for a request that gives nothing.
    opening: Prompt
    bare: Prompt
    # What the model makes of each parameter's choices after the bare request.
    priors: dict[Any, Weighed]
    written: list[Written]
    # The parameters for which the model would write an empty text.
    blanked: set[str] = field(default_factory=set)

    def _at_key(self, opening: Prompt, parameter: Parameter, before: dict[str, Any]) -> tuple[Prompt, list[int]]:
        encode = self.vocabulary.encode_plain
        return opening.plus(encode(self.spelling.before(before))), encode(self.spelling.key(parameter.name, not before))

    def _at_value(self, opening: Prompt, parameter: Parameter, before: dict[str, Any]) -> Prompt:
        prompt, key = self._at_key(opening, parameter, before)
        return prompt.plus(key)

    def _key_logprob(self, parameter: Parameter, before: dict[str, Any]) -> Task[float]:
        if parameter.required:
            return 0.0
        prompt, key = self._at_key(self.opening, parameter, before)
        (scored,) = yield from score([Score(prompt.tokens, key[: max(len(key) - 1, 1)], keep=prompt.keep)])
        return sum(scored.logprobs)

    def _total(self, weighed: Weighed, value: Any) -> float:
        found = [weighed.paths[text].logprob for text in self.spelling.of(value) if text in weighed.paths]
        return float(np.logaddexp.reduce([UNSEEN, *found]))

    def options(
        self, parameter: Parameter, listed: list[Option], before: dict[str, Any]
    ) -> Task[tuple[list[Option], float]]:
        """The likeliest, each with the model's signals; and the log-probability of the parameter's key."""
        prompt, spell = self._at_value(self.opening, parameter, before), self.spelling.of
        listed = sorted(listed, key=lambda option: not option.places)
        texts = [text for option in listed[:_MOST_LISTED] for text in spell(option.value)]
        rest = {text: option for option in listed[_MOST_LISTED:] for text in spell(option.value)}
        phrases = self.mentions.phrases if parameter.takes_text else {}
        copies = {spell(self.mentions.text[slice(*places[0])])[0]: places for places in phrases.values()}
        blanks = [] if parameter.is_closed else [*spell(None), *spell("")]
        scales = Scales(self.vocabulary, [*texts, *blanks], [*copies, *rest], closed=parameter.is_closed, idle=blanks)
        quoted = parameter.takes_text or all(isinstance(option.value, str) for option in listed)
        opening = self.spelling.text_opening if quoted else self.spelling.number_opening * parameter.takes_number
        floor, options = _FLOOR if parameter.required else _FLOOR_IF_OPTIONAL, listed[:_MOST_LISTED]
        weighing = scales.weigh(prompt, _MARGIN, floor, opening) if texts or copies else _nothing_to_weigh()
        weighed, key = yield from both(weighing, self._key_logprob(parameter, before))
        for text in weighed.paths.keys() - {*texts, *blanks}:
            option = rest.get(text) or Option(self.mentions.text[slice(*copies[text][0])], "copy", list(copies[text]))
            options += [option] * (option not in options and parameter.allows(option.value))
        if blanks and self._total(weighed, "") > math.log(0.5):
            self.blanked.add(parameter.name)
        for option in options:
            self._note(option, weighed, parameter)
        options = sorted(options, key=lambda option: (-option.logprob, repr(option.value)))[:_MOST_KEPT]
        options += _neighbours(options, parameter, self.mentions)
        if parameter.is_closed:
            yield from self._note_priors(parameter, scales, options)
        elif own := (yield from self._own_value(parameter, prompt, options, weighed.stray, key)):
            for copy in (option for option in options if option.kind == "copy" and isinstance(own.value, str)):
                alike = SequenceMatcher(None, own.value.lower()[:_COMPARED], copy.value.lower()[:_COMPARED]).ratio()
                copy.signals["like_written"] = max(2 * alike - 1, 0)
                own.signals["like_copy"] = max(own.signals.get("like_copy", 0), copy.signals["like_written"])
            options.append(own)
        for option in options:
            best = max(options, key=lambda option: option.logprob)
            is_marked = "quoted" in option.signals or "tail" in option.signals
            option.signals |= {
                "favourite": option is best,
                # The model often loses its way in a long text, or stops early.
                "begun": is_marked and str(option.value).lower().startswith(str(best.value).lower()[:_BEGUN]),
                "likely": squashed(option.logprob),
                "probability": math.exp(option.logprob),
                "behind_best": squashed(option.logprob - best.logprob),
                "stray": squashed(weighed.stray),
                "null": squashed(self._total(weighed, None)) * bool(blanks and weighed.paths),
                "blank": squashed(self._total(weighed, "")) * bool(blanks and weighed.paths),
            }
        return options, key

    def _note(self, option: Option, weighed: Weighed, parameter: Parameter) -> None:
        option.logprob = self._total(weighed, option.value)
        if option.kind == "copy" and (path := weighed.paths.get(self.spelling.of(option.value)[0])):
            option.signals["closing"] = squashed(path.last) if path.text else math.nan
            with suppress(ValueError):  # the search may have left it unfinished
                option.wrote = (
                    self.spelling.read(path.text.decode(errors="replace"), parameter.node) if path.text else None
                )

    def _note_priors(self, parameter: Parameter, scales: Scales, options: list[Option]) -> Task[None]:
        """A choice that the model makes as readily with no request owes the request nothing."""
        prompt = self._at_value(self.bare, parameter, {})
        if (key := hash(tuple(prompt.tokens))) not in self.priors:
            self.priors[key] = yield from scales.weigh(prompt, 2 * _MARGIN, _FLOOR)
        priors = [self._total(self.priors[key], option.value) for option in options]
        asked, unasked = (np.logaddexp.reduce([UNSEEN, *row]) for row in ([o.logprob for o in options], priors))
        for option, prior in zip(options, priors, strict=True):
            share = min(option.logprob - asked, -1e-4), min(prior - unasked, -1e-4)
            gain = share[0] - math.log(-math.expm1(share[0])) - share[1] + math.log(-math.expm1(share[1]))
            option.signals |= {"owed": squashed(gain), "among_choices": squashed(share[0])}

    def in_two_parts(self, parameter: Parameter, value: Any, before: dict[str, Any]) -> Task[Any]:
        """Small models overlook a format such as "City, State", but they know the second part once the comma stands."""
        if not isinstance(value, str) or "," in value or not english.TWO_PARTS_WORDING.search(parameter.description):
            return value
        first = re.sub(r"[\\^$.*+?()\[\]{}|]", r"\\\g<0>", value)
        node = Schema({"type": "string", "pattern": f"^{first}, [A-Z][A-Za-z ]{{1,24}}$"}).root
        prompt, read = self._at_value(self.opening, parameter, before), partial(self.spelling.read, node=node)
        writer = replace(self.writer, insist=False)
        written = yield from writer.write(prompt, self.spelling.grammar(node), read, lambda _: None)
        if not written or not parameter.allows(written.value):
            return value
        comma = written.generated.text.encode().index(b",")
        logprob = sum(pick.logprob for pick in written.generated.picks if pick.offset > comma)
        return written.value if logprob > 2 * _SURE_VALUE else value

    def _mismatch(self, pattern: Any) -> Violation | None:
        """A regular expression for a quoted text is meant to match some of it."""
        fits = self.mentions.is_matched_by(pattern)
        return Violation((), "matches nothing in the text", pattern) if fits is False else None

    def _own_value(
        self, parameter: Parameter, prompt: Prompt, options: list[Option], stray: float, key: float
    ) -> Task[Option | None]:
        best = max((option.logprob for option in options), default=UNSEEN)
        if parameter.required:
            worthwhile = not parameter.is_scalar or parameter.is_pattern or stray > best - 1
            floor = best - 4 if options and parameter.is_scalar and not parameter.is_pattern else None
        else:
            worthwhile = key > 2 * _SURE_KEY if not parameter.is_scalar else key > _SURE_KEY and stray > _SURE_START
            floor = _SURE_VALUE * (1 if parameter.is_scalar else 3)
        if not worthwhile:
            return None
        schema, grammar = parameter.function.compiled, self.spelling.grammar(parameter.node, parameter.is_pattern)
        read = partial(self.spelling.read, node=parameter.node)
        written = yield from self.writer.write(
            prompt, grammar, read, lambda v: schema.violation({parameter.name: v}, parameter.name), floor
        )
        # A second try takes over the probability of the first, which is ruled out.
        logprob = written.logprob if written else UNSEEN
        if written and parameter.is_pattern and self._mismatch(written.value):

            def check(value: Any) -> Violation | None:
                return schema.violation({parameter.name: value}, parameter.name) or self._mismatch(value)

            retrying = replace(self.writer, insist=False)
            written = (yield from retrying.write(prompt, grammar, read, check)) or written
        self.written += [written] * bool(written)  # type: ignore[list-item]
        if not written or (written.value is None and options):
            return None
        if same := next(
            (o for o in options if self.spelling.of(o.value)[0] == self.spelling.of(written.value)[0]), None
        ):
            same.logprob = max(same.logprob, logprob)
            return None
        if same := next((o for o in options if o.kind == "copy" and _is_miscopied(written.value, o)), None):
            same.logprob, same.wrote = max(same.logprob, logprob), written.value
            return None
        places = self.mentions.places(written.value)
        if not places and (accented := self.mentions.accented(written.value)):
            copy = self.mentions.text[slice(*accented[0])]
            options[:] = [option for option in options if option.value != copy]
            return Option(copy, "copy", list(accented), {}, logprob, wrote=written.value)
        if isinstance(written.value, str) and places:
            known = any(option.kind == "copy" and option.value.lower() == written.value.lower() for option in options)
            return None if known else Option(written.value, "copy", list(places), {}, logprob, wrote=written.value)
        bare, tokens = self._at_value(self.bare, parameter, {}), written.generated.tokens[:12]
        (unasked,) = yield from score([Score(bare.tokens, tokens[:-1] or tokens, keep=bare.keep)])
        size = len(self.vocabulary.text(tokens[:-1] or tokens))
        owed = sum(pick.logprob for pick in written.generated.picks if pick.offset < size) - sum(unasked.logprobs)
        return Option(written.value, "written", [], {"owed": squashed(owed), "cut": written.cut}, logprob)


def _nothing_to_weigh() -> Task[Weighed]:
    yield from ()
    return Weighed(stray=0.0)


def _is_miscopied(written: Any, copy: Option) -> bool:
    """Small models lose count of the backslashes that JSON doubles, and end a quotation with a full stop."""
    if not isinstance(written, str):
        return False
    misescaped = re.sub(r"\\+", "/", written) == re.sub(r"\\+", "/", copy.value) != copy.value
    return misescaped or ("quoted" in copy.signals and written == f"{copy.value}.")


def _neighbours(options: list[Option], parameter: Parameter, mentions: Mentions) -> list[Option]:
    """The likeliest copy with a word more or less. The model is surer of where a value is than of where it ends."""
    copies = [option for option in options if option.kind == "copy"]
    if not copies or not copies[0].places:
        return []
    (start, end), text, known = copies[0].places[0], mentions.text, {option.value.lower() for option in copies}
    wider = re.search(r"\w+ $", text[max(start - 20, 0) : start]), re.match(r" \w+", text[end : end + 20])
    narrower = re.match(r"\w+ ", text[start:end])
    spans = [(start - len(wider[0][0]), end)] if wider[0] else []
    spans += [(start, end + wider[1].end())] if wider[1] else []
    spans += [(start + narrower.end(), end)] if narrower else []
    phrases = [phrase for span in spans if (phrase := text[slice(*span)]).lower() not in known]
    return [
        Option(phrase, "copy", list(places), {"neighbour": 1.0}, copies[0].logprob - 2 * _MARGIN)
        for phrase in phrases
        if (places := mentions.places(phrase)) and parameter.allows(phrase)
    ]
