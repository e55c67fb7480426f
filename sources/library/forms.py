"""A paper's metadata as a member edits it."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from sources.models import Paper


class LinesField(forms.CharField):
    """A list, typed one entry to a line."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": 3}), **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return _lines(super().clean(value))

    def has_changed(self, initial: Any, data: Any) -> bool:
        return _lines(self.prepare_value(initial)) != _lines(data)


class TextField(forms.CharField):
    def has_changed(self, initial: Any, data: Any) -> bool:
        """Browsers rewrite line ends; that is no edit, and an edit stops the source from updating the field."""
        return (initial or "").split() != (data or "").split()


class MetadataForm(forms.Form):
    title = TextField(label=_("Title"), max_length=2000)
    creators = LinesField(label=_("Authors"), help_text=_("One to a line, as “Family name, Given names”."))
    year = forms.IntegerField(label=_("Year"), required=False, min_value=1, max_value=9999)
    venue = TextField(label=_("Journal or conference"), required=False, max_length=2000)
    doi = TextField(label="DOI", required=False, max_length=300)
    arxiv_id = TextField(label=_("arXiv id"), required=False, max_length=300)
    url = forms.URLField(label="URL", required=False, max_length=2000, assume_scheme="https")
    citation_key = TextField(label=_("Citation key"), required=False, max_length=200)
    tags = LinesField(label=_("Tags"), help_text=_("One to a line."))
    collections = LinesField(label=_("Collections"), help_text=_("One to a line."))
    abstract = TextField(label=_("Abstract"), required=False, widget=forms.Textarea({"rows": 8}))

    def __init__(self, paper: Paper, data: Any = None) -> None:
        self.known_creators = {_as_line(creator): creator for creator in paper.creators}
        initial = {name: getattr(paper, name) for name in self.base_fields}
        super().__init__(data, initial=initial | {"creators": [_as_line(creator) for creator in paper.creators]})

    def clean_creators(self) -> list[dict[str, str]]:
        # An untouched line keeps its role, and an institution's name keeps its commas.
        return [self.known_creators.get(line) or _as_creator(line) for line in self.cleaned_data["creators"]]

    @property
    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}


def _lines(text: str | None) -> list[str]:
    return [line.strip() for line in (text or "").splitlines() if line.strip()]


def _as_line(creator: dict[str, str]) -> str:
    return ", ".join(filter(None, [creator.get("family"), creator.get("given")]))


def _as_creator(line: str) -> dict[str, str]:
    family, _comma, given = line.replace("，", ",").partition(",")
    return {"family": family.strip(), "given": given.strip()}
