"""Writing the embedded seat's default model as an 8-bit GGUF file, the format that llama.cpp reads."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ramet.seats.embedded.checkpoint import Checkpoint
from ramet.seats.embedded.weights import Weights

_ALIGNMENT = _BLOCK = 32
_F32, _Q8_0 = 0, 8
_KINDS = {int: (5, "<i"), float: (6, "<f"), bool: (7, "<?"), str: (8, ""), list: (9, "")}
_UNSIGNED = 4
_ORDINARY_TOKEN, _CONTROL_TOKEN = 1, 3
_LAYER = {
    "attn_norm": "input_layernorm",
    "attn_q": "self_attn.q_proj",
    "attn_k": "self_attn.k_proj",
    "attn_v": "self_attn.v_proj",
    "attn_output": "self_attn.o_proj",
    "ffn_norm": "post_attention_layernorm",
    "ffn_gate": "mlp.gate_proj",
    "ffn_up": "mlp.up_proj",
    "ffn_down": "mlp.down_proj",
}


def write_gguf(checkpoint: Checkpoint, target: Path) -> None:
    facts, index, data = _facts(checkpoint), [], bytearray()
    for name, tensor in _tensors(checkpoint):
        kind, stored = (_F32, tensor.tobytes()) if tensor.ndim == 1 else (_Q8_0, _quantised(tensor))
        layout = struct.pack(f"<I{tensor.ndim}QIQ", tensor.ndim, *reversed(tensor.shape), kind, len(data))
        index.append(_packed(f"{name}.weight") + layout)
        data += _padded(stored)
    header = [b"GGUF", struct.pack("<IQQ", 3, len(index), len(facts))]
    for key, value in facts.items():
        kind = _UNSIGNED if type(value) is int else _KINDS[type(value)][0]
        header += [_packed(key), struct.pack("<I", kind), _packed(value)]
    partial = target.with_suffix(".partial")
    partial.write_bytes(_padded(b"".join(header + index)) + data)
    partial.rename(target)


def _facts(checkpoint: Checkpoint) -> dict[str, object]:
    config = checkpoint.config
    tokenizer = json.loads((checkpoint.folder / "tokenizer.json").read_bytes())
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    template = json.loads((checkpoint.folder / "tokenizer_config.json").read_bytes())["chat_template"]
    return {
        "general.architecture": "llama",
        "llama.block_count": config["num_hidden_layers"],
        "llama.context_length": config["max_position_embeddings"],
        "llama.embedding_length": config["hidden_size"],
        "llama.feed_forward_length": config["intermediate_size"],
        "llama.attention.head_count": config["num_attention_heads"],
        "llama.attention.head_count_kv": config["num_key_value_heads"],
        "llama.attention.layer_norm_rms_epsilon": float(config["rms_norm_eps"]),
        "llama.rope.freq_base": float(config["rope_theta"]),
        "tokenizer.chat_template": template,
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "smollm",
        "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.token_type": [_CONTROL_TOKEN if token in special else _ORDINARY_TOKEN for token in tokens],
        "tokenizer.ggml.merges": [merge if isinstance(merge, str) else " ".join(merge) for merge in merges],
        "tokenizer.ggml.bos_token_id": config["bos_token_id"],
        "tokenizer.ggml.eos_token_id": config["eos_token_id"],
        "tokenizer.ggml.add_bos_token": False,
    }


def _tensors(checkpoint: Checkpoint) -> Iterator[tuple[str, np.ndarray]]:
    config, weights = checkpoint.config, Weights(checkpoint.weight_files)
    heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
    yield "token_embd", weights["model.embed_tokens.weight"]
    yield "output_norm", weights["model.norm.weight"]
    for layer in range(config["num_hidden_layers"]):
        for name, stored_as in _LAYER.items():
            tensor = weights[f"model.layers.{layer}.{stored_as}.weight"]
            if name in heads:
                # The checkpoint rotates the two halves of a head against each other, and llama.cpp neighbouring rows.
                tensor = tensor.reshape(heads[name], 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
            yield f"blk.{layer}.{name}", tensor


def _quantised(tensor: np.ndarray) -> bytes:
    values = tensor.reshape(-1, _BLOCK)
    scales = np.abs(values).max(axis=1, keepdims=True) / 127
    steps = np.rint(values / np.where(scales, scales, 1)).astype(np.int8)
    return np.hstack([scales.astype("<f2").view(np.int8), steps]).tobytes()


def _packed(value: object) -> bytes:
    if isinstance(value, str):
        return struct.pack("<Q", len(value.encode())) + value.encode()
    if isinstance(value, list):
        return struct.pack("<IQ", _KINDS[type(value[0])][0], len(value)) + b"".join(map(_packed, value))
    return struct.pack(_KINDS[type(value)][1], value)


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % _ALIGNMENT)
