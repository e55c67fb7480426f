"""What the page shows of a run."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any
from uuid import uuid4

from django.db.models import Prefetch, prefetch_related_objects
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from citedrag.workspaces.models import User, Workspace
from runs import conversations, lifecycle, wording
from runs.models import Citation, Run
from runs.rendering import markdown
from sources.templatetags.library import author_year, place, reference

TONES = {"supported": "success", "doubtful": "warning", "uncited": "error"}


def state_of(run: Run) -> str:
    """Changes when the page must be redrawn. From queued to running is the stream's to tell."""
    return f"{'active' if run.is_active else run.status}-{run.attempt}"


def turns_of(runs: list[Run], workspace: Workspace, user: User) -> list["Turn"]:
    cited = Citation.objects.select_related("paper").defer("boxes", "paper__abstract")
    prefetch_related_objects([run for run in runs if run.committed], Prefetch("citations", cited))
    nearest = {each["paper_id"] for run in runs if run.committed for each in run.message.nearest}
    papers = {str(paper.pk): paper for paper in workspace.papers.filter(pk__in=nearest).defer("abstract")}
    for run in runs:
        run.workspace = workspace
    return [Turn(run, user, papers) for run in runs]


def citation_url(run: Run, number: int) -> str:
    return reverse("runs:citation", args=[run.workspace.slug, run.pk, number])


def citation_link(url: str, number: int, label: str = "", flagged: bool = False) -> SafeString:
    return format_html(
        '<a class="cite{flag}" href="{url}" hx-get="{url}" hx-target="#panel" hx-swap="innerHTML" title="{label}">'
        "{number}</a>",
        flag=" flagged" if flagged else "",
        url=url,
        label=label or _("Open source %(number)d") % {"number": number},
        number=number,
    )


@dataclass
class Source:
    citation: Citation
    url: str

    @cached_property
    def reference(self) -> str:
        cited = self.citation
        return reference(cited.paper, cited.title, place(cited), cited.is_note)

    @cached_property
    def link(self) -> SafeString:
        return citation_link(self.url, self.citation.number, self.reference, self.is_flagged)

    @property
    def is_flagged(self) -> bool:
        paper = self.citation.paper
        return paper is None or paper.retracted or paper.state == paper.State.REMOVED_AT_SOURCE

    @cached_property
    def marker(self) -> SafeString:
        """In running text, where a retracted paper or a note must not pass for a sound paper's own words."""
        if not (self.is_flagged or self.citation.is_note):
            return self.link
        marks = {"paper": self.citation.paper, "is_note": self.citation.is_note}
        return self.link + render_to_string("library/_marks.html", marks)


@dataclass
class Verdict:
    id: str
    claim: dict[str, Any]
    sources: list[Source]

    @property
    def label(self) -> str:
        return wording.verdict(self.claim)

    @property
    def tone(self) -> str:
        return TONES[self.claim["verdict"]]

    @property
    def reason(self) -> str:
        return wording.reason(self.claim)

    @property
    def span(self) -> markdown.Span:
        mark = format_html('<a class="verdict badge {}" href="#{}">{}</a>', self.tone, self.id, self.label)
        return markdown.Span(self.claim["start"], self.claim["end"], f"claim {self.claim['verdict']}", mark)


@dataclass
class Turn:
    run: Run
    user: User
    nearest_papers: dict[str, Any]

    @property
    def state(self) -> str:
        return state_of(self.run)

    @property
    def new_request_id(self) -> str:
        return str(uuid4())

    @cached_property
    def can_control(self) -> bool:
        return conversations.can_control(self.run, self.user)

    @cached_property
    def destination(self) -> str:
        return lifecycle.next_destination(self.run)

    @property
    def scope(self) -> list[str]:
        filters = self.run.filters
        count = len(filters.get("paper_ids", ()))
        papers = [ngettext("%(count)d chosen paper", "%(count)d chosen papers", count) % {"count": count}]
        years = [f"{filters.get('year_from', '…')}–{filters.get('year_to', '…')}"]
        named = [value for name in ("collections", "tags", "authors", "item_types") for value in filters.get(name, ())]
        return (papers if count else []) + named[:10] + (years if filters.keys() & {"year_from", "year_to"} else [])

    @cached_property
    def sources(self) -> dict[int, Source]:
        return {each.number: Source(each, citation_url(self.run, each.number)) for each in self.run.citations.all()}

    @property
    def sources_by_paper(self) -> list[list[Source]]:
        def paper(source: Source) -> tuple[Any, ...]:
            return source.citation.paper_id or source.citation.title, source.citation.is_note

        first_cited = {paper(source): number for number, source in reversed(self.sources.items())}
        in_order = sorted(self.sources.values(), key=lambda source: first_cited[paper(source)])
        return [list(group) for _paper, group in groupby(in_order, paper)]

    @property
    def is_quoted(self) -> bool:
        return bool(self._quotations) and not self.verdicts

    @property
    def _quotations(self) -> list[dict[str, Any]]:
        return [claim for claim in self.run.message.claims if claim["reason"] == "quoted"]

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return [
            Verdict(f"claim-{self.run.pk}-{index}", claim, [self.sources[number] for number in claim["citations"]])
            for index, claim in enumerate(self.run.message.claims)
            if claim["reason"] != "quoted"
        ]

    @property
    def tally(self) -> list[tuple[str, str, int]]:
        counts = Counter(each.claim["verdict"] for each in self.verdicts)
        return [(str(wording.VERDICTS[name]), tone, counts[name]) for name, tone in TONES.items() if counts[name]]

    @property
    def html(self) -> SafeString:
        def cite(number: int) -> str:
            return self.sources[number].marker if number in self.sources else f"[{number}]"

        spans = [each.span for each in self.verdicts] + [self._attributed(each) for each in self._quotations]
        return markdown.render(self.run.message.text, cite, spans)

    def _attributed(self, quotation: dict[str, Any]) -> markdown.Span:
        cited = self.sources[quotation["citations"][0]].citation
        name = author_year(cited.paper) or Truncator(cited.title).chars(40)
        line = format_html(' <span class="attribution">{}</span>', " · ".join(filter(None, [name, place(cited)])))
        return markdown.Span(quotation["start"], quotation["end"], "quotation", line)

    @property
    def notices(self) -> list[str]:
        return [wording.notice(each) for each in self.run.message.notices if each["code"] != "quotations_only"]

    @property
    def nearest(self) -> list[dict[str, Any]]:
        return [each | {"paper": self.nearest_papers.get(each["paper_id"])} for each in self.run.message.nearest]

    @property
    def with_references(self) -> str:
        """For the clipboard. Warnings go along, so that a doubtful sentence is not pasted as a sound one."""
        text = self.run.message.text
        for each in sorted(self.verdicts, key=lambda each: -each.claim["end"]):
            if each.claim["verdict"] != "supported":
                text = f"{text[: each.claim['end']]} [{each.label}]{text[each.claim['end'] :]}"
        references = "\n".join(f"[{number}] {source.reference}" for number, source in self.sources.items())
        return f"{markdown.unescaped(text)}\n\n{references}".strip()
