"""Whether the memories that real commits made false are flagged, and the true ones left alone."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks import histories, report
from benchmarks.options import Options
from benchmarks.report import Target
from benchmarks.systems.product import new_home

_PROJECTS = Path(__file__).parents[1] / "projects"


def run(options: Options) -> Iterator[str]:
    rows, targets = [], []
    folders = sorted(path.parent for path in _PROJECTS.glob("*/project.json"))
    for folder in [f for f in folders if f.name in options.sets] or folders:
        project = json.loads((folder / "project.json").read_text(encoding="utf-8"))
        flags = _flags(options, folder, project)
        rows.append([folder.name, project["split"]])
        for false, bound, share in ((True, "at least", 0.9), (False, "at most", 1 / 3)):
            flagged, total = sum(flags[false]), len(flags[false])
            rows[-1].append(f"{flagged} of {total}")
            name = f"{folder.name}: {'false' if false else 'true'} ones flagged, against all"
            targets.append(Target(name, flagged, bound, total, share, "memories"))
    yield report.table(["Project", "Split", "False ones flagged", "True ones flagged"], rows)
    yield report.targets(targets)


def _flags(options: Options, folder: Path, project: dict[str, str]) -> dict[bool, list[bool]]:
    """For the false memories and for the true ones, whether each is stale at the later commit."""
    clone = histories.clone_of(options, folder.name, project["repository"])
    report.progress(f"anchors: {folder.name}")
    lines = (folder / "memories.jsonl").read_text(encoding="utf-8").splitlines()
    memories = [memory for memory in map(json.loads, lines) if memory.get("files")]
    with new_home(options) as home:

        def git(*arguments: str) -> None:
            subprocess.run(["git", "-C", home.path / "project", *arguments], check=True)

        git("fetch", "-q", str(clone), project["new"])
        git("checkout", "-q", project["old"])
        items = [{name: memory[name] for name in ("text", "kind", "files")} for memory in memories]
        saved = home.run(
            "keyword", "remember-many", "-", "--json", given=json.dumps(items).encode()
        )
        git("checkout", "-q", project["new"])
        stale, cursor = set(), []
        while True:
            page = json.loads(home.run("keyword", "recall", "--stale", "--json", *cursor))
            stale |= {memory["id"] for memory in page["memories"]}
            if not page.get("cursor"):
                break
            cursor = ["--cursor", page["cursor"]]
    flags: dict[bool, list[bool]] = {True: [], False: []}
    for memory, result in zip(memories, json.loads(saved)["results"], strict=True):
        flags[memory["false_later"]].append(result["id"] in stale)
    return flags
