"""Read a page's text layer with the position of every word."""

import ctypes
import re
from array import array
from collections import Counter, deque
from collections.abc import Callable
from contextlib import closing
from itertools import repeat

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from sources.parsing.pdf.geometry import HYPHEN, Frame, Piece
from sources.parsing.pdf.glyphs import mend
from sources.parsing.sentences import CJK

_SPACES = [0, 9, 10, 13, 32, 0xA0, *range(0x2000, 0x200B), 0x202F, 0x3000]
_IS_SPACE, _ENDS_WORD = np.zeros((2, 0x10000), bool)
_IS_SPACE[_SPACES] = True
_ENDS_WORD[[ord(mark) for mark in HYPHEN + "。？！．；，”」』）"]] = True
_WORD = re.compile(rf"[^\W\d_]{{3}}|[{CJK}]{{2}}")
_INNER_WORD = re.compile(r" [^\W\d_]{3}")
_LETTER = re.compile(r"[A-Za-z\dα-ω]")
_LAST_WORD = re.compile(r".*[^\W\d_]{2}", re.DOTALL)
_SIDEWAYS_CHARACTERS = 300  # less text than this at an angle is a stamp or an axis label


def _by_address(function: Callable[..., int], outputs: int) -> Callable[..., int]:
    """A PDFium getter that writes to plain addresses, so `map` can fill an array with no Python loop."""
    prototype = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, *[ctypes.c_void_p] * outputs)
    return prototype(ctypes.cast(function, ctypes.c_void_p).value)  # type: ignore[arg-type]


_ORIGIN = _by_address(raw.FPDFText_GetCharOrigin, 2)
_LOOSE_BOX = _by_address(raw.FPDFText_GetLooseCharBox, 1)
_MATRIX = _by_address(raw.FPDFText_GetMatrix, 1)


def _compact(values: np.ndarray) -> "array[float]":
    return array("f", values.astype(np.float32).tobytes())


