"""TeX to MathML, which browsers typeset with no script or font of ours."""

from html import unescape
from xml.etree.ElementTree import tostring

import nh3
from django.utils.html import format_html
from latex2mathml.converter import convert_to_element

MAX_TEX_LENGTH = 4000

_sanitiser = nh3.Cleaner(
    tags={
        *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mpadded", "mphantom", "menclose"),
        *("msub", "msup", "msubsup", "munder", "mover", "munderover", "mfrac", "msqrt", "mroot"),
        *("mtable", "mtr", "mtd"),
    },
    attributes={
        "*": {"mathvariant", "displaystyle", "accent", "stretchy", "fence", "form", "linethickness", "columnalign"},
        "math": {"display"},
        "mspace": {"width"},
    },
)


def mathml(tex: str, block: bool) -> str:
    """Sanitised MathML, or the source as code where it is not TeX that the converter knows."""
    source = format_html("<code>{}</code>", tex)
    if len(tex) > MAX_TEX_LENGTH:
        return source
    try:
        root = convert_to_element(tex.strip(), display="block" if block else "inline")
    except Exception:  # the converter's errors share no base class, and include IndexError and RecursionError
        return source
    # The converter's own serialiser turns "<" inside \text{} into markup.
    for element in root.iter():
        element.text = unescape(element.text or "")
    return _sanitiser.clean(tostring(root, encoding="unicode"))
