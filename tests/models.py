"""A tiny model with random weights, of the same architectures as the real one.

It means nothing, but like pictures get like embeddings, and each text has its own.
"""

import hashlib
import io
import string

import numpy as np
import pytest
from safetensors.numpy import save_file
from sentencepiece import SentencePieceTrainer

from sightword.meaning import build, fetch

WIDTH, HIDDEN, LAYERS, TOKENS = 64, 32, 2, 16
LETTERS = 30  # with the space, and the marks for padding, the end and the unknown


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    return write_tiny(tmp_path_factory.mktemp("models"))


@pytest.fixture
def tiny_models(tiny_folder, tmp_path_factory, monkeypatch):
    """`train(meaning=True)` takes the tiny model, and builds it into a cache of the test's own."""
    monkeypatch.setenv("SIGHTWORD_MODELS", str(tiny_folder))
    monkeypatch.setenv("SIGHTWORD_CACHE", str(tmp_path_factory.mktemp("cache")))
    return tiny_folder


def write_tiny(folder, seed=0):
    """Make `folder` fit for SIGHTWORD_MODELS."""
    random = np.random.default_rng(seed)
    paths = {role: folder / str(file) for role, file in fetch.FILES.items()}
    for path in paths.values():
        path.parent.mkdir(parents=True, exist_ok=True)
    for role, shapes in (("siglip", _siglip()), ("dino", _dino())):
        save_file({name: _weights(random, name, s) for name, s in shapes.items()}, paths[role])
    paths["tokenizer"].write_bytes(_tokenizer())
    lines = (
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {fetch.FILES[role]}\n"
        for role, path in paths.items()
    )
    (folder / fetch.OWN_CHECKSUMS).write_text("".join(lines))
    return folder


def _weights(random, name, shape):
    values = random.standard_normal(shape, np.float32)
    if len(shape) > 1:
        return values / np.float32(np.sqrt(np.prod(shape[1:])))
    return 0.02 * values if name.endswith("bias") else 1 + 0.1 * values


def _layers(prefix, *names):
    """The shapes of weights and biases, which the names give away."""
    shapes = {}
    for name in names:
        shape = {"mlp.fc1": (HIDDEN, WIDTH), "mlp.fc2": (WIDTH, HIDDEN)}.get(name, (WIDTH, WIDTH))
        shapes[f"{prefix}{name}.weight"] = shape[:1] if "norm" in name else shape
        shapes[f"{prefix}{name}.bias"] = shape[:1]
    return shapes


def _siglip():
    shapes = {
        "text_model.embeddings.token_embedding.weight": (LETTERS, WIDTH),
        "text_model.embeddings.position_embedding.weight": (TOKENS, WIDTH),
        "vision_model.embeddings.patch_embedding.weight": (WIDTH, 3, 32, 32),
        "vision_model.embeddings.patch_embedding.bias": (WIDTH,),
        "vision_model.embeddings.position_embedding.weight": (49, WIDTH),
        "vision_model.head.probe": (1, 1, WIDTH),
        "vision_model.head.attention.in_proj_weight": (3 * WIDTH, WIDTH),
        "vision_model.head.attention.in_proj_bias": (3 * WIDTH,),
    }
    shapes |= _layers("text_model.", "final_layer_norm", "head")
    shapes |= _layers("vision_model.", "post_layernorm")
    shapes |= _layers("vision_model.head.", "attention.out_proj", "layernorm", "mlp.fc1", "mlp.fc2")
    for tower in ("text", "vision"):
        for number in range(LAYERS):
            shapes |= _layers(f"{tower}_model.encoder.layers.{number}.", *build.SIGLIP_BLOCK)
    return shapes


def _dino():
    shapes = {
        "embeddings.cls_token": (1, 1, WIDTH),
        "embeddings.position_embeddings": (1, 1 + 10 * 10, WIDTH),
        "embeddings.patch_embeddings.projection.weight": (WIDTH, 3, 28, 28),
        "embeddings.patch_embeddings.projection.bias": (WIDTH,),
    }
    for number in range(LAYERS):
        shapes |= _layers(f"encoder.layer.{number}.", *build.DINO_BLOCK)
        shapes |= {f"encoder.layer.{number}.layer_scale{n}.lambda1": (WIDTH,) for n in (1, 2)}
    return shapes | _layers("", "layernorm")


def _tokenizer():
    """Letter by letter."""
    SentencePieceTrainer.train(
        sentence_iterator=iter([string.ascii_lowercase]),
        model_writer=(model := io.BytesIO()),
        model_type="char",
        vocab_size=LETTERS,
        pad_id=0,
        eos_id=1,
        bos_id=-1,
        unk_id=2,
        minloglevel=2,
    )
    return model.getvalue()
