"""Finds what keeps a client from using its memory. To add a check, list it in `_CHECKS`."""

import hashlib
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import msgspec
from msgspec import Struct

from byheart.clients import config_files, entries, known, launch, parts
from byheart.clients.config_files import Table
from byheart.clients.known import Client, Machine
from byheart.errors import InvalidInput
from byheart.features.health import Finding
from byheart.memory.core import Core
from byheart.model import agent_rules
from byheart.model.caller import Caller
from byheart.repo import checkout


class _Subject(Struct):
    """One client, with the user's files and then the repository's."""

    name: str
    levels: list[Client]
    servers: list[tuple[Client, Table]]

    def problem(self, check: str, what: str, fix: str | None = None) -> Finding:
        here = " --here" if self.servers and self.servers[0][0] is not self.levels[0] else ""
        return Finding(self.name, check, what, fix or f"Run `byheart setup {self.name}{here}`.")


class Doctor:
    def __init__(self, core: Core, caller: Caller) -> None:
        machine, repo = Machine.current(), caller.folder and checkout.find(caller.folder)
        self._levels = [known.clients(machine)]
        self._levels += [known.clients(machine, repo.root)] if repo else []
        self._users_of: dict[str, list[str]] = defaultdict(list)
        self._users_of[os.path.realpath(core.store.location)].append("this shell")
        self._answers: dict[str, tuple[str | None, str]] = {}
        self.examined: list[str] = []

    def findings(self) -> Iterator[Finding]:
        for levels in zip(*self._levels, strict=True):
            subject = _Subject(levels[0].name, list(levels), [])
            if not levels[0].installed():
                continue
            self.examined.append(subject.name)
            try:
                yield from self._examine(subject)
            except InvalidInput as error:
                yield subject.problem("config", str(error), "Then run `byheart setup`.")
        if not self.examined:
            fix = "Install one and run `byheart setup`, which also prints an entry to paste."
            yield Finding("clients", "not-registered", "No client was found.", fix)
        if len(self._users_of) > 1:
            stores = "; ".join(f"{s} for {', '.join(who)}" for s, who in self._users_of.items())
            yield Finding(
                "clients",
                "different-stores",
                f"They use different stores, so one does not know what another saved: {stores}.",
                "Set BYHEART_HOME to the folder that you want, and run `byheart setup`. "
                "`byheart export` and `byheart import` move memories over.",
            )

    def _examine(self, subject: _Subject) -> Iterator[Finding]:
        for client in subject.levels:
            if entry := entries.installed_server(client):
                subject.servers.append((client, entry))
        user = subject.levels[0]
        if subject.servers:
            yield from self._commands(subject)
            for check in _CHECKS:
                yield from check(subject)
        elif any(map(_has_plugin, subject.levels)):
            yield from self._run(subject, user, "serve", ["byheart", "serve"], {})
        else:
            yield subject.problem("not-registered", f"byheart is not registered in {user.servers}.")

    def _commands(self, subject: _Subject) -> Iterator[Finding]:
        for client, entry in subject.servers:
            if not entries.is_remote(entry):
                words, variables = (
                    entries.server_words(entry),
                    entries.server_variables(entry),
                )
                yield from self._run(subject, client, "serve", words, variables)
        for client in subject.levels:
            for hook in dict.fromkeys(tuple(h.words) for h in entries.installed_hooks(client)):
                flags = dict(pairwise(hook))
                variables = {n: flags[f] for n, f in launch.SETTINGS.items() if f in flags}
                yield from self._run(subject, client, "hook", hook, variables)

    def _run(
        self,
        subject: _Subject,
        client: Client,
        verb: str,
        words: Sequence[str],
        variables: dict[str, str],
    ) -> Iterator[Finding]:
        who = subject.name if verb == "serve" else f"{subject.name}'s hooks"
        if (rest := launch.after(words, verb)) is None:
            yield subject.problem("dead-command", f"Its command is not `byheart {verb}`.")
            return
        command = list(words[: -len(rest) - 1])
        if subject.name != "claude-desktop":  # which never has the shell's PATH
            command[0] = shutil.which(command[0]) or command[0]
        store, cause = None, "" if shutil.which(command[0]) else "there is no such program"
        if client is subject.levels[0]:  # a repository's config may be a stranger's: never run
            if (key := repr((command, variables))) not in self._answers:
                self._answers[key] = launch.try_status(command, variables)
            store, cause = self._answers[key]
        if cause:
            what = f"The command `{' '.join(command)} {verb}` does not work: {cause.rstrip('.')}."
            yield subject.problem("dead-command", what)
        elif store:
            self._users_of[os.path.realpath(store)].append(who)


