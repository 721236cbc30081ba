"""From published checkpoints to towers: SigLIP's for pictures and for words, and DINOv2."""

import math
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from safetensors import safe_open

from sightword.meaning.graph import FUSED, Affine, Block, Graph, Value, quantised
from sightword.meaning.towers import SIDE

# Each checkpoint's names for the fields of a `Block`.
SIGLIP_BLOCK = (
    "layer_norm1",
    *(f"self_attn.{name}_proj" for name in ("q", "k", "v", "out")),
    "layer_norm2",
    "mlp.fc1",
    "mlp.fc2",
)
DINO_BLOCK = (
    "norm1",
    *(f"attention.attention.{name}" for name in ("query", "key", "value")),
    "attention.output.dense",
    "norm2",
    "mlp.fc1",
    "mlp.fc2",
)
# The mean and the spread of each colour, from 0 to 1, that a model's input is scaled by.
SIGLIP_COLOURS = (0.5, 0.5, 0.5), (0.5, 0.5, 0.5)
DINO_COLOURS = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
TOKENS_AT_ONCE = 2**14  # rows of the table of tokens, which in all takes 790 MB


class Weights:
    """A safetensors file. Each read opens it anew, so that it is never all in memory."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with safe_open(path, "numpy") as file:
            names = file.keys()
            self.shapes = {name: file.get_slice(name).get_shape() for name in names}

    def tensor(self, name: str, rows: slice = slice(None)) -> np.ndarray:
        with safe_open(self._path, "numpy") as file:
            return file.get_slice(name)[rows].astype(np.float32, copy=False)

    def affine(self, name: str) -> Affine:
        return Affine(self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias"))

    def blocks(self, prefix: str, fields: tuple[str, ...]) -> Iterator[Block]:
        number = 0
        while f"{prefix}.{number}.{fields[0]}.bias" in self.shapes:
            yield Block(*(self.affine(f"{prefix}.{number}.{field}") for field in fields))
            number += 1


def for_pictures(siglip: Path, dino: Path) -> dict[str, np.ndarray]:
    return {"siglip": _siglip_pictures(Weights(siglip)), "dino": _dino(Weights(dino))}


def for_words(siglip: Path, tokenizer: Path) -> dict[str, np.ndarray]:
    """The table of tokens stays outside the graph, so that a text reads only its own rows."""
    weights, table = Weights(siglip), "text_model.embeddings.token_embedding.weight"
    graph = _siglip_words(weights)
    count, _ = shape = weights.shapes[table]
    tokens, steps = np.empty(shape, np.int8), np.empty(count, np.float32)
    for start in range(0, count, TOKENS_AT_ONCE):
        rows = slice(start, min(start + TOKENS_AT_ONCE, count))
        tokens[rows], steps[rows] = quantised(weights.tensor(table, rows), 127)
    splitter = np.fromfile(tokenizer, np.uint8)
    return {"siglip": graph, "tokens": tokens, "steps": steps, "tokenizer": splitter}


def _siglip_words(weights: Weights) -> np.ndarray:
    positions = weights.tensor("text_model.embeddings.position_embedding.weight")
    graph = Graph(*positions.shape)
    blocks = weights.blocks("text_model.encoder.layers", SIGLIP_BLOCK)
    x = graph.encoder(graph.op("Add", graph.input, positions), blocks, "FastGelu")
    x = graph.norm(graph.token(x, -1), weights.affine("text_model.final_layer_norm"))
    return graph.finished(graph.linear(x, weights.affine("text_model.head")))


def _siglip_pictures(weights: Weights) -> np.ndarray:
    graph, x = _of_patches(
        weights.affine("vision_model.embeddings.patch_embedding"),
        weights.tensor("vision_model.embeddings.position_embedding.weight"),
        SIGLIP_COLOURS,
    )
    x = graph.encoder(x, weights.blocks("vision_model.encoder.layers", SIGLIP_BLOCK), "FastGelu")
    x = graph.norm(x, weights.affine("vision_model.post_layernorm"))

    head = "vision_model.head"  # in which a learned probe attends to the patches
    stacked = (weights.tensor(f"{head}.attention.in_proj_{part}") for part in Affine._fields)
    query, key, value = map(Affine, *(np.split(part, 3) for part in stacked))
    probe = weights.tensor(f"{head}.probe") @ query.weight.T + query.bias
    x = graph.attention(probe.size, probe, graph.linear(x, key), graph.linear(x, value))
    x = graph.linear(x, weights.affine(f"{head}.attention.out_proj"))
    y = graph.norm(x, weights.affine(f"{head}.layernorm"))
    y = graph.op("FastGelu", graph.linear(y, weights.affine(f"{head}.mlp.fc1")), domain=FUSED)
    return graph.finished(graph.op("Add", x, graph.linear(y, weights.affine(f"{head}.mlp.fc2"))))


def _dino(weights: Weights) -> np.ndarray:
    def scaled(layer: Affine, number: int, name: str) -> Affine:
        scales = weights.tensor(f"encoder.layer.{number}.{name}.lambda1")
        return Affine(layer.weight * scales[:, None], layer.bias * scales)

    patch = weights.affine("embeddings.patch_embeddings.projection")
    positions = weights.tensor("embeddings.position_embeddings")[0]
    across, learned = SIDE // patch.weight.shape[-1], math.isqrt(len(positions) - 1)
    planes = np.ascontiguousarray(positions[1:].T).reshape(-1, learned, learned)
    resized = [cv2.resize(p, (across, across), interpolation=cv2.INTER_CUBIC) for p in planes]
    graph, x = _of_patches(patch, np.reshape(resized, (len(planes), -1)).T, DINO_COLOURS)
    x = graph.op("Concat", weights.tensor("embeddings.cls_token") + positions[0], x, axis=1)
    blocks = (
        block._replace(
            mix=scaled(block.mix, number, "layer_scale1"),
            narrow=scaled(block.narrow, number, "layer_scale2"),
        )
        for number, block in enumerate(weights.blocks("encoder.layer", DINO_BLOCK))
    )
    x = graph.token(graph.encoder(x, blocks, "Gelu"), 0)
    return graph.finished(graph.norm(x, weights.affine("layernorm")))


def _of_patches(
    patch: Affine, positions: np.ndarray, colours: tuple[tuple[float, ...], ...]
) -> tuple[Graph, Value]:
    """A graph that takes rows of RGB patches, from 0 to 255, and the tokens it makes of them."""
    weight = patch.weight.transpose(0, 2, 3, 1).reshape(len(patch.weight), -1)
    mean, spread = np.tile(255 * np.array(colours, np.float32), weight.shape[1] // 3)
    graph = Graph(len(positions), weight.shape[1])
    x = graph.op("Sub", graph.input, mean)
    return graph, graph.linear(x, Affine(weight / spread, patch.bias + positions))
