"""Tries a model with a prompt as long as a real one, and says what is wrong."""

from django.utils.translation import gettext as _

from citedrag.providers import wording
from citedrag.providers.chat.client import Client
from citedrag.providers.chat.types import MOST_EVIDENCE_TOKENS, ChatError, Resolved

SYSTEM = "Task: test\nAnswer in one sentence from the numbered line, and end it with that line's number in brackets."
QUESTION = "[1] The sample was kept at 4 degrees.\n\nQuestion: At what temperature was the sample kept?"
# Five tokens in every vocabulary, which makes a prompt's length known.
FILLER = "this is not the end "


def probe(resolved: Resolved) -> tuple[bool, str]:
    """Whether the model can be used, and a sentence that says so or says why not."""
    client = Client(resolved)
    tokens = int(0.8 * min(client.prompt_tokens, MOST_EVIDENCE_TOKENS))
    try:
        reply = client.write(SYSTEM, f"Ignore this line: {FILLER * (tokens // 5)}\n\n{QUESTION}")
    except ChatError as error:
        return False, wording.failure(error.code, error.detail)
    if reply.prompt_cut:
        return False, _(
            "The server silently cut a prompt of about %(tokens)d tokens. "
            "Raise its context size (in Ollama, OLLAMA_CONTEXT_LENGTH), or lower the one in this profile."
        ) % {"tokens": tokens}
    if "[1]" not in reply.text and "【1" not in reply.text:
        return True, _("The model replied, but did not cite its source when asked to. Its answers may be uncited.")
    return True, _("The model replied, and cited its source.")
