"""What each tool does, for the member whose token made the request."""

import uuid
from typing import Any

from django.urls import reverse

from citedrag.workspaces import access, links
from runs import conversations, serialize, wording
from runs.models import Run
from runs.rendering.turns import citation_url
from runs.submission import Submission, submit
from sources.models import Paper
from sources.search import query
from sources.search.filters import Filters
from sources.search.models import Passage

Result = dict[str, Any]


class Tools:
    def __init__(self, request: Any) -> None:
        self._user, self._workspace = request.auth.user, request.auth.workspace
        self._origin = links.origin(request)

    def _link(self, route: str, subject: object, **parameters: int) -> str:
        return self._origin + reverse(route, args=[self._workspace.slug, subject], query=parameters)

    def search(self, words: str, limit: int, paper_ids: list[str] | None) -> Result:
        hits = query.search(self._workspace, words, Filters.from_dict({"paper_ids": paper_ids}), limit)
        retracted = self._workspace.papers.filter(pk__in=[hit.paper_id for hit in hits], retracted=True)
        marked = set(map(str, retracted.values_list("pk", flat=True)))
        shown = ("passage_id", "paper_id", "title", "section", "page", "page_label", "text", "is_note", "score")
        return {
            "hits": [
                {name: getattr(hit, name) for name in shown}
                | {"retracted": hit.paper_id in marked, "url": self._link("library:passage", hit.passage_id)}
                for hit in hits
            ]
        }

    def list_papers(self, title: str, limit: int, offset: int) -> Result:
        papers = self._workspace.papers.filter(title__icontains=title).order_by("created_at", "id")
        return {"items": list(map(self._paper, papers[offset : offset + limit])), "count": papers.count()}

    def _paper(self, paper: Paper) -> Result:
        shown = {name: getattr(paper, name) for name in ("title", "authors", "year", "doi", "state", "retracted")}
        return {"paper_id": str(paper.pk), **shown, "url": self._link("library:paper", paper.pk)}

    def read_passage(self, passage_id: int) -> Result:
        passages = Passage.objects.filter(workspace=self._workspace, document__status="ready")
        if not (passage := passages.select_related("document__paper").filter(pk=passage_id).first()):
            raise access.not_found()
        neighbours = passages.filter(document=passage.document).values_list("pk", flat=True)
        return {
            "paper": self._paper(passage.document.paper),
            "section": passage.section,
            "is_note": passage.document.is_note,
            "sentences": [
                {"text": each["text"], "page": each["page"], "url": self._link("library:passage", passage.pk, s=index)}
                for index, each in enumerate(passage.sentences)
            ],
            "previous_passage_id": neighbours.filter(position__lt=passage.position).order_by("-position").first(),
            "next_passage_id": neighbours.filter(position__gt=passage.position).order_by("position").first(),
        }

    def start(self, question: str, paper_ids: list[str] | None) -> Run:
        return submit(
            self._workspace, self._user, Submission(uuid.uuid4().hex, question, filters={"paper_ids": paper_ids})
        )[0]

    def answer(self, run: Run) -> Result:
        """As the run stands now, if the member may still see it."""
        run = conversations.run_for(self._user, run.pk)
        whole = serialize.run_json(run)
        return {name: whole[name] for name in ("status", "outcome", "answer", "error", "model", "claims")} | {
            "citations": [
                each | {"url": self._origin + citation_url(run, each["number"])} for each in whole["citations"]
            ],
            "notices": list(map(wording.notice, whole["notices"])),
            "url": self._link("runs:conversation", run.session_id),
        }
