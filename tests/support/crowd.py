"""Fills a workspace with rows as a busy team leaves them, and lists the pages that must stay quick."""

import random
import time
import uuid
from datetime import timedelta

from django.conf import settings
from django.contrib import admin
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from citedrag.dispatch.models import Task
from citedrag.providers.models import Usage
from citedrag.workspaces import members, tokens
from citedrag.workspaces.models import AuditEntry, Role, User
from runs.models import Citation, Message, Run, Session
from runs.research.models import Correction
from sources.models import Document, DocumentLink, ImportItem, ImportJob, Paper, SourceItem
from sources.search.models import Passage

MEMBER_PAGES = {
    "ask": "",
    "conversations": "conversations",
    "conversations, searched": "conversations?q={word}",
    "conversation": "conversations/{session}",
    "citation": "runs/{run}/citations/1",
    "library": "papers",
    "library, filter lists": "papers/filters",
    "library, searched": "papers?q={word}",
    "library, by author": "papers?authors={word}",
    "library, by tag and source": "papers?tags={word}&source={source}",
    "library, last page by title": "papers?sort=title&page=100000",
    "paper": "papers/{paper}",
    "paper, editing": "papers/{paper}/edit",
    "reader": "documents/{document}",
    "answers citing a paper": "papers/{paper}/answers",
    "search, no query": "search",
    "approvals": "approvals",
    "add papers": "add/",
    "sources": "sources/",
    "imports": "imports/",
    "one import": "imports/{job}/",
    "members": "members",
    "tokens": "tokens",
    "settings": "settings",
    "preferences": "/preferences",
    "admin: home": "/admin/",
    "admin: status": "/admin/status",
    "admin: finding a run": "/admin/runs/run/?q={run}",
    "admin: finding a paper": "/admin/sources/paper/?q={word}",
}


