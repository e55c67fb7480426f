import hashlib

from django.core.files.uploadedfile import SimpleUploadedFile

from sources.imports import jobs, results
from sources.search import indexing
from sources.search.query import search
from tests.sources.connectors.conftest import summary
from tests.support.queue import drain


def about(word):
    return f"This study found that the {word} migrate north in early spring.".encode()


def sha(content):
    return hashlib.sha256(content).hexdigest()


def sent(contents):
    return [SimpleUploadedFile(name, content) for name, content in contents.items()]


def finish(job):
    """Each item's status and error codes, by label."""
    drain("imports")
    job.refresh_from_db()
    assert job.finished_at
    return {outcome["label"]: summary(outcome) for outcome in results.job_json(job)["items"]}


def upload(workspace, user, contents):
    return finish(jobs.start_upload(workspace, user, sent(contents)))


def found(workspace, word):
    return [hit for hit in search(workspace, word, rerank=False) if word in hit.text]


def while_embedding(monkeypatch, action):
    """Does something after a file was read and before it is committed."""
    prepare = indexing.prepare_many

    def interrupted(*args):
        action()
        return prepare(*args)

    monkeypatch.setattr(indexing, "prepare_many", interrupted)
