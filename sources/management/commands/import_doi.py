from sources.management.pasted import PastedCommand


class Command(PastedCommand):
    help = "Import papers by DOI, with their open-access PDFs. Set CITEDRAG_CONTACT_EMAIL so that Unpaywall is asked."
    kind = "doi"
