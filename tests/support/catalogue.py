"""Finds the marked strings. `python -m tests.support.catalogue` brings the Chinese catalogue in line with them.

This stands in for makemessages, whose xgettext passes over calls inside f-strings and functions imported under
another name.
"""

import ast
import re

import polib
from django.utils.translation.template import templatize

from tests.support import REPOSITORY

CATALOGUE = REPOSITORY / "citedrag/locale/zh_Hans/LC_MESSAGES/django.po"
PACKAGES = ("citedrag", "runs", "sources")
MARKER = re.compile(r"(?P<plural>n?)(?P<context>p?)gettext(?:_lazy|_noop)?")
STRING = r"""u?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
TEMPLATE_CALL = re.compile(rf"(?:n?p?gettext|_)\((?:{STRING},? ?)+(?:count)?\)")
PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[sd%]|\{\w*\}")


def marked_in_python(source, aliases=None):
    tree = ast.parse(source)
    names = {node.asname: node.name for node in ast.walk(tree) if isinstance(node, ast.alias)} | (aliases or {})
    for call in sorted((node for node in ast.walk(tree) if isinstance(node, ast.Call)), key=lambda node: node.lineno):
        name = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
        if not (marker := MARKER.fullmatch(names.get(name, name))):
            continue
        fields = ["msgctxt"] * len(marker["context"]) + ["msgid"] + ["msgid_plural"] * len(marker["plural"])
        texts = dict(zip(fields, call.args, strict=False))
        if any(isinstance(text, ast.JoinedStr | ast.BinOp) for text in texts.values()):
            raise ValueError(f"Translate first, then fill in: {ast.unparse(call)}")
        # A variable holds a message that was marked where it is written.
        if all(isinstance(text, ast.Constant) for text in texts.values()):
            yield polib.POEntry(**{field: text.value for field, text in texts.items()})


def marked_in_template(source):
    return marked_in_python("\n".join(TEMPLATE_CALL.findall(templatize(source))), aliases={"_": "gettext"})


def marked():
    """Every marked string as an untranslated entry, in the order of the source."""
    entries = {}
    files = [(path, marked_in_python) for package in PACKAGES for path in (REPOSITORY / package).rglob("*.py")]
    files += [(path, marked_in_template) for path in (REPOSITORY / "templates").rglob("*") if path.is_file()]
    for path, extract in sorted(files):
        for entry in extract(path.read_text(encoding="utf-8")):
            entries.setdefault(key(entry), entry)
    return entries


def key(entry):
    return entry.msgctxt, entry.msgid, entry.msgid_plural


def translation_of(entry):
    return entry.msgstr_plural.get(0, "") if entry.msgid_plural else entry.msgstr  # Chinese has one plural form


def faults(catalogue, wanted):
    held = {key(entry) for entry in catalogue if not entry.obsolete}
    found = [f"missing: {entry.msgid}" for name, entry in wanted.items() if name not in held]
    for entry in catalogue:
        chinese, english = translation_of(entry), entry.msgid_plural or entry.msgid
        if entry.obsolete or key(entry) not in wanted:
            found.append(f"obsolete: {entry.msgid}")
        elif not chinese.strip():
            found.append(f"untranslated: {entry.msgid}")
        elif entry.fuzzy:
            found.append(f"fuzzy: {entry.msgid}")
        elif _fixed_parts(chinese) != _fixed_parts(english):
            found.append(f"placeholders or markup differ: {entry.msgid}")
    return found


def _fixed_parts(text):
    # Templates trust a translation as HTML, and a stray % breaks formatting.
    return sorted(re.findall(rf'{PLACEHOLDER.pattern}|</?\w+>|[%<>"]', text))


def update():
    catalogue = polib.pofile(str(CATALOGUE), wrapwidth=0)
    held = {key(entry): entry for entry in catalogue if not entry.obsolete}
    wanted = marked()
    for entry in wanted.values():
        entry.flags = ["python-format"] if re.search(r"%[(sd]", entry.msgid_plural or entry.msgid) else []
        entry.msgstr_plural = {0: ""} if entry.msgid_plural else {}
    catalogue[:] = [held.get(name, entry) for name, entry in wanted.items()]
    catalogue.save()
    return faults(catalogue, wanted)


if __name__ == "__main__":
    print("\n".join(update()) or "The catalogue is complete.")
