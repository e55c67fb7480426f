"""What went wrong with a chat model, and what to do about it, in the reader's language."""

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

FAILURES = {
    "budget_spent": _(
        "This workspace has used its tokens for the month. Ask for quotations only, or have staff raise the budget."
    ),
    "model_unreachable": _("The model's server cannot be reached. Check that it is running, and its base URL."),
    "model_key_refused": _("The model's server refused the API key. Enter a valid key."),
    "model_not_found": _(
        "The server does not know this model or address. Check the model's name, and whether the base URL needs /v1."
    ),
    "model_rate_limited": _("The model's server is over its rate limit or quota. Wait a little, then ask again."),
    "model_server_error": _("The model's server reported a fault. Ask again, or pick another model."),
    "model_request_refused": _("The model's server refused the request. Check the profile's settings."),
    "model_context_exceeded": _("The prompt is too long for the model. Lower the context size in its profile."),
    "model_stalled": _("The model stopped sending. Ask again, or allow a longer silence in its profile."),
    "model_cut_short": _("The model's reply broke off before its end, so it was not kept. Ask again."),
    "model_length_limit": _(
        "The model reached its length limit before it finished, so its reply was not kept. "
        "Ask a narrower question, or raise the longest answer in its profile."
    ),
    "model_declined": _("The model or its content filter declined to answer. Reword the question, or pick another."),
    "model_empty": _("The model sent no answer. Ask again, or pick another model."),
    "model_bad_reply": _("The reply is not from a chat model of this kind. Check the profile's service and base URL."),
    "model_bad_json": _("The model did not reply in the form that was asked for. Ask again, or pick another model."),
}


def failure(code: str, detail: str = "") -> str:
    message = str(FAILURES[code])
    return gettext("%(message)s Details: %(detail)s") % {"message": message, "detail": detail} if detail else message
