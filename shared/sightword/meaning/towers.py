"""Running the model: pixels or words in, embeddings out. A tower is loaded when first used."""

import importlib.util
import math
import tempfile
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PIL import Image

from sightword.errors import SightwordError
from sightword.runtime.extras import how_to_install

SIDE = 224
EXTRA = ("huggingface_hub", "onnx", "onnxruntime", "safetensors", "sentencepiece")

Arrays = Mapping[str, np.ndarray]
T = TypeVar("T")


def check_extra() -> None:
    if absent := [name for name in EXTRA if not importlib.util.find_spec(name)]:
        raise SightwordError(
            f"the model needs packages that are not installed ({', '.join(absent)}); "
            f"{how_to_install('meaning')}"
        )


def squeezed(pixels: np.ndarray) -> np.ndarray:
    """What the models see of a picture."""
    return np.asarray(Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.BILINEAR))


class Towers:
    """Safe to share between threads. Each call runs on the caller's thread alone."""

    def __init__(self, name: str, read: Callable[[str], Arrays]) -> None:
        """`read` gives what `build` made for "pictures" or for "words"."""
        self.name, self._read = name, read
        self._loaded: dict[str, Any] = {}
        self._loading = threading.Lock()

    def of_picture(self, pixels: np.ndarray, model: str) -> np.ndarray:
        """The embedding of RGB pixels by "siglip" or by "dino"."""
        run = self._tower(model, lambda: _Session(self._read("pictures")[model]))
        across = math.isqrt(run.tokens)
        grid = squeezed(pixels).reshape(across, SIDE // across, across, -1)
        return run(grid.swapaxes(1, 2).reshape(run.tokens, -1))

    def of_words(self, text: str) -> np.ndarray:
        """An embedding that lies near SigLIP's of the pictures that the text describes."""
        return self._tower("words", lambda: _Words(self._read("words")))(text)

    def _tower(self, name: str, load: Callable[[], T]) -> T:
        if name not in self._loaded:
            with self._loading:
                if name not in self._loaded:
                    check_extra()
                    self._loaded[name] = load()
        return self._loaded[name]


class _Session:
    def __init__(self, graph: np.ndarray) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # for a program that had imported it before us
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # callers have threads of their own, a picture to each
        with tempfile.TemporaryDirectory() as folder:  # given bytes, it would keep them for good
            graph.tofile(path := Path(folder, "tower.onnx"))
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self.tokens: int = self._session.get_inputs()[0].shape[1]

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        return self._session.run(None, {"input": tokens[None].astype(np.float32)})[0].ravel()


class _Words:
    def __init__(self, arrays: Arrays) -> None:
        # The same tokens as `tokenizers` gives, in a tenth of its memory and its time to load.
        from sentencepiece import SentencePieceProcessor

        self._tokenizer = SentencePieceProcessor(model_proto=arrays["tokenizer"].tobytes())
        self._session = _Session(arrays["siglip"])
        self._tokens, self._steps = arrays["tokens"], arrays["steps"]

    def __call__(self, text: str) -> np.ndarray:
        tokenizer, length = self._tokenizer, self._session.tokens
        plain = " ".join(text.lower().split())  # as the model's captions were
        ids = [*tokenizer.encode(plain)[: length - 1], tokenizer.eos_id()]
        ids += [tokenizer.pad_id()] * (length - len(ids))
        return self._session(self._tokens[ids] * self._steps[ids, None])
