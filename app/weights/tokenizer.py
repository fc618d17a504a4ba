"""Writes a Hugging Face tokenizer into a GGUF."""

import base64
import json
from pathlib import Path
from typing import Any

from gguf import GGUFWriter, TokenType

from ..errors import ModelError


def _pre_tokenizer(tokenizer: dict[str, Any], folder: Path) -> str:
    """llama.cpp knows splitting rules by name, and a wrong one splits differently in silence."""
    description = json.dumps(tokenizer["pre_tokenizer"])
    if '"Digits"' in description:
        return "smollm"
    if r"\\p{N}{1,3}" in description:
        return "llama-bpe" if tokenizer["model"].get("ignore_merges") else "dbrx"
    if r"|\\p{N}|" in description:
        return "qwen2"
    if tokenizer["pre_tokenizer"] and tokenizer["pre_tokenizer"]["type"] == "ByteLevel":
        return "gpt-2"
    raise ModelError(f"{folder}: this tokenizer cannot be converted here; use a GGUF of the model")


def write_tokenizer(writer: GGUFWriter, folder: Path, rows: int) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    settings = json.loads((folder / "tokenizer_config.json").read_bytes())
    model = tokenizer["model"]
    kind = model.get("type", "WordPiece")
    ids = {entry[0]: i for i, entry in enumerate(model["vocab"])} if kind == "Unigram" else dict(model["vocab"])
    tokens, types = [f"[PAD{index}]" for index in range(rows)], [TokenType.UNUSED] * rows
    for text, index in ids.items():
        if kind == "WordPiece":
            text = text.removeprefix("##") if text.startswith("##") else f"\u2581{text}"
        tokens[index], types[index] = text, TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        control = added["special"] or added["content"].startswith("<|")
        tokens[added["id"]] = added["content"]
        types[added["id"]] = TokenType.CONTROL if control else TokenType.USER_DEFINED
        ids[added["content"]] = added["id"]

    def special(*keys: str) -> int:
        value = next(settings[key] for key in (*keys, "eos_token") if settings.get(key))
        return int(ids[value["content"] if isinstance(value, dict) else value])

    if kind == "BPE":
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(_pre_tokenizer(tokenizer, folder))
        writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in model["merges"]])
        is_framed = (tokenizer.get("post_processor") or {}).get("type") == "RobertaProcessing"
        writer.add_add_bos_token(is_framed)
        writer.add_add_eos_token(is_framed)
        template = folder / "chat_template.jinja"
        if chat := (template.read_text("utf-8") if template.exists() else settings.get("chat_template")):
            writer.add_chat_template(chat)
    else:
        writer.add_tokenizer_model("t5" if kind == "Unigram" else "bert")
        writer.add_unk_token_id(special("unk_token"))
        writer.add_sep_token_id(special("sep_token"))
        writer.add_add_bos_token(True)
        writer.add_add_eos_token(True)
    if kind == "Unigram":
        writer.add_token_scores([score for _, score in model["vocab"]] + [-1e4] * (rows - len(model["vocab"])))
        writer.add_precompiled_charsmap(base64.b64decode(tokenizer["normalizer"]["precompiled_charsmap"]))
        writer.add_add_space_prefix(True)
        writer.add_remove_extra_whitespaces(True)
    if kind == "WordPiece" and not settings.get("do_lower_case", True):
        raise ModelError(f"{folder}: cased WordPiece models cannot be converted here; use a GGUF of the model")
    writer.add_bos_token_id(special("bos_token", "cls_token"))
    writer.add_eos_token_id(special("eos_token", "sep_token"))
    writer.add_token_list(tokens)
    writer.add_token_types(types)
