from django.urls import path

from runs.research.views import exports, plans, tables

app_name = "research"

urlpatterns = [
    path("approvals", plans.approvals, name="approvals"),
    path("runs/<uuid:run_id>/plan", plans.decide, name="decide"),
    path("runs/<uuid:run_id>/progress", plans.progress, name="progress"),
    path("runs/<uuid:run_id>/table", tables.table, name="table"),
    path("runs/<uuid:run_id>/table/extend", tables.extend, name="extend"),
    path("runs/<uuid:run_id>/table/<uuid:paper_id>/<int:column>", tables.cell, name="cell"),
    path("runs/<uuid:run_id>/export.<slug:file_format>", exports.run, name="export_run"),
    path("conversations/<uuid:session_id>/export.<slug:file_format>", exports.session, name="export_session"),
    path("papers/export", exports.papers, name="export_papers"),
]
