"""Draws a page and has PaddleOCR read it on one device."""

from __future__ import annotations

import importlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from .protocol import COMPILING, Request, facts, step

# Large, common words, far apart, and no O beside a 0: any working model should read every character.
LINES = ["Paddle reads this page", "Seven quick brown foxes", "Number 23456789", "Sums must be exact"]


def draw() -> NDArray[np.uint8]:
    page = Image.new("RGB", (640, 96 * len(LINES)), "white")
    font = ImageFont.load_default(40)  # Pillow brings it, so the host needs no fonts
    for row, line in enumerate(LINES):
        ImageDraw.Draw(page).text((40, 24 + 96 * row), line, fill="black", font=font)
    return np.array(page)


def model_name(folder: str) -> str:
    """PaddleX refuses a folder unless it is also told the name that the folder gives itself."""
    yaml: Any = importlib.import_module("yaml")
    return str(yaml.safe_load(Path(folder, "inference.yml").read_bytes())["Global"]["model_name"])


def run(request: Request) -> None:
    step("import paddleocr", COMPILING, means="import_failed")
    paddleocr: Any = importlib.import_module("paddleocr")
    step(f"OCR on {request.device}", COMPILING)
    reader = paddleocr.PaddleOCR(
        device=request.device,
        text_detection_model_name=model_name(request.det_model),
        text_detection_model_dir=request.det_model,
        text_recognition_model_name=model_name(request.rec_model),
        text_recognition_model_dir=request.rec_model,
        # Each of these would fetch one more model.
        use_doc_orientation_classify=False,
        use_doc_unwarping=False,
        use_textline_orientation=False,
        enable_mkldnn=False,  # in Paddle 3.3, oneDNN fails on these models
        cpu_threads=1,  # the default of 10 crawls on a small or busy host
    )
    facts(drawn=LINES, read=[str(text) for page in reader.predict(draw()) for text in page["rec_texts"]])
