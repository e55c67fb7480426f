"""Put a sheet's lines in reading order."""

from dataclasses import dataclass

from sources.parsing.pdf.geometry import Line, is_running_text

_OPEN_STACKS = 4  # as many columns as may be drawn row by row
_MAX_DEPTH = 8


@dataclass(slots=True)
class Stack:
    """Lines set one under the other."""

    lines: list[Line]
    drawn: int
    x0: float = 0
    x1: float = 0
    top: float = 0
    bottom: float = 0

    def measure(self) -> None:
        # An overlong line or formula may reach across the gutter, so the outermost edges do not count.
        lefts, rights = sorted(line.x0 for line in self.lines), sorted(line.x1 for line in self.lines)
        outliers = (len(lefts) + 3) // 8
        x0, x1 = lefts[outliers], rights[-1 - outliers]
        self.x0, self.x1 = x0 + (x1 - x0) * 0.04, x1 - (x1 - x0) * 0.06
        self.top, self.bottom = self.lines[0].top + 1, self.lines[-1].baseline

    @property
    def is_prose(self) -> bool:
        return sum(not line.gaps and is_running_text(line.text) for line in self.lines[:6]) > 1


def reading_order(lines: list[Line], leading: float) -> list[Stack]:
    """`leading` is the document's usual step between baselines, in ems."""
    stacks: list[Stack] = []
    for line in lines:
        above = next((s for s in stacks[: -_OPEN_STACKS - 1 : -1] if _sits_under(s.lines[-1], line, leading)), None)
        if above:
            above.lines.append(line)
        else:
            stacks.append(Stack([line], len(stacks)))
    for stack in stacks:
        stack.measure()
    return _ordered(stacks, 0)


def _sits_under(above: Line, line: Line, leading: float) -> bool:
    size = min(above.size, line.size)
    return 0.5 * size < line.baseline - above.baseline < (leading * 1.12 + 0.12) * size and above.overlaps(line)


def _ordered(stacks: list[Stack], depth: int) -> list[Stack]:
    """Cut into columns if a gutter runs through everything; otherwise into bands that each have their own."""
    if len(stacks) < 2:
        return stacks
    parts = _columns(stacks)
    if len(parts) == 1:
        parts = _bands(stacks)
    if len(parts) == 1 or depth == _MAX_DEPTH:
        return sorted(stacks, key=lambda stack: stack.drawn)
    return [stack for part in parts for stack in _ordered(part, depth + 1)]


def _columns(stacks: list[Stack]) -> list[list[Stack]]:
    columns: list[list[Stack]] = []
    edge = float("-inf")
    for stack in sorted(stacks, key=lambda stack: stack.x0):
        if stack.x0 > edge:
            columns.append([])
        columns[-1].append(stack)
        edge = max(edge, stack.x1)
    return columns


def _strips(stacks: list[Stack]) -> list[list[Stack]]:
    strips: list[list[Stack]] = []
    edge = float("-inf")
    for stack in sorted(stacks, key=lambda stack: stack.top):
        if stack.top > edge:
            strips.append([])
        strips[-1].append(stack)
        edge = max(edge, stack.bottom)
    return strips


def _bands(stacks: list[Stack]) -> list[list[Stack]]:
    bands: list[list[Stack]] = []
    for strip in _strips(stacks):
        if bands and len(bands[-1]) < 400 and _same_columns(bands[-1], strip):
            bands[-1] += strip
        else:
            bands.append(strip)
    return bands


def _same_columns(band: list[Stack], strip: list[Stack]) -> bool:
    if len(_columns(band + strip)) == 1:
        return False
    if any(stack.is_prose for stack in band):
        return True
    # Authors or figures side by side, well above the text, are not the heads of its columns.
    return strip[0].top - max(stack.bottom for stack in band) < 2 * strip[0].lines[0].size
