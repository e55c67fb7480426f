"""An SMTP server on loopback that keeps what it is sent."""

import email
import email.policy
import re

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.stack import free_port, wait_for


class MailStandin:
    user, password = "citedrag", "mail-password-123"

    def __init__(self):
        self.messages = []
        self.port = free_port()
        self._server = Controller(
            self, "127.0.0.1", self.port, ready_timeout=60, authenticator=self._check, auth_require_tls=False
        )

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    @property
    def env(self):
        values = {"HOST": "127.0.0.1", "PORT": self.port, "USER": self.user, "PASSWORD": self.password}
        return {f"CITEDRAG_SMTP_{name}": value for name, value in (values | {"SECURITY": "none"}).items()}

    def link_sent_to(self, address):
        message = wait_for(lambda: [each for each in self.messages if each["To"] == address], f"mail to {address}")[-1]
        return re.search(r"http\S+", message.get_content())[0]

    def _check(self, server, session, envelope, mechanism, sent):
        known = (sent.login.decode(), sent.password.decode()) == (self.user, self.password)
        return AuthResult(success=known, handled=False)

    async def handle_DATA(self, server, session, envelope):
        if not session.authenticated:
            return "530 Authentication required"
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"
