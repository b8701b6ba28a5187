"""Runs the real Claude Code, Codex, Gemini CLI, OpenCode and Copilot CLI against a scripted model.

    npm install --prefix DIR @anthropic-ai/claude-code @openai/codex @google/gemini-cli \\
        opencode-ai @github/copilot
    uv run python -m tests.real_clients DIR [CLIENT...]

Each gets an empty environment, a throw-away home and no telemetry. No account is needed.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.real_clients.model import Model
from tests.support import BYHEART, MODELS, ROOT

PROGRAMS = {
    "claude-code": "claude",
    "codex": "codex",
    "gemini": "gemini",
    "opencode": "opencode",
    "vscode": "copilot",
}
TURNS = {
    "claude-code": ["--allowedTools=Bash", "-p"],
    "codex": ["exec"],
    "gemini": ["--model", "gemini-2.5-flash", "--allowed-tools=run_shell_command", "-p"],
    "opencode": ["run", "--model", "anthropic/claude-sonnet-4-5"],
    "vscode": ["-p"],
}
READS = {
    "claude-code": lambda path: ("read", {"file_path": path}),
    "codex": lambda path: ("exec_command", {"cmd": f"cat '{path}'"}),
    "gemini": lambda path: ("read_file", {"file_path": path}),
    "opencode": lambda path: ("read", {"filePath": path}),
    "vscode": lambda path: ("view", {"path": path}),
}
RUNS = {
    "claude-code": lambda line: ("bash", {"command": line}),
    "codex": lambda line: ("exec_command", {"cmd": line}),
    "gemini": lambda line: ("run_shell_command", {"command": line}),
    "opencode": lambda line: ("bash", {"command": line, "description": "Run"}),
    "vscode": lambda line: ("bash", {"command": line, "description": "Run"}),
}
_TASK = {"description": "Look", "prompt": "Look around"}
DELEGATES = {
    "claude-code": [("agent", _TASK | {"run_in_background": False})],
    "codex": [
        ("spawn_agent", {"message": "Look around"}),
        ("wait_agent", lambda text: {"targets": re.findall(r"agent_id\W+([\da-f-]{36})", text)}),
    ],
    "gemini": [("invoke_agent", {"agent_name": "generalist", "prompt": "Look around"})],
    "opencode": [("task", _TASK | {"subagent_type": "general"})],
    "vscode": [("task", _TASK | {"name": "look", "agent_type": "general-purpose"})],
}
# A preference reaches the model only in the briefing; a pin would be in the instructions too.
BRIEFED = "The user wants answers in the style of a lighthouse keeper"
MATCHED = "The staging database listens on port 6543"
ANCHORED = "Rounding happens only once, after the discount"
QUESTION = "Which port does the staging database listen on?"
ERROR = "Error: ledger lock is held by a stale worker"
FIX = "delete var/ledger.pid"
NAMED = "`git status` is slow here, because of the vendored fonts"


class Trial:
    def __init__(self, folder, programs):
        self.home, self.repo, self.model = folder / "pat example", folder / "shop", Model()
        self.failures = 0
        self.env = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join([programs, os.path.dirname(shutil.which("node")), os.defpath]),
            "DO_NOT_TRACK": "1",
            "DISABLE_TELEMETRY": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "none",
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": "none",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_ALLOW_ALL": "true",
            "COPILOT_MODEL": "claude-sonnet-4.5",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": self.model.url,
            "COPILOT_PROVIDER_API_KEY": "none",
            "npm_config_offline": "true",
        }

    def run(self, *command, **variables):
        done = subprocess.run(
            command,
            env=self.env | variables,
            cwd=self.repo,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=240,
        )
        return done.stdout

    def byheart(self, *arguments):
        return self.run(*BYHEART, *arguments, BYHEART_MODELS=str(MODELS))

    def check(self, claim, holds, detail=""):
        print(f"{'ok    ' if holds else 'FAILED'} {claim}", flush=True)
        if not holds:
            self.failures += 1
            print(detail[-1500:])

    def prepare(self):
        gemini = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        opencode = {"provider": {"anthropic": {"options": {"baseURL": f"{self.model.url}/v1"}}}}
        claude = {"projects": {str(self.repo): {"hasTrustDialogAccepted": True}}}
        files = {
            self.home / ".claude.json": json.dumps(claude),
            self.repo / "prices.py": "TAX = 20\n",
            self.repo / "build.js": f"console.error('{ERROR}')\nprocess.exit(3)\n",
            self.home / ".gemini/settings.json": json.dumps(gemini),
            self.home / ".config/opencode/opencode.json": json.dumps(opencode),
            self.home / ".codex/config.toml": (
                'model = "scripted"\nmodel_provider = "scripted"\n'
                "check_for_update_on_startup = false\n"
                "[analytics]\nenabled = false\n[features]\nplugins = false\n"
                f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{self.model.url}/v1"\n'
            ),
        }
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        self.run("git", "init", "-q")
        output = self.byheart("setup", "--yes", "--no-learn")
        self.check("setup ends with its check", "Saved and recalled" in output, output)
        self.byheart("remember", BRIEFED, "--kind", "preference")
        self.byheart("remember", MATCHED)
        self.byheart("remember", ANCHORED, "--file", "prices.py")
        self.byheart("remember", f"On `{ERROR}`, {FIX} and try again")
        self.byheart("remember", NAMED)

    def trust_codex_hooks(self):
        """What the user does in /hooks, through the calls that Codex's own interface makes."""
        self.check("codex: doctor sees untrusted hooks", "/hooks" in self.byheart("doctor"))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(["codex", "app-server"], env=self.env, cwd=self.repo, **pipes) as app:

            def ask(method, **params):
                line = json.dumps({"id": method, "method": method, "params": params})
                app.stdin.write(line.encode() + b"\n")
                app.stdin.flush()
                return next(r for r in map(json.loads, app.stdout) if r.get("id") == method)

            ask("initialize", clientInfo={"name": "trial", "version": "1"})
            hooks = ask("hooks/list", cwds=[str(self.repo)])["result"]["data"][0]["hooks"]
            state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
            edit = {"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}
            ask("config/batchWrite", edits=[edit])
            app.terminate()
        output = self.byheart("doctor")
        self.check("codex: doctor sees trusted hooks", "/hooks" not in output, output)

    def turn(self, client, earlier):
        """Returns what it saved. `earlier` is what the client before it saved."""
        program = PROGRAMS[client]
        print(re.findall(r"\d+\.\d+\.\d+", self.run(program, "--version"))[-1])
        listed = self.run(program, "mcp", "list")
        # Codex and Copilot only read their config for this.
        state = {"codex": "enabled", "vscode": "local"}.get(client, "(?<!dis)connected")
        self.check(
            f"{client}: lists the server",
            "byheart" in listed and re.search(state, listed, re.I),
            listed,
        )
        if client == "codex":
            self.trust_codex_hooks()
        saved = f"The release mascot chosen in {client} is a heron"
        self.model.expect(
            [
                ("recall", {"query": "release mascot"}),
                READS[client](str(self.repo / "prices.py")),
                ("remember", {"text": saved}),
            ]
        )
        output = self.run(program, *TURNS[client], QUESTION)
        self.check(f"{client}: ends a turn of three calls", len(self.model.requests) == 4, output)
        first, after_recall, after_read = [*self.model.requests, "", "", "", ""][:3]
        self.check(f"{client}: the request holds the rules", "byheart` MCP server" in first)
        self.check(f"{client}: the request holds the briefing, once", first.count(BRIEFED) == 1)
        self.check(f"{client}: the request holds the prompt's match", MATCHED in first)
        anchored = ANCHORED in after_read and ANCHORED not in first
        self.check(f"{client}: reading a file brings its memory", anchored, output)
        stored = saved in self.byheart("recall", "mascot")
        how = "with every tool allowed" if client == "vscode" else "with no prompt for approval"
        self.check(f"{client}: saves {how}", stored, output)
        if earlier:
            found = earlier in after_recall and earlier not in first
            self.check(f"{client}: recalls what the client before saved", found, output)
        return saved

    def work(self, client, name):
        """Two commands, then a subagent reads a file, and then its parent does."""
        run, read = RUNS[client], READS[client](str(self.repo / "prices.py"))
        calls = [run("git status"), run("node build.js"), *DELEGATES[client], read]
        done = [("complete_task", {"result": {"response": "Done."}})] * (client == "gemini")
        self.model.expect(calls, QUESTION, [read, *done])
        output = self.run(PROGRAMS[client], *TURNS[client], QUESTION)
        requests, child = self.model.requests, "".join(self.model.subagent_requests[-1:])
        self.check(f"{name}: makes every call", len(requests) == len(calls) + 1, output)

        def first_with(text):
            return next((n for n, request in enumerate(requests) if text in request), None)

        self.check(f"{name}: the prompt brings its match", first_with(MATCHED) == 0, output)
        self.check(f"{name}: a command brings its memory", first_with(NAMED) == 1, output)
        self.check(f"{name}: a failed command brings its fix", first_with(FIX) == 2, output)
        self.check(f"{name}: the subagent gets the rules", child.count(BRIEFED) == 1, output)
        self.check(f"{name}: the subagent gets the file's memory", ANCHORED in child, output)
        self.check(f"{name}: its parent gets it too", first_with(ANCHORED) == len(calls), output)

    def share_hooks(self):
        """Copilot also runs a repository's hooks for Claude Code, with or without its own."""
        own, hooks = self.home / ".copilot/hooks/byheart.json", ".claude/settings.json"
        (self.repo / ".claude").mkdir()
        shutil.copy(self.home / hooks, self.repo / hooks)
        self.work("vscode", "vscode, with Claude Code's hooks too")
        aside = own.rename(own.with_suffix(".off"))
        self.work("vscode", "vscode, with only Claude Code's hooks")
        aside.rename(own)
        shutil.rmtree(self.repo / ".claude")

    def remind(self):
        self.byheart("setup", "claude-code", "--yes", "--remind")
        for calls in ([], [RUNS["claude-code"]("ls")] * 3):
            self.model.expect(calls)
            output = self.run("claude", *TURNS["claude-code"], "hi")
            reminded = "Nothing was saved" in "".join(self.model.requests)
            when = "after work" if calls else "not after a greeting"
            self.check(f"claude-code: is reminded, {when}", reminded == bool(calls), output)
        self.byheart("setup", "claude-code", "--yes", "--no-remind")

    def compact(self):
        """Claude Code is the one client that compacts on request with no terminal."""
        self.run("claude", "-p", "--continue", "/compact")
        self.model.expect([])
        output = self.run("claude", "-p", "--continue", QUESTION)
        request = "".join(self.model.requests[:1])
        again = "summary" in request and request.count(BRIEFED) == request.count(MATCHED) == 1
        self.check("claude-code: is briefed again after compaction", again, output)


def main(prefix, *clients):
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(Path(folder).resolve(), str(Path(prefix, "node_modules/.bin").resolve()))
        trial.prepare()
        saved = None
        for client in clients or PROGRAMS:
            saved = trial.turn(client, saved)
            if client == "claude-code":
                trial.compact()
            trial.work(client, client)
            if client == "claude-code":
                trial.remind()
            if client == "vscode":
                trial.share_hooks()
        for manifest in sorted((ROOT / ".claude-plugin").iterdir()):
            output = trial.run("claude", "plugin", "validate", str(manifest))
            trial.check(f"{manifest.name} is valid", "Validation passed" in output, output)
        log = trial.home / ".byheart/logs/hooks.log"
        trial.check(
            "no hook failed", not log.exists(), log.read_text("utf-8") if log.exists() else ""
        )
        output = trial.byheart("doctor")
        found = [client for client in clients or PROGRAMS if f"problem  {client}" in output]
        trial.check("doctor finds nothing wrong with these clients", not found, output)
        print(trial.byheart("status"), trial.byheart("why"), sep="\n")
    return 1 if trial.failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
