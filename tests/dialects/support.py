"""Talks to a dialect through the SDK's own client, in this process."""

import json
from collections import namedtuple
from contextlib import ExitStack, contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client

from byheart import dialects
from byheart.mcp import native, server

Names = namedtuple("Names", "server recall remember")
DIALECTS = {
    "agent-memory": Names("agent-memory", "recall", "remember"),
    "ai-memory": Names("memory", "memory_search", "memory_store"),
    "corespeed": Names("corespeed", "memory__search_memory", "memory__remember"),
    "memento": Names("memento", "search", "write"),
    "mnemoverse": Names("mnemoverse", "memory_read", "memory_write"),
}
"""What each original calls its server, and its tools that search and save."""

_PLAIN = {"string": "fact", "number": 0.9, "integer": 1, "boolean": True}
_TEXTS = ("content", "memory", "text", "body")


class Session:
    """A connected client. `used` names the tools, prompts and URIs that it has asked for."""

    def __init__(self, portal, client, name, catalogue, core, caller):
        self._portal, self._client, self.core, self.caller = portal, client, core, caller
        self.name, self.catalogue, self.used = name, catalogue, set()

    def result(self, tool, /, **arguments):
        self.used.add(tool)
        return self._portal.call(self._client.call_tool, tool, arguments)

    def text(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content
        return result.content[0].text

    def json(self, tool, /, **arguments):
        return json.loads(self.text(tool, **arguments))

    def data(self, tool, /, **arguments):
        """The structured reply, which the client has held to the tool's output schema."""
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content
        return result.structured_content

    def error(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert result.is_error, result.content
        return result.content[0].text

    def resource(self, uri):
        self.used.add(uri)
        return json.loads(self._portal.call(self._client.read_resource, uri).contents[0].text)

    def prompt(self, name, /, **arguments):
        """Its first message."""
        self.used.add(name)
        return self._portal.call(self._client.get_prompt, name, arguments).messages[0]

    def unused(self):
        """What the dialect offers and this client has not asked for."""
        offers = self.catalogue
        used = self.used | {
            found[0].listing["name"] for uri in self.used if (found := offers.resource(uri))
        }
        return {o.listing["name"] for o in offers.tools + offers.prompts + offers.resources} - used

    def schema(self, tool):
        return next(
            o.listing["inputSchema"] for o in self.catalogue.tools if o.listing["name"] == tool
        )

    def saving(self, text):
        """The tool that saves, and the least arguments with which it saves this text."""
        tool = dialects.tools(self.name).remember
        schema = self.schema(tool)
        return tool, {
            name: text if name in _TEXTS else _PLAIN[schema["properties"][name]["type"]]
            for name in schema["required"]
        }

    def save(self, text, **others):
        tool, arguments = self.saving(text)
        return self.text(tool, **arguments | others)

    def find(self, query, **others):
        return self.text(dialects.tools(self.name).recall, query=query, **others)


@contextmanager
def connected(core, caller, name):
    """`name` is a dialect's, or `native`."""
    catalogue = native.catalogue("all") if name == "native" else dialects.catalogue(name)
    sdk_server = server.build(catalogue, core, lambda _: caller, None)
    with ExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal())
        client = stack.enter_context(portal.wrap_async_context_manager(Client(sdk_server)))
        yield Session(portal, client, name, catalogue, core, caller)
