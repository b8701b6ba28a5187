"""OAuth 2.1 as MCP has it. The SDK's handlers speak the protocol, over `Provider`."""

import math
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from urllib.parse import urlencode, urlsplit

import msgspec
from anyio import from_thread
from mcp.server.auth import provider as sdk
from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import ClientAuthenticator
from mcp.server.auth.provider import construct_redirect_uri
from mcp.server.auth.settings import ClientRegistrationOptions
from mcp.shared.auth import InvalidRedirectUriError, OAuthClientInformationFull, OAuthToken
from pydantic import AnyUrl
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from byheart import times
from byheart.errors import InvalidInput
from byheart.memory.core import Core
from byheart.team import credentials, grants
from byheart.web import oauth_clients, pages, sign_in
from byheart.web.failures import Failure, json_response
from byheart.web.oauth_clients import Client, Documents
from byheart.web.site import (
    LARGEST_ANONYMOUS_BODY,
    READ,
    RESOURCE_METADATA,
    SCOPES,
    WRITE,
    Site,
    normalise_url,
)

_ASKED = ("client_id", "redirect_uri", "code_challenge", "scope", "state")


class Provider(
    sdk.OAuthAuthorizationServerProvider[sdk.AuthorizationCode, sdk.RefreshToken, sdk.AccessToken]
):
    """The grants in the store, for one request. `url` is the issuer, and each token's audience."""

    def __init__(self, core: Core, documents: Documents, url: str) -> None:
        self.url, self._core, self._documents = url, core, documents
        self.problem: str | None = None
        """Why the last client could not be had, which the SDK has no place for."""

    def is_ours(self, resource: str | None) -> bool:
        try:
            return not resource or normalise_url("/".join(resource.split("/")[:3])) == self.url
        except InvalidInput:
            return False

    async def get_client(self, client_id: str) -> Client | None:
        if "://" in client_id:
            try:
                return oauth_clients.from_document(client_id, await self._documents.get(client_id))
            except InvalidInput as error:
                self.problem = str(error)
                return None
        registration = await run_in_threadpool(grants.registration_of, self._core, client_id)
        return Client.model_validate_json(registration) if registration else None

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        if not client_info.redirect_uris or not all(
            map(oauth_clients.is_safe, client_info.redirect_uris)
        ):
            raise sdk.RegistrationError("invalid_redirect_uri", oauth_clients.UNSAFE)
        client_info.scope = " ".join(SCOPES)
        # Its secret is kept as it is, for the SDK to compare. Alone it opens nothing.
        registration = client_info.model_dump_json(exclude={"jwks"})
        await run_in_threadpool(
            grants.register_client, self._core, client_info.client_id, registration
        )

    async def authorize(
        self, client: OAuthClientInformationFull, params: sdk.AuthorizationParams
    ) -> str:
        """Nothing is stored for a stranger. The consent page checks the request again."""
        if not self.is_ours(params.resource):
            raise sdk.AuthorizeError("invalid_target", f"Tokens are only for {self.url}.")
        if len(params.code_challenge) != 43:
            raise sdk.AuthorizeError("invalid_request", "`code_challenge` is not an S256 one.")
        asked = {
            "client_id": client.client_id,
            "redirect_uri": params.redirect_uri_provided_explicitly and str(params.redirect_uri),
            "code_challenge": params.code_challenge,
            "scope": " ".join(params.scopes or SCOPES),
            "state": params.state,
        }
        return f"{self.url}/consent?{urlencode({k: v for k, v in asked.items() if v})}"

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> sdk.AuthorizationCode | None:
        found = await self._find(authorization_code, "code")
        if found is None:
            return None
        return sdk.AuthorizationCode(
            code=authorization_code,
            expires_at=math.inf,  # the store finds only what has not expired
            **_granted(found),
            **found.details["request"],
        )

    async def load_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: str
    ) -> sdk.RefreshToken | None:
        found = await self._find(refresh_token, "refresh")
        return sdk.RefreshToken(token=refresh_token, **_granted(found)) if found else None

    async def load_access_token(self, token: str) -> sdk.AccessToken | None:
        found = await self._find(token, "access")
        return sdk.AccessToken(token=token, **_granted(found)) if found else None

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: sdk.AuthorizationCode
    ) -> OAuthToken:
        return await self._exchange(authorization_code.code, "code", authorization_code.scopes)

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: sdk.RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return await self._exchange(refresh_token.token, "refresh", scopes)

    async def revoke_token(self, token: sdk.AccessToken | sdk.RefreshToken) -> None:
        if found := await self._find(token.token, "access", "refresh"):
            await run_in_threadpool(grants.revoke, self._core, found)

    async def _find(self, secret: str, *kinds: credentials.Kind) -> credentials.Credential | None:
        found = await run_in_threadpool(credentials.find, self._core, secret, *kinds)
        return found if found and found.details["audience"] == self.url else None

    async def _exchange(self, secret: str, kind: credentials.Kind, scopes: list[str]) -> OAuthToken:
        found, read_only = await self._find(secret, kind), set(scopes) == {READ}
        tokens = None
        if found:
            tokens = await run_in_threadpool(
                grants.exchange, self._core, found, read_only=read_only
            )
        if not tokens:
            raise sdk.TokenError("invalid_grant", "This was used before. Connect again.")
        return OAuthToken(
            access_token=tokens.access,
            refresh_token=tokens.refresh,
            expires_in=grants.ACCESS_LIFETIME // times.SECOND,
            scope=READ if tokens.read_only else " ".join(SCOPES),
        )


