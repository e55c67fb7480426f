"""API tokens. Only a digest is stored; the secret is shown once."""

import hashlib
import secrets

from citedrag.workspaces import audit
from citedrag.workspaces.models import Membership, Role, Token, User


def digest(secret: str) -> str:
    # The secret is 256 random bits, so a fast hash is enough.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue(membership: Membership, name: str, scope: Role) -> str:
    secret = "crg_" + secrets.token_urlsafe(32)
    Token.objects.create(membership=membership, name=name, scope=scope, digest=digest(secret))
    return secret


def revoke(token: Token, actor: User) -> None:
    audit.record(actor, "token.revoked", token.workspace, name=token.name, user=token.user.username)
    token.delete()


def authenticate(secret: str) -> Token | None:
    tokens = Token.objects.select_related("membership__user", "membership__workspace")
    return tokens.filter(digest=digest(secret), membership__user__is_active=True).first()
