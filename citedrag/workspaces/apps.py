from django.apps import AppConfig
from django.contrib.admin import apps as admin
from django.utils.translation import gettext_lazy as _


class WorkspacesConfig(AppConfig):
    name = "citedrag.workspaces"
    verbose_name = _("People and workspaces")


class AdminConfig(admin.AdminConfig):
    default = False
    default_site = "citedrag.workspaces.site.Site"
