import pytest

from sources import files
from tests.sources.connectors.conftest import (  # noqa: F401
    arxiv_org,
    connect,
    crossref_org,
    data_directory,
    short_pauses,
    zotero,
)
from tests.support.zotero_standin import ZoteroStandin


@pytest.fixture(autouse=True)
def stored(settings, tmp_path):
    """Lists the hashes in storage, once the sweep that follows a commit has run."""
    settings.MEDIA_ROOT = tmp_path / "files"

    def hashes():
        files.sweep()
        return {path.name for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()}

    return hashes


@pytest.fixture
def root(tmp_path):
    (tmp_path / "papers").mkdir()
    return tmp_path / "papers"


@pytest.fixture
def folder(connect, root):  # noqa: F811
    return connect("folder", {"path": str(root)})


@pytest.fixture
def library(zotero):  # noqa: F811
    return zotero.personal


@pytest.fixture
def web(connect, zotero):  # noqa: F811
    return connect("zotero_web", {"api_key": ZoteroStandin.key})
