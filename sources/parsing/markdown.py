"""Markdown, with tables and front matter."""

import re
from pathlib import Path

from markdown_it import MarkdownIt
from mdit_py_plugins.front_matter import front_matter_plugin

from sources.parsing import html
from sources.parsing.names import doi_in, names_in, plausible_title, year_in
from sources.parsing.passages import build_passages, opening_title
from sources.parsing.text import decode
from sources.parsing.types import Metadata, Parsed

_FIELD = re.compile(r"^(\w+):[ \t]*(.*(?:\n[ \t]*- .*)*)", re.MULTILINE)
_TAG = re.compile(r"</?(?:a|b|i|p|br|hr|em|strong|su[bp]|img|div|span|details|summary|table|t[rdh]|h\d|[ou]l|li|!--)\b")


def read(path: Path) -> Parsed:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(front_matter_plugin)
    tokens = parser.parse(decode(path.read_bytes()))
    for token in (child for block in tokens for child in block.children or ()):
        # "List<String>" in a sentence is text, though it has the form of a tag.
        if token.type == "html_inline" and not (_TAG.match(token.content) or token.content.startswith("<!--")):
            token.type = "text"
    front = tokens[0].content if tokens and tokens[0].type == "front_matter" else ""
    fields = {key.lower(): value.strip().strip("\"'") for key, value in _FIELD.findall(front)}
    blocks = html.blocks_of(html.parse_markup(parser.renderer.render(tokens, parser.options, {})))
    metadata = Metadata(
        title=plausible_title(fields.get("title", "")) or opening_title(blocks),
        creators=names_in(fields.get("authors", fields.get("author", "")).replace("\n", ",")),
        year=year_in(fields.get("year", fields.get("date", ""))),
        doi=doi_in(fields.get("doi", "")),
    )
    return Parsed("markdown", metadata, build_passages(blocks, metadata.title))
