from django.urls import path

from runs.views import asking, citations, conversations, turns

app_name = "runs"

urlpatterns = [
    path("", asking.ask, name="ask"),
    path("ask-about", asking.ask_about, name="ask_about"),
    path("conversations", conversations.index, name="conversations"),
    path("conversations/<uuid:session_id>", conversations.conversation, name="conversation"),
    path("conversations/<uuid:session_id>/rename", conversations.rename, name="rename"),
    path("conversations/<uuid:session_id>/share", conversations.share, name="share"),
    path("conversations/<uuid:session_id>/delete", conversations.delete, name="delete"),
    path("runs/<uuid:run_id>", turns.turn, name="turn"),
    path("runs/<uuid:run_id>/draft", turns.draft, name="draft"),
    path("runs/<uuid:run_id>/trace", turns.trace, name="trace"),
    path("runs/<uuid:run_id>/cancel", turns.cancel, name="cancel"),
    path("runs/<uuid:run_id>/continue", turns.resume, name="continue"),
    path("runs/<uuid:run_id>/rate", turns.rate, name="rate"),
    path("runs/<uuid:run_id>/again", asking.again, name="again"),
    path("runs/<uuid:run_id>/citations/<int:number>", citations.citation, name="citation"),
    path("papers/<uuid:paper_id>/answers", citations.citing, name="citing"),
]
