"""How CoreSpeed refuses a request that never reaches a tool."""

from starlette.responses import Response

from byheart.dialects.corespeed import error_body
from byheart.web.failures import Failure, json_response


def refuse(failure: Failure) -> Response:
    sent = "invalid_token" in failure.headers.get("WWW-Authenticate", "")
    codes = {
        401: "invalid_api_key" if sent else "missing_authorization",
        429: "rate_limit_exceeded",
    }
    body = error_body(failure.status, codes.get(failure.status, failure.code), failure.message)
    return json_response(body, failure.status, failure.headers)
