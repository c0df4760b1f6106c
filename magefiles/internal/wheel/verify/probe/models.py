"""Downloads the OCR models that were not given as folders. Left to itself, PaddleX would try four hosts in turn."""

from __future__ import annotations

import importlib
from pathlib import Path
from typing import Any

from .protocol import COMPILING, Request, facts, step


def run(request: Request) -> None:
    facts(
        det_model=request.det_model or download("PP-OCRv5_mobile_det", request.downloads),
        rec_model=request.rec_model or download("PP-OCRv5_mobile_rec", request.downloads),
    )


def download(name: str, downloads: str) -> str:
    fix = "Run `go tool mage verify -detModel=DIR -recModel=DIR` with local models, or set HF_ENDPOINT to a mirror."
    step(f"download {name}", COMPILING, means="import_failed", fix=fix)
    hub: Any = importlib.import_module("huggingface_hub")
    return str(hub.snapshot_download(f"PaddlePaddle/{name}", local_dir=Path(downloads, name)))
