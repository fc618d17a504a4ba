"""Text to tokens and back, keeping users' text from becoming special tokens."""

import ctypes
from typing import Any

import llama_cpp as llama

from ..conversation import valid_text

# Marks a cut between two tokens. A lone surrogate, so that no valid text holds it.
SEAM = "\ud800"
_SPECIAL = llama.LLAMA_TOKEN_ATTR_CONTROL | llama.LLAMA_TOKEN_ATTR_USER_DEFINED | llama.LLAMA_TOKEN_ATTR_UNKNOWN


class Vocabulary:
    def __init__(self, handle: Any, ordinary: int = 0) -> None:
        self.handle = handle
        self.size: int = llama.llama_vocab_n_tokens(handle)
        # Tokens past these take no share of the probability unless a job asks for them.
        self.ordinary = ordinary or self.size
        self.start: int = llama.llama_vocab_bos(handle)
        self.end: int = llama.llama_vocab_eos(handle)
        # Special tokens that are part of how the model writes a value, such as FunctionGemma's quotation mark.
        self.writable: frozenset[int] = frozenset()
        self._pieces: dict[int, bytes] = {}
        self._special: dict[int, bool] = {}
        # SentencePiece puts a space before every text, which a fragment must not get.
        newline = self.tokenize("\n")
        self._lead = newline if self.text(newline) != b"\n" else []

    def tokenize(self, text: str, *, special: bool = False, framed: bool = False) -> list[int]:
        data = text.encode()
        tokens = (llama.llama_token * (len(data) + 8))()
        count = llama.llama_tokenize(self.handle, data, len(data), tokens, len(tokens), framed, special)
        if count < 0:  # normalising made the text longer
            tokens = (llama.llama_token * -count)()
            count = llama.llama_tokenize(self.handle, data, len(data), tokens, len(tokens), framed, special)
        return list(tokens[:count])

    def piece(self, token: int) -> bytes:
        if token not in self._pieces:
            if not 0 <= token < self.size:  # llama.cpp would abort
                raise ValueError(f"token {token} is outside the vocabulary of {self.size}")
            size = abs(llama.llama_token_to_piece(self.handle, token, None, 0, 0, True))
            buffer = ctypes.create_string_buffer(size)
            llama.llama_token_to_piece(self.handle, token, buffer, size, 0, True)
            self._pieces[token] = buffer.raw
        return self._pieces[token]

    def text(self, tokens: list[int]) -> bytes:
        return b"".join(map(self.piece, tokens))

    def is_special(self, token: int) -> bool:
        if token not in self._special:
            marked = llama.llama_vocab_get_attr(self.handle, token) & _SPECIAL
            self._special[token] = bool(marked and self.piece(token).strip()) or not self.piece(token)
        return self._special[token]

    def is_reserved(self, token: int) -> bool:
        return self.is_special(token) and token not in self.writable

    def is_end(self, token: int) -> bool:
        return bool(llama.llama_vocab_is_eog(self.handle, token))

    def defuse(self, text: str, spared: frozenset[int] = frozenset()) -> str:
        """Cut each special token's spelling with a seam, so that `encode` reads it as plain text."""
        text = valid_text(text)
        for token in filter(self.is_special, set(self.tokenize(text, special=True)) - spared):
            spelling = self.piece(token).decode(errors="ignore")
            text = text.replace(spelling, spelling[:1] + SEAM + spelling[1:]) if spelling else text
        return text

    def encode(self, text: str) -> list[int]:
        """A prompt, in which users' text has been defused."""
        first, *rest = text.split(SEAM)
        tokens = self.tokenize(first, special=True)
        for part in rest:
            tokens += self._continuation(part)
        if llama.llama_vocab_get_add_bos(self.handle) and tokens[:1] != [self.start]:
            tokens.insert(0, self.start)
        return tokens

    def encode_plain(self, text: str) -> list[int]:
        """Text that continues a sequence, with no special tokens but the writable ones."""
        return [token for part in self.defuse(text, self.writable).split(SEAM) for token in self._continuation(part)]

    def _continuation(self, text: str) -> list[int]:
        if self._lead and (tokens := self.tokenize("\n" + text, special=True))[: len(self._lead)] == self._lead:
            return tokens[len(self._lead) :]
        return self.tokenize(text, special=True)
