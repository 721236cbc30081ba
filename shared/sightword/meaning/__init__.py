"""The optional model: fetching it, building its towers, and running them without PyTorch."""

import os

# ONNX Runtime, and the hub's client with its downloader, report to their makers unless these are
# set when they are imported. So they are imported only within this package, or after it.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
