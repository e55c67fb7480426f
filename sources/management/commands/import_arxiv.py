from sources.management.pasted import PastedCommand


class Command(PastedCommand):
    help = "Import papers from arXiv by id or link."
    kind = "arxiv"
