"""A team server in the test's process, and its visitors."""

import html
import re

from starlette.testclient import TestClient

from byheart.team import keys, members, passwords
from byheart.web import app

URL = "http://127.0.0.1:8765"
PASSWORD = "tall ladders lean"
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


class Team:
    def __init__(self, core, stack, **options):
        self.core, self.app, self._stack = core, app.build(core, **options), stack
        self.url = options.get("public_url", URL)

    def visitor(self, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        visitor = Visitor(self.app, self.url, headers=headers, follow_redirects=False)
        visitor.key = key
        return self._stack.enter_context(visitor)

    def member(self, name, *, admin=False, read_only=False):
        """A member's agent, with a new key."""
        members.add(self.core, *name.split("/"), admin=admin)
        return self.visitor(keys.create(self.core, *name.split("/"), read_only=read_only))

    def link(self, name):
        return f"/password?token={passwords.create_link(self.core, *name.split('/'))}"

    def browser(self, name):
        """A member's browser, signed in."""
        browser = self.visitor()
        assert browser.submit(self.link(name), password=PASSWORD).status_code == 303
        return browser


class Visitor(TestClient):
    def call(self, operation, /, **arguments):
        response = self.post(f"/v1/{operation}", json=arguments)
        assert response.status_code == 200, response.text
        return response.json()

    def recalled(self, **arguments):
        return [memory["text"] for memory in self.call("recall", **arguments)["memories"]]

    def rpc(self, method, params=None, path="/mcp"):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        accept = {"Accept": "application/json, text/event-stream"}
        return self.post(path, json=message, headers=accept)

    def mcp(self, method, params=None, path="/mcp"):
        return self.rpc(method, params, path).json()["result"]

    def tool(self, name, /, **arguments):
        return self.mcp("tools/call", {"name": name, "arguments": arguments})

    def submit(self, path, /, **fields):
        """Opens a page, and posts its form with these fields filled in."""
        page = self.get(path)
        assert page.status_code == 200, page.text
        hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page.text)
        data = {name: html.unescape(value) for name, value in hidden} | fields
        return self.post(
            re.search(r'<form method="post" action="([^"]+)"', page.text)[1], data=data
        )


def error_of(response):
    return response.status_code, response.json()["error"]["code"]


def form_actions(browser, routes):
    """For each form that has several buttons, their values. Its refusal of no value lists them."""
    found, fields = {}, {"csrf": browser.cookies["byheart_csrf"]}
    for route in routes:
        if route.methods == {"POST"} and not route.path.startswith(("/v1/", "/mcp", "/api/")):
            refusal = browser.post(route.path, data=fields).text
            if listed := re.search(r"action\S* must be one of: ([\w, ]+)", refusal):
                found[route.path] = set(listed[1].split(", "))
    return found
