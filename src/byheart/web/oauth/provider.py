"""The SDK's provider interface, over the grants in the store."""

import math
from typing import Any
from urllib.parse import urlencode

from mcp.server.auth import provider as sdk
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from starlette.concurrency import run_in_threadpool

from byheart import times
from byheart.errors import InvalidInput
from byheart.memory.core import Core
from byheart.team import credentials, grants
from byheart.web import origins
from byheart.web.oauth import clients
from byheart.web.oauth.clients import Client
from byheart.web.oauth.documents import Documents
from byheart.web.site import READ, SCOPES


class Provider(
    sdk.OAuthAuthorizationServerProvider[sdk.AuthorizationCode, sdk.RefreshToken, sdk.AccessToken]
):
    """Made for one request. `url` is the issuer, and the audience of every token."""

    def __init__(self, core: Core, documents: Documents, url: str) -> None:
        self.url, self._core, self._documents = url, core, documents
        self.problem: str | None = None
        """Why the last client could not be had, which the SDK has no place for."""

    def is_ours(self, resource: str | None) -> bool:
        try:
            return not resource or origins.normalise("/".join(resource.split("/")[:3])) == self.url
        except InvalidInput:
            return False

    async def get_client(self, client_id: str) -> Client | None:
        if "://" in client_id:
            try:
                return clients.from_document(client_id, await self._documents.get(client_id))
            except InvalidInput as error:
                self.problem = str(error)
                return None
        registration = await run_in_threadpool(grants.registration_of, self._core, client_id)
        return Client.model_validate_json(registration) if registration else None

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        if not client_info.redirect_uris or not all(
            map(clients.is_safe, client_info.redirect_uris)
        ):
            raise sdk.RegistrationError("invalid_redirect_uri", clients.UNSAFE)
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
            await run_in_threadpool(
                credentials.revoke, self._core, found.org, found.member, found.id
            )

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
