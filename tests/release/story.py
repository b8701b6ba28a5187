"""What the users of a fixture did. It returns the ids and keys that the questions need."""

import base64
import hashlib
import time
from functools import partial
from urllib.parse import parse_qsl, urlsplit

from tests.release.machine import DAY, PROJECT, PUBLIC_URL, submit
from tests.support import commit, make_repo, put

PASSWORD = "tall ladders lean"
CODE = "def total(items):\n    return sum(items)\n\n\ndef tax(amount):\n    return amount * 0.2\n"
BY_HAND = """# Decisions

## Prices are whole cents
**Date:** 2025-03-04
**Tags:** money

Floats lost a cent on large orders.
"""
LONG = " ".join(f"Step {n} of the runbook restarts worker {n} and waits." for n in range(30))


def personal(machine):
    """One person, in two projects, through the native tools and every dialect."""
    machine.run("init")
    machine.now = int(time.time()) - 3 * DAY
    ids = {"expired": machine.command("remember", "The port was busy", "--scope", "session")["id"]}
    machine.now = None
    blog = make_repo(machine.root / "blog")
    ids["blog"] = machine.command("remember", "Posts are written in Hugo", "--project", blog)["id"]
    call = partial(machine.tool, "native")

    def save(name, text, **fields):
        ids[name] = call("remember", text=text, **fields)["id"]
        return ids[name]

    save("npm", "The shop installs packages with npm", at="2025-01-10")
    save("pnpm", "The shop installs packages with pnpm", replaces=[ids["npm"]], at="2025-06-01")
    save(
        "full",
        "Refunds need a second approval above 500 €.\nĐơn hàng, 注文 and 🧾 count too.",
        title="Refunds",
        kind="decision",
        tags=["Money", "support"],
        confidence=0.75,
        importance=0.9,
        metadata={"ticket": 41, "seen": [True, None, {"by": "support"}]},
    )
    save("pin", "Answer in British English", scope="user", kind="preference", pin=True)
    save("car", "My car is a blue estate", scope="user")
    save("session", "The failing test is test_checkout", scope="session")
    save("long", LONG, kind="log")
    save("anchored", "The total adds no shipping", files=["cart.py#total"])
    save("stale", "Tax is a fifth of the amount", files=["cart.py#tax"])
    put(machine.shop / "cart.py", CODE.replace("0.2", "0.25"))
    task = save("task", "Move the invoices", kind="task")
    call("revise", id=task, text="Move the invoices to the new bucket", reason="Clearer")
    call("revise", id=task, status="done", tags=["billing"])
    call("forget", ids=[save("archived", "Staging is on the old host")], reason="It is gone")
    call("forget", ids=[save("erased", "A passing remark")], erase=True)
    call("rate", ids=[ids["pnpm"], ids["full"]], helpful=True)
    call("rate", ids=[task], helpful=False)
    call("link", source=ids["full"], target=task, type="causes", weight=0.5)
    call("preserve", id=ids["car"])
    call("preserve", id=ids["full"], until="2090-01-01")
    call("prefer", key="style/indent", value="tabs")
    call("prefer", key="style/indent", value="spaces", confidence=0.8)
    call("alias", name="k8s", means="kubernetes")
    save("cluster", "Kubernetes runs the nightly jobs")
    for success in (True, True, False):
        call("record_outcome", tool="grep", task="Find a symbol", success=success, duration_ms=20)

    save("old entry", "Orders are kept in MySQL", scope="repo", kind="decision", title="MySQL")
    save(
        "entry",
        "Orders are kept in PostgreSQL",
        scope="repo",
        kind="decision",
        title="PostgreSQL",
        tags=["storage"],
        replaces=[ids["old entry"]],
    )
    save("contract", "A total is never negative", scope="repo", kind="contract", pin=True)
    call("revise", id=ids["contract"], files=["cart.py#total"], metadata={"owner": "billing"})
    call("forget", ids=[save("archived entry", "Builds run on Jenkins", scope="repo")])
    call("rate", ids=[ids["entry"]], helpful=True)
    call("link", source=ids["pnpm"], target=ids["entry"], type="supports")
    machine.run("vault", "add", "stripe", "env:STRIPE_KEY", "--context", "Payments")
    _dialects(machine, ids)
    commit(machine.shop)
    return ids


