"""llama.cpp's own grammar engine over a vocabulary of single bytes, to judge grammars without weights."""

import json

import gguf
import numpy as np

from gramcall.engine.judge import Judge
from gramcall.engine.model import Model

END = 256
_CLOSERS = [*b'"]}', END]


def byte_spellings():
    """Byte-level BPE spells each byte as a printable character."""
    plain = [*range(33, 127), *range(161, 173), *range(174, 256)]
    moved = [byte for byte in range(256) if byte not in plain]
    return [chr(byte if byte in plain else 256 + moved.index(byte)) for byte in range(256)]


class ByteEngine:
    def __init__(self, folder):
        writer = gguf.GGUFWriter(folder / "bytes.gguf", "llama")
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre("gpt-2")
        writer.add_token_list([*byte_spellings(), "<|endoftext|>"])
        writer.add_token_types([gguf.TokenType.NORMAL] * END + [gguf.TokenType.CONTROL])
        writer.add_token_merges(["a b"])
        writer.add_bos_token_id(END)
        writer.add_eos_token_id(END)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.close()
        self.model = Model(folder / "bytes.gguf", vocabulary_only=True)

    def load(self, grammar):
        return Judge.parse(grammar.text, self.model.vocabulary)

    def accepts(self, grammar, value):
        return self.accepts_text(grammar, json.dumps(value, ensure_ascii=False))

    def accepts_text(self, grammar, text):
        judge = self.load(grammar)
        return all(judge.accept(byte) for byte in text.encode()) and judge.complete

    def walk(self, grammar, random, longest=3000):
        """A random text of the grammar, or None if it grew too long. It is ASCII wherever that fits."""
        judge, output = self.load(grammar), bytearray()
        while len(output) < longest:
            allowed = np.flatnonzero(judge.allowed(np.arange(END + 1))).tolist()
            assert allowed, f"a dead end after {output!r}"
            closers = [token for token in allowed if token in _CLOSERS]
            plain = [token for token in allowed if token < 128 or token == END]
            token = random.choice(closers if closers and random.random() < 0.3 else plain or allowed[-1:])
            if token == END:
                return output.decode()
            assert judge.accept(token)
            output.append(token)
        return None
