from typing import Any

from django.http import HttpResponse
from django.utils.deprecation import MiddlewareMixin


class ErrorShapeMiddleware(MiddlewareMixin):
    """Gives the API's one error shape to what is refused before it reaches an endpoint."""

    def process_response(self, request: Any, response: HttpResponse) -> HttpResponse:
        status = response.status_code
        if status < 400 or not request.path.startswith("/api/v1/") or response["Content-Type"] == "application/json":
            return response
        from citedrag.api.errors import error_response, unusable

        code = {404: "not_found", 405: "method_not_allowed"}.get(
            status, "bad_request" if status < 500 else "server_error"
        )
        shaped = error_response(unusable(code, status))
        if "Allow" in response:
            shaped["Allow"] = response["Allow"]
        return shaped
