"""The routes of OAuth: discovery, registration, authorisation, tokens and revocation."""

from collections.abc import Awaitable, Callable

import msgspec
from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import ClientAuthenticator
from mcp.server.auth.provider import construct_redirect_uri
from mcp.server.auth.settings import ClientRegistrationOptions
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from byheart.web import pages, sign_in
from byheart.web.failures import json_response
from byheart.web.oauth import consent
from byheart.web.oauth.provider import Provider
from byheart.web.site import LARGEST_ANONYMOUS_BODY, RESOURCE_METADATA, SCOPES, Site

Handler = Callable[[Provider, Request], Awaitable[Response]]


def routes(site: Site) -> list[BaseRoute]:
    def route(method: str, path: str, handler: Handler) -> Route:
        async def handle(request: Request) -> Response:
            site.charge_stranger(request)
            try:
                return await handler(
                    Provider(site.core, site.documents, site.url(request)), request
                )
            finally:
                await request.close()

        return Route(path, handle, methods=[method], max_body_size=LARGEST_ANONYMOUS_BODY)

    return [
        route("GET", "/.well-known/oauth-authorization-server", _describe_issuer),
        route("GET", RESOURCE_METADATA, _describe_resource),
        route("GET", RESOURCE_METADATA + "/{path:path}", _describe_resource),
        route("POST", "/register", _register),
        route("GET", "/authorize", _authorize),
        sign_in.page(site, "/consent", consent.answer),
        route("POST", "/token", _token),
        route("POST", "/revoke", _revoke),
    ]


async def _describe_issuer(provider: Provider, request: Request) -> Response:
    url, methods = provider.url, ["client_secret_post", "client_secret_basic", "none"]
    return json_response(
        {
            "issuer": url,
            "authorization_endpoint": f"{url}/authorize",
            "token_endpoint": f"{url}/token",
            "registration_endpoint": f"{url}/register",
            "revocation_endpoint": f"{url}/revoke",
            "scopes_supported": SCOPES,
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": methods,
            "revocation_endpoint_auth_methods_supported": methods,
            "client_id_metadata_document_supported": True,
            "authorization_response_iss_parameter_supported": True,
        }
    )


async def _describe_resource(provider: Provider, request: Request) -> Response:
    return json_response(
        {
            "resource": provider.url + request.url.path.removeprefix(RESOURCE_METADATA),
            "resource_name": "byheart",
            "authorization_servers": [provider.url],
            "scopes_supported": SCOPES,
            "bearer_methods_supported": ["header"],
        }
    )


async def _register(provider: Provider, request: Request) -> Response:
    return await RegistrationHandler(provider, ClientRegistrationOptions()).handle(request)


async def _authorize(provider: Provider, request: Request) -> Response:
    response = await AuthorizationHandler(provider).handle(request)
    location = response.headers.get("location")
    if location is None:  # there is no safe way back to the client, so the person is told
        why = provider.problem or msgspec.json.decode(response.body)["error_description"]
        text = f"{why.rstrip('.')}. Remove the connection in the client, and add it again."
        return pages.message(request, "This client cannot connect", text, 400)
    if not location.startswith(f"{provider.url}/consent?"):
        response.headers["location"] = construct_redirect_uri(location, iss=provider.url)
    return response


async def _token(provider: Provider, request: Request) -> Response:
    if not provider.is_ours(str((await request.form()).get("resource", ""))):
        why = f"Tokens are only for {provider.url}."
        return json_response({"error": "invalid_target", "error_description": why}, 400)
    response: Response = await TokenHandler(provider, ClientAuthenticator(provider)).handle(request)
    return response


async def _revoke(provider: Provider, request: Request) -> Response:
    return await RevocationHandler(provider, ClientAuthenticator(provider)).handle(request)
