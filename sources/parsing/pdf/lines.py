"""Join pieces into lines, leaving out line numbers and parting columns that were drawn row by row."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise

from sources.parsing.pdf.geometry import HYPHEN, Frame, Line, Piece, is_running_text


def build_lines(frame: Frame, pieces: list[Piece]) -> list[Line]:
    rows: list[list[Piece]] = []
    main = None
    for piece in _with_drop_caps(_without_line_numbers(pieces)):
        if main and _continues(rows[-1][-1], main, piece):
            rows[-1].append(piece)
            if piece.size > 1.15 * main.size or (piece.font and piece.size > 0.9 * main.size):
                main = piece
        elif not (rows and _is_overprint(rows[-1][-1], piece)):
            rows.append([main := piece])
    return _part_columns([Line(frame, row) for row in rows])


def _continues(last: Piece, main: Piece, piece: Piece) -> bool:
    size = max(main.size, piece.size)
    rise = abs(piece.baseline - main.baseline)
    gap = piece.lefts[0] - last.rights[-1]
    if size > 2.2 * min(main.size, piece.size) and len(main.text) > 1:
        return False
    if rise < 0.55 * size:
        # Stacked scripts step back a little.
        return gap > -0.5 * size or (gap > -4 * size and rise > 0.1 * size and piece.size < main.size)
    if piece.size < 0.85 * main.size and len(piece.text) < 16 and not piece.font:
        return rise < 1.1 * size and -3 * size < gap < 0.5 * size  # the limits of a sum
    # A large operator hangs from a raised baseline.
    hanging = piece if piece.baseline < main.baseline else main
    return rise < size and -2 * size < gap < size and len(hanging.text) < 5 and not last.text.endswith(HYPHEN)


def _is_overprint(last: Piece, piece: Piece) -> bool:
    """Text drawn twice to look bold."""
    return last.text == piece.text and abs(last.lefts[0] - piece.lefts[0]) + abs(last.baseline - piece.baseline) < 2


def _with_drop_caps(pieces: list[Piece]) -> list[Piece]:
    """A paragraph's large first letter belongs to the highest of the lines beside it."""
    for cap in [piece for piece in pieces if piece.size > 17 and len(piece.text) == 1 and piece.text.isupper()][:5]:
        beside = [
            piece
            for piece in pieces
            if piece.font
            and piece.size < cap.size / 2
            and abs(piece.lefts[0] - cap.rights[-1]) < piece.size
            and -2 < cap.baseline - piece.baseline < 0.7 * cap.size
        ]
        if len(beside) > 1:
            first = min(beside, key=lambda piece: piece.baseline)
            letter = replace(cap, baseline=first.baseline, size=first.size, rights=first.lefts[:1])
            pieces = [part for p in pieces if p is not cap for part in ((letter, p) if p is first else (p,))]
    return pieces


def _without_line_numbers(pieces: list[Piece]) -> list[Piece]:
    """Line numbers count up evenly in a strip beside the text."""
    strips = defaultdict(list)
    for piece in pieces:
        if len(piece.text) < 6 and piece.text.isdecimal():
            strips[round(piece.rights[-1] / 3), "right"].append(piece)
            strips[round(piece.lefts[0] / 3), "left"].append(piece)
    numbers: set[int] = set()
    for strip in strips.values():
        if len(strip) < 4:
            continue
        values = [int(piece.text) for piece in sorted(strip, key=lambda piece: piece.baseline)]
        step, count = Counter(b - a for a, b in pairwise(values)).most_common(1)[0]
        if step not in (1, 5) or count < 0.7 * len(strip):
            continue
        left, right = strip[0].lefts[0], strip[0].rights[-1]
        prose = [piece for piece in pieces if is_running_text(piece.text)]
        crossing = sum(piece.lefts[0] < right and left < piece.rights[-1] for piece in prose)
        if len(prose) >= max(3, len(strip) / 4) and crossing <= len(prose) // 20:
            numbers.update(map(id, strip))
    return [piece for piece in pieces if id(piece) not in numbers] if numbers else pieces


def _part_columns(lines: list[Line]) -> list[Line]:
    """A gutter is a wide gap at one place in several rows, with running text on both sides."""
    gaps = [
        (left.x1, right.x0)
        for line in lines
        if line.gaps and len(line.text) > 24
        for left, right in pairwise(line.cells())
        if is_running_text(left.text) and is_running_text(right.text)
    ]
    starts = Counter(round(end / 4) for _, end in gaps)
    gutters = [4 * start - 5 for start, count in starts.items() if count + starts[start + 1] >= 2]
    if not gutters and not any(end - start > 30 for start, end in gaps):
        return lines
    return [part for line in lines for part in _split_at(line, gutters)]


def _split_at(line: Line, gutters: list[int]) -> list[Line]:
    cuts = []
    for (index, width), (left, right) in zip(line.gaps, pairwise(line.cells()), strict=True):
        prose = is_running_text(left.text) + is_running_text(right.text)
        at_gutter = any(left.x1 - 2 < gutter < right.x0 for gutter in gutters)
        if (at_gutter and (prose or len(line.gaps) < 3)) or (prose == 2 and width > 3 and len(line.gaps) == 1):
            cuts.append(index)
    return line.split(cuts)
