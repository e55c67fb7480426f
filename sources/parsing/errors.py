"""Why a file could not be read."""

from sources.parsing import limits


def gettext_noop(message: str) -> str:
    """Mark a message for the catalogue without importing Django."""
    return message


MESSAGES = {
    "empty_file": gettext_noop("The file is empty. Download or save it again."),
    "unreadable": gettext_noop("The file could not be opened (%(detail)s). Check that it exists and may be read."),
    "unsupported_format": gettext_noop(
        "This kind of file cannot be read. Save it as PDF, docx, pptx, epub, HTML, JATS XML, Markdown or text."
    ),
    "unsupported_archive": gettext_noop("This archive is not a saved web page. Unpack it and add the files in it."),
    "password": gettext_noop("The file needs a password to open. Save a copy without the password and add that."),
    "drm": gettext_noop("The file is locked by copy protection. Add a copy without it."),
    "truncated": gettext_noop("The file is cut short, as after an interrupted download. Download it again."),
    "web_page": gettext_noop(
        "This is a web page, often a login or error page, saved in place of the document. "
        "Sign in at the publisher and download it again."
    ),
    "damaged": gettext_noop("The file is damaged or is not what its name says. Download or save it again."),
    "not_text": gettext_noop("The file is not text in a known encoding. Save it as UTF-8 and add it again."),
    "no_text": gettext_noop("No readable text was found in the file. Add a copy that has text or a clearer scan."),
    "too_large": gettext_noop("The file is larger than %(detail)s MB. Split or compress it."),
    "too_many_pages": gettext_noop("The file has more than %(detail)s pages. Split it into parts."),
    "too_much_text": gettext_noop("The file has more than %(detail)s characters of text. Split it into parts."),
    "archive_too_large": gettext_noop("The file unpacks to more than %(detail)s MB. Split it or save it as PDF."),
    "too_many_members": gettext_noop("The file holds more than %(detail)s files. Split it or save it as PDF."),
    "too_deep": gettext_noop("The file's markup is nested too deeply to read. Save it as PDF or text."),
    "timeout": gettext_noop(
        "Reading the file made no progress for %(detail)s seconds. Save a fresh copy and add that."
    ),
    "memory": gettext_noop("Reading the file needed more than %(detail)s MB of memory. Split it into parts."),
    "crashed": gettext_noop("The file crashed the reader. Save a fresh copy and add that."),
    "no_such_page": gettext_noop("The file has no page %(detail)s."),
}


class ParseError(Exception):
    """A file's own fault. `MESSAGES[code] % {"detail": detail}` words it."""

    def __init__(self, code: str, detail: str = "") -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return MESSAGES[self.code] % {"detail": self.detail}


def check_text_size(characters: int) -> None:
    if characters > limits.MAX_CHARACTERS:
        raise ParseError("too_much_text", f"{limits.MAX_CHARACTERS:,}")
