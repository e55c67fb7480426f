"""An OpenID Connect provider on loopback: discovery, and the authorization code flow with PKCE."""

import base64
import hashlib
import secrets
import time
from urllib.parse import parse_qsl, urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.loopback import Loopback, Reply, json_reply, text_reply


class OidcStandin(Loopback):
    """Signs in `person` (claims, with `sub`) without asking; with none, the person refuses."""

    client_id, client_secret = "citedrag", "client-secret-123"

    def __init__(self):
        super().__init__()
        self.person = None
        self.audience = self.client_id
        self._key = rsa.generate_private_key(65537, 2048)
        self._grants, self._bearers = {}, {}
        self._server.RequestHandlerClass = type("Handler", (self._server.RequestHandlerClass,), {"do_POST": _do_post})
        endpoints = {f"{name}_endpoint": f"{self.url}/{name}" for name in ("authorization", "token", "userinfo")}
        key = jwt.algorithms.RSAAlgorithm.to_jwk(self._key.public_key(), as_dict=True) | {"kid": "1", "alg": "RS256"}
        self.routes = {
            "/.well-known/openid-configuration": json_reply(
                endpoints | {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}
            ),
            "/keys": json_reply({"keys": [key]}),
        }

    @property
    def env(self):
        values = {"URL": self.url, "NAME": "Campus", "CLIENT_ID": self.client_id, "CLIENT_SECRET": self.client_secret}
        return {f"CITEDRAG_OIDC_{name}": value for name, value in values.items()}

    def answer(self, request):
        if request.path == "/authorization":
            return self._authorize(request.query)
        if request.path == "/token":
            return self._token(dict(parse_qsl(request.headers.get_payload())))
        if request.path == "/userinfo":
            return json_reply(self._bearers[request.headers["Authorization"].removeprefix("Bearer ")])
        return super().answer(request)

    def _authorize(self, asked):
        code = secrets.token_hex()
        self._grants[code] = (asked, self.person)
        result = {"code": code} if self.person else {"error": "access_denied"}
        return Reply(302, b"", {"Location": f"{asked['redirect_uri']}?{urlencode(result | {'state': asked['state']})}"})

    def _token(self, sent):
        asked, person = self._grants.pop(sent["code"], ({}, None))
        challenge = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest()).rstrip(b"=")
        proof = (sent["client_secret"], sent["redirect_uri"], challenge.decode())
        if proof != (self.client_secret, asked.get("redirect_uri"), asked.get("code_challenge")):
            return text_reply(400, '{"error": "invalid_grant"}')
        self._bearers[bearer := secrets.token_hex()] = person
        claims = person | {
            "iss": self.url,
            "aud": self.audience,
            "iat": int(time.time()),
            "exp": int(time.time()) + 600,
        }
        id_token = jwt.encode(claims, self._key, "RS256", {"kid": "1"})
        return json_reply({"access_token": bearer, "token_type": "Bearer", "id_token": id_token})


def _do_post(handler):
    handler.headers.set_payload(handler.rfile.read(int(handler.headers["Content-Length"])).decode())
    handler.do_GET()
