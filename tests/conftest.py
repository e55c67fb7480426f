import signal

import pytest
from django.conf import settings as django_settings
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from citedrag.postgres.embedded import EmbeddedPostgres
from tests.support import CORPUS
from tests.support.browser import browser, browser_errors, new_page, page  # noqa: F401
from tests.support.stack import Stack

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
hypothesis_settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and would pass that on to the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "corpus" in item.fixturenames:
            item.add_marker(pytest.mark.corpus)
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.browser)
        if item.get_closest_marker("corpus") and not CORPUS.is_dir():
            item.add_marker(pytest.mark.skip(reason=f"the public test data is not in {CORPUS}"))


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """pytest-django asks for this before it creates the test database, and lets go after it drops it."""
    with EmbeddedPostgres(django_settings.HOME):
        yield


@pytest.fixture(scope="session")
def corpus():
    return CORPUS


@pytest.fixture(scope="session")
def models_dir():
    from citedrag import encoders

    encoders.ensure_models(django_settings.MODELS_DIR, print)
    return django_settings.MODELS_DIR


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """One real server for every test that only uses it. A test that harms a server starts its own `Stack`."""
    with Stack(tmp_path_factory.mktemp("stack") / "home") as running:
        yield running


@pytest.fixture
def workspace(db):
    from citedrag.workspaces.models import Workspace

    return Workspace.objects.create(slug="lab", name="Lab")


def _member(user_model, workspace, role_name):
    from citedrag.workspaces.models import Membership, Role

    user = user_model.objects.create_user(role_name.lower())
    Membership.objects.create(workspace=workspace, user=user, role=Role[role_name])
    return user


@pytest.fixture
def owner(django_user_model, workspace):
    return _member(django_user_model, workspace, "OWNER")


@pytest.fixture
def editor(django_user_model, workspace):
    return _member(django_user_model, workspace, "EDITOR")


@pytest.fixture
def viewer(django_user_model, workspace):
    return _member(django_user_model, workspace, "VIEWER")


@pytest.fixture
def outsider(django_user_model):
    return django_user_model.objects.create_user("outsider")


@pytest.fixture
def staff(django_user_model):
    return django_user_model.objects.create_superuser("staff")
