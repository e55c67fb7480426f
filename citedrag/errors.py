"""The one expected error. Pages, the API and commands each show it in their own way."""

from django.utils.functional import Promise


class Refusal(Exception):
    """A request that cannot be met. The message names the cause and the next step."""

    def __init__(self, code: str, message: str | Promise, status: int = 400, retry_after: int | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = str(message)
        self.status = status
        self.retry_after = retry_after

    def __str__(self) -> str:
        return self.message

    @property
    def headers(self) -> dict[str, str]:
        return {} if self.retry_after is None else {"Retry-After": str(self.retry_after)}
