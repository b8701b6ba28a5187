"""What the tests of import and export share."""

import json

from tests.support import cli, cli_json


def exported(*args, **options):
    return [json.loads(line) for line in cli("export", *args, **options).stdout.splitlines()]


def stored(**options):
    """Every memory, by its text."""
    return {line["text"]: line for line in exported(**options) if "text" in line}


def links():
    lines = exported()
    texts = {line["id"]: line["text"] for line in lines if "text" in line}
    found = (line for line in lines if line.get("type") == "link")
    return {(texts[link["source"]], link["relation"], texts[link["target"]]) for link in found}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        (folder / name).write_bytes(text.encode())
    return folder


def bring(path, format, *args, code=0):
    """Imports, and checks what holds for every format. Returns the reply."""

    def source():
        files = path.rglob("*") if path.is_dir() else [path]
        return {f: f.read_bytes() for f in files if f.is_file() and ".git" not in f.parts}

    before, held = source(), stored()
    planned = cli_json("import", path, "--dry-run", *args, code=code)
    assert stored() == held
    reply = cli_json("import", path, *args, code=code)
    assert reply == planned | {"dry_run": False}
    assert reply["format"] == format
    held = exported()
    again = cli_json("import", path, *args, code=code)
    assert (again["imported"], again["updated"], again["links"]) == (0, 0, 0)
    assert exported() == held
    assert source() == before
    return reply


def has(line, **fields):
    return {name: line.get(name) for name in fields} == fields
