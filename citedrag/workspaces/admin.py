from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as _registers_groups  # noqa: F401
from django.contrib.auth.models import Group
from django.forms import BaseInlineFormSet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from citedrag.workspaces import audit, links, members, operations
from citedrag.workspaces.models import AuditEntry, Membership, Token, User, Workspace

admin.site.site_header = admin.site.site_title = "citedrag"
admin.site.index_template = "admin/start.html"
admin.site.unregister(Group)


class ReadOnlyAdmin(admin.ModelAdmin):
    """For rows that only the product's own functions may write."""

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
    readonly_fields = ["last_login"]
    list_display = ["username", "email", "is_active", "is_staff", "last_login"]
    list_filter = ["is_staff", "is_active", "is_service"]
    search_fields = ["username", "first_name", "last_name", "email"]
    ordering = ["username"]
    actions = ["make_reset_link"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # it would take their shared conversations along; untick "active" instead

    def save_model(self, request: Any, obj: User, form: Any, change: bool) -> None:
        if not change:
            obj.set_unusable_password()
        obj.save()
        changed = {name: form.cleaned_data[name] for name in form.changed_data}
        audit.record(request.user, "user.changed" if change else "user.added", user=obj.username, changed=changed)

    @admin.action(description=_("Make a link to set a password"))
    def make_reset_link(self, request: Any, queryset: Any) -> HttpResponse:
        made = [(user, links.reset_link(request, user)) for user in queryset.filter(is_service=False)]
        for user, _link in made:
            audit.record(request.user, "user.reset_link_made", user=user.username)
        return render(request, "admin/reset_links.html", self.admin_site.each_context(request) | {"links": made})


class MembershipFormSet(BaseInlineFormSet):
    def add_fields(self, form: Any, index: int | None) -> None:
        super().add_fields(form, index)
        form.fields["user"].disabled = bool(form.instance.pk)  # or its tokens would pass to someone else


class MembershipInline(admin.TabularInline):
    model = Membership
    formset = MembershipFormSet
    autocomplete_fields = ["user"]
    extra = 0


@admin.register(Workspace)
class WorkspaceAdmin(admin.ModelAdmin):
    list_display = ["name", "slug", "generation", "monthly_token_budget", "created_at"]
    search_fields = ["name", "slug"]
    readonly_fields = ["generation"]
    inlines = [MembershipInline]

    def save_model(self, request: HttpRequest, obj: Workspace, form: Any, change: bool) -> None:
        obj.save(update_fields=form.changed_data if change else None)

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


@admin.register(AuditEntry)
class AuditEntryAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "actor", "action", "workspace", "detail"]
    list_filter = ["action"]
    search_fields = ["actor", "workspace"]
