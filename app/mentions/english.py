"""English words that the project looks for. Those of numbers, dates and units come from `languages`."""

import re
import string
import unicodedata


def _any_case(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.ASCII)


# Numbers
HIGHEST = _any_case(r"\b(?:max|maximum|highest|full|fully|all the way(?! down))\b")
LOWEST = _any_case(r"\b(?:min|minimum|lowest|all the way down)\b")
NOTHING = _any_case(r"\b(?:off|shut|mute|none)\b")
RANGE = _any_case(r"(?<![\d.])(\d{1,9})(?: to | and | ?- ?)(\d{1,9})\b")

# Dates and times
DATE_WORDING = _any_case(r"\b(?:date|day|deadline|due)\b")
_FIELD = r"(dd|day|mm|month|y{2,4}|year)"
DATE_LAYOUT = _any_case(rf"\b{_FIELD}([-/.]){_FIELD}(?:\2{_FIELD})?\b")
TIME_LAYOUT = _any_case(r"([ T]?)hh:mm(:ss)?|24.hour")
IN_UTC = re.compile(r"(?i:\butc\b)(?! offset|[-+])")
# Words in the name of a parameter for one end of a range.
RANGE_STARTS = frozenset({"start", "starts", "from", "since", "after", "begin", "first", "min"})
RANGE_ENDS = frozenset({"end", "ends", "to", "until", "through", "before", "last", "max", "out", "checkout"})

# What a parameter asks for
REGEX_WORDING = _any_case(r"regex|regular expr")
PATTERN_WORDING = _any_case(rf"{REGEX_WORDING.pattern}|^pattern\b")
FORMAT_WORDING = _any_case(
    r"\b(?:format|form|code|symbol|abbreviat\w+|iso|notation|language|currency|country|unit|timezone)s?\b"
)
PROSE_WORDING = _any_case(r"\b(?:body|message|content|query|summary|subject|command|prompt|expression|formula)s?\b")
# A description that gives an example, quotes a value, or shows a layout such as <team>/<name> or YYYY-MM.
SHOWN_FORMAT = re.compile(r"""(?i:\b(?:e\.g|examples?|such as|one of)\b)|(?<!\w)['"`<]\w|\w/\w|\b(?:YYYY|HH)\b""")
IDENTIFIERS = frozenset({"id", "email", "url", "path"})
# Punctuation by its Unicode name: "a plus sign", "commas".
SYMBOLS = {unicodedata.name(symbol).lower(): symbol for symbol in string.punctuation}
SYMBOL = _any_case(rf"\b({'|'.join(SYMBOLS)})s?\b")

# What a request does
ARTICLES = frozenset({"a", "an", "the", "my", "our", "your", "this", "that", "some"})
PREPOSITIONS = frozenset({"at", "by", "for", "from", "in", "into", "near", "of", "on", "to", "with", "about"})
NEGATION = _any_case(r"\b(?:no|not|non|without|never|off|false|exclud\w+|disabl\w+)\b|n['’]t")
FORBIDDING = _any_case(
    r"\b(?:(?:do not|don['’]?t|never|no need to|(?:must|should) ?n[o'’]t)"
    r"(?: (?:want|need|wish|you|to|ever|please))*) (?!forget|let me)([^,.;!?\n]{1,80})"
)
CORRECTION = _any_case(
    r"[ ,.…—-]{1,4}(?:no,? wait|wait,? no|no,|i mean|or rather|sorry,|actually|make that|scratch that)"
)
REJECTION = _any_case(r"\b(?:not|instead of|rather than) (?:the |to |in |for )?$")
QUESTION = _any_case(r"(?:^|[.!?,] )(?:what|why|how|when|who|which|did|does|is|are|was|should i|can i|if)\b(?! about)")
# Verbs that make a function one that changes something, which a question does not ask for.
_CHANGING = (
    "book buy cancel close create delete disable drop enable lock open order pay post refund remove reserve restart "
    "schedule send set start stop switch transfer turn unlock update"
)
CHANGING = frozenset(_CHANGING.split())
CLAUSE_END = re.compile(
    r"(?<![A-Z]\.)(?<!\b[A-Z][a-z]\.)(?<=[.?!;])\s|\n|, (?=(?:what|who|how|which|when|where)\b)"
    r"|, (?=also )|(?<!\band),? (?=(?:and then|and also|as well as|followed by|then|and) (?:\S*[^\s.?!;] ){2}\S)"
)
SEVERAL = _any_case(r"[,;&\n]|[.?!] \S|\b(?:and|also|then|plus|both|each|as well)\b")
JOINER = _any_case(r"^(?:(?:and|then|also)\b,? ?)+")
GIVING_UP = _any_case(r"\b(?:sorry|apolog\w+|give up|unable to|as an ai|i (?:can ?not|can't|don't have|do not have))\b")


def _listed(parts: list[str], joiner: str) -> str:
    return f" {joiner} ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


# How `question` begins.
OUR_QUESTION = re.compile(r"(?:What is the|What are the|How many) ")
CALLING_OFF = _any_case(r"^\W*(?:no\W+)?(?:never ?mind|forget (?:it|that)|cancel(?: that| it)?|stop|no thanks)\W*$")


def question(missing: dict[str, list[object]], counted: bool = False) -> str:
    """Asks for each of these, naming its choices where they are few. `counted`: they are numbers."""
    if counted and len(missing) == 1 and re.fullmatch(r"\w*[^su]s", name := next(iter(missing))):
        return f"How many {name}?"
    parts = []
    for name, choices in missing.items():
        words = [str(choice).lower() if isinstance(choice, bool) else str(choice) for choice in choices[:7]]
        parts.append(f"the {name} ({_listed(words, 'or')})" if 1 < len(words) <= 6 else f"the {name}")
    return f"What {'is' if len(parts) == 1 else 'are'} {_listed(parts, 'and')}?"


# One address. Not "name or email address", nor several in one text.
EMAIL_WORDING = re.compile(r"(?is)^(?!.*\b(?:or|separated|part|partial|pattern)\b)(?:email$|.*\be-?mail address\b)")
