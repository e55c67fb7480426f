from django.contrib import admin

from citedrag.workspaces.admin import ReadOnlyAdmin
from runs.research.models import Correction


@admin.register(Correction)
class CorrectionAdmin(ReadOnlyAdmin):
    list_display = ["question", "value", "author", "updated_at"]
    list_select_related = ["author"]
