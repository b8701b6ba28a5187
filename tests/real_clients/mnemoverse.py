"""Runs each tool of Mnemoverse's own client against a team server on loopback.

    npm install --prefix DIR @mnemoverse/mcp-memory-server
    uv run python -m tests.real_clients.mnemoverse DIR

The client gets an empty environment and a throw-away home, and is told of no other server.
"""

import json
import re
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

from tests.support import cli
from tests.web.process import serving

PACKAGE = "node_modules/@mnemoverse/mcp-memory-server"


class Agent:
    def __init__(self, client):
        self.client, self.used = client, set()

    async def call(self, tool, expected, /, *, fails=False, **arguments):
        """Returns the first group of `expected`, which the reply must match."""
        result = await self.client.call_tool(tool, arguments)
        text = result.content[0].text
        found = re.search(expected, text, re.S)
        assert found and result.is_error == fails, f"{tool}: {text}"
        self.used.add(tool)
        print(f"ok  {tool}: {text.splitlines()[0][:70]}")
        return found[found.lastindex or 0]


async def scenario(ana, gil):
    fact = {"content": "Invoices use Postgres", "concepts": ["billing", "db"], "domain": "shop"}
    id = await ana.call("memory_write", r"^Stored \(importance: 1\.00\)\. ID: (\S+)", **fact)
    await ana.call("memory_write", f"^NOT STORED.*{id}", **fact)
    await ana.call(
        "memory_read", rf"^1\. Invoices use Postgres \(billing, db\).*{id}", query="invoices"
    )
    await gil.call("memory_read", r"\A(?!.*Postgres)", query="invoices")
    await ana.call("memory_list_recent", f"Postgres.*{id}.*end of feed")
    rating = {"atom_ids": [id], "memory_ids": [id], "outcome": 1}
    await ana.call("memory_feedback", r"^Rating sent: \+1.* 1 memory", **rating)
    await ana.call("memory_stats", r'^Memories: 1 .*Associations: 1 .*"shop".*valence 0\.20')
    room = await ana.call("memory_create_room", r"Address: xroom:(room_\w+)", name="Launch")
    code = await ana.call(
        "memory_invite_to_room", r"^Invite ready.*(mnvr_\w+)", room_id=room, scope="read"
    )
    await gil.call("memory_join_room", r'^Joined "Launch" \(read\)', code=code)
    await gil.call("memory_list_rooms", rf'"Launch" \(member, read\).*{room}')
    there = {"domain": f"xroom:{room}"}
    await ana.call("memory_write", "^Stored", content="Launch is in May", **there)
    await gil.call("memory_read", "Launch is in May", query="launch", **there)
    await gil.call("memory_write", "API error 403", fails=True, content="Launch is off", **there)
    await ana.call("vault_list", "[Nn]o secrets")
    listed = {tool.name for tool in (await ana.client.list_tools()).tools}
    assert listed == ana.used | gil.used, listed - ana.used - gil.used
    return len(listed)


async def run(package, home, url, keys):
    def connect(key):
        assert url.startswith("http://127.0.0.1:")
        told = [f"HOME={home}", f"MNEMOVERSE_API_URL={url}/api/v1", f"MNEMOVERSE_API_KEY={key}"]
        words = ["-i", *told, shutil.which("node"), str(package / "dist/index.js")]
        return Client(StdioServerParameters(command="env", args=words, cwd=home))

    async with connect(keys[0]) as ana, connect(keys[1]) as gil:
        return await scenario(Agent(ana), Agent(gil))


def main(folder):
    package = Path(folder).resolve() / PACKAGE
    version = json.loads((package / "package.json").read_text(encoding="utf-8"))["version"]
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        env = {"HOME": home, "BYHEART_HOME": f"{home}/store", "BYHEART_SEARCH": "keyword"}
        env["BYHEART_DATABASE"] = ""
        added = (cli("team", "add", name, "--json", env=env) for name in ("acme/ana", "other/gil"))
        keys = [json.loads(done.stdout)["key"] for done in added]
        _, url = stack.enter_context(serving(Path(home) / "log", env=env))
        count = anyio.run(run, package, home, url, keys)
    print(f"All {count} tools of release {version} completed.")


if __name__ == "__main__":
    main(sys.argv[1])
