"""Tiny GGUFs with random weights, over a vocabulary of bytes."""

import gguf
import numpy as np
from byte_engine import byte_spellings
from scripted import TEMPLATE

WIDTH, HEADS, LAYERS, WINDOW = 64, 2, 4, 16
SPECIAL = ["<|im_end|>", "<|im_start|>", "<tool_call>", "</tool_call>", "<escape>", "<|tool_call_start|>"]


def write_model(path, architecture, template=TEMPLATE):
    """`lfm2` is a hybrid, and `gemma3` has a sliding window."""
    writer, random, hybrid = gguf.GGUFWriter(path, architecture), np.random.default_rng(0), architecture == "lfm2"
    writer.add_block_count(LAYERS)
    writer.add_context_length(8192)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv([HEADS * (layer % 2) for layer in range(LAYERS)] if hybrid else HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_shortconv_l_cache(3) if hybrid else writer.add_sliding_window(WINDOW)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list([*byte_spellings(), *SPECIAL, "ab"])
    kinds = gguf.TokenType
    writer.add_token_types([kinds.NORMAL] * 256 + [kinds.CONTROL] * len(SPECIAL) + [kinds.NORMAL])
    writer.add_token_merges(["a b"])
    writer.add_bos_token_id(256)
    writer.add_eos_token_id(256)
    writer.add_chat_template(template)

    def add(name, *shape, scale=0.1):
        weights = random.normal(0, scale, shape) if len(shape) > 1 else np.ones(shape)
        writer.add_tensor(f"{name}.weight", weights.astype(np.float32))

    add("token_embd", 257 + len(SPECIAL), WIDTH)
    add("token_embd_norm" if hybrid else "output_norm", WIDTH)
    for layer in range(LAYERS):
        norms = ["attn_norm", "ffn_norm", *["post_attention_norm", "post_ffw_norm"] * (not hybrid)]
        squares = ["ffn_gate", "ffn_up", "ffn_down"]
        if hybrid and layer % 2 == 0:
            add(f"blk.{layer}.shortconv.conv", WIDTH, 3, scale=0.5)
            add(f"blk.{layer}.shortconv.in_proj", 3 * WIDTH, WIDTH)
            squares.append("shortconv.out_proj")
        else:
            squares += ["attn_q", "attn_k", "attn_v", "attn_output"]
            for name in ("attn_q_norm", "attn_k_norm"):
                add(f"blk.{layer}.{name}", WIDTH // HEADS)
        for name in norms + squares:
            add(f"blk.{layer}.{name}", *[WIDTH] * (1 + (name in squares)))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
