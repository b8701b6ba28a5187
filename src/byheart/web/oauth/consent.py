"""The page on which a signed-in person lets a client in, or does not."""

from urllib.parse import urlencode, urlsplit

from anyio import from_thread
from mcp.server.auth.provider import construct_redirect_uri
from mcp.shared.auth import InvalidRedirectUriError
from pydantic import AnyUrl
from starlette.requests import Request
from starlette.responses import Response

from byheart.errors import InvalidInput
from byheart.team import grants
from byheart.web import pages, sign_in
from byheart.web.oauth import clients
from byheart.web.oauth.provider import Provider
from byheart.web.site import WRITE, Site

_ASKED = ("client_id", "redirect_uri", "code_challenge", "scope", "state")


def answer(site: Site, request: Request, fields: dict[str, str]) -> Response:
    asked = {name: fields[name] for name in _ASKED if fields.get(name)}
    if (caller := sign_in.person(site, request)) is None:
        return sign_in.first(f"/consent?{urlencode(asked)}")
    provider = Provider(site.core, site.documents, site.url(request))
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


def _check(provider: Provider, asked: dict[str, str]) -> tuple[clients.Client, AnyUrl]:
    """The request came through the browser, and so may have been changed on the way."""
    client = from_thread.run(provider.get_client, asked.get("client_id", ""))
    try:
        if client and "code_challenge" in asked:
            given = AnyUrl(asked["redirect_uri"]) if "redirect_uri" in asked else None
            return client, client.validate_redirect_uri(given)
    except (ValueError, InvalidRedirectUriError):
        pass
    raise InvalidInput("This request to connect is not valid.", "Start again from the client.")
