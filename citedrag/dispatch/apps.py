from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class DispatchConfig(AppConfig):
    name = "citedrag.dispatch"
    verbose_name = _("Background work")
