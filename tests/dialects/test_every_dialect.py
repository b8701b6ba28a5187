"""What holds for each dialect in the registry. UPDATE_SNAPSHOTS=1 rewrites the catalogues."""

import json
import os
import sys
import uuid
from importlib.util import find_spec
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import MCPError

from byheart import dialects
from byheart.dialects import uuids
from byheart.model.caller import Caller
from tests.dialects.support import DIALECTS
from tests.support import cli, every_byte

pytestmark = pytest.mark.sqlite_only  # test_team_server.py runs the dialects on PostgreSQL

each = pytest.mark.parametrize("name", dialects.NAMES)
LISTS = ("tools/list", "prompts/list", "resources/list", "resources/templates/list")


def refusal(session, tool, arguments):
    """The message, whether the dialect fails with a result or with a protocol error."""
    try:
        return session.error(tool, **arguments)
    except MCPError as error:
        return str(error)


@each
def test_the_catalogue_is_as_its_snapshot(name):
    catalogue = dialects.catalogue(name)
    listed = {"name": catalogue.name, "version": catalogue.version}
    for method in LISTS:
        listed |= catalogue.listing(method) or {}
    path = Path(__file__).parent / "catalogues" / f"{name}.json"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(json.dumps(listed, indent=1) + "\n", encoding="utf-8")
    assert listed == json.loads(path.read_text(encoding="utf-8"))
    for tool in listed["tools"]:
        jsonschema.Draft202012Validator.check_schema(tool["inputSchema"])
        assert not any(word in json.dumps(tool["inputSchema"]) for word in ("anyOf", "$ref"))


@each
def test_what_one_saves_the_others_find(name, repo, connect):
    dialect, native = connect(name), connect("native")
    dialect.save("Invoices are numbered by the ledger")
    native.json("remember", text="Parcels leave from the Leeds depot")
    assert "numbered by the ledger" in native.text("recall", query="invoices ledger")
    assert "from the Leeds depot" in dialect.find("parcels Leeds")
    for other in dialects.NAMES:
        assert "numbered by the ledger" in connect(other).find("invoices ledger"), other


@each
def test_nothing_crosses_between_members(name, repo, connect):
    first, second = (connect(name, Caller(org="acme", member=m)) for m in ("first", "second"))
    labels = {"user_context": "first", "domain": "first", "repo_path": str(repo)}
    first.save("Payroll runs on the ninth")
    first.save("Payroll closes in December", **labels)
    assert "on the ninth" in first.find("payroll")
    assert "in December" in first.find("payroll", **labels)
    for found in (second.find("payroll"), second.find("payroll", **labels)):
        assert "ninth" not in found and "December" not in found
    assert [path.name for path in repo.iterdir()] == [".git"]


@each
def test_a_reader_cannot_write(name, connect):
    connect(name, Caller(member="pat")).save("Payroll runs on the ninth")
    reader = connect(name, Caller(member="pat", read_only=True))
    assert "on the ninth" in reader.find("payroll")
    assert "only read" in refusal(reader, *reader.saving("Payroll moved to Friday"))
    assert "Friday" not in reader.find("payroll")


@each
def test_a_secret_is_refused(name, repo, home, connect):
    secret, session = "ghp_" + "a1B2c3D4e5F6" * 3, connect(name)
    message = refusal(session, *session.saving(f"The token is {secret}"))
    assert "Not saved" in message and secret not in message
    assert secret.encode() not in every_byte(home) + every_byte(repo)


@each
def test_it_lists_its_tools_before_anything_heavy_loads(name, serve, tmp_path):
    with (tmp_path / "imports").open("wb") as log:
        command = [sys.executable, "-X", "importtime", "-c", _SERVE % name]
        server = serve(command=command, stderr=log)
        listed = server.request("tools/list")["result"]
        lines = (tmp_path / "imports").read_text(encoding="utf-8").splitlines()
    assert listed == dialects.catalogue(name).listing("tools/list")
    assert dialects.tools(name).recall in server.greeting["instructions"]
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "msgspec" in loaded
    heavy = {"mcp", "numpy", "click", "Stemmer", "dotenv", "byheart.memory.remember"}
    assert all(map(find_spec, heavy))
    assert not loaded & heavy


# The background work, which loads more, is put off so that a busy machine cannot let it start.
_SERVE = """
from byheart import dialects
from byheart.mcp import stdio
stdio._QUIET_SECONDS *= 300
stdio.serve(dialects.catalogue(%r))
"""


@pytest.mark.parametrize(
    ("name", "codes"),
    {
        "agent-memory": [None, -32602, -32602],
        "ai-memory": [-32601, -32601, -32600],
        "corespeed": [-32602],
        "memento": [None],
        "mnemoverse": [None, -32602, -32602],
    }.items(),
)
@pytest.mark.sqlite_only
def test_an_unknown_tool_prompt_or_resource_fails_as_in_the_original(name, codes, connect):
    """None stands for a result with `isError`."""
    session = connect(name)
    for ask, code in zip((session.error, session.prompt, session.resource), codes, strict=False):
        if code is None:
            assert "Unknown tool: no://such" in ask("no://such")
            continue
        with pytest.raises(MCPError, match="Unknown") as raised:
            ask("no://such")
        assert raised.value.code == code


def test_an_unknown_dialect_names_the_known_ones():
    assert tuple(DIALECTS) == dialects.NAMES
    assert "ai-memory" in cli("serve", "--dialect", "mem", code=1).stderr


@given(st.from_regex(r"[a-z0-9-]{1,13}", fullmatch=True), st.uuids(version=4))
def test_ids_become_uuids_and_back(id, foreign):
    shown = uuids.encode(id)
    assert uuid.UUID(shown).version == 4
    assert uuids.decode(shown) == uuids.decode(shown.upper()) == uuids.decode(id) == id
    assert uuids.decode(str(foreign)) == str(foreign)
