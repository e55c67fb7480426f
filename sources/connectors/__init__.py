"""The kinds of source. Each is imported on first use, so that idle processes stay light."""

from django.utils.module_loading import import_string

from sources.connectors.protocol import Connector

# In the order that pages offer them.
KINDS = {
    "upload": "sources.connectors.upload.Upload",
    "zotero_web": "sources.connectors.zotero.web.ZoteroWeb",
    "zotero_local": "sources.connectors.zotero.local.ZoteroLocal",
    "zotero_directory": "sources.connectors.zotero.directory.ZoteroDirectory",
    "zotero_mcp": "sources.connectors.zotero.mcp.ZoteroMcp",
    "arxiv": "sources.connectors.arxiv.Arxiv",
    "doi": "sources.connectors.doi.Doi",
    "bibliography": "sources.connectors.bibliography.Bibliography",
    "folder": "sources.connectors.folder.Folder",
    "files": "sources.connectors.folder.Files",
    "sample": "sources.connectors.sample.Sample",
}


def connector_class(kind: str) -> type[Connector]:
    return import_string(KINDS[kind])
