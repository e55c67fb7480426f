import psycopg
import pytest
from django.db import connection, transaction

from citedrag.dispatch import database
from citedrag.workspaces.models import Workspace
from tests.support.stack import wait_for

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.mark.parametrize(
    "ending", ["SET LOCAL idle_in_transaction_session_timeout = 1", "SELECT pg_terminate_backend(pg_backend_pid())"]
)
def test_work_whose_session_was_ended_is_done_again_and_stored_once(ending):
    tries = []

    @transaction.atomic
    def work():
        tries.append(Workspace.objects.create(slug=f"try-{len(tries) + 1}"))
        if len(tries) == 1:
            backend = connection.connection.info.backend_pid
            connection.cursor().execute(ending)
            with psycopg.connect(**database.direct_parameters(), autocommit=True) as other:
                wait_for(lambda: not other.execute("SELECT FROM pg_stat_activity WHERE pid = %s", [backend]).rowcount)
        return list(Workspace.objects.values_list("slug", flat=True))

    assert database.patiently(work) == ["try-2"]


def test_only_a_connection_opened_inside_is_given_back():
    connection.close()
    with database.borrowed():
        Workspace.objects.count()
        with database.borrowed():
            Workspace.objects.count()
        assert connection.connection is not None
    assert connection.connection is None
