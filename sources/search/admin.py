from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from citedrag import crypto
from citedrag.errors import Refusal
from citedrag.workspaces import audit
from citedrag.workspaces.admin import ReadOnlyAdmin
from sources.search.models import EmbeddingModel, Passage, Space

# Vectors depend on these, so a change to any of them is a new model. The key, too, stays with its address.
IDENTITY = ["name", "base_url", "question_prefix", "passage_prefix", "multilingual"]


class EmbeddingModelForm(forms.ModelForm):
    api_key = forms.RegexField(
        r"^[!-~]+$",
        label=_("API key"),
        required=False,
        strip=True,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
        help_text=_("Stored encrypted and never shown again. Leave empty to keep the stored one."),
    )

    class Meta:
        model = EmbeddingModel
        fields = ["name", "base_url", "api_key", "question_prefix", "passage_prefix", "multilingual", "active"]

    def clean(self) -> None:
        """Try the model out, so that a mistake shows here and not in every workspace."""
        from sources.search import embedders

        if self.errors:
            return
        if key := self.cleaned_data["api_key"]:
            self.instance.encrypted_key = crypto.encrypt(key)
        if not self.cleaned_data["active"]:
            return
        identity = {name: self.cleaned_data.get(name, getattr(self.instance, name)) for name in IDENTITY}
        trial = EmbeddingModel(encrypted_key=self.instance.encrypted_key, **identity)
        try:
            self.instance.baseline = embedders.measure_baseline(trial)
        except Refusal as refusal:
            raise forms.ValidationError(refusal.message) from None


@admin.register(EmbeddingModel)
class EmbeddingModelAdmin(admin.ModelAdmin):
    form = EmbeddingModelForm
    list_display = ["name", "base_url", "multilingual", "active"]

    def get_readonly_fields(self, request: HttpRequest, obj: EmbeddingModel | None = None) -> list[str]:
        return IDENTITY if obj else []

    def has_delete_permission(self, request: HttpRequest, obj: EmbeddingModel | None = None) -> bool:
        return not (obj and obj.active) and super().has_delete_permission(request, obj)

    def save_model(self, request: Any, obj: EmbeddingModel, form: Any, change: bool) -> None:
        from sources.search import upkeep

        if obj.active:
            EmbeddingModel.objects.exclude(pk=obj.pk).update(active=False)
        obj.save()
        upkeep.follow_chosen_model()
        audit.record(request.user, "embedding_model.saved", model=obj.name, base_url=obj.base_url, active=obj.active)

    def delete_model(self, request: Any, obj: EmbeddingModel) -> None:
        audit.record(request.user, "embedding_model.deleted", model=obj.name)
        obj.delete()

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for model in queryset:
            self.delete_model(request, model)


@admin.register(Space)
class SpaceAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "workspace", "done", "error"]
    list_select_related = ["workspace", "chosen"]

    @admin.display(description=_("done"))
    def done(self, space: Space) -> str:
        from sources.search import upkeep

        return f"{upkeep.progress_of(space).percent if space.pending else 100}%"


@admin.register(Passage)
class PassageAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "document", "page", "section"]
    list_select_related = ["document"]
    show_full_result_count = False
