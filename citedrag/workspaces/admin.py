from typing import Any

from django.contrib import admin
from django.forms import BaseInlineFormSet, Select
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from citedrag.workspaces import audit, links, members, operations, signals, tokens
from citedrag.workspaces.models import AuditEntry, Membership, Token, User, Workspace


class ReadOnlyAdmin(admin.ModelAdmin):
    """For rows that only the product's own functions may write."""

    list_per_page = 50
    show_full_result_count = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(User)
class PersonAdmin(admin.ModelAdmin):
    """People join by invitation and choose their own passwords, so no form here holds one."""

    fields = ["username", "first_name", "last_name", "email", "is_active", "is_staff", "language", "last_login"]
    list_display = ["username", "email", "is_active", "is_staff", "last_login"]
    list_filter = ["is_staff", "is_active", "is_service"]
    search_fields = ["username", "first_name", "last_name", "email"]
    ordering = ["username"]
    actions = ["make_reset_link"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        # With no administrator left, the first set-up link would work again.
        return ["last_login", "is_active", "is_staff"] if obj == request.user else ["last_login"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return not (obj and obj.is_service) and super().has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # it would take their shared conversations along; untick "active" instead

    def save_model(self, request: Any, obj: User, form: Any, change: bool) -> None:
        if not change:
            obj.set_unusable_password()
        obj.save(update_fields=form.changed_data if change else None)
        if changed := {name: form.cleaned_data[name] for name in form.changed_data}:
            audit.record(request.user, "user.changed" if change else "user.added", user=obj.username, changed=changed)
        if change and not obj.is_active:
            for workspace in obj.workspaces.all():
                signals.access_revoked.send(User, workspace=workspace, user=obj)

    @admin.action(description=_("Make a link to set a password"))
    def make_reset_link(self, request: Any, queryset: Any) -> HttpResponse:
        made = [(user, links.reset_link(request, user)) for user in queryset.filter(is_service=False)]
        for user, _link in made:
            audit.record(request.user, "user.reset_link_made", user=user.username)
        context = {"links": made, "title": _("Links to set a password")}
        return render(request, "admin/reset_links.html", self.admin_site.each_context(request) | context)


class MembershipFormSet(BaseInlineFormSet):
    def add_fields(self, form: Any, index: int | None) -> None:
        super().add_fields(form, index)
        user = form.fields["user"]
        if form.instance.pk:
            user.disabled = True  # or its tokens would pass to someone else
            user.widget = Select(choices=[(form.instance.user_id, form.instance.user.username)])
        else:
            user.queryset = User.objects.filter(is_service=False).order_by("username")
            user.label_from_instance = User.get_username
        for field in form.fields.values():  # a table's cells have no labels
            getattr(field.widget, "widget", field.widget).attrs["aria-label"] = field.label


class MembershipInline(admin.TabularInline):
    model = Membership
    formset = MembershipFormSet
    extra = 0

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).filter(user__is_service=False).select_related("user", "workspace")


@admin.register(Workspace)
class WorkspaceAdmin(admin.ModelAdmin):
    list_display = ["name", "slug", "generation", "monthly_token_budget", "created_at"]
    search_fields = ["name", "slug"]
    inlines = [MembershipInline]
    view_on_site = False  # staff need not be members

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["slug", "generation"] if obj else []  # links, scripts, the audit log and its service member use it

    def save_model(self, request: Any, obj: Workspace, form: Any, change: bool) -> None:
        if change:
            operations.change_workspace(obj, form.changed_data, request.user)
        else:
            obj.save()
            audit.record(request.user, "workspace.created", obj)

    def save_formset(self, request: Any, form: Any, formset: Any, change: bool) -> None:
        for membership in formset.save(commit=False):
            membership.save()
            members.record(request.user, "member.set", membership)
        for membership in formset.deleted_objects:
            members.end(membership, request.user)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # Django's own listing would load every passage of the workspace.
        return [str(each) for each in objs], {}, set(), []

    def delete_model(self, request: Any, obj: Workspace) -> None:
        operations.delete_workspace(obj, request.user)

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for workspace in queryset:
            self.delete_model(request, workspace)


@admin.register(Token)
class TokenAdmin(ReadOnlyAdmin):
    list_display = ["name", "membership", "scope", "created_at"]
    list_select_related = ["membership__user", "membership__workspace"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return admin.ModelAdmin.has_delete_permission(self, request, obj)

    def delete_model(self, request: Any, obj: Token) -> None:
        tokens.revoke(obj, request.user)

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for token in queryset:
            self.delete_model(request, token)


@admin.register(AuditEntry)
class AuditEntryAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "actor", "action", "workspace", "detail"]
    list_filter = ["action"]
    search_fields = ["actor", "workspace"]
