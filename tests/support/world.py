"""A workspace with one of everything, made by the real importers and graphs. Every text in it holds markup."""

from contextlib import contextmanager
from types import SimpleNamespace

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import override_settings

from citedrag import crypto
from citedrag.workspaces import members, tokens
from citedrag.workspaces.models import Membership, Role, User, Workspace
from runs import conversations
from runs.research import tables
from sources.imports import configuring, jobs, origins
from sources.imports.listing import Selection
from sources.search.models import EmbeddingModel
from tests.support import queue
from tests.support.chat_standin import ChatStandIn
from tests.support.pdfs import make_pdf
from tests.support.run_steps import run_in
from tests.support.trials import ENROLLED, approve, plan
from tests.support.zotero_standin import ZoteroStandin

# Unescaped, it gives some element hx-get="evil", whether it lands in text or in either kind of quotes.
SHORT_MARKUP = """<i hx-get=evil>" hx-get="evil"' hx-get='evil'"""
MARKUP = f"</title></textarea></select>{SHORT_MARKUP}"
MODEL_KEY, EMBEDDER_KEY = "sk-model-key-0123456789", "sk-embedder-key-0123456789"
# "author" asked the questions. "outsider" owns another workspace. "staff" is a member of none.
ROLES = {"author": Role.VIEWER, "viewer": Role.VIEWER, "editor": Role.EDITOR, "owner": Role.OWNER}


@contextmanager
def open_world():
    """Needs the models, and a database that commits."""
    with ChatStandIn(key=MODEL_KEY) as chat, ZoteroStandin() as zotero, override_settings(ZOTERO_URL=zotero.url):
        world = SimpleNamespace(users={}, tokens={}, chat=chat)
        _add_people(world)
        _add_library(world, zotero)
        _add_conversations(world)
        EmbeddingModel.objects.create(name=MARKUP, active=False, encrypted_key=crypto.encrypt(EMBEDDER_KEY))
        yield world


def _add_people(world):
    world.lab = Workspace.objects.create(slug="lab", name=MARKUP)
    world.other = Workspace.objects.create(slug="other", name="Other")
    for name in [*ROLES, "outsider", "staff"]:
        # An identity provider can supply any name.
        user = User.objects.create_user(
            f"{name}{MARKUP}", password="secret", first_name=MARKUP, is_staff=name == "staff"
        )
        world.users[name] = user
        if name != "staff":
            workspace = world.lab if name in ROLES else world.other
            membership = Membership.objects.create(user=user, workspace=workspace, role=ROLES.get(name, Role.OWNER))
            world.tokens[name] = tokens.issue(membership, MARKUP, Role.EDITOR)
    sender = world.lab.memberships.get(role=Role.OWNER)
    world.invitation, world.invitation_secret = members.invite(sender, Role.EDITOR, MARKUP)


def _add_library(world, zotero):
    library, editor = zotero.personal, world.users["editor"]
    described = {
        "collections": [library.add_collection(MARKUP)],
        "creators": [{"creatorType": "author", "firstName": MARKUP, "lastName": MARKUP}],
        "publicationTitle": MARKUP,
        "abstractNote": MARKUP,
    }
    item = library.add_item(f"Zorbamab {MARKUP}", tags=[SHORT_MARKUP], **described)
    text = f"# Methods {SHORT_MARKUP}\nWe enrolled 318 patients at nine clinics {SHORT_MARKUP} in Norway."
    library.attach(item, f"{SHORT_MARKUP}.pdf", make_pdf(text))
    library.add_note(item, f"<p>A note {MARKUP.replace('<', '&lt;')}</p>{SHORT_MARKUP}")
    world.source = origins.source_for(world.lab, "zotero_web", {"api_key": zotero.key}, MARKUP)
    world.source.include_notes, world.source.refresh_minutes, world.source.key_owner = True, 60, editor
    configuring.save(world.source, editor)
    jobs.start(world.source, editor, Selection(collection=described["collections"][0], follow=True, name=MARKUP))
    page = f"<html><body><h1>Glaciers</h1><p>Ice was mapped with radar.</p><script>alert(1)</script>{SHORT_MARKUP}"
    sent = [SimpleUploadedFile("page.html", page.encode()), SimpleUploadedFile(f"bad{SHORT_MARKUP}.pdf", b"%PDF-1.7 x")]
    world.job = jobs.start_upload(world.lab, editor, sent)
    queue.drain("imports")
    world.document = world.lab.documents.get(format="pdf")
    world.paper = world.document.paper


def _add_conversations(world):
    lab, author, chat = world.lab, world.users["author"], world.chat
    chat.profile(name=MARKUP, model=MARKUP, is_default=True)
    chat.always("answer", f"We enrolled 318 patients {MARKUP} [1].\n\n{MARKUP}\n\n[x](javascript:evil) ![x](/evil)")
    chat.always("plan", {"tasks": [{"question": f"{ENROLLED} {MARKUP}"}]})
    question = f"{ENROLLED} {MARKUP}"
    world.answer = plan(lab, author, question, "ask")
    world.report = approve(plan(lab, author, question, "research"))
    world.table = approve(plan(lab, author, question, "table"), question)
    tables.correct(world.table, author, world.paper.pk, 1, MARKUP)
    world.paused = plan(lab, author, question, "research")
    world.interrupted = run_in("interrupted", lab, author, question=question)
    assert [run.status for run in (world.answer, world.report, world.table)] == ["completed"] * 3
    assert world.paused.status == "awaiting_approval"
    for session in lab.sessions.all():
        conversations.share(session, author, True)
    world.private = plan(lab, author, "What was mapped with radar?", "ask")
