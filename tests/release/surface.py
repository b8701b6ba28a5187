"""The public surface as a flat table, and the rules for what a later one must keep of it.

A name is a path, with ` > ` between its steps. A row with `takes` is something that callers pass,
and one with `gives` is something that they get. Both list types.
"""

import inspect
import re
import types
import typing

import click
import msgspec

import byheart
from tests.release import inside

DIALECTS = ("agent-memory", "ai-memory", "corespeed", "memento", "mnemoverse")
_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems")
_UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
_FIXED = ("default", "position", "pattern", "flag", "variable", "operation")


def take(machine):
    rows = [*_python(machine), *_command(inside.command_group(), "byheart")]
    return dict([*rows, *_mcp(machine), *_http(machine)])


def breaks(old, new):
    for name, was in old.items():
        if name not in new:
            yield f"{name} is gone"
        else:
            yield from (f"{name} {problem}" for problem in _changes(was, new[name]))
    for name in new.keys() - old.keys():
        if "takes" in new[name] and new[name].get("required") and name.rsplit(" > ", 1)[0] in old:
            yield f"{name} is new, and required"


def _changes(was, now):
    if "gives" in was:
        if not _within(now["gives"], was["gives"]):
            yield f"gave {was['gives']}, and gives {now['gives']}"
        if was.get("required") and not now.get("required"):
            yield "was always there, and may be left out"
    if "takes" in was:
        if not _within(was["takes"], now["takes"]):
            yield f"took {was['takes']}, and takes {now['takes']}"
        if now.get("required") and not was.get("required"):
            yield "has become required"
        if "enum" in now and not ("enum" in was and all(v in now["enum"] for v in was["enum"])):
            yield f"takes only {now['enum']}"
        for bound in (*_LOWER, *_UPPER):
            looser = min if bound in _LOWER else max
            if bound in now and (bound not in was or looser(was[bound], now[bound]) != now[bound]):
                yield f"has a tighter {bound}"
    for key in _FIXED:
        if key in was and was[key] != now.get(key):
            yield f"had the {key} {was[key]!r}, and has {now.get(key)!r}"
    for key in ("keyword", "many"):
        if was.get(key) and not now.get(key):
            yield f"is not `{key}` any more"


def _within(some, others):
    wider = {*others, *(["integer"] if "number" in others else [])}
    return "any" in others or set(some) <= wider


def _row(**fields):
    return {key: value for key, value in fields.items() if value is not None and value is not False}


def schema_rows(name, schema, way, document=None, required=False, seen=()):
    """`way` is `takes` or `gives`. References are looked up in `document`."""
    document = document or schema
    forms, seen = _forms(schema, document, seen)
    kinds = [form.get("type", "any") for form in forms]
    row = {way: sorted({k for kind in kinds for k in ([kind] if isinstance(kind, str) else kind)})}
    for form in (schema, *forms):
        limits = ("enum", "default", "pattern", *_LOWER, *_UPPER) if way == "takes" else ()
        row |= {key: form[key] for key in limits if key in form}
    yield name, row | _row(required=required)
    for form in forms:
        for field, inner in form.get("properties", {}).items():
            needed = field in form.get("required", ())
            yield from schema_rows(f"{name} > {field}", inner, way, document, needed, seen)
        for key, step in (("items", "[]"), ("additionalProperties", "*")):
            if isinstance(form.get(key), dict) and form[key]:
                yield from schema_rows(f"{name} > {step}", form[key], way, document, False, seen)


def _forms(schema, document, seen):
    if reference := schema.get("$ref"):
        if reference in seen:
            return [{"type": "object"}], seen
        schema = document
        for step in reference.split("/")[1:]:
            schema = schema[step]
        return _forms(schema, document, (*seen, reference))
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return [form for choice in choices for form in _forms(choice, document, seen)[0]], seen
    return [schema], seen


def _python(machine):
    for name in byheart.__all__:
        value, path = getattr(byheart, name), f"python > {name}"
        yield path, {}
        if not isinstance(value, type):
            yield from _signature(path, value)
        elif issubclass(value, Exception):
            yield from ((f"{path} > is a {base.__name__}", {}) for base in value.__mro__[1:-2])
            yield from (
                (f"{path} > {a}", {})
                for a in dir(value)
                if not hasattr(Exception, a) and a[0] != "_"
            )
        elif issubclass(value, msgspec.Struct):
            yield from schema_rows(path, msgspec.json.schema(value), "gives")
        else:
            for name, _ in inspect.getmembers(value, inspect.isfunction):
                if name[0] != "_":
                    yield f"{path} > {name}", {}
    with byheart.open(machine.home, search="keyword") as memory:
        for name, method in inspect.getmembers(memory, inspect.ismethod):
            if name[0] != "_" or name in ("__enter__", "__exit__"):
                yield f"python > open() > {name}", {}
                if name[0] != "_":
                    yield from _signature(f"python > open() > {name}", method)


