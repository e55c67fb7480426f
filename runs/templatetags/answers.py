import json

from django import template
from django.utils.safestring import SafeString

from runs.models import Run
from runs.rendering import traces
from runs.rendering.turns import citation_link, citation_url

register = template.Library()


@register.simple_tag
def cite(run: Run, number: int) -> SafeString:
    """A citation's number, as a link that opens its source beside the answer."""
    return citation_link(citation_url(run, number), number)


@register.simple_tag
def phases() -> str:
    return json.dumps(traces.phases(), ensure_ascii=False)
