"""Adding papers or columns to a table: a new run that starts from the cells of the old one."""

from collections.abc import Sequence

from django.db import transaction
from django.forms.models import model_to_dict

from citedrag.text import storable
from citedrag.workspaces.models import User
from runs import messages
from runs.graph.cited import Cited
from runs.graph.research.state import Earlier, Finding
from runs.models import Mode, Run
from runs.research import limits, tables
from runs.research.models import Extension
from runs.submission import Submission, id_conflict, submit


@transaction.atomic
def extend(
    base: Run, user: User, client_request_id: str, paper_ids: Sequence[object], columns: Sequence[str]
) -> tuple[Run, bool]:
    """The new run pauses for approval like any other, showing the cost of the new cells alone."""
    table = tables.load(base)
    papers = list(dict.fromkeys([*(row.paper_id for row in table.rows), *map(str, paper_ids)]))
    wanted = [{"question": each} for each in [*table.columns, *filter(str.strip, map(storable, columns))]]
    new_columns = [
        task["question"] for task in limits.clean_tasks(wanted, Mode.TABLE, len(papers))[len(table.columns) :]
    ]
    submission = Submission(
        client_request_id=client_request_id,
        question=base.question,
        session_id=base.session_id,
        mode=Mode.TABLE,
        provider_profile_id=base.provider_profile_id,
        filters={"paper_ids": papers},
    )
    run, created = submit(base.workspace, user, submission)
    if created:
        Extension.objects.create(run=run, base=base, root_id=tables.root_id(base), new_columns=new_columns)
    elif not Extension.objects.filter(run=run, base=base, new_columns=new_columns).exists():
        raise id_conflict()
    return run, created


def earlier(run: Run) -> Earlier | None:
    """The graph's input, if this run extends a table."""
    extension = Extension.objects.select_related("base__message").filter(run=run).first()
    if extension is None:
        return None
    table = tables.load(extension.base)
    sentences = {
        each.number: model_to_dict(each, ["number", *messages.COPIED])
        | {"paper_id": each.paper_id and str(each.paper_id), "document_id": each.document_id and str(each.document_id)}
        for each in extension.base.citations.all()
    }

    def finding(row: tables.Row, question: str, cell: tables.Cell) -> Finding:
        citations = [sentences[number] for number in cell.citations]
        cited = Cited(answer=cell.text, citations=citations, claims=cell.claims, notices=[])  # type: ignore[typeddict-item]
        return Finding(question=question, paper_id=row.paper_id, state=cell.state, cited=cited, error=cell.error)

    return Earlier(
        columns=[*table.columns, *extension.new_columns],
        rows=[{"paper_id": row.paper_id, "title": row.title, "year": row.year} for row in table.rows],
        findings=[finding(row, *pair) for row in table.rows for pair in zip(table.columns, row.cells, strict=True)],
    )
