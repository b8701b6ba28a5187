"""A program written against the release finds everything that it used."""

import click
import pytest

import byheart
from tests.release import inside, surface
from tests.release.comparing import lost_fields
from tests.release.conftest import FORMAT, read_json, replay
from tests.support import cli, cli_json, put

RELEASED = FORMAT / "surface/surface.json"


def test_nothing_of_the_surface_is_gone_and_a_loss_would_be_seen(new_machine, monkeypatch):
    machine, released = new_machine(), read_json(RELEASED)
    machine.shop.mkdir()
    assert list(surface.breaks(released, surface.take(machine))) == []

    recall, routes = inside.command_group().get_command(None, "recall"), inside.routes(machine.home)
    kept = [given for given in recall.params if given.name != "cursor"]
    monkeypatch.setattr(recall, "params", [*kept, click.Option(["--new"])])
    monkeypatch.setattr(
        byheart, "__all__", [name for name in byheart.__all__ if name != "NotFound"]
    )
    monkeypatch.setattr(inside, "routes", lambda home: [r for r in routes if r.path != "/healthz"])
    memento = machine.server("memento")
    monkeypatch.setattr(memento, "request", lambda method: {})
    assert (
        set(surface.breaks(released, surface.take(machine)))
        == {
            f"{name} is gone"
            for name in released
            if name.startswith(
                ("byheart > recall > --cursor", "python > NotFound", "mcp > memento")
            )
            or name.endswith(" /healthz")
        }
        >= {"byheart > recall > --cursor is gone", "mcp > memento > log > body is gone"}
    )


def test_the_dialects_replies_keep_their_fields(machine):
    assert replay(machine, FORMAT / "surface/replies.jsonl", lost_fields) == []


def test_the_settings_keep_their_names(home, tmp_path, monkeypatch):
    monkeypatch.delenv("BYHEART_HOME")
    monkeypatch.delenv("BYHEART_SEARCH")
    put(home / "config.toml", f"home = '{tmp_path / 'moved'}'\n")
    config = put(tmp_path / "moved/config.toml", "search = 'keyword'\n")
    status = cli_json("status")
    assert (status["store"], status["search"]) == (str(tmp_path / "moved/memory.db"), "keyword")
    for name in ("search", "database"):
        assert name in cli("status", env={f"BYHEART_{name.upper()}": "wrong"}, code=1).stderr
    for name in ("database", "models"):
        put(config, f"{name} = 1\n")
        assert f"`{name}`" in cli("status", code=1).stderr


OPTIONAL = {"type": ["string", "integer"], "maxLength": 9}


def holding(required=(), **fields):
    return {"type": "object", "properties": fields, "required": required}


@pytest.mark.parametrize(
    ("way", "old", "new", "problem"),
    [
        ("takes", holding(a=OPTIONAL), holding(a=OPTIONAL, b=OPTIONAL), None),
        ("takes", holding(["a"], a=OPTIONAL), holding(a={}), None),
        ("takes", holding(a=OPTIONAL), holding(b=OPTIONAL), "a is gone"),
        ("takes", holding(a=OPTIONAL), holding(["a"], a=OPTIONAL), "become required"),
        ("takes", holding(), holding(["a"], a=OPTIONAL), "new, and required"),
        ("takes", OPTIONAL, OPTIONAL | {"type": "string"}, "and takes"),
        ("takes", OPTIONAL, OPTIONAL | {"maxLength": 8}, "tighter maxLength"),
        ("takes", OPTIONAL, OPTIONAL | {"minimum": 0}, "tighter minimum"),
        ("takes", {"type": "integer"}, {"type": "number"}, None),
        ("takes", {"enum": ["a"]}, {"enum": ["a", "b"]}, None),
        ("takes", {"enum": ["a", "b"]}, {"enum": ["a"]}, "takes only"),
        ("takes", {"default": 8}, {"default": 9}, "had the default"),
        ("gives", holding(), holding(["a"], a=OPTIONAL), None),
        ("gives", {"items": holding(a=OPTIONAL)}, {"items": holding()}, "a is gone"),
        ("gives", holding(["a"], a=OPTIONAL), holding(a=OPTIONAL), "may be left out"),
        ("gives", {"type": "string"}, {"anyOf": [{"type": "string"}, {"type": "null"}]}, "gives"),
    ],
)
def test_what_counts_as_a_break(way, old, new, problem):
    tables = (dict(surface.schema_rows("tool", schema, way)) for schema in (old, new))
    assert [problem in line for line in surface.breaks(*tables)] == ([True] if problem else [])
