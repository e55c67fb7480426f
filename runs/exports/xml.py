import re

_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def xml_safe(text: str) -> str:
    """Word and Excel files are XML, which cannot hold control characters. PDFs leave them in text."""
    return _ILLEGAL.sub("", text)
