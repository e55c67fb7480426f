import pytest

from sources.connectors import arxiv, crossref, service
from sources.connectors.protocol import Query
from sources.imports import configuring, jobs, origins, results
from sources.imports.listing import Selection
from sources.search.query import search
from tests.support.queue import drain
from tests.support.registry_standins import ArxivStandin, CrossrefStandin, UnpaywallStandin
from tests.support.zotero_directory import DataDirectory
from tests.support.zotero_standin import ZoteroStandin


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch, settings, tmp_path):
    settings.CACHE_DIR = tmp_path / "cache"
    monkeypatch.setattr(service, "RETRY_PAUSES", (0.001, 0.001, 0.001))
    monkeypatch.setattr(arxiv, "SECONDS_BETWEEN_REQUESTS", 0.001)
    monkeypatch.setattr(crossref, "SECONDS_BETWEEN_REQUESTS", 0.001)


def _serving(setting, standin):
    @pytest.fixture
    def fixture(settings):
        with standin() as server:
            setattr(settings, setting, server.url)
            yield server

    return fixture


zotero = _serving("ZOTERO_URL", ZoteroStandin)
arxiv_org = _serving("ARXIV_URL", ArxivStandin)
crossref_org = _serving("CROSSREF_URL", CrossrefStandin)
unpaywall = _serving("UNPAYWALL_URL", UnpaywallStandin)


@pytest.fixture
def desktop(tmp_path):
    with ZoteroStandin(tmp_path / "Zotero" / "storage") as server:
        yield server


@pytest.fixture
def data_directory(corpus, tmp_path):
    directory = DataDirectory(tmp_path / "profile")
    yield directory
    directory.database.close()


class Connected:
    """A source of the workspace, driven through the real pipeline, parser, models and search."""

    def __init__(self, workspace, user, kind, settings, options):
        self.workspace, self.user = workspace, user
        self.source = origins.source_for(workspace, kind, settings)
        vars(self.source).update(options)
        configuring.save(self.source, user)

    def finish(self, job):
        """Outcomes by item key. The job itself is kept in `job`."""
        drain("imports")
        job.refresh_from_db()
        self.source.refresh_from_db()
        self.job = job
        assert job.finished_at
        return {row["item_key"]: row for row in map(results.outcome_json, results.outcomes(job))}

    def run(self, **selection):
        """Each item's status, followed by its error codes. Whole outcomes are kept in `outcomes`."""
        self.outcomes = self.finish(jobs.start(self.source, self.user, Selection(**selection)))
        return {key: summary(outcome) for key, outcome in self.outcomes.items()}

    def refresh(self):
        return self.run(refresh=True)

    def browse(self, **query):
        with origins.connect(self.source) as connector:
            return connector.browse(Query(**query))

    def message(self, key):
        return self.outcomes[key]["errors"][0]["message"]

    def paper(self, key):
        return self.source.items.get(key=key).paper

    def hits(self, word):
        return [hit for hit in search(self.workspace, word, rerank=False) if word in hit.text]


def summary(outcome):
    return " ".join([outcome["status"], *(error["code"] for error in outcome["errors"])])


@pytest.fixture
def connect(workspace, editor, models_dir):
    return lambda kind, settings=None, **options: Connected(workspace, editor, kind, settings, options)
