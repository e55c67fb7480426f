"""Answers store codes. Here they become words, in the reader's language."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

VERDICTS = {"supported": _("Supported"), "doubtful": _("Doubtful"), "uncited": _("Uncited")}

REASONS = {
    "quoted": _("Quoted exactly from the paper."),
    "judged": _("It passed the local checks, and the model judged that the source bears it out."),
    "local_only": _("It passed the local checks. No model judged it."),
    "other_language": _("The source is in another language, so little more than its numbers was compared."),
    "no_citation": _("It cites no source."),
    "invented_citation": _("It cites a number that the model was never shown."),
    "number": _("The cited text does not give the number %(detail)s."),
    "number_misplaced": _("The cited text gives %(detail)s, but for something else."),
    "unit": _("The cited text gives %(detail)s in another unit."),
    "name": _("The cited text does not name %(detail)s."),
    "negation": _("One of this sentence and the cited text denies what the other says (“%(detail)s”)."),
    "direction": _("It says “%(detail)s” where the cited text says the opposite."),
    "quotation": _("The cited text does not hold the words “%(detail)s”."),
    "off_topic": _("The cited text seems to be about something else."),
    "contradicted": _("The cited text seems to say otherwise."),
    "goes_beyond": _("It seems to say more than the cited text does."),
    "judged_unsupported": _("The model judged that the source does not bear it out. %(detail)s"),
}

NOTICES = {
    "quotations_only": _("These are quotations from the papers, exactly as written."),
    "nothing_supported": _(
        "No sentence that the model wrote is supported by its sources, so quotations from the papers come first."
    ),
    "judge_failed": _("The model's judgement did not come back for every sentence. For those, only local checks ran."),
    "judge_off": _("Only local checks ran: this model is not set to judge its answers."),
    "prompt_cut": _(
        "The model's server read only part of the evidence. "
        "Staff should raise the server's context size, or lower the one in its profile."
    ),
    "evidence_reduced": _("The model's context is smaller than its profile says, so it was shown less evidence."),
    "model_changed": _("The model changed while this was running. Used, in order: %(models)s."),
    "which_paper": _("Say which paper to summarise: give its title, or choose up to %(most)d in the filters."),
    "list_partial": _(
        "This list may be incomplete: of %(searched)d papers, the %(examined)d that matched best were read one by one. "
        "An evidence table reads them all."
    ),
    "list_by_search": _("This list may be incomplete: a paper that says it in other words can be missed."),
}

STEPS = {
    "rewrite": _("Reading the conversation"),
    "search": _("Searching the papers"),
    "reword": _("Trying other wordings"),
    "read": _("Reading across the sections"),
    "each_paper": _("Looking paper by paper"),
    "write": _("Writing"),
    "check": _("Checking each sentence"),
    "plan": _("Drafting a plan"),
    "task": _("Working on a task"),
    "row": _("Filling in the table"),
    "report": _("Writing the summary"),
}


def verdict(claim: Mapping[str, Any]) -> str:
    return str(VERDICTS[claim["verdict"]])


def reason(claim: Mapping[str, Any]) -> str:
    return (str(REASONS.get(claim["reason"], claim["reason"])) % {"detail": claim.get("detail", "")}).strip()


def step(name: str) -> str:
    return str(STEPS.get(name, name))


def notice(stored: Mapping[str, Any]) -> str:
    code = stored["code"]
    if code == "not_found":
        return _not_found(stored["searched"], stored["without_text"])
    if code == "index_pending":
        return ngettext(
            "%(count)d paper is still being indexed, so it was searched only by keyword, not across languages.",
            "%(count)d papers are still being indexed, so they were searched only by keyword, not across languages.",
            stored["count"],
        ) % {"count": stored["count"]}
    values = {name: ", ".join(map(str, value)) if isinstance(value, list) else value for name, value in stored.items()}
    return str(NOTICES.get(code, code)) % values


def _not_found(searched: int, without_text: int) -> str:
    if not (searched or without_text):
        return gettext("There are no papers to search. Add some, or widen the filters.")
    sentences = [
        gettext("The papers do not answer this."),
        ngettext("%(count)d paper was searched.", "%(count)d papers were searched.", searched) % {"count": searched},
    ]
    if without_text:
        unread = ngettext("%(count)d more has no readable text.", "%(count)d more have no readable text.", without_text)
        sentences.append(unread % {"count": without_text})
    return " ".join(sentences)
