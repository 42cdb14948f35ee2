"""A SigLIP model with random weights that is small enough for tests, and the same computation in
NumPy to check the encoders against. Its sizes are awkward on purpose, so that everything is padded.

    python3 tiny_model.py FOLDER [SEED]
"""
import json
import struct
import sys
from pathlib import Path

import numpy as np

WIDTH, HIDDEN, HEADS, LAYERS, SIDE, PATCH, TEXT_TOKENS = 48, 72, 2, 2, 52, 7, 32
GRID = SIDE // PATCH
# The tokens are <pad>, </s>, <s>, <unk>, the 256 bytes, and the space.
FIRST_BYTE, SPACE = 4, 260


def weights(seed=0):
    chance, all = np.random.default_rng(seed), {}

    def tensor(name, *shape, spread=0.1, mean=0.0):
        all[name] = chance.normal(mean, spread, shape).astype(np.float32)

    def linear(name, outputs, *inputs):
        tensor(name + "weight", outputs, *inputs, spread=np.prod(inputs) ** -0.5)
        tensor(name + "bias", outputs)

    def norm(name):
        tensor(name + "weight", WIDTH, mean=1)
        tensor(name + "bias", WIDTH)

    def perceptron(name):
        linear(name + "mlp.fc1.", HIDDEN, WIDTH)
        linear(name + "mlp.fc2.", WIDTH, HIDDEN)

    for tower, tokens in ("vision_model.", GRID * GRID), ("text_model.", TEXT_TOKENS):
        tensor(tower + "embeddings.position_embedding.weight", tokens, WIDTH, spread=0.3)
        for layer in (f"{tower}encoder.layers.{number}." for number in range(LAYERS)):
            for part in "q", "k", "v", "out":
                linear(f"{layer}self_attn.{part}_proj.", WIDTH, WIDTH)
            norm(layer + "layer_norm1.")
            norm(layer + "layer_norm2.")
            perceptron(layer)
    linear("vision_model.embeddings.patch_embedding.", WIDTH, 3, PATCH, PATCH)
    norm("vision_model.post_layernorm.")
    tensor("vision_model.head.probe", 1, 1, WIDTH, spread=2)
    linear("vision_model.head.attention.in_proj_", 3 * WIDTH, WIDTH)
    linear("vision_model.head.attention.out_proj.", WIDTH, WIDTH)
    norm("vision_model.head.layernorm.")
    perceptron("vision_model.head.")
    tensor("text_model.embeddings.token_embedding.weight", SPACE + 1, WIDTH, spread=1)
    all["text_model.embeddings.token_embedding.weight"][0] = 0
    norm("text_model.final_layer_norm.")
    linear("text_model.head.", WIDTH, WIDTH)
    return all


def safetensors(tensors, dtype="F32"):
    header, data = {}, b""
    for name, values in tensors.items():
        raw = {"F32": values, "F16": values.astype(np.float16),
               "BF16": ((values.view(np.uint32) + 0x8000) >> 16).astype(np.uint16)}[dtype].tobytes()
        header[name] = {"dtype": dtype, "shape": values.shape,
                        "data_offsets": [len(data), len(data) + len(raw)]}
        data += raw
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def tokenizer():
    """SentencePiece's ModelProto, in the wire format of protocol buffers."""
    def message(field, content):
        return bytes([field << 3 | 2, len(content)]) + content

    normal, unknown, control, byte = 1, 2, 3, 6
    pieces = [("<pad>", control), ("</s>", control), ("<s>", control), ("<unk>", unknown),
              *((f"<0x{value:02X}>", byte) for value in range(256)), ("\u2581", normal)]
    bpe_with_bytes, no_leading_space = b"\x18\x02\x98\x02\x01", b"\x18\x00"
    return b"".join([*(message(1, message(1, text.encode()) + bytes([0x18, kind]))
                       for text, kind in pieces),
                     message(2, bpe_with_bytes), message(3, no_leading_space)])


