"""The quantised graphs against the architectures in plain NumPy, on the tiny model."""

import cv2
import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy.special import erf, softmax
from sentencepiece import SentencePieceProcessor

from sightword.meaning import build, fetch
from sightword.meaning.graph import Affine, Graph
from sightword.meaning.towers import Towers, _Session, squeezed
from tests.models import LAYERS, TOKENS
from tests.samples import synthetic


@pytest.fixture(scope="module")
def paths(tiny_folder):
    return {role: tiny_folder / str(file) for role, file in fetch.FILES.items()}


@pytest.fixture(scope="module")
def built(paths):
    return {
        "pictures": build.for_pictures(paths["siglip"], paths["dino"]),
        "words": build.for_words(paths["siglip"], paths["tokenizer"]),
    }


@pytest.fixture(scope="module")
def towers(built):
    return Towers("tiny", built.__getitem__)


class Plain:
    """One head is all that the tiny model has."""

    def __init__(self, path):
        self.w = load_file(path)

    def linear(self, name, x):
        return x @ self.w[f"{name}.weight"].T + self.w[f"{name}.bias"]

    def norm(self, name, x):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
        return x * self.w[f"{name}.weight"] + self.w[f"{name}.bias"]

    def mlp(self, name, x):
        x = self.linear(f"{name}.mlp.fc1", x)
        return self.linear(f"{name}.mlp.fc2", x * (1 + erf(x / 2**0.5)) / 2)

    def patches(self, name, image):
        kernel = self.w[f"{name}.weight"]
        side = kernel.shape[-1]
        grid = image.reshape(224 // side, side, 224 // side, side, 3)
        tokens = np.einsum("yixjc,ocij->yxo", grid, kernel, optimize=True)
        return tokens.reshape(-1, len(kernel)) + self.w[f"{name}.bias"]

    def encoder(self, prefix, names, x):
        for layer in (f"{prefix}.{number}" for number in range(LAYERS)):
            first, *projections, mix, second = (f"{layer}.{name}" for name in names[:6])
            scales = [self.w.get(f"{layer}.layer_scale{n}.lambda1", 1) for n in (1, 2)]
            mixed = attend(*(self.linear(name, self.norm(first, x)) for name in projections))
            x = x + scales[0] * self.linear(mix, mixed)
            x = x + scales[1] * self.mlp(layer, self.norm(second, x))
        return x


def attend(queries, keys, values):
    return softmax(queries @ keys.T / 8, axis=-1) @ values


def cosine(a, b):
    return np.sum(a * b) / np.linalg.norm(a) / np.linalg.norm(b)


def test_siglip_for_pictures(towers, paths):
    plain, name = Plain(paths["siglip"]), "vision_model"
    x = plain.patches(f"{name}.embeddings.patch_embedding", squeezed(synthetic(1)) / 127.5 - 1)
    x += plain.w[f"{name}.embeddings.position_embedding.weight"]
    x = plain.encoder(f"{name}.encoder.layers", build.SIGLIP_BLOCK, x)
    x = plain.norm(f"{name}.post_layernorm", x)
    weights, biases = (
        np.split(plain.w[f"{name}.head.attention.in_proj_{part}"], 3) for part in ("weight", "bias")
    )
    inputs = plain.w[f"{name}.head.probe"][0], x, x
    x = attend(*(y @ w.T + b for y, w, b in zip(inputs, weights, biases, strict=True)))
    x = plain.linear(f"{name}.head.attention.out_proj", x)
    x += plain.mlp(f"{name}.head", plain.norm(f"{name}.head.layernorm", x))
    assert cosine(towers.of_picture(synthetic(1), "siglip"), x) > 0.999
    assert cosine(towers.of_picture(synthetic(2), "siglip"), x) < 0.99


def test_dino(towers, paths):
    plain = Plain(paths["dino"])
    image = (squeezed(synthetic(1)) / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    x = plain.patches("embeddings.patch_embeddings.projection", image)
    positions = plain.w["embeddings.position_embeddings"][0]
    grid = cv2.resize(positions[1:].reshape(10, 10, -1), (8, 8), interpolation=cv2.INTER_CUBIC)
    x = np.vstack([plain.w["embeddings.cls_token"][0] + positions[0], x + grid.reshape(64, -1)])
    x = plain.norm("layernorm", plain.encoder("encoder.layer", build.DINO_BLOCK, x))[0]
    assert cosine(towers.of_picture(synthetic(1), "dino"), x) > 0.999
    assert cosine(towers.of_picture(synthetic(2), "dino"), x) < 0.99


def test_siglip_for_words(towers, paths):
    plain, name = Plain(paths["siglip"]), "text_model"
    ids = [*SentencePieceProcessor(str(paths["tokenizer"])).encode("red bus"), 1]
    x = plain.w[f"{name}.embeddings.token_embedding.weight"][np.pad(ids, (0, TOKENS - len(ids)))]
    x += plain.w[f"{name}.embeddings.position_embedding.weight"]
    x = plain.encoder(f"{name}.encoder.layers", build.SIGLIP_BLOCK, x)
    x = plain.linear(f"{name}.head", plain.norm(f"{name}.final_layer_norm", x[-1]))
    assert cosine(towers.of_words("red bus"), x) > 0.999
    assert cosine(towers.of_words("white cat"), x) < 0.99


def test_case_spacing_and_what_lies_past_the_last_token_make_no_difference(towers):
    assert np.array_equal(towers.of_words("  Red\u00a0\tBUS\n"), towers.of_words("red bus"))
    assert np.array_equal(towers.of_words("long " * 9), towers.of_words("long " * 200))


def test_a_huge_token_costs_the_others_no_precision():
    random = np.random.default_rng(0)
    layer = Affine(random.standard_normal((32, 64), np.float32), np.zeros(32, np.float32))
    tokens = random.standard_normal((4, 64)) * [[1000], [1], [1], [0]]
    graph = Graph(4, 64)
    got = _Session(graph.finished(*graph.quantised_linears(graph.input, layer)))(tokens)
    assert cosine(got.reshape(4, -1)[1:], tokens[1:] @ layer.weight.T) > 0.999


def test_a_tower_is_read_once_and_only_when_needed(built):
    read = []
    towers = Towers("tiny", lambda name: read.append(name) or built[name])
    assert read == []
    towers.of_words("a"), towers.of_words("b")
    assert read == ["words"]
