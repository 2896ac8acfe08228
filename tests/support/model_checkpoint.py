"""A tiny model with random weights, laid out as the hub lays out a real one."""

import json
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

WIDTH, HEADS, SHARED_HEADS, LAYERS, THETA = 64, 4, 2, 2, 500.0
TEMPLATE = "{% for m in messages %}[{{ m.role }}]{{ m.content }}{{ eos_token }}{% endfor %}"
TEMPLATE += "{% if add_generation_prompt %}[assistant]{% endif %}"


def write_checkpoint(folder: Path, kind: str = "llama", dtype: str = "F32", **config) -> dict[str, np.ndarray]:
    """Returns the weights. A Qwen2 one has biases, tied embeddings and spare rows in them, and two shards."""
    folder.mkdir(parents=True)
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: index for index, letter in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(["<end>"])
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(json.dumps({"eos_token": "<end>", "chat_template": TEMPLATE}))
    shape = {"num_attention_heads": HEADS, "num_key_value_heads": SHARED_HEADS, "num_hidden_layers": LAYERS}
    rest = {"model_type": kind, "rope_theta": THETA, "rms_norm_eps": 1e-6, "max_position_embeddings": 4096}
    (folder / "config.json").write_text(json.dumps(shape | rest | config))
    weights = _random_weights(qwen=kind == "qwen2")
    names = list(weights)
    shards = {"model-00001-of-00002": names[::2], "model-00002-of-00002": names[1::2]}
    for stem, held in (shards if kind == "qwen2" else {"model": names}).items():
        _save(folder / f"{stem}.safetensors", {name: weights[name] for name in held}, dtype)
    return weights


def _random_weights(qwen: bool) -> dict[str, np.ndarray]:
    shared = WIDTH // HEADS * SHARED_HEADS
    shapes = {"model.embed_tokens.weight": (260 if qwen else 257, WIDTH), "model.norm.weight": (WIDTH,)}
    shapes |= {} if qwen else {"lm_head.weight": (257, WIDTH)}
    for layer in (f"model.layers.{index}" for index in range(LAYERS)):
        shapes |= {f"{layer}.{name}_layernorm.weight": (WIDTH,) for name in ("input", "post_attention")}
        shapes |= {f"{layer}.mlp.{name}_proj.weight": (WIDTH, WIDTH) for name in ("gate", "up", "down")}
        for name, rows in zip("qkvo", (WIDTH, shared, shared, WIDTH), strict=True):
            shapes[f"{layer}.self_attn.{name}_proj.weight"] = (rows, WIDTH)
            shapes |= {f"{layer}.self_attn.{name}_proj.bias": (rows,)} if qwen and name != "o" else {}
    rng = np.random.default_rng(0)
    return {
        name: rng.normal("norm" in name, 0.5 if "bias" in name else 0.13, shape).astype(np.float32)
        for name, shape in shapes.items()
    }


def _save(file: Path, weights: dict[str, np.ndarray], dtype: str) -> None:
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, tensor in weights.items():
        if dtype == "BF16":
            raw = (tensor.view(np.uint32) >> 16).astype("<u2").tobytes()
        else:
            raw = tensor.astype({"F32": "<f4", "F16": "<f2"}[dtype]).tobytes()
        header[name] = {"dtype": dtype, "shape": tensor.shape, "data_offsets": [len(data), len(data) + len(raw)]}
        data += raw
    text = json.dumps(header).encode()
    file.write_bytes(len(text).to_bytes(8, "little") + text + data)
