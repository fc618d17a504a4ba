"""A small model cannot work a date or a conversion out, but it can copy one that follows the words."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ..conversation import Message
from ..mentions.mentions import Mentions
from .options import Option


def glossed(mentions: Mentions, options: Iterable[Option]) -> list[Message]:
    """The conversation, with "tomorrow (2026-03-11)" for "tomorrow"."""
    # A gloss would settle which way "03/04/2026" is read.
    reads_two_ways = len({day.span for day in mentions.days}) < len(mentions.days)
    worked_out = [o for o in options if o.kind == "converted" or (o.kind == "moment" and not reads_two_ways)]
    glosses = {mentions.text[slice(*span)]: str(o.value) for o in reversed(worked_out) for span in o.places}
    phrases = sorted((phrase for phrase, value in glosses.items() if value not in phrase), key=len, reverse=True)
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, phrases)) or '(?!)'})(?!\w)")
    # The date is told only where the model may have to work one out itself.
    request = replace(mentions.request, now=mentions.request.now if mentions.days and not glosses else None)
    return [replace(m, content=pattern.sub(lambda f: f"{f[0]} ({glosses[f[0]]})", m.content)) for m in request.messages]
