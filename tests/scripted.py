"""A model that writes what it is told to, under the real engine, grammar and pipeline."""

import json
import math
import re
from collections import Counter
from functools import partial
from types import SimpleNamespace

import gguf
import numpy as np
from byte_engine import byte_spellings

from gramcall.calling import runtime
from gramcall.dialects.prompts import DECLINE
from gramcall.engine import engine
from gramcall.engine.context import Work
from gramcall.engine.model import Model
from gramcall.ranking.profile import Profile, tuned_profile
from gramcall.search.search import Trust

SPECIAL = ["<|im_end|>", "<|im_start|>", "<tool_call>", "</tool_call>"]
TEMPLATE = (
    "{% if tools %}<|im_start|>system\n{% for tool in tools %}{{ tool | tojson }}\n{% endfor %}<|im_end|>\n{% endif %}"
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}"
    '{% for call in message.tool_calls %}<tool_call>\n{"name": "{{ call.function.name }}", "arguments": '
    "{{ call.function.arguments | tojson }}}\n</tool_call>{% endfor %}<|im_end|>\n{% endfor %}<|im_start|>assistant\n\n"
)
THOUGHT = "Let me see."
# The logit of a token that it is sure of. One that it does not think of has 0.
SURE = 24.0
# How much it wants to end a call that is not in its script: just enough not to run on.
_FAINTLY = math.exp(3 - SURE)
# In place of fitted weights: the model's choice of a name decides, and an argument is kept unless it is empty or the
# grammar had to overrule the model in it.
_TRUST = {"decline_logprob": 5, "name_logprob": 5, "required": 6, "optional": 6, "argument_count": 0}
TRUSTING = Profile({**tuned_profile(1.0).weights, **_TRUST, "overruled": 4, "empty": -12})


def write_vocabulary(path, template=TEMPLATE):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list([*byte_spellings(), *SPECIAL, '",', '"}'])
    kinds = gguf.TokenType
    writer.add_token_types([kinds.NORMAL] * 256 + [kinds.CONTROL] * 2 + [kinds.USER_DEFINED] * 2 + [kinds.NORMAL] * 2)
    writer.add_token_merges(['" ,', '" }'])
    writer.add_bos_token_id(256)
    writer.add_eos_token_id(256)
    writer.add_chat_template(template)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path


def load_vocabulary(path, _=0):
    model = Model(path, vocabulary_only=True)
    model.trained_context = 1 << 16
    metadata = model.metadata
    template = gguf.GGUFReader(path).fields["tokenizer.chat_template"].contents()
    model.metadata = lambda key: template if key == "tokenizer.chat_template" else metadata(key)
    return model


def _rest(whole, written):
    """In any case of letters, as a real model would go on."""
    return whole[len(written) :] if whole.lower().startswith(written.lower()) else None


def _head(name):
    return f'<tool_call>\n{{"name": {json.dumps(name, ensure_ascii=False)}, "arguments": '.encode()


def _rest_of_call(name, arguments, turn, settled=b"{"):
    """The call has the `settled` members, and then its other own, in whatever order the grammar asks for them."""
    try:
        taken = json.loads(settled + b"}")
    except ValueError:
        return None
    written = turn[len(_head(name)) :]
    before = {key: written.partition(json.dumps(key, ensure_ascii=False).encode() + b":")[0] for key in arguments}
    left = sorted((key for key in arguments if key not in taken), key=lambda key: len(before[key]))
    members = json.dumps({key: arguments[key] for key in left}, ensure_ascii=False)[1:].encode()
    return _rest(_head(name) + settled + (b", " if taken and left else b"") + members + b"}\n</tool_call>", turn)


def _recovery(name, arguments, turn):
    """Where it was made to write something else, it ends that value as soon as it can, and goes on."""
    written = turn.removeprefix(_head(name))
    ways = [written[: mark.start()] for mark in re.finditer(rb"[,}]", written)]
    ways += [written + ending for ending in (b"", b'"', b"]", b'"]')]
    ways.append(written.rpartition(b'":')[0] + b'": null')
    return next(filter(None, (_rest_of_call(name, arguments, turn, settled) for settled in ways)), None)


def _calls_left(answer, done):
    """After its last call, and in place of words, it declines."""
    left = [] if isinstance(answer, str) else list(answer)
    for text in done:
        left = _without_first(left, lambda call, text=text: text.lstrip().startswith(_head(call[0])))
    return left or [(DECLINE, {})]


def _without_first(items, matches):
    place = next((place for place, item in enumerate(items) if matches(item)), len(items))
    return items[:place] + items[place + 1 :]


