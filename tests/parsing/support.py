import io
import zipfile

WORDS = [
    "river",
    "sample",
    "cells",
    "measured",
    "under",
    "light",
    "growth",
    "method",
    "between",
    "results",
    "animals",
    "several",
    "winter",
    "colony",
]


def prose(count, start=0):
    """Distinct sentences of uneven length."""
    return [
        f"Finding {n} shows that " + " ".join(WORDS[(n * 5 + i * 3) % len(WORDS)] for i in range(6 + n * 7 % 11)) + "."
        for n in range(start, start + count)
    ]


def sentences(parsed, *kinds):
    return [s for passage in parsed.passages if not kinds or passage.kind in kinds for s in passage.sentences]


def texts(parsed, *kinds):
    return [sentence.text for sentence in sentences(parsed, *kinds)]


def section_of(parsed, words):
    return next(passage.section for passage in parsed.passages if words in passage.text)


def zipped(members):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return output.getvalue()


def saved(document):
    output = io.BytesIO()
    document.save(output)
    return output.getvalue()
