"""A user's machine, reached only from outside. It makes the fixtures, and later opens them."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from pathlib import Path

import httpx2

from tests.running import CLOCK
from tests.support import Server, cli, git
from tests.web.process import serving

HERE = Path(__file__).parent
MADE_IN = "/tmp/byheart-fixture"
PUBLIC_URL = "http://127.0.0.1:8765"
"""The name that tokens are issued for. The server itself listens on any free port."""
PROJECT = "example.com/acme/shop"
SESSION = "first-conversation"
DAY = 86_400
_LONG_AGO = 1_750_000_000

_LIBRARY = """
import json, sys, byheart, msgspec
with byheart.open(session=sys.argv[1]) as memory:
    replies = [getattr(memory, name)(**given) for name, given in json.load(sys.stdin)]
print(msgspec.json.encode(replies).decode())
"""


class Machine(ExitStack):
    """`now` is the second at which its clock stands, or None for the real time."""

    def __init__(self, root, database=None, now=None, **variables):
        super().__init__()
        self.root, self.database, self.now, self.variables = root, database, now, variables
        self.home, self.shop = root / "home/.byheart", root / "shop"
        self.home.mkdir(mode=0o700, parents=True)
        self._servers = {}

    @property
    def env(self):
        path = [CLOCK, *filter(None, [os.environ.get("PYTHONPATH")])]
        return {
            "HOME": str(self.home.parent),
            "USERPROFILE": str(self.home.parent),
            "BYHEART_HOME": str(self.home),
            "BYHEART_DATABASE": self.database or "",
            "BYHEART_SEARCH": "keyword",
            "CLAUDE_CODE_SESSION_ID": SESSION,
            "PYTHONPATH": os.pathsep.join(path),
            "FIXTURE_TIME": str(self.now or ""),
        } | self.variables

    def clone(self, files):
        """Makes the repository. Its commit and its files' times are the same every time."""
        shutil.copytree(files, self.shop)
        for path in self.shop.rglob("*"):
            os.utime(path, (_LONG_AGO, _LONG_AGO))
        git(self.shop, "init", "-q", "-b", "main")
        git(self.shop, "remote", "add", "origin", f"https://{PROJECT}.git")
        git(self.shop, "add", "-A")
        when = {f"GIT_{role}_DATE": f"{_LONG_AGO} +0000" for role in ("AUTHOR", "COMMITTER")}
        commit = ["git", "commit", "-q", "-m", "Start"]
        subprocess.run(commit, cwd=self.shop, env=os.environ | when, check=True)

    def unpack(self, fixture, psql=None):
        """Puts a store and its repository here, as if they had always been here."""
        self.clone(fixture / "shop")
        shutil.copytree(fixture / "git", self.shop / ".git", dirs_exist_ok=True)
        if (fixture / "dump.sql").exists():
            dump = (fixture / "dump.sql").read_text("utf-8").replace(MADE_IN, str(self.root))
            # Older versions of PostgreSQL do not know these lines.
            dump = re.sub(r"(?m)^(\\(un)?restrict |SET transaction_timeout).*", "", dump)
            command = [*psql, "-qX", "-v", "ON_ERROR_STOP=1"]
            subprocess.run(command, input=dump.encode(), stdout=subprocess.DEVNULL, check=True)
            return
        shutil.copy(fixture / "memory.db", self.home)
        with closing(sqlite3.connect(self.home / "memory.db")) as store, store:
            for table, column in (("checkouts", "path"), ("folders", "root"), ("spaces", "place")):
                move = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                store.execute(move, (f"{MADE_IN}/shop", str(self.shop)))

    def ask(self, way, *args, **given):
        """The reply by one of the methods below, with this machine's folder and port left out."""
        reply = json.dumps(getattr(self, way)(*args, **given))
        reply = reply.replace(json.dumps(str(self.root))[1:-1], MADE_IN)
        return json.loads(re.sub(r"http://127\.0\.0\.1:\d+", PUBLIC_URL, reply))

    def run(self, *words, **options):
        return cli(*words, env=self.env, **{"cwd": self.shop} | options).stdout

    def command(self, *words):
        return json.loads(self.run(*words, "--json"))

    def export(self, *words):
        return [json.loads(line) for line in self.run("export", *words).splitlines()]

    def library(self, *calls):
        done = subprocess.run(
            [sys.executable, "-c", _LIBRARY, SESSION],
            input=json.dumps(calls),
            capture_output=True,
            encoding="utf-8",
            env=os.environ | self.env,
            cwd=self.shop,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def server(self, dialect):
        if dialect not in self._servers:
            own = {"default": (), "native": ("--tools", "all")}
            words = own.get(dialect, ("--dialect", dialect))
            self._servers[dialect] = Server(*words, env=self.env, cwd=self.shop)
            self.callback(self._servers[dialect].end)
        return self._servers[dialect]

    def tool(self, dialect, name, /, **arguments):
        return _content(self.server(dialect).result(name, **arguments))

    def resources(self, dialect):
        listed = self.server(dialect).request("resources/list")["result"]["resources"]
        return [resource["uri"] for resource in listed]

    def resource(self, dialect, uri):
        reply = self.server(dialect).request("resources/read", {"uri": uri})
        return json.loads(reply["result"]["contents"][0]["text"])

    @cached_property
    def url(self):
        options = "--rate-limit", 0, "--public-url", PUBLIC_URL
        return self.enter_context(serving(self.root / "log", *options, env=self.env))[1]

    def visitor(self):
        return self.enter_context(httpx2.Client(base_url=self.url, trust_env=False, timeout=120))

    @cached_property
    def _client(self):
        return self.visitor()

    def http(self, key, route, /, **body):
        method, path = route.split()
        headers = {"Authorization": f"Bearer {key}", "Byheart-Project": PROJECT}
        headers["Accept"] = "application/json, text/event-stream"
        if retry_key := body.pop("retry_key", None):
            headers["Idempotency-Key"] = retry_key
        response = self._client.request(method, path, json=body or None, headers=headers)
        return {"status": response.status_code, "body": response.json()}

    def rest(self, key, operation, /, **arguments):
        reply = self.http(key, f"POST /v1/{operation}", **arguments)
        assert reply["status"] == 200, reply
        return reply["body"]

    def refusal(self, key, operation, /, **arguments):
        reply = self.http(key, f"POST /v1/{operation}", **arguments)
        return [reply["status"], reply["body"]["error"]["code"]]

    def remote_tool(self, key, dialect, name, /, **arguments):
        call = {"method": "tools/call", "params": {"name": name, "arguments": arguments}}
        reply = self.http(key, f"POST /mcp/{dialect}", jsonrpc="2.0", id=1, **call)
        return _content(reply["body"]["result"])

    def log_in(self, fixture):
        login = (fixture / "login.json").read_text("utf-8").replace(PUBLIC_URL, self.url)
        (self.home / "login.json").touch(0o600)
        (self.home / "login.json").write_text(login, "utf-8")


def _content(result):
    assert not result.get("isError"), result
    if "structuredContent" in result:
        return result["structuredContent"]
    with suppress(ValueError):
        return json.loads(result["content"][0]["text"])
    return result["content"][0]["text"]


def submit(browser, path, /, action=None, **fields):
    """Opens a page, and posts its first form, or the one with this action."""
    page = browser.get(path)
    assert page.status_code == 200, page.text
    form = re.search(rf'(?s)<form[^>]* method="post" action="({action or ""}[^"]*)".*', page.text)
    hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form[0].split("</form>")[0])
    data = {name: value.replace("&amp;", "&") for name, value in hidden}
    return browser.post(form[1], data=data | fields.pop("button", {}) | fields)
