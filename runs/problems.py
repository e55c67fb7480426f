"""Why a run stopped short. Runs store the code; it is worded in the reader's language."""

from django.utils.translation import gettext_lazy as _

from citedrag.providers import wording

MESSAGES = {
    "worker_lost": _("The worker stopped while answering. Continue to pick up where it left off."),
    "database_lost": _("The worker lost the database while answering. Continue to pick up where it left off."),
    "shutdown": _("The server was shut down while answering. Continue to pick up where it left off."),
    "request_key_gone": _(
        "This question came with its own API key, which is never kept. Continue with the team’s key, or ask again."
    ),
    "destination_changed": _("The model's address has changed. Check where your text would now go, then continue."),
    "time_limit": _("This took longer than the time limit. Ask a narrower question, or choose a faster model."),
    "stalled": _("Nothing happened for too long, so this was stopped. Check the model's server, then ask again."),
    "workspace_cleared": _("The workspace was cleared while this was running."),
    "access_revoked": _("The person who asked is no longer a member of the workspace."),
    "unknown_profile": _("Its model profile has been removed. Ask again with another model."),
    "rejected": _("The plan was rejected."),
    "internal_error": _("Something went wrong here. Ask again; if it repeats, give an administrator the run's id."),
}


def word(code: str, detail: str = "") -> str:
    if code in wording.FAILURES:
        return wording.failure(code, detail)
    return str(MESSAGES.get(code) or detail or code)
