"""Trees as SVG, with the words in a row and each label above its children."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, SubElement, tostring

FONT_SIZE = 14
# The font is monospaced, so that text can be measured without loading it.
CHAR_WIDTH = 0.62 * FONT_SIZE
GAP, ROW, BOX = 14, 42, 20
MAX_CHARS = 40

# A node's first word, the word after its last, its text, and its class or "".
Node = tuple[int, int, str, str]


class Svg(str):
    """An SVG document, which a notebook shows as a picture."""

    def _repr_svg_(self) -> str:
        return str(self)


@dataclass
class _Box:
    end: int
    text: str
    kind: str = ""
    children: list["_Box"] = field(default_factory=list)
    x: float = 0.0
    level: int = 0


def draw_trees(
    trees: Sequence[tuple[Sequence[str], Sequence[Node]]], colours: Mapping[str, str]
) -> Svg:
    """Draw trees down the page. Each is its words and its nodes, parents first."""
    style = {"font-family": "monospace", "font-size": str(FONT_SIZE)}
    svg = Element("svg", style | {"text-anchor": "middle"})
    # A notebook may have a dark page.
    SubElement(svg, "rect", width="100%", height="100%", fill="white")
    width, height = 2.0 * GAP, GAP
    for words, nodes in trees:
        boxes, right = _lay_out(words, nodes)
        bottom = height + boxes[0].level * ROW + BOX // 2
        for box in boxes:
            _draw_box(svg, box, bottom, colours.get(box.kind))
        width, height = max(width, right), bottom + ROW
    size = {"width": f"{width:.0f}", "height": str(height)}
    svg.attrib |= size | {"viewBox": f"0 0 {width:.0f} {height}"}
    svg.set("xmlns", "http://www.w3.org/2000/svg")
    return Svg(tostring(svg, encoding="unicode"))


def _lay_out(words: Sequence[str], nodes: Sequence[Node]) -> tuple[list[_Box], float]:
    """Lay out the boxes, parents first, and give the width that they take."""
    boxes: list[_Box] = []
    stack: list[_Box] = []
    pending = list(reversed(nodes))
    # A label must fit over its own words, or it could run into its neighbour.
    widths = [_measure(word) for word in words]
    for start, end, text, _ in nodes:
        if (share := _measure(text) / (end - start)) > CHAR_WIDTH:
            widths[start:end] = [max(width, share) for width in widths[start:end]]
    right = float(GAP)
    for i, (word, width) in enumerate(zip(words, widths, strict=True)):
        while stack and stack[-1].end <= i:
            stack.pop()
        opened = []
        while pending and pending[-1][0] == i:
            opened.append(_Box(*pending.pop()[1:]))
        for box in (*opened, _Box(i + 1, word, x=right + width / 2)):
            if stack:
                stack[-1].children.append(box)
            stack.append(box)
            boxes.append(box)
        right += width + GAP
    for box in reversed(boxes):
        if box.children:
            box.x = (box.children[0].x + box.children[-1].x) / 2
            box.level = 1 + max(child.level for child in box.children)
    return boxes, right


def _draw_box(svg: Element, box: _Box, bottom: int, colour: str | None) -> None:
    y = bottom - box.level * ROW
    for child in box.children:
        top = bottom - child.level * ROW - BOX // 2
        # Out to the child's column within one row, and then straight down it.
        path = f"M{box.x:.0f} {y + BOX // 2}L{child.x:.0f} {y + ROW - BOX // 2}V{top}"
        SubElement(svg, "path", d=path, fill="none", stroke="#888")
    if colour:
        width = _measure(box.text) + GAP / 2
        place = {
            "x": box.x - width / 2,
            "y": y - BOX / 2,
            "width": width,
            "height": BOX,
        }
        SubElement(
            svg, "rect", {k: f"{v:.0f}" for k, v in place.items()}, rx="4", fill=colour
        )
    text = SubElement(svg, "text", x=f"{box.x:.0f}", y=str(y + 5), fill="#111")
    text.text = _shown(box.text)
    if not box.children:
        text.set("font-weight", "bold")


def _shown(text: str) -> str:
    """Shorten a text, and replace the characters that XML cannot hold."""
    text = text if len(text) <= MAX_CHARS else f"{text[: MAX_CHARS - 1]}…"
    unfit = ("Cc", "Cs", "Cn")
    return "".join("\ufffd" if unicodedata.category(c) in unfit else c for c in text)


def _measure(text: str) -> float:
    wide = (unicodedata.east_asian_width(c) in "WF" for c in _shown(text))
    return CHAR_WIDTH * sum(1 + is_wide for is_wide in wide)
