"""Safetensors to GGUF without torch, for Llama-shaped, Qwen3, Granite, BERT and RoBERTa models."""

import json
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from ..engine.model import ADAPTED, ADAPTED_FORMAT
from ..engine.quantising import MIXED, quantise
from ..errors import ModelError
from ..storage.files import replacing
from . import granite, roberta
from .adapters import DOWN, UP, with_adapter
from .tensors import Tensor, read_file, read_tensors
from .tokenizer import write_tokenizer

_ARCHITECTURES = {name: gguf.MODEL_ARCH[name.upper()] for name in ("llama", "qwen3", "granite", "bert")}
_INTERLEAVED = ("llama", "granite")
# The gguf package cannot write these.
_BY_LLAMA = ("Q6_K", MIXED)


def convert(
    folder: Path,
    target: Path,
    name: str,
    quantisation: str | None = None,
    metadata: dict[str, str] | None = None,
    adapter: Path | None = None,
) -> None:
    """By default Q8_0, but F16 for embedders, which are small and run faster so."""
    try:
        config = roberta.plain_config(granite.plain_config(json.loads((folder / "config.json").read_bytes())))
        if config.get("model_type") not in _ARCHITECTURES:
            supported = ", ".join(_ARCHITECTURES)
            raise ModelError(f"{name}: only {supported} models can be converted, not {config.get('model_type')}")
        quantisation = quantisation or ("F16" if config["model_type"] == "bert" else "Q8_0")
        tensors = roberta.plain_tensors(granite.plain_tensors(with_adapter(read_tensors(folder), adapter)), config)
        metadata = (metadata or {}) | ({ADAPTED: ADAPTED_FORMAT} if adapter else {})
        with replacing(target) as partial:
            if quantisation in _BY_LLAMA:
                with tempfile.TemporaryDirectory(dir=partial.parent, prefix=".convert") as scratch:
                    _write(Path(scratch, "whole.gguf"), config, folder, tensors, name, "F16", metadata)
                    quantise(Path(scratch, "whole.gguf"), partial, quantisation)
            else:
                _write(partial, config, folder, tensors, name, quantisation, metadata)
    except (OSError, KeyError, ValueError) as error:
        raise ModelError(f"{folder}: cannot be converted: {type(error).__name__}: {error}") from error


def write_negated(adapter: Path, target: Path, metadata: Callable[[str], str]) -> None:
    """A LoRA for llama.cpp that takes the adapter out of a GGUF, whose `metadata` this is."""
    family, pairs = metadata("general.architecture"), dict(read_file(adapter))
    names = gguf.get_tensor_name_map(_ARCHITECTURES[family], int(metadata(f"{family}.block_count")))
    writer = gguf.GGUFWriter(target, family)
    writer.add_type("adapter")
    writer.add_string(gguf.Keys.Adapter.TYPE, "lora")
    for changed in (name.removesuffix(UP) for name in pairs if name.endswith(UP)):
        for original, up in granite.plain_tensors([(changed, -pairs[changed + UP])]):
            name = str(names.get_name(original, try_suffixes=(".weight",)))
            if _is_interleaved(family, name):
                up = _interleaved(up, int(metadata(f"{family}.attention.head_count{'' if '_q.' in name else '_kv'}")))
            writer.add_tensor(f"{name}.lora_a", pairs[changed + DOWN])
            writer.add_tensor(f"{name}.lora_b", up)
    _finish(writer)


def _write(
    target: Path,
    config: dict[str, Any],
    folder: Path,
    tensors: Iterable[Tensor],
    name: str,
    quantisation: str,
    metadata: dict[str, str],
) -> None:
    writer = gguf.GGUFWriter(target, config["model_type"])
    writer.add_name(name)
    for key, value in metadata.items():
        writer.add_string(key, value)
    _write_shape(writer, config, folder)
    write_tokenizer(writer, folder, config["vocab_size"])
    _write_tensors(writer, config, folder, tensors, gguf.GGMLQuantizationType[quantisation])
    _finish(writer)


def _finish(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _write_shape(writer: gguf.GGUFWriter, config: dict[str, Any], folder: Path) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    if config["model_type"] == "bert":
        pooling = folder / "1_Pooling" / "config.json"
        first_token = pooling.exists() and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
        writer.add_pooling_type(gguf.PoolingType.CLS if first_token else gguf.PoolingType.MEAN)
        writer.add_layer_norm_eps(config["layer_norm_eps"])
        writer.add_causal_attention(False)
        writer.add_token_type_count(config["type_vocab_size"])
        return
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    if rope.get("rope_type", rope.get("type", "default")) != "default":
        raise ModelError(f"{folder}: scaled RoPE cannot be converted here; use a GGUF of the model")
    head = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(head)
    writer.add_value_length(head)
    writer.add_rope_dimension_count(head)
    writer.add_rope_freq_base(rope.get("rope_theta") or config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])
    if config["model_type"] == "granite":
        granite.write_scales(writer, config)


def _is_interleaved(family: str, tensor: str) -> bool:
    return family in _INTERLEAVED and (".attn_q." in tensor or ".attn_k." in tensor)


def _interleaved(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """llama.cpp's Llama rotates neighbouring rows, where Hugging Face rotates the two halves of a head."""
    return weights.reshape(heads, 2, -1, *weights.shape[1:]).swapaxes(1, 2).reshape(weights.shape)


def _write_tensors(
    writer: gguf.GGUFWriter,
    config: dict[str, Any],
    folder: Path,
    tensors: Iterable[Tensor],
    wanted: gguf.GGMLQuantizationType,
) -> None:
    names = gguf.get_tensor_name_map(_ARCHITECTURES[config["model_type"]], config["num_hidden_layers"])
    for original, weights in tensors:
        if original.startswith(("pooler.", "cls.")) or original.endswith(("position_ids", "inv_freq")):
            continue
        name = names.get_name(original.removeprefix("bert."), try_suffixes=(".weight", ".bias"))
        if name is None:
            raise ModelError(f"{folder}: the tensor {original} has no place in a GGUF")
        if name == "output.weight" and config.get("tie_word_embeddings"):
            continue
        if _is_interleaved(config["model_type"], name):
            weights = _interleaved(weights, config["num_attention_heads" if "_q." in name else "num_key_value_heads"])
        if weights.ndim == 1 or name.startswith(("position_embd", "token_types")) or weights.shape[1] % 32:
            writer.add_tensor(name, weights)
            continue
        # Four bits hurt most in the vocabulary's rows.
        coarse_rows = wanted.name == "Q4_0" and name in ("token_embd.weight", "output.weight")
        kind = gguf.GGMLQuantizationType.Q8_0 if coarse_rows else wanted
        writer.add_tensor(name, gguf.quantize(weights, kind), raw_dtype=kind)