def read_layer(page: pdfium.PdfPage, number: int) -> tuple[str, list[tuple[Frame, list[Piece], list[str]]]]:
    """The raw text, and for each direction that text runs in: its frame, its pieces and the text lying across it."""
    rotation = page.get_rotation()
    # PDFium orders words as displayed, which scrambles text that is displayed sideways.
    page.set_rotation(0)
    try:
        with closing(_Layer(page)) as layer:
            text, turns = layer.text, layer.directions()
            found = {0: layer.pieces(0)} if 0 in turns else {}
        for turn in filter(None, turns):
            page.set_rotation(90 * turn)
            with closing(_Layer(page)) as layer:
                found[turn] = layer.pieces(turn)
    finally:
        page.set_rotation(rotation)
    left, bottom, right, top = page.get_bbox()
    sizes = [(right - left, top - bottom), (top - bottom, right - left)]
    return text, [(Frame(number, *sizes[turn % 2], (rotation // 90 - turn) % 4), *found[turn]) for turn in turns]


class _Layer:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self.crop = page.get_bbox()
        self.layer = page.get_textpage()
        self.handle = self.layer.raw
        self.address = ctypes.cast(self.handle, ctypes.c_void_p).value
        self.name = ctypes.create_string_buffer(256)
        self.text = self._text()
        codes = np.frombuffer(self.text.encode("utf-32-le", "surrogatepass"), np.uint32).clip(max=0xFFFF)
        space = _IS_SPACE[codes]
        boundary = np.concatenate(([True], space[:-1] | space[1:] | _ENDS_WORD[codes[:-1]], [True]))[: len(codes) + 1]
        self.starts = np.flatnonzero(~space & boundary[:-1])
        self.lasts = np.flatnonzero(~space & boundary[1:])
        self.line_ends = np.cumsum((codes == 10) | (codes == 13) | (codes == 0))[self.starts]
        self.hyphenated = codes[self.lasts] == ord(HYPHEN)

    def close(self) -> None:
        self.layer.close()

    def _text(self) -> str:
        """One character for each of PDFium's indexes, so that offsets are indexes."""
        count = self.layer.count_chars()
        text = self.layer.get_text_range(errors="surrogatepass") if count else ""
        if len(text) != count:
            codes = map(raw.FPDFText_GetUnicode, repeat(self.handle), range(count))
            text = "".join([chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes]).replace("\x02", HYPHEN)
        return mend(text, self.layer, self._font)

    def _fill(self, getter: Callable[..., int], indexes: list[int], dtype: type, columns: int, *at: int) -> np.ndarray:
        table: np.ndarray = np.zeros((len(indexes), columns), dtype)
        start, row = table.ctypes.data, columns * table.itemsize
        addresses = [range(start + column * table.itemsize, start + table.nbytes, row) for column in at]
        deque(map(getter, repeat(self.address), indexes, *addresses), maxlen=0)
        return np.nan_to_num(table, copy=False, posinf=0, neginf=0) if not np.isfinite(table).all() else table

    def _scales(self, indexes: list[int]) -> tuple[list[float], list[int]]:
        """The size of each character and the quarter turns that set it upright (-1 for a slanting watermark)."""
        a, b, c, d = self._fill(_MATRIX, indexes, np.float32, 6, 0).T[:4].astype(float)
        sizes = np.nan_to_num(list(map(raw.FPDFText_GetFontSize, repeat(self.handle), indexes)), posinf=0, neginf=0)
        quarters = np.arctan2(b * sizes, a * sizes) / (np.pi / 2)
        turns = np.where(abs(quarters - quarters.round()) < 0.1, quarters.round() % 4, -1)
        sizes = abs(sizes * (a * d - b * c)) / np.hypot(a, b).clip(min=1e-9)
        return sizes.round(1).tolist(), turns.astype(int).tolist()

    def _font(self, index: int) -> str:
        if raw.FPDFText_GetFontInfo(self.handle, index, self.name, 256, None) not in range(1, 257):
            return ""
        return self.name.value.decode("latin-1")

    def directions(self) -> list[int]:
        sample = self.starts[:: len(self.starts) // 24 + 1].tolist()
        counts = Counter(turn for turn in self._scales(sample)[1] if turn >= 0).most_common()
        return [
            turn
            for rank, (turn, count) in enumerate(counts)
            if not rank or (count > 2 and count / len(sample) * len(self.text) > _SIDEWAYS_CHARACTERS)
        ]

    def _upright(self, turn: int, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        left, bottom, right, top = self.crop
        distances = (x - left, top - y, right - x, y - bottom)
        return distances[-turn % 4], distances[(1 - turn) % 4]

    def pieces(self, turn: int) -> tuple[list[Piece], list[str]]:
        text, starts, lasts = self.text, self.starts.tolist(), self.lasts.tolist()
        if not starts:
            return [], []
        boxes = self._fill(_LOOSE_BOX, lasts, np.float32, 4, 0)
        x, y = self._upright(turn, *self._fill(_ORIGIN, starts, np.float64, 2, 0, 1).T)
        corners_x, corners_y = self._upright(turn, boxes[:, ::2], boxes[:, 1::2])
        right, height = np.maximum(corners_x.max(axis=1), x), np.ptp(corners_y, axis=1)
        gap = x[1:] - right[:-1]
        apart = (abs(gap) > 0.55 * height[:-1]) | (abs(np.diff(y)) > 0.25 * height[:-1])
        cuts = np.flatnonzero(apart | (np.diff(self.line_ends) > 0) | self.hyphenated[:-1]) + 1
        firsts, ends = [0, *cuts.tolist()], [*cuts.tolist(), len(starts)]
        spans = [(starts[first], lasts[end - 1] + 1) for first, end in zip(firsts, ends, strict=True)]
        words = [_WORD.search(text, *span) for span in spans]
        # A piece may open with a subscript, so its size is taken further in.
        inner = [
            _INNER_WORD.search(text, *span) or word or _LETTER.search(text, *span)
            for word, span in zip(words, spans, strict=True)
        ]
        samples = [
            word.start() + (word[0][0] == " ") if word else span[0] for word, span in zip(inner, spans, strict=True)
        ]
        extent_x, extent_y = (float(side.max()) for side in self._upright(turn, *np.reshape(self.crop, (2, 2)).T))
        offsets, lefts, rights = array("i", starts), _compact(x), _compact(right)
        baselines = self._upright(turn, *self._fill(_ORIGIN, samples, np.float64, 2, 0, 1).T)[1].tolist()
        heights = np.maximum.reduceat(height, firsts).round(1).tolist()
        pieces, across = [], []
        for first, end, span, word, baseline, tallest, size, direction in zip(
            firsts, ends, spans, words, baselines, heights, *self._scales(samples), strict=True
        ):
            if direction != turn:
                across.append(text[span[0] : span[1]])
            elif rights[end - 1] > 0 and lefts[first] < extent_x and 0 < baseline < extent_y + 2:
                if word and not size / 4 < tallest < size * 3:  # bitmap fonts state no usable size
                    size = tallest
                last = word and _LAST_WORD.match(text, *span)
                font, last_font = (self._font(word.start()), self._font(last.end() - 1)) if word and last else ("", "")
                where = offsets[first:end], lefts[first:end], rights[first:end]
                pieces.append(Piece(text[span[0] : span[1]], baseline, max(size, 1), font, last_font, *where))
        return pieces, across