def _signature(path, function):
    hints = typing.get_type_hints(function)
    for position, given in enumerate(inspect.signature(function).parameters.values()):
        row = _row(
            takes=_type_names(hints.get(given.name, typing.Any)),
            required=given.default is given.empty and "VAR" not in given.kind.name,
            default=None if given.default is given.empty else repr(given.default),
            position=None if given.kind is given.KEYWORD_ONLY else position,
            keyword=given.kind is not given.POSITIONAL_ONLY,
        )
        yield f"{path} > {given.name}", row
    if getattr(hints["return"], "__name__", None) in byheart.__all__:
        yield f"{path} > returns", {"gives": _type_names(hints["return"])}


def _type_names(hint):
    union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    members = typing.get_args(hint) if union else [hint]
    names = (m.__name__ if isinstance(m, type) else re.sub(r"\w+\.", "", str(m)) for m in members)
    return sorted("any" if name == "Any" else name for name in names)


def _command(command, path):
    yield path, {}
    context = click.Context(command)
    arguments = [p for p in command.params if isinstance(p, click.Argument)]
    for given in command.params:
        kind = given.type
        base = {click.types.IntParamType: "integer", click.types.FloatParamType: "number"}
        row = _row(
            takes=[next((name for cls, name in base.items() if isinstance(kind, cls)), "any")],
            required=given.required,
            enum=list(kind.choices) if isinstance(kind, click.Choice) else None,
            minimum=getattr(kind, "min", None),
            maximum=getattr(kind, "max", None),
            many=given.multiple or given.nargs == -1,
            variable=given.envvar,
        )
        if given in arguments:
            yield f"{path} > argument {arguments.index(given) + 1}", row
        else:
            for spelling in (*given.opts, *given.secondary_opts):
                yield f"{path} > {spelling}", row | {"flag": bool(given.is_flag)}
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            yield from _command(command.get_command(context, name), f"{path} > {name}")


def _mcp(machine):
    for dialect in ("default", "native", *DIALECTS):
        server, path = machine.server(dialect), f"mcp > {dialect}"

        def listed(method, key, server=server):
            return server.request(method).get("result", {}).get(key, [])

        for tool in listed("tools/list", "tools"):
            yield from schema_rows(f"{path} > {tool['name']}", tool["inputSchema"], "takes")
            if reply := tool.get("outputSchema"):
                yield from schema_rows(f"{path} > {tool['name']} > reply", reply, "gives")
        for prompt in listed("prompts/list", "prompts"):
            yield (name := f"{path} > prompt {prompt['name']}"), {}
            for given in prompt.get("arguments", []):
                row = _row(takes=["string"], required=given.get("required"))
                yield f"{name} > {given['name']}", row
        for resource in listed("resources/list", "resources"):
            yield f"{path} > resource {resource['uri']}", {}
        for template in listed("resources/templates/list", "resourceTemplates"):
            yield f"{path} > resource {template['uriTemplate']}", {}


def _http(machine):
    for route in inside.routes(machine.home):
        # A parameter's name is nothing to a caller, and a route with no methods takes any.
        path = re.sub(r"\{[^}]*\}", "{}", route.path)
        for method in sorted(getattr(route, "methods", None) or ["any"]):
            yield f"route > {method} {path}", {}
    key = machine.command("team", "add", "acme/ana")["key"]
    for path in ("/mcp", "/mcp?tools=all", *(f"/mcp/{dialect}" for dialect in DIALECTS)):
        reply = machine.http(key, f"POST {path}", jsonrpc="2.0", id=1, method="tools/list")
        for tool in reply["body"].get("result", {}).get("tools", []):
            yield f"mcp > {path} > {tool['name']}", {}
    for url in ("/openapi.json", "/openapi.json?tools=all", "/api/v1/openapi.json"):
        document = machine.visitor().get(url).json()
        for path, methods in document["paths"].items():
            for method, about in methods.items():
                name = f"{url} > {method.upper()} {path}"
                yield name, {"operation": about["operationId"]}
                if url != "/openapi.json":  # the second document has the same, and more
                    yield from _operation(name, about, document)


def _operation(name, about, document):
    for given in about.get("parameters", []):
        place, needed = f"{name} > {given['in']} {given['name']}", given.get("required", False)
        yield from schema_rows(place, given["schema"], "takes", document, needed)
    for place, body in [("body", about.get("requestBody", {})), *about["responses"].items()]:
        for content in body.get("content", {}).values():
            way = "takes" if place == "body" else "gives"
            yield from schema_rows(f"{name} > {place}", content["schema"], way, document)
