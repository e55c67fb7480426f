from django.urls import path

from sources.library.views import documents, paper, search, table

app_name = "library"

urlpatterns = [
    path("search", search.search, name="search"),
    path("papers", table.papers, name="papers"),
    path("papers/filters", table.filter_lists, name="filter_lists"),
    path("papers/tag", table.tag, name="tag"),
    path("papers/reindex", table.reindex, name="reindex"),
    path("papers/remove", table.remove, name="remove"),
    path("papers/<uuid:paper_id>", paper.paper, name="paper"),
    path("papers/<uuid:paper_id>/edit", paper.edit, name="edit"),
    path("papers/<uuid:paper_id>/attach", paper.attach, name="attach"),
    path("passages/<int:passage_id>", documents.passage, name="passage"),
    path("documents/<uuid:document_id>", documents.read, name="document"),
    path("documents/<uuid:document_id>/original", documents.original, name="original"),
    path("documents/<uuid:document_id>/pages/<int:number>.jpg", documents.page_image, name="page_image"),
]
