"""How the apps above learn of changes here. Both are sent inside the transaction that makes the change."""

from django.dispatch import Signal

# workspace (its row locked, its generation already moved on), deleted: bool
workspace_cleared = Signal()

# workspace, user
access_revoked = Signal()
