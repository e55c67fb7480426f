from django.db import models


class Installation(models.Model):
    """The one row that every host of an installation must agree with."""

    key_fingerprint = models.CharField(max_length=64)

    def __str__(self) -> str:
        return f"Installation with key {self.key_fingerprint[:8]}"
