"""What a model or a client gets wrong in a tool call is refused, with the reason."""

import json

import pytest

from byheart import InvalidInput
from tests.support import cli, write_lines

pytestmark = pytest.mark.sqlite_only

LEAKS = [
    '</text><parameter name="scope">user',
    '</text>\n<parameter name="tags">["a", "b"]</parameter>\n</invoke>',
    ' </parameter>\n<parameter name="kind">decision',
    "</content>\n</invoke>\n",
    "</text>\n<scope>user</scope>",
    "\n</parameter>\n<parameter=scope>\nuser",
    "</arg_value><arg_key>scope</arg_key><arg_value>user",
    '\n<parameter name="scope">user',
    "</text>",
    " </invoke>",
    "</text><parameter",
    ' <parameter name="importance">0.8',
    "\n</function>\n</tool_call>",
]
MEANT = [
    'TestNG reads <parameter name="scope">user</parameter>',
    "Labels are drawn as <text x='1'>name</text>",
    "Every SVG label must end with </text>",
    'A leak looks like `</text><parameter name="scope">user`',
    '```\n</text><parameter name="scope">user\n```',
    "A pom ends with\n</project>",
    "The footer template ends in</div>",
]


def test_leaked_markup_is_refused_and_xml_is_not(memory):
    id = memory.remember("Uses pnpm").id
    for leak in LEAKS:
        with pytest.raises(InvalidInput, match="tool-call markup"):
            memory.remember(f"Uses pnpm 9.{leak}")
        with pytest.raises(InvalidInput, match="`title` ends in"):
            memory.revise(id, title=f"Tools.{leak}")
    assert [memory.show(memory.remember(text).id).text for text in MEANT] == MEANT


def test_what_was_stored_with_a_leak_still_imports_and_can_be_changed(memory, tmp_path):
    cli("import", write_lines(tmp_path / "in.jsonl", [{"text": f"Uses pnpm{LEAKS[0]}"}]))
    [stored] = memory.recall().memories
    assert memory.revise(stored.id, pin=True).result == "revised"


def test_half_an_emoji_is_named_in_the_tools_result(serve):
    server = serve()
    call = {"name": "remember", "arguments": {"text": "Ship it \ud83d"}}
    request = {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": call}
    server.write(json.dumps(request).encode())
    reply = server.receive()
    assert (reply["id"], reply["result"]["isError"]) == (7, True)
    assert (
        "`text` is not valid Unicode: character 9 is half" in reply["result"]["content"][0]["text"]
    )
    assert server.call("status")["memories"] == 0