def _granted(found: credentials.Credential) -> dict[str, Any]:
    scopes = [READ] if found.read_only else list(SCOPES)
    return {"client_id": found.details["client_id"], "scopes": scopes}


Handler = Callable[[Provider, Request], Awaitable[Response]]


def routes(site: Site, documents: Documents) -> list[BaseRoute]:
    def route(method: str, path: str, handler: Handler) -> Route:
        async def handle(request: Request) -> Response:
            site.charge_stranger(request)
            try:
                return await handler(Provider(site.core, documents, site.url(request)), request)
            finally:
                await request.close()

        return Route(path, handle, methods=[method], max_body_size=LARGEST_ANONYMOUS_BODY)

    return [
        route("GET", "/.well-known/oauth-authorization-server", _describe_issuer),
        route("GET", RESOURCE_METADATA, _describe_resource),
        route("GET", RESOURCE_METADATA + "/{path:path}", _describe_resource),
        route("POST", "/register", _register),
        route("GET", "/authorize", _authorize),
        sign_in.page(site, "/consent", partial(_consent, documents)),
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
        return pages.message(
            request, "This client cannot connect", Failure(400, "invalid_client", text)
        )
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


def _consent(
    documents: Documents, site: Site, request: Request, fields: dict[str, str]
) -> Response:
    """The page on which a signed-in person lets a client in, or does not."""
    asked = {name: fields[name] for name in _ASKED if fields.get(name)}
    if (caller := sign_in.person(site, request)) is None:
        return pages.sign_in_first(f"/consent?{urlencode(asked)}")
    provider = Provider(site.core, documents, site.url(request))
    client, target = _check(provider, asked)
    may_write = WRITE in client.validate_scope(asked.get("scope")) and not caller.read_only
    if request.method != "POST":
        web = target.scheme in ("http", "https")
        return pages.render(
            request,
            "consent.html",
            form_targets=[f"{target.scheme}:", "https:"],  # the client may redirect once more
            caller=caller,
            client=client.title,
            publisher=urlsplit(client.client_id).hostname,
            destination=target.host if web else f"the app that opens {target.scheme}: links",
            on_this_computer=target.scheme != "https",
            asked=asked,
            may_write=may_write,
        )
    outcome = {"error": "access_denied"}
    if fields.get("decision") == "allow":
        code = grants.allow(
            site.core,
            caller,
            client_id=client.client_id,
            client=client.source,
            audience=provider.url,
            read_only=not (may_write and "write" in fields),
            request={
                "code_challenge": asked["code_challenge"],
                "redirect_uri": str(target),
                "redirect_uri_provided_explicitly": "redirect_uri" in asked,
            },
        )
        outcome = {"code": code}
    return pages.redirect(
        construct_redirect_uri(str(target), **outcome, state=asked.get("state"), iss=provider.url)
    )


def _check(provider: Provider, asked: dict[str, str]) -> tuple[oauth_clients.Client, AnyUrl]:
    """The request came through the browser, and so may have been changed on the way."""
    client = from_thread.run(provider.get_client, asked.get("client_id", ""))
    try:
        if client and "code_challenge" in asked:
            given = AnyUrl(asked["redirect_uri"]) if "redirect_uri" in asked else None
            return client, client.validate_redirect_uri(given)
    except (ValueError, InvalidRedirectUriError):
        pass
    raise InvalidInput("This request to connect is not valid.", "Start again from the client.")
