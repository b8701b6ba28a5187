"""The main job, on a copy that is installed outside the checkout."""

import asyncio
import os
import shutil
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from benchmarks import sets
from tests.support import DATA, ROOT, git, make_repo, write_lines

pytestmark = pytest.mark.slow

UV = os.environ.get("UV") or shutil.which("uv")
CACHE = ROOT / ".cache" / "uv"


def install(tmp_path, source):
    def uv(*args):
        subprocess.run([UV, "--quiet", "--cache-dir", CACHE, *args], check=True)

    copy = make_repo(tmp_path / "source")
    shutil.copytree(ROOT / "src", copy / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    if source == "wheel":
        uv("build", "--wheel", copy, "--out-dir", tmp_path / "dist")
        [package] = (tmp_path / "dist").glob("*.whl")
    else:
        git(copy, "add", ".")
        git(copy, "commit", "-q", "-m", "Release")
        package = f"git+{copy.as_uri()}"
    uv("venv", "--python", sys.executable, tmp_path / "env")
    uv("pip", "install", "--python", tmp_path / "env", package)
    return str(tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin") / "byheart")


@pytest.mark.skipif(not UV, reason="needs uv, which scripts/test provides")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_what_one_client_saves_another_recalls_by_paraphrase(repo, models, tmp_path, source):
    command = install(tmp_path, source)
    wanted = {"which package manager?": "This project uses pnpm, never npm"}
    if DATA.is_dir():
        facts = [item for store in sets.locomo_facts(DATA) for item in store.items]
        assert len(facts) > 1000
        path = write_lines(tmp_path / "facts.jsonl", ({"text": f.text, "at": f.at} for f in facts))
        subprocess.run([command, "import", path], check=True)
        wanted["who makes things out of clay?"] = "pottery"

    async def call(tool, **arguments):
        server = StdioServerParameters(command=command, args=["serve"], env=dict(os.environ))
        async with Client(server) as client:
            return (await client.call_tool(tool, arguments)).structured_content

    asyncio.run(call("remember", text="This project uses pnpm, never npm"))
    for query, expected in wanted.items():
        reply = asyncio.run(call("recall", query=query))
        assert "note" not in reply
        assert any(expected in hit["text"] for hit in reply["memories"][:3])
