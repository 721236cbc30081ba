"""The models in `transformers`, in float32, for `benchmarks.meaning`. It needs only PyTorch.

Arguments: an .npz file of squares, texts and the checkpoints; the file to write; the threads.
"""

import sys
import time

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

BATCH = 8
COLOURS = {"siglip": (0.5, 0.5), "dino": ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))}


def main() -> None:
    given, found = np.load(sys.argv[1]), {}
    torch.set_num_threads(int(sys.argv[3]))
    torch.set_grad_enabled(False)
    for name, (mean, spread) in COLOURS.items():
        repository, revision = given[name].tolist()
        model = AutoModel.from_pretrained(repository, revision=revision, dtype=torch.float32)
        tower = getattr(model, "vision_model", model)
        scaled = ((given["squares"] / 255 - mean) / spread).astype(np.float32)
        batches = torch.from_numpy(scaled).permute(0, 3, 1, 2).contiguous().split(BATCH)
        tower(batches[0][:1])
        start = time.perf_counter()
        found[name] = np.concatenate([tower(batch).pooler_output for batch in batches])
        found[f"{name} seconds"] = time.perf_counter() - start
        if name == "siglip":
            tokenizer = AutoTokenizer.from_pretrained(repository, revision=revision)
            texts = [text.lower() for text in given["texts"].tolist()]
            ids = tokenizer(texts, padding="max_length", max_length=64, return_tensors="pt")
            found["words"] = model.text_model(ids["input_ids"]).pooler_output.numpy()
    np.savez(sys.argv[2], **found)


if __name__ == "__main__":
    main()
