"""Read a page from its picture, in English or Chinese, with the models that ship inside RapidOCR."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pypdfium2 as pdfium

from sources.parsing.pdf.files import draw
from sources.parsing.pdf.geometry import RECOGNISED, Frame, Piece

_READING_PIXELS = 2400  # along the page's longer side
_FINDING_PIXELS = 1440  # lines are found on a smaller picture than they are read from
_MIN_CONFIDENCE = 0.6
_NARROW = " iljtfrI.,:;'()[]-"


@cache
def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, when ONNX Runtime loads
    import rapidocr

    # Given paths, RapidOCR never turns to the network.
    models = Path(rapidocr.__file__).parent / "models"
    return rapidocr.RapidOCR(
        params={
            "Global.log_level": "error",
            "Global.return_word_box": True,
            "Global.use_vertical_padding": False,
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
            "Det.limit_type": "max",
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
            "Rec.rec_batch_num": 1,
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        }
    )


def recognise(page: pdfium.PdfPage, number: int) -> tuple[Frame, list[Piece]] | None:
    """None if something is on the page but none of it can be read."""
    scale = _READING_PIXELS / max(page.get_size())
    image = np.asarray(draw(page, scale).convert("RGB"))
    if np.mean(image[::2, ::2, 1] < 0.7 * np.median(image[::16, ::16, 1])) < 1e-4:
        return Frame(number, *page.get_size()), []
    turns, quads = 0, _find_lines(image)
    across, down = _sides(quads)
    if down[down > across].sum() > across[across > down].sum():
        turns, image = 1, np.rot90(image)
        quads = _find_lines(image)
    if not len(quads):
        return None
    if _is_upside_down(image, quads):
        turns, image = turns + 2, np.rot90(image, 2)
        quads = np.roll(np.array(image.shape[1::-1], np.float32) - quads, 2, axis=1)
    read = _engine().recognize_txt(_crops(image, quads))
    across, down = _sides(quads)
    longest = quads[np.argsort(-across)[:15]]
    rise = longest[:, 1] - longest[:, 0]
    slope = float(np.median(rise[:, 1] / rise[:, 0].clip(min=1)))
    level = quads @ np.array([[1, -slope], [slope, 1]]) / (1 + slope**2) / scale
    pieces = [
        _piece(text, letters, quad)
        for text, score, letters, quad, upright in zip(
            read.txts, read.scores, read.word_results, level, down < 1.5 * across, strict=True
        )
        if text.strip() and score >= _MIN_CONFIDENCE and upright
    ]
    frame = Frame(number, image.shape[1] / scale, image.shape[0] / scale, turns, slope)
    return (frame, _in_rows(pieces)) if pieces else None


def _find_lines(image: np.ndarray) -> np.ndarray:
    """The four corners of each line, clockwise from its top left."""
    from PIL import Image

    engine = _engine()
    from rapidocr.main import RapidOCRError

    small = Image.fromarray(image)
    small.thumbnail((_FINDING_PIXELS, _FINDING_PIXELS), Image.Resampling.BOX)
    if min(small.size) < 32:
        return np.zeros((0, 4, 2), np.float32)
    try:
        quads = engine.detect_and_crop(np.asarray(small), {})[1].boxes
    except RapidOCRError:
        return np.zeros((0, 4, 2), np.float32)
    return (quads * (np.array(image.shape[1::-1]) / small.size)).astype(np.float32)


def _sides(quads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.linalg.norm(quads[:, 1] - quads[:, 0], axis=1), np.linalg.norm(quads[:, 3] - quads[:, 0], axis=1)


def _crops(image: np.ndarray, quads: np.ndarray) -> list[np.ndarray]:
    return _engine().crop_text_regions(np.ascontiguousarray(image), quads)


def _is_upside_down(image: np.ndarray, quads: np.ndarray) -> bool:
    """Read the starts of a few long lines both ways up, and believe the more confident reading."""
    crops = [crop[:, : 12 * len(crop)] for crop in _crops(image, quads[np.argsort(-_sides(quads)[0])[:3]])]
    upright = np.mean(_engine().recognize_txt(crops).scores)
    return bool(upright < 0.97 and upright < np.mean(_engine().recognize_txt([np.rot90(c, 2) for c in crops]).scores))


def _piece(text: str, letters: Any, quad: np.ndarray) -> Piece:
    """The recogniser tells in which of its columns it saw each letter; that places them along the line."""
    text = text.strip()
    (left, right), (top, bottom) = quad[[[0, 3], [1, 2]], 0].mean(axis=1), quad[[[0, 1], [2, 3]], 1].mean(axis=1)
    size = _size(text, float(right - left), float(bottom - top))
    columns = np.array([column for word in letters.word_cols for column in word])
    centres = left + (columns + 0.5) * (right - left) / letters.line_txt_len
    starts = [index for index, letter in enumerate(text) if not letter.isspace()]
    halves = np.array([size * (0.3 if text[index].isascii() else 0.5) for index in starts])
    lefts, rights = (centres - halves).clip(left, right), (centres + halves).clip(left, right)
    lefts[0], rights[-1] = left + 0.15 * size, max(right - 0.15 * size, lefts[-1])
    baseline = float(top + bottom) / 2 + 0.31 * size
    return Piece(text, baseline, size, RECOGNISED, RECOGNISED, starts, lefts.tolist(), rights.tolist())


def _size(text: str, width: float, height: float) -> float:
    """The width that a line's letters take tells their size more steadily than the height of its box."""
    ems = sum(
        1 if letter >= "\u2e80" else 0.28 if letter in _NARROW else 0.7 if letter.isupper() or letter in "mw" else 0.48
        for letter in text
    )
    return max(1.0, min(max(width / (ems + 0.3), 0.55 * height), 1.1 * height))


def _in_rows(pieces: list[Piece]) -> list[Piece]:
    """Top to bottom, then left to right; the uneven sizes of ordinary lines are made one size."""
    usual = float(np.median([piece.size for piece in pieces for _ in range(len(piece.text) // 10 + 1)]))
    rows: list[list[Piece]] = []
    for piece in sorted(pieces, key=lambda piece: piece.baseline):
        piece.size = round(usual if 0.87 < piece.size / usual < 1.15 else piece.size, 1)
        if not rows or piece.baseline - rows[-1][0].baseline > 0.45 * usual:
            rows.append([])
        rows[-1].append(piece)
    return [piece for row in rows for piece in sorted(row, key=lambda piece: piece.lefts[0])]
