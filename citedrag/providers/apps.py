from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ProvidersConfig(AppConfig):
    name = "citedrag.providers"
    verbose_name = _("Chat models")