class Script:
    """What the model answers to a prompt that holds a text. After any other, it declines or has no idea."""

    def __init__(self):
        self.answers, self.prompts, self.profile = {}, set(), TRUSTING
        # A profile that trusts the model needs its word even where retrieval has a clear favourite.
        self.is_always_asked = True

    def says(self, text, *calls):
        """Calls as (name, arguments), or words. Of several texts in one prompt, the latest given counts."""
        self.wavers(text, (1.0, *calls))

    def wavers(self, text, *answers):
        """Each answer is its probability, and then what `says` takes."""
        given = [(share, calls[0] if isinstance(calls[0], str) else calls) for share, *calls in answers]
        self.answers = {text: given} | {key: answer for key, answer in self.answers.items() if key != text}

    def upcoming(self, text):
        """The texts that it would go on with, each with its probability."""
        prompt, _, turn = text.rpartition(b"<|im_start|>assistant\n")
        self.prompts.add(prompt.decode(errors="replace"))
        if turn.startswith(b"<think>") and b"</think>" not in turn:
            return {_rest(f"<think>\n{THOUGHT}\n</think>".encode(), turn): 1.0}
        *done, turn = turn.rpartition(b"</think>\n\n")[2].split(b"</tool_call>")
        answers, wishes = self._answers_to(prompt), Counter()
        for share, answer in answers:
            if isinstance(answer, str) and not turn.startswith(b"<tool_call>"):
                wishes[_rest(answer.encode() + b"<|im_end|>", turn)] += share
            elif done and not turn and len(done) >= len(answer):
                wishes[b"<|im_end|>"] += share
            else:
                begun = turn or not done
                rests = (_rest_of_call(*call, turn.removeprefix(b"\n")) for call in _calls_left(answer, done))
                wishes[next(filter(None, rests), None) if begun else b"\n"] += share
        wishes = {rest: share for rest, share in wishes.items() if rest}
        return wishes or self._off_script(answers, done, turn.removeprefix(b"\n"))

    def _answers_to(self, prompt):
        # The list of functions is left out, and so is what the pipeline has worked out and put in brackets.
        said = re.sub(rb'(?m)^\{"type": "function".*', b"", prompt)
        views = (said, re.sub(rb" \([\d:./+TZ -]+\)", b"", said))
        return next((a for key, a in self.answers.items() if any(key.encode() in view for view in views)), [])

    def _off_script(self, answers, done, turn):
        if not turn.startswith(b"<tool_call>"):
            return {}
        if not (named := re.match(rb'<tool_call>\n\{"name": (".*?"), "arguments": \{', turn)):
            return {rest: 1.0} if not answers and (rest := _rest_of_call(DECLINE, {}, turn)) else {}
        name = json.loads(named[1])
        own = [arguments for _, answer in answers for called, arguments in _calls_left(answer, done) if called == name]
        rest = _recovery(name, own[0] if own else {}, turn)
        return {rest: 1.0 if own else _FAINTLY} if rest else {}


def install(script, put=setattr):
    """From now on, every model is this script."""
    asks = Trust.asks
    put(engine, "Model", load_vocabulary)
    put(engine, "Context", partial(ScriptedContext, script))
    put(runtime, "profile_of", lambda _: script.profile)
    put(Trust, "asks", lambda trust, scores: script.is_always_asked or asks(trust, scores))


class ScriptedContext:
    has_cache = True

    def __init__(self, script, model, size, _, sequences, batch):
        self.script, self.model, self.size, self.sequences, self.batch_size = script, model, size, sequences, batch
        self.work, self._held, self._rows = Work(), {}, []

    def decode(self, pieces):
        self._rows = []
        for piece in pieces:
            held = self._held[piece.sequence] = self._held.get(piece.sequence, [])[: piece.start] + piece.tokens
            self._rows += [SimpleNamespace(held=held, end=piece.start + n + 1) for n in range(len(piece.tokens))]
        self.work.tokens += len(self._rows)
        return True

    def logits(self, index):
        vocabulary, row = self.model.vocabulary, self._rows[index]
        logits, shares = np.zeros(vocabulary.size, np.float32), Counter()
        for text, share in self.script.upcoming(vocabulary.text(row.held[: row.end])).items():
            whole = [token for token in range(256, vocabulary.size) if text.startswith(vocabulary.piece(token))]
            shares[whole[0] if whole else text[0]] += share
        logits[list(shares)] = SURE + np.log(list(shares.values()))
        return logits

    def forget(self, sequence, start=0):
        self._held[sequence] = self._held.get(sequence, [])[:start]

    def forget_all(self):
        self._held = {}

    def share(self, source, target, _, end):
        self._held[target] = self._held.get(source, [])[:end]

    def save(self, _):
        return memoryview(b"")

    def restore(self, *_):
        return False
