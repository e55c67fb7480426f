"""What Word and PowerPoint files share: a zip of XML parts that name each other."""

import posixpath
from zipfile import ZipFile

from sources.parsing.markup import Element, parse_xml, text_of
from sources.parsing.names import plausible_title


def related(archive: ZipFile, part: str, kind: str) -> dict[str, str]:
    """The parts of one kind that a part (or "", the package) refers to, by the id of the reference."""
    folder, name = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    if listing not in archive.NameToInfo:
        return {}
    return {
        link.get("Id"): posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
        for link in parse_xml(archive.read(listing))
        if link.get("Type", "").endswith(f"/{kind}") and link.get("TargetMode") != "External"
    }


def related_part(archive: ZipFile, part: str, kind: str) -> Element | None:
    return next((parse_xml(archive.read(name)) for name in related(archive, part, kind).values()), None)


def main_part(archive: ZipFile) -> str:
    return next(iter(related(archive, "", "officeDocument").values()), "")


def stated_title(archive: ZipFile) -> str:
    properties = related_part(archive, "", "core-properties")
    return "" if properties is None else plausible_title(text_of(properties.find("{*}title")))
