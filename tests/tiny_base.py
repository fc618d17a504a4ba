"""Safetensors of a tiny model with random weights."""

import torch
import transformers
from byte_engine import byte_spellings
from support import save

TEMPLATE = "{% for m in messages %}{{ m.content }}|{% endfor %}"


def tiny_base(folder, family):
    torch.manual_seed(0)
    shape = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "head_dim": 32, "vocab_size": 258}
    shape |= {"num_attention_heads": 2, "num_key_value_heads": 1, "tie_word_embeddings": family == "llama"}
    config = transformers.AutoConfig.for_model(family, **shape, initializer_range=0.1)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    vocabulary = {spelling: number for number, spelling in enumerate([*byte_spellings(), "zq"])}
    end = {"id": 257, "content": "<|endoftext|>", "special": True}
    model = {"type": "BPE", "vocab": vocabulary, "merges": ["z q"]}
    save(folder / "tokenizer.json", {"model": model, "added_tokens": [end], "pre_tokenizer": {"type": "ByteLevel"}})
    save(folder / "tokenizer_config.json", {"eos_token": end["content"], "chat_template": TEMPLATE})
    return str(folder)