def _dialects(machine, ids):
    call = partial(machine.tool, "ai-memory", "memory_store", source="chat", confidence=0.9)
    ids["parent"] = call(content={"city": "Lisbon"}, type="fact", user_context="travel")["id"]
    ids["child"] = call(
        content={"hotel": "By the river"},
        type="context",
        user_context="travel",
        tags=["stay"],
        parent_id=ids["parent"],
        relation_type="part_of",
    )["id"]
    call(content={"editor": "vim"}, type="preference")
    call = partial(machine.tool, "mnemoverse")
    for text in ("Tomatoes want sun", "Basil wants water", "Mint spreads"):
        reply = call("memory_write", content=text, domain="Garden", concepts=["plants", "summer"])
    ids["atom"] = reply["memory_id"]
    call("memory_feedback", memory_ids=[ids["atom"]], outcome=0.5)
    call = partial(machine.tool, "agent-memory")
    call("remember", content="Releases are tagged from main", type="workflow")
    call("set_preference", key="style/verbosity", value="concise")
    machine.tool("corespeed", "memory__remember", memory="Standups are at ten")
    machine.tool("memento", "write", type="decision", title="Queues", body="Jobs go through Redis.")


def team(machine):
    """Two organisations on a team server."""
    keys = {
        name: machine.command("team", "add", member, *flags)["key"]
        for name, member, *flags in (
            ("ana", "acme/ana", "--admin"),
            ("ben", "acme/ben"),
            ("ci", "acme/ci", "--read-only"),
            ("left", "acme/left"),
            ("eve", "other/eve"),
        )
    }
    keys["revoked"] = machine.command("team", "key", "acme/ben")["key"]
    machine.run("team", "revoke", "acme/ben", keys["revoked"])
    machine.run("team", "quota", "acme", "500MB")
    machine.run("vault", "add", "deploy", "file:deploy.key", "--member", "acme/ana")
    ana, ben, left, eve = (partial(machine.rest, keys[n]) for n in ("ana", "ben", "left", "eve"))
    ids = {}

    def save(who, name, text, scope="team", **fields):
        ids[name] = who("remember", text=text, scope=scope, **fields)["id"]
        return ids[name]

    save(ana, "freeze", "Deploys freeze on Fridays", pin=True, retry_key="first-save")
    save(ana, "everywhere", "Write dates as ISO 8601", project="*")
    save(ana, "private", "My review is in March", "user")
    save(ben, "ben's", "My branch is called wip", "project")
    save(left, "legacy", "The cron box is under the stairs")
    save(eve, "foreign", "Our launch is in May")
    ben("revise", id=save(ben, "shared", "Logs are kept a month", "project"), scope="team")
    ben("rate", ids=[ids["freeze"]], helpful=True)
    ben("link", source=ids["shared"], target=ids["freeze"])
    machine.run("team", "remove", "acme/left")

    ana("create_room", name="launch", description="With the agency")
    eve("join_room", code=ana("invite_to_room", room="launch")["code"])
    keys["invite"] = ana("invite_to_room", room="launch", role="read")["code"]
    save(ana, "in room", "The banner is green", "room:launch")
    save(eve, "guest's", "The slogan has four words", "room:launch")
    ana("attach_room", room="launch", project=PROJECT)
    ana("create_room", name="closed")
    save(ana, "closed", "The pilot is over", "room:closed")
    ana("archive_room", room="closed")

    browser = machine.visitor()
    link = urlsplit(machine.run("team", "link", "acme/ana", "--public-url", PUBLIC_URL).split()[0])
    assert submit(browser, f"{link.path}?{link.query}", password=PASSWORD).status_code == 303
    for verdict in ("merge", "reject", "outdated", "waiting"):
        id = save(ana, verdict, f"The rota for {verdict} is weekly")
        proposed = ben("revise", id=id, text=f"The rota for {verdict} is daily", reason="Changed")
        if verdict == "outdated":
            ana("revise", id=id, tags=["rota"])
        elif verdict != "waiting":
            decided = submit(browser, "/review", "/review/decide", button={"action": verdict})
            assert decided.status_code == 200, decided.text
    ids["proposal"] = proposed["proposal"]
    ben("remember", text="Dates are ISO", scope="team", replaces=[ids["legacy"]], reason="Moved")
    eve("forget", ids=[ids["in room"]], reason="It is blue")
    keys |= _connect_a_client(machine, browser)
    keys["cookies"] = dict(browser.cookies)
    machine.run("login", machine.url, input=keys["ana"])
    return ids, keys


def _connect_a_client(machine, browser):
    client, verifier = machine.visitor(), "v" * 50
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode()[:-1]
    about = {"redirect_uris": ["http://127.0.0.1:4000/back"], "client_name": "Connector"}
    registered = client.post("/register", json=about | {"token_endpoint_auth_method": "none"})
    named = {"client_id": registered.json()["client_id"]}
    asked = client.get(
        "/authorize", params=named | {"response_type": "code", "code_challenge": challenge}
    )
    consent = urlsplit(asked.headers["location"])
    allowed = submit(browser, f"{consent.path}?{consent.query}", decision="allow")
    code = dict(parse_qsl(urlsplit(allowed.headers["location"]).query))["code"]
    exchange = {"grant_type": "authorization_code", "code": code, "code_verifier": verifier}
    tokens = client.post("/token", data=named | exchange).json()
    return named | {name: tokens[name] for name in ("access_token", "refresh_token")}
