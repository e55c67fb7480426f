import textwrap
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from citedrag.workspaces.commands import WorkspaceCommand
from citedrag.workspaces.models import Workspace


class Command(WorkspaceCommand):
    help = "Find the passages that best match a query."
    needs_models = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("query", nargs="+", metavar="QUERY")
        parser.add_argument("--limit", type=int, default=10, metavar="N", help="how many passages (default 10)")
        parser.add_argument("--no-rerank", action="store_true", help="skip the reranker: faster, a little worse")
        parser.add_argument("--no-wait", action="store_true", help="do not first build vectors that the query lacks")

    def run(self, workspace: Workspace, **options: Any) -> None:
        from sources.search import query

        text = " ".join(options["query"])
        if not options["no_wait"]:
            self.complete_vectors(workspace, text)
        hits = query.search(workspace, text, limit=options["limit"], rerank=not options["no_rerank"])
        if options["json"]:
            self.write_json({"hits": [asdict(hit) for hit in hits]})
            return
        for number, hit in enumerate(hits, 1):
            place = f"p. {hit.page_label}" if hit.page_label else hit.section
            self.stdout.write(f"{number}. " + _printable(", ".join(filter(None, [hit.title, place]))))
            self.stdout.write(textwrap.indent(textwrap.fill(_printable(hit.text), 97), "   ") + "\n\n")
        if not hits:
            self.stdout.write("No passages found.")

    def complete_vectors(self, workspace: Workspace, text: str) -> None:
        """With no server running, nothing else would build them."""
        from tqdm import tqdm

        from sources.search import local_models, upkeep
        from sources.search.retrieval import Retriever

        for space in workspace.spaces.filter(pending=False):
            local_models.fetch(space.model, space.language)
        retriever = Retriever(workspace, text)
        for space in [lane.space for lane in retriever.lanes if lane.space.pending]:
            start = upkeep.progress_of(space)
            with tqdm(desc="Indexing", initial=start.done, total=start.total, unit=" passages", disable=None) as bar:
                for filled in upkeep.fill(space):
                    bar.update(filled)
        if retriever.unreached() and Retriever(workspace, text).unreached():
            errors = " ".join(entry.error for entry in upkeep.progress(workspace))
            self.stderr.write(f"Some papers were searched by keyword only. {errors}".strip())


def _printable(text: str) -> str:
    """A paper's text must not drive the terminal."""
    return "".join(char if char.isprintable() else " " for char in text)
