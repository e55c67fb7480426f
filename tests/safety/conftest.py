import pytest
from django.core.management import call_command
from django.test import Client

from tests.support.world import open_world


@pytest.fixture(scope="module")
def world(django_db_setup, django_db_blocker, models_dir):
    """Committed once for a module, since graphs and streams read it on connections of their own."""
    with django_db_blocker.unblock():
        try:
            with open_world() as built:
                built.cookies = {"anonymous": {}}
                for name, user in built.users.items():
                    client = Client()
                    client.force_login(user)
                    built.cookies[name] = {key: each.value for key, each in client.cookies.items()}
                yield built
        finally:
            call_command("flush", interactive=False, verbosity=0)
