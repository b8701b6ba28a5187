"""Conversations as each client writes them. The shapes are those of the real clients' files.

A conversation is a list of steps: ("user", text), ("agent", text), ("hook", text),
("run", command, exit code, output), ("edit", path, content) and ("plan", open item).
"""

import json
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

CLIENTS = ("claude-code", "codex", "gemini", "opencode")


def write(client, folder, steps, id="0a1b2c3d-0000-4000-8000-000000000001", day=1):
    """Writes the whole conversation. With more steps, the file starts as it did before."""
    start = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(days=day)
    timed = [(f"{id}-{n:04}", start + timedelta(seconds=n), step) for n, step in enumerate(steps)]
    writers = dict(zip(CLIENTS, (_claude_code, _codex, _gemini, _opencode), strict=True))
    return writers[client](str(folder), id, timed)


def _save(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def _claude_code(folder, id, timed):
    rows = [{"type": "queue-operation", "operation": "enqueue", "sessionId": id}]
    for key, at, (kind, text, *more) in timed:
        common = {"uuid": key, "timestamp": at.isoformat(), "cwd": folder, "isSidechain": False}

        def add(role, content, common=common, **fields):
            message = {"role": role, "content": content}
            rows.append({"type": role, "message": message, **common, **fields})

        if kind in ("user", "hook"):
            add("user", text, rowSource="hook" if kind == "hook" else "local")
        elif kind == "agent":
            add("assistant", [{"type": "text", "text": text}])
        else:
            name, given = {
                "run": ("Bash", {"command": text}),
                "edit": ("Write", {"file_path": f"{folder}/{text}", "content": more[:1]}),
                "plan": ("TodoWrite", {"todos": [{"content": text, "status": "pending"}]}),
            }[kind]
            failed = kind == "run" and more[0] != 0
            output = f"Exit code {more[0]}\n{more[1]}" if failed else str(more[-1:])
            add("assistant", [{"type": "tool_use", "id": key, "name": name, "input": given}])
            result = {"tool_use_id": key, "content": output, "is_error": failed}
            add("user", [{"type": "tool_result", **result}])
    slug = re.sub(r"[^A-Za-z0-9]", "-", folder)
    return _save(Path.home() / ".claude/projects" / slug / f"{id}.jsonl", rows)


def _codex(folder, id, timed):
    meta = {"id": id, "cwd": folder, "source": "exec", "thread_source": "user"}
    rows = [{"type": "session_meta", "payload": meta}]
    for key, at, (kind, text, *more) in timed:
        if kind == "plan":
            plan = json.dumps({"plan": [{"step": text, "status": "pending"}]})
            call = {"type": "function_call", "name": "update_plan", "arguments": plan}
            rows.append({"timestamp": at.isoformat(), "type": "response_item", "payload": call})
            continue
        if kind == "run":
            item = {"type": "CommandExecution", "command": ["/bin/bash", "-lc", text]}
            item |= {"exit_code": more[0], "aggregated_output": more[1]}
        elif kind == "edit":
            changes = {f"{folder}/{text}": {"type": "add", "content": more[0]}}
            item = {"type": "FileChange", "changes": changes, "status": "completed"}
        else:
            name = {"user": "UserMessage", "agent": "AgentMessage", "hook": "HookPrompt"}[kind]
            item = {"type": name, "content": [{"type": "text", "text": text}]}
        payload = {"type": "item_completed", "item": item | {"id": key}}
        rows.append({"timestamp": at.isoformat(), "type": "event_msg", "payload": payload})
    name = f".codex/sessions/2026/03/01/rollout-2026-03-01T00-00-00-{id}.jsonl"
    return _save(Path.home() / name, rows)


def _gemini(folder, id, timed):
    rows = [{"sessionId": id, "kind": "main"}]
    for key, at, (kind, text, *more) in timed:
        row = {"id": key, "timestamp": at.isoformat(), "type": "gemini", "content": ""}
        if kind in ("user", "hook"):
            text = f"<hook_context>{text}</hook_context>" if kind == "hook" else text
            row |= {"type": "user", "content": [{"text": text}]}
        elif kind == "agent":
            row["content"] = text
        else:
            name, given = {
                "run": ("run_shell_command", {"command": text}),
                "edit": ("write_file", {"file_path": f"{folder}/{text}", "content": more[:1]}),
                "plan": ("write_todos", {"todos": [{"description": text, "status": "pending"}]}),
            }[kind]
            output = f"<untrusted_context>\nOutput: {more[-1] if more else ''}"
            output += f"\nExit Code: {more[0]}" if kind == "run" and more[0] else ""
            call = {"name": name, "args": given, "status": "scheduled"}
            rows.append(row | {"toolCalls": [call]})
            result = [{"functionResponse": {"response": {"output": output}}}]
            row["toolCalls"] = [call | {"status": "success", "result": result}]
        rows += [row, {"$set": {"lastUpdated": at.isoformat()}}]
    place = Path.home() / ".gemini/tmp" / Path(folder).name
    path = _save(place / f"chats/session-2026-03-01T00-00-{id[:8]}.jsonl", rows)
    (place / ".project_root").write_text(folder, encoding="utf-8")
    return path


def _opencode(folder, id, timed):
    path = Path.home() / ".local/share/opencode/opencode.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            """
            CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, parent_id, directory, time_created);
            CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, data);
            CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, data);"""
        )
        database.execute("REPLACE INTO session VALUES (?, NULL, ?, 1)", [id, folder])
        for key, at, (kind, text, *more) in timed:
            part = {"type": "text", "text": text, "synthetic": kind == "hook"}
            if kind in ("run", "edit", "plan"):
                tool, given = {
                    "run": ("bash", {"command": text}),
                    "edit": ("write", {"filePath": f"{folder}/{text}", "content": more[:1]}),
                    "plan": ("todowrite", {"todos": [{"content": text, "status": "pending"}]}),
                }[kind]
                state = {"status": "completed", "input": given}
                state |= {"metadata": {"exit": more[0]}, "output": more[1]} if kind == "run" else {}
                part = {"type": "tool", "tool": tool, "state": state}
            message = json.dumps({"role": "user" if kind in ("user", "hook") else "assistant"})
            values = [key, id, int(at.timestamp() * 1000), message]
            database.execute("REPLACE INTO message VALUES (?, ?, ?, ?)", values)
            database.execute("REPLACE INTO part VALUES (?, ?, ?)", [key, key, json.dumps(part)])
    return path
