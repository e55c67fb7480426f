from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.decorators import method_decorator
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters

from citedrag.errors import Refusal
from citedrag.providers import budgets, profiles
from citedrag.providers.forms import ProfileForm
from citedrag.providers.models import Budget, Profile, Usage
from citedrag.workspaces import audit
from citedrag.workspaces.admin import ReadOnlyAdmin


class StaffAdmin(admin.ModelAdmin):
    """Being staff is enough; nobody hands out Django's permissions here."""

    def has_module_permission(self, request: Any, obj: Any = None) -> bool:
        return request.user.is_staff

    has_view_permission = has_add_permission = has_change_permission = has_delete_permission = has_module_permission


@admin.register(Profile)
class ProfileAdmin(StaffAdmin):
    form = ProfileForm
    change_form_template = "providers/profile_form.html"
    list_display = ["name", "service", "model", "base_url", "is_default"]
    actions = ["test"]
    fieldsets = [
        (None, {"fields": ["name", "service", "model", "base_url", "api_key", "remove_key", "use_by_default"]}),
        (_("Tuning"), {"fields": ["context_tokens", "answer_tokens", "temperature", "stall_seconds", "judges"]}),
    ]

    @admin.action(description=_("Test the selected models"))
    def test(self, request: HttpRequest, chosen: Any) -> None:
        from citedrag.providers.probe import probe  # brings the HTTP client, which no other page needs

        for profile in chosen:
            try:
                works, message = probe(profiles.from_profile(profile))
            except Refusal as refusal:
                works, message = False, refusal.message
            self.message_user(request, f"{profile}: {message}", messages.SUCCESS if works else messages.ERROR)

    @method_decorator(sensitive_post_parameters("api_key"))
    def changeform_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        response = super().changeform_view(request, *args, **kwargs)
        # Here the save has been committed, so a slow model holds no transaction open.
        if "_test" in request.POST and (saved := getattr(request, "saved_profile", None)):
            self.test(request, [saved])
            return redirect("admin:providers_profile_change", saved.pk)
        return response

    def save_model(self, request: Any, obj: Profile, form: Any, change: bool) -> None:
        obj.save()
        request.saved_profile = obj
        if form.has_changed():
            audit.record(request.user, "profile_saved", name=obj.name, address=obj.base_url, changed=form.changed_data)

    def delete_model(self, request: Any, obj: Profile) -> None:
        audit.record(request.user, "profile_deleted", name=obj.name)
        obj.delete()

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for profile in queryset:
            self.delete_model(request, profile)


@admin.register(Budget)
class BudgetAdmin(StaffAdmin):
    list_display = ["name", "used_this_month", "monthly_token_budget"]
    list_editable = ["monthly_token_budget"]
    fields = ["monthly_token_budget"]
    search_fields = ["name", "slug"]
    view_on_site = False
    has_add_permission = ReadOnlyAdmin.has_add_permission  # type: ignore[assignment]
    has_delete_permission = ReadOnlyAdmin.has_delete_permission

    @admin.display(description=_("tokens used this month"))
    def used_this_month(self, workspace: Budget) -> int:
        return budgets.used_this_month(workspace)

    def save_model(self, request: Any, obj: Budget, form: Any, change: bool) -> None:
        obj.save(update_fields=self.list_editable)
        audit.record(request.user, "budget_set", obj, tokens=obj.monthly_token_budget)


@admin.register(Usage)
class UsageAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "workspace", "model", "tokens"]
    list_filter = ["workspace", "model"]
    date_hierarchy = "created_at"
