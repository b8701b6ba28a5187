"""Makes the fixtures of a release: `python -m tests.release.make FOLDER [PART]...`.

Run it with that release's Python. format1/README.md has the steps.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks import postgres
from tests.release import configs, questions, story, surface
from tests.release.machine import MADE_IN, PUBLIC_URL, Machine
from tests.support import MODELS, put, write_lines

ROOT = Path(MADE_IN)


@contextmanager
def fresh(root, *args, **options):
    try:
        with Machine(root, *args, **options) as machine:
            yield machine
    finally:
        shutil.rmtree(root)


def write_json(path, value):
    put(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def make_store(target, cluster=None):
    def new_database():
        if not cluster:
            return None, None
        name = cluster.new_database("OWNER keeper")
        return cluster.url(name, "keeper"), name

    url, name = new_database()
    if cluster:
        cluster.execute("CREATE EXTENSION vector", name)
    with fresh(ROOT, url, BYHEART_SEARCH="fast", BYHEART_MODELS=str(MODELS)) as machine:
        put(ROOT / "start/cart.py", story.CODE)
        put(ROOT / "start/docs/memory/DECISIONS.md", story.BY_HAND)
        machine.clone(ROOT / "start")
        facts = {"personal": story.personal(machine)}
        facts["team"], facts["keys"] = story.team(machine)
        login = (machine.home / "login.json").read_text("utf-8")
        put(target / "login.json", login.replace(machine.url, PUBLIC_URL))
        machine.close()
        machine.run("logout")
        machine.run("models", "pull")
        if cluster:
            dump = [cluster.programs / "pg_dump", "-f", target / "dump.sql", cluster.url(name)]
            subprocess.run(dump, check=True)
        else:
            put(target / "export.jsonl", machine.run("export"))
            assert not (machine.home / "memory.db-wal").exists()
            shutil.copy(machine.home / "memory.db", target)
        # Agents that work on byheart would take the rule files for their own.
        unwanted = shutil.ignore_patterns(".git", "AGENTS.md", "CLAUDE.md")
        shutil.copytree(machine.shop, target / "shop", ignore=unwanted)
        for marker in (machine.shop / ".git").glob("*byheart*"):
            put(target / "git" / marker.name, marker.read_bytes())
    facts["time"] = int(time.time()) + 60
    write_json(target / "facts.json", facts)

    for part in ("personal", "dialects", "team", "login", *([] if cluster else ["folder"])):
        url, name = new_database()
        with fresh(ROOT / "elsewhere", url, facts["time"]) as machine:
            if part == "folder":
                machine.clone(target / "shop")
            else:
                machine.unpack(target, cluster and [cluster.programs / "psql", cluster.url(name)])
            if part == "login":
                machine.log_in(target)
            record(machine, getattr(questions, part), facts, target / f"{part}.jsonl")
    ROOT.rmdir()


def record(machine, questions, facts, path):
    calls = []

    def ask(*args, **given):
        calls.append({"ask": args, "with": given, "reply": machine.ask(*args, **given)})
        return calls[-1]["reply"]

    questions(ask, facts)
    write_lines(path, calls)


def make_postgres(target):
    with postgres.Cluster(fsync="off") as cluster:
        cluster.add_role("keeper")
        make_store(target, cluster)


def make_configs(target):
    for name, words in configs.SETUPS.items():
        with fresh(ROOT) as machine:
            configs.lay_out(machine, configs.OWN)
            machine.run("setup", "--yes", *words)
            receipts = {configs.RECEIPTS: (ROOT / configs.RECEIPTS).read_text("utf-8")}
            write_json(target / f"{name}.json", configs.gather(machine) | receipts)


def make_surface(target):
    with fresh(ROOT) as machine:
        machine.shop.mkdir()
        rows = (f"{json.dumps(n)}: {json.dumps(row)}" for n, row in surface.take(machine).items())
        put(target / "surface.json", "{\n" + ",\n".join(rows) + "\n}\n")
    store = target.with_name("sqlite")
    facts = json.loads((store / "facts.json").read_text("utf-8"))
    with fresh(ROOT, None, facts["time"]) as machine:
        machine.unpack(store)
        record(machine, questions.replies, facts, target / "replies.jsonl")


PARTS = {
    "sqlite": make_store,
    "postgres": make_postgres,
    "configs": make_configs,
    "surface": make_surface,
}


def main(folder, *parts):
    kept = {name: os.environ[name] for name in ("PATH", "LANG") if name in os.environ}
    os.environ.clear()
    os.environ.update(kept, HOME=f"{MADE_IN}/home")
    for role in ("AUTHOR", "COMMITTER"):
        os.environ.update({f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.com"})
    for part in parts or PARTS:
        target = Path(folder, part).absolute()
        shutil.rmtree(target, ignore_errors=True)
        PARTS[part](target)


if __name__ == "__main__":
    main(*sys.argv[1:])
