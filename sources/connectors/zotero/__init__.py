"""Zotero, reached four ways. Each gives records in the shape of the Web API, and `base` does the rest."""