def _has_plugin(client: Client) -> bool:
    data = config_files.load(client.hooks) if client.name == "claude-code" else {}
    plugins = data.get("enabledPlugins")
    return isinstance(plugins, dict) and any(
        on for name, on in plugins.items() if name.startswith("byheart@")
    )


def _switched_off(subject: _Subject) -> Iterator[Finding]:
    for client, entry in subject.servers:
        if entry.get("enabled") is False or entry.get("disabled") is True:
            yield subject.problem(
                "disabled", "The server is switched off.", f"Switch it on in {client.servers}."
            )
    for client in subject.levels:
        data = config_files.load(client.hooks) if client.hook_style == "nested" else {}
        if data.get("disableAllHooks") or data.get("hooksConfig") == {"enabled": False}:
            yield subject.problem(
                "disabled", "All hooks are switched off.", f"Switch them on in {client.hooks}."
            )


def _rules(subject: _Subject) -> Iterator[Finding]:
    found = []
    for client in subject.levels:
        text = config_files.text_of(client.rules)
        if agent_rules.BEGIN in text:
            found.append((client.rules, parts.always_on(client, text), client.frontmatter))
    if not found and (expected := subject.servers[0][0].rules):
        yield subject.problem("rules-missing", f"The rules are missing from {expected}.")
    if found and not any(on for _, on, _ in found):
        path, _, line = found[0]
        yield subject.problem(
            "rules-not-always-on",
            f"The rules in {path} are not always on.",
            f"Put `{line}` in that file's frontmatter.",
        )


def _hooks(subject: _Subject) -> Iterator[Finding]:
    expected = subject.servers[0][0].hooks
    if expected and not any(map(entries.installed_hooks, subject.levels)):
        yield subject.problem("hooks-missing", f"The hooks are missing from {expected}.")
    for client in filter(entries.has_old_hooks, subject.levels):
        here = "" if client is subject.levels[0] else " --here"
        yield subject.problem(
            "hooks-outdated",
            f"The hooks in {client.hooks} are outdated, and miss some events.",
            f"Run `byheart setup {subject.name}{here}`.",
        )


def _codex_trust(subject: _Subject) -> Iterator[Finding]:
    if subject.name != "codex":
        return
    hooks = config_files.load(subject.levels[0].servers).get("hooks")
    states = hooks.get("state", {}) if isinstance(hooks, dict) else {}
    untrusted = []
    for client in subject.levels:
        for handler in entries.installed_hooks(client):
            event = re.sub(r"\B(?=[A-Z])", "_", handler.event).lower()
            paths = (client.hooks, os.path.realpath(str(client.hooks)))
            keys = (f"{path}:{event}:{handler.group}:{handler.position}" for path in paths)
            state: Table = next(filter(None, map(states.get, keys)), {})
            if (
                state.get("trusted_hash") != _codex_hash(event, handler)
                or state.get("enabled") is False
            ):
                untrusted.append(handler.event)
    if untrusted:
        yield subject.problem(
            "hooks-untrusted",
            f"Codex skips hooks that are untrusted, changed or off: {', '.join(untrusted)}.",
            "Start Codex, type /hooks, and trust byheart's.",
        )


def _codex_hash(event: str, handler: entries.Handler) -> str:
    """Codex trusts one definition of a hook, and skips it again once that changes."""
    definition = {"event_name": event, "hooks": [{"async": False, "timeout": 600} | handler.fields]}
    if handler.matcher is not None:
        definition["matcher"] = handler.matcher
    return f"sha256:{hashlib.sha256(msgspec.json.encode(definition, order='sorted')).hexdigest()}"


_CHECKS = (_switched_off, _rules, _hooks, _codex_trust)
