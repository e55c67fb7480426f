import pytest

from citedrag.workspaces.models import AuditEntry
from tests.support.mail_standin import MailStandin


@pytest.fixture
def mail(settings):
    with MailStandin() as server:
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT, settings.EMAIL_USE_TLS = "127.0.0.1", server.port, False
        settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD = server.user, server.password
        yield server


@pytest.fixture
def audited(db):
    """Gives who did what since it was last called."""

    def take():
        entries = list(AuditEntry.objects.order_by("id").values_list("actor", "action"))
        AuditEntry.objects.all().delete()
        return entries

    return take
