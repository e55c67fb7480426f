from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from citedrag.workspaces import operations
from citedrag.workspaces.models import AuditEntry, Membership, Token, User, Workspace

admin.site.site_header = admin.site.site_title = "citedrag"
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
class PersonAdmin(UserAdmin):
    fieldsets = [*(UserAdmin.fieldsets or ()), (_("Preferences"), {"fields": ["language", "theme"]})]
    list_filter = ["is_staff", "is_active", "is_service"]


class MembershipInline(admin.TabularInline):
    model = Membership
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