class Crowd:
    """The workspace holds one imported PDF, and `user` is staff and its owner. `grow` may be called repeatedly."""

    def __init__(self, workspace, user):
        self.workspace, self.user = workspace, user
        self.document, self.source = workspace.documents.get(), workspace.sources.get()
        self.draw = random.Random(0)
        self.words = [
            "".join(self.draw.choices("abcdefghiklmnoprstu", k=self.draw.randint(3, 10))) for _ in range(3000)
        ]
        word = self.words[0]  # searches for it always find something, since an empty page needs fewer queries
        self.session = Session.objects.create(workspace=workspace, author=user, title=word)
        workspace.papers.update(title=word, authors=word, tags=[word])
        self.job = workspace.import_jobs.get()

    def prose(self, count):
        return " ".join(self.draw.choices(self.words, k=count))

    def add(self, model, rows):
        return model.objects.bulk_create([model(**row) for row in rows], batch_size=1000)

    def grow(self, size):
        """Adds this many papers and this many runs, with the rows that go with them."""
        people = [self._person() for _ in range(min(size, 30))]
        papers = self._papers(size, people)
        self._runs(size, people, papers)
        self.add(AuditEntry, ({"actor": "system", "action": "papers.removed"} for _ in range(size)))

    def _person(self):
        person = User.objects.create_user(uuid.uuid4().hex, first_name=self.prose(2))
        membership = self.workspace.memberships.create(user=person, role=Role.OWNER)
        tokens.issue(membership, "Notebook", Role.VIEWER)
        members.invite(membership, Role.VIEWER, "")
        return person

    def _paper(self):
        creators = [{"family": self.prose(1).title(), "given": self.prose(1).title()} for _ in range(5)]
        return {
            "workspace": self.workspace,
            "title": self.prose(11),
            "creators": creators,
            "authors": "; ".join(f"{each['family']}, {each['given']}" for each in creators),
            "year": self.draw.randint(1990, 2025),
            "venue": self.prose(3),
            "abstract": self.prose(180),
            "tags": self.draw.sample(self.words[:400], 3),
            "collections": self.draw.sample(self.words[:40], 1),
            "item_type": "journalArticle",
            "state": Paper.State.SEARCHABLE,
        }

    def _papers(self, size, people):
        here = {"workspace": self.workspace}
        papers = self.add(Paper, (self._paper() for _ in range(size)))
        items = self.add(SourceItem, ({"source": self.source, "key": each.pk, "paper": each} for each in papers))
        file = here | {"filename": "paper.pdf", "format": "pdf", "size": 10**6}
        documents = self.add(Document, (file | {"paper": each, "sha256": each.pk.hex * 2} for each in papers))
        links = (
            {"paper": item.paper, "item": item, "document": each} for item, each in zip(items, documents, strict=True)
        )
        self.add(DocumentLink, links)
        self.add(Passage, (here | {"document": each, "position": 0, "text": self.prose(150)} for each in documents))
        done = here | {
            "workspace_generation": 1,
            "source": self.source,
            "status": "done",
            "finished_at": timezone.now(),
        }
        self.add(ImportJob, (done | {"user": self.draw.choice(people)} for _ in range(max(2, size // 20))))
        self.add(ImportItem, ({"job": self.job, "key": each.pk, "paper": each, "status": "created"} for each in papers))
        return papers

    def _runs(self, size, people, papers):
        here = {"workspace": self.workspace}
        authors = self.draw.choices([self.user] * len(people) + people, k=size // 3 + 1)
        sessions = self.add(
            Session, (here | {"author": each, "title": self.prose(9), "shared": True} for each in authors)
        )
        turns = min(50, size // 2)
        sessions = [self.session] * turns + self.draw.choices(sessions, k=size - turns)
        answered = here | {"workspace_generation": 1, "status": "completed", "committed": True, "outcome": "answered"}
        asked = (
            {"session": each, "author": each.author, "client_request_id": uuid.uuid4(), "question": self.prose(12)}
            for each in sessions
        )
        runs = self.add(Run, (answered | each | {"model": "model", "tokens": 2000} for each in asked))
        self.add(Message, map(self._message, runs))
        self.add(Citation, (self._citation(run, number, papers) for run in runs for number in range(1, 7)))
        task = here | {"task_type": "run", "queue": "answers", "status": "SUCCESS", "time_limit": timedelta(hours=1)}
        self.add(Task, (task | {"subject_id": run.pk, "finished_at": timezone.now()} for run in runs))
        self.add(Usage, (here | {"run_id": run.pk, "model": "model", "tokens": 1000} for run in runs * 2))
        self.add(Correction, ({"root": run, "paper_id": run.pk, "author": run.author} for run in runs[-30:]))

    def _message(self, run):
        text, claims = "", []
        for number in range(1, 7):
            sentence = f"{self.prose(22)} [{number}]. "
            span = {"start": len(text), "end": len(text) + len(sentence) - 1, "citations": [number]}
            claims.append({"text": sentence, "verdict": "supported", "reason": "judged", "detail": "", **span})
            text += sentence
        return {"run": run, "text": text, "claims": claims}

    def _citation(self, run, number, papers):
        opens = {"paper": self.document.paper, "document": self.document}
        where = opens if number == 1 else {"paper": self.draw.choice(papers), "page_label": "1"}
        return {"run": run, "number": number, "quote": self.prose(25)} | where

    def pages(self):
        """By name: the members' pages, and each admin list with its first row."""
        ids = {"session": self.session.pk, "run": self.session.runs.first().pk, "paper": self.document.paper_id}
        ids |= {"document": self.document.pk, "word": self.words[0], "source": self.source.pk, "job": self.job.pk}
        pages = {
            name: (path if path.startswith("/") else f"/w/{self.workspace.slug}/{path}").format(**ids)
            for name, path in MEMBER_PAGES.items()
        }
        for model in admin.site._registry:
            route, label = f"admin:{model._meta.app_label}_{model._meta.model_name}", model._meta.label
            pages[f"admin: {label}"] = reverse(f"{route}_changelist")
            if row := model.objects.first():
                pages[f"admin: one {label}"] = reverse(f"{route}_change", args=[row.pk])
        return pages

    def costs(self, pages):
        """For each page once it is warm: its queries, and the milliseconds of CPU that Python spends on it."""
        client = Client(HTTP_HOST=settings.ALLOWED_HOSTS[0])
        client.force_login(self.user)
        costs = {}
        for name, address in pages.items():
            client.get(address)
            with CaptureQueriesContext(connection) as queries:
                began = time.process_time()
                assert client.get(address).status_code == 200, address
                costs[name] = (len(queries), 1000 * (time.process_time() - began))
        return costs