def files(seed=0, dtype="F32", shards=1):
    """The model's files, by name."""
    sizes = {"hidden_size": WIDTH, "intermediate_size": HIDDEN, "num_hidden_layers": LAYERS,
             "num_attention_heads": HEADS}
    config = {"model_type": "siglip",
              "vision_config": {**sizes, "image_size": SIDE, "patch_size": PATCH},
              "text_config": {**sizes, "vocab_size": SPACE + 1,
                              "max_position_embeddings": TEXT_TOKENS}}
    all = {"config.json": json.dumps(config).encode(), "tokenizer.model": tokenizer()}
    tensors = weights(seed)
    if shards == 1:
        return {**all, "model.safetensors": safetensors(tensors, dtype)}
    places = {name: f"model-{at % shards + 1:05}-of-{shards:05}.safetensors"
              for at, name in enumerate(tensors)}
    for shard in set(places.values()):
        all[shard] = safetensors({name: tensors[name] for name in tensors
                                  if places[name] == shard}, dtype)
    return {**all, "model.safetensors.index.json": json.dumps({"weight_map": places}).encode()}


def write(folder, seed=0, **form):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files(seed, **form).items():
        (folder / name).write_bytes(content)
    return folder


class Reference:
    """The two encoders in floating point, as the SigLIP paper and `transformers` define them."""

    def __init__(self, seed=0):
        self.of = weights(seed)

    def linear(self, name, x):
        matrix = self.of[name + "weight"]
        return x @ matrix.reshape(len(matrix), -1).T + self.of[name + "bias"]

    def norm(self, name, x):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
        return x * self.of[name + "weight"] + self.of[name + "bias"]

    def perceptron(self, name, x):
        x = self.linear(name + "mlp.fc1.", x)
        x = x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x ** 3))) / 2
        return self.linear(name + "mlp.fc2.", x)

    @staticmethod
    def attend(*parts):
        q, k, v = (part.reshape(len(part), HEADS, -1) for part in parts)
        shares = np.exp(np.einsum("ihd,jhd->hij", q, k) / np.sqrt(WIDTH // HEADS))
        shares /= shares.sum(-1, keepdims=True)
        return np.einsum("hij,jhd->ihd", shares, v).reshape(len(q), WIDTH)

    def layers(self, tower, x):
        x = x + self.of[tower + "embeddings.position_embedding.weight"]
        for layer in (f"{tower}encoder.layers.{number}." for number in range(LAYERS)):
            normal = self.norm(layer + "layer_norm1.", x)
            parts = (self.linear(f"{layer}self_attn.{part}_proj.", normal) for part in "qkv")
            x = x + self.linear(layer + "self_attn.out_proj.", self.attend(*parts))
            x = x + self.perceptron(layer, self.norm(layer + "layer_norm2.", x))
        return x

    def picture(self, pixels):
        """`pixels` is SIDE x SIDE x 3."""
        used = pixels[:GRID * PATCH, :GRID * PATCH] / 127.5 - 1
        patches = used.reshape(GRID, PATCH, GRID, PATCH, 3).transpose(0, 2, 4, 1, 3)
        x = self.linear("vision_model.embeddings.patch_embedding.", patches.reshape(GRID ** 2, -1))
        x = self.norm("vision_model.post_layernorm.", self.layers("vision_model.", x))
        head = "vision_model.head."
        query, _, _ = np.hsplit(self.linear(head + "attention.in_proj_",
                                            self.of[head + "probe"][0]), 3)
        _, keys, values = np.hsplit(self.linear(head + "attention.in_proj_", x), 3)
        x = self.linear(head + "attention.out_proj.", self.attend(query, keys, values))
        x = (x + self.perceptron(head, self.norm(head + "layernorm.", x)))[0]
        return x / np.linalg.norm(x)

    def text(self, words):
        tokens = [SPACE if value == 32 else FIRST_BYTE + value for value in words.encode()] + [1]
        tokens += [0] * (TEXT_TOKENS - len(tokens))
        x = self.layers("text_model.",
                        self.of["text_model.embeddings.token_embedding.weight"][tokens])
        x = self.linear("text_model.head.", self.norm("text_model.final_layer_norm.", x[-1]))
        return x / np.linalg.norm(x)


if __name__ == "__main__":
    write(sys.argv[1], *map(int, sys.argv[2:]))
