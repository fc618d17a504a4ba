"""A model that writes what it is told to, under the real engine, grammar and pipeline."""

import json
import re
from types import SimpleNamespace

import gguf
import numpy as np
from byte_engine import byte_spellings

from gramcall.engine.context import Work
from gramcall.engine.model import Model

SPECIAL = ["<|im_end|>", "<|im_start|>", "<tool_call>", "</tool_call>"]
TEMPLATE = (
    "{% if tools %}<|im_start|>system\n{% for tool in tools %}{{ tool | tojson }}\n{% endfor %}<|im_end|>\n{% endif %}"
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}"
    '{% for call in message.tool_calls %}<tool_call>\n{"name": "{{ call.function.name }}", "arguments": '
    "{{ call.function.arguments | tojson }}}\n</tool_call>{% endfor %}<|im_end|>\n{% endfor %}<|im_start|>assistant\n\n"
)
SURE = 24.0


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


def _ways_on(start, arguments, written, first=True):
    """The texts that go on from `written`, with the keys in whatever order they are asked for."""
    if not arguments:
        yield start + b"}}\n</tool_call>"
    for key, value in arguments.items():
        pair = start + b", " * (not first) + json.dumps({key: value}, ensure_ascii=False)[1:-1].encode()
        if written.lower().startswith(pair.lower()):
            yield from _ways_on(written[: len(pair)], {k: v for k, v in arguments.items() if k != key}, written, False)
        else:
            yield pair


class Script:
    """`answers` maps a part of a prompt to a list of calls, or to words. After any other prompt it has no idea."""

    def __init__(self):
        self.answers, self.prompts = {}, set()

    def says(self, text, *calls):
        self.answers = {text: calls[0] if isinstance(calls[0], str) else list(calls)} | {
            key: answer for key, answer in self.answers.items() if key != text
        }

    def upcoming(self, text):
        prompt, _, turn = text.rpartition(b"<|im_start|>assistant\n")
        self.prompts.add(prompt.decode(errors="replace"))
        # The pipeline puts what it has worked out in brackets after the words.
        said = prompt.partition(b"<|im_start|>user\n")[2]
        views = (said, re.sub(rb" \([\d:./TZ -]+\)", b"", said))
        answer = next((a for key, a in self.answers.items() if any(key.encode() in view for view in views)), None)
        if not isinstance(answer, list):
            texts = [answer.encode() + b"<|im_end|>"] if answer else []
            return {whole[len(turn) :] for whole in texts if whole.startswith(turn)}
        *done, turn = turn.split(b"</tool_call>")
        texts = [b"<|im_end|>"] * (len(done) >= len(answer))
        for name, arguments in answer[len(done) :][:1]:
            start = b"\n" * bool(done) + f'<tool_call>\n{{"name": "{name}", "arguments": {{'.encode()
            texts += _ways_on(start, arguments, turn)
        return {whole[len(turn) :] for whole in texts if whole.startswith(turn) and whole != turn}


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
        logits = np.zeros(vocabulary.size, np.float32)
        for text in self.script.upcoming(vocabulary.text(row.held[: row.end])):
            whole = [token for token in range(256, vocabulary.size) if text.startswith(vocabulary.piece(token))]
            logits[whole[0] if whole else text[0]] = SURE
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
