"""Which model's vectors answer a question in one language from passages in another."""

from collections.abc import Iterable

from citedrag import encoders
from citedrag.workspaces.models import Workspace
from sources.search.language import ENGLISH, LANGUAGES
from sources.search.models import EmbeddingModel, Space, builtin_model


class Spaces:
    """A workspace's spaces, as they stood when this was made."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        # Raw, since every search comes through here and the ORM would add a fifth to its time.
        models = {model.pk: model for model in EmbeddingModel.objects.raw("SELECT * FROM search_embeddingmodel")}
        own = "SELECT * FROM search_space WHERE workspace_id = %s ORDER BY id DESC"
        self.all = list(Space.objects.raw(own, [workspace.pk]))
        for space in self.all:
            if space.chosen_id in models:
                space.chosen = models[space.chosen_id]
        self._chosen = next((model for model in models.values() if model.active), None)

    @property
    def languages(self) -> list[str]:
        """Those in which the workspace has had passages."""
        return [language for language in LANGUAGES if any(space.language == language for space in self.all)]

    def wanted_model(self, asked: str, written: str) -> EmbeddingModel:
        if self._chosen and _reads(self._chosen, asked, written):
            return self._chosen
        english = asked == written == ENGLISH
        return builtin_model(encoders.ENGLISH_EMBEDDER if english else encoders.MULTILINGUAL_EMBEDDER)

    def of(self, model: EmbeddingModel, written: str) -> Space | None:
        return _first(space for space in self.all if space.language == written and same_model(space.model, model))

    def wanted(self, asked: str, written: str) -> Space | None:
        return self.of(self.wanted_model(asked, written), written)

    def ensure_wanted(self, asked: str, written: str) -> Space:
        if space := self.wanted(asked, written):
            return space
        model = self.wanted_model(asked, written)
        identity = {"chosen": model, "builtin": ""} if model.pk else {"chosen": None, "builtin": model.name}
        space, _created = Space.objects.get_or_create(workspace=self.workspace, language=written, **identity)
        self.all.insert(0, space)
        return space

    def answering(self, asked: str, written: str) -> Space | None:
        """The wanted space, except that an earlier one goes on answering until the wanted one has been whole."""
        wanted = self.wanted(asked, written)
        if wanted and wanted.has_been_whole:
            return wanted
        able = [space for space in self.all if space.language == written and _reads(space.model, asked, written)]
        # In English, the built-in multilingual model is the last resort.
        able.sort(key=lambda space: space.builtin == encoders.MULTILINGUAL_EMBEDDER)
        return _first(space for space in able if space.has_been_whole) or wanted

    def superseded(self) -> list[Space]:
        pairs = [(asked, written) for asked in LANGUAGES for written in LANGUAGES]
        in_use = [choose(*pair) for pair in pairs for choose in (self.wanted, self.answering)]
        return [space for space in self.all if space not in in_use]


def same_model(one: EmbeddingModel, other: EmbeddingModel) -> bool:
    return (one.pk, one.name) == (other.pk, other.name)


def _reads(model: EmbeddingModel, asked: str, written: str) -> bool:
    return model.multilingual or asked == written == ENGLISH


def _first(spaces: Iterable[Space]) -> Space | None:
    return next(iter(spaces), None)
