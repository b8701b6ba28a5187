"""What is asked of a fixture when it is made. The tests repeat the recorded calls, not these."""

from functools import partial

STATES = ("active", "superseded", "archived")


def personal(ask, facts):
    ids, call = facts["personal"], partial(ask, "tool", "native")
    ask("export")
    ask("command", "status")
    ask("command", "show", ids["task"])
    ask("command", "vault", "list")
    shown = [["show", {"id": ids[name]}] for name in ("full", "npm", "entry", "session")]
    ask("library", *shown, ["recall", {"limit": 3}], ["recall", {"scope": "session"}])
    for state in STATES:
        for memory in call("recall", scope="all", state=state, limit=100)["memories"]:
            call("show", id=memory["id"])
    for name in ("expired", "session"):
        call("show", id=ids[name])
    call("recall", limit=3, cursor=call("recall", limit=3)["cursor"])
    call("recall", query="npm pnpm installs", as_of="2025-03-01", limit=1)
    call("recall", tags=["money"])
    for word in ("k8s", "refund", "注文", "runbook", "PostgreSQL"):
        call("recall", query=word, limit=1)
    first = call("recall", query="tomatoes basil mint wants water", limit=1)
    call("recall", query="tomatoes basil mint wants water", cursor=first["cursor"])
    call("walk", id=ids["full"])
    call("preferences")
    call("recommend_tools", task="Find a symbol")
    call("stats")


def dialects(ask, facts):
    ids, call = facts["personal"], partial(ask, "tool", "ai-memory")
    call("memory_list")
    call("memory_list", user_context="travel", limit=1)
    call("memory_list", user_context="travel", offset=1)
    call("memory_get_relations", memory_id=ids["child"])
    call = partial(ask, "tool", "mnemoverse")
    first = call("memory_list_recent", domain="Garden", limit=1)
    call("memory_list_recent", domain="Garden", cursor=first["next_cursor"])
    call("memory_graph", seeds=["plants"])
    call("vault_list")
    call = partial(ask, "tool", "corespeed", "memory__list_memory", limit=2)
    call(cursor=call()["next_cursor"])
    ask("tool", "agent-memory", "recall_recent", limit=5)
    ask("tool", "agent-memory", "get_preferences")
    ask("tool", "memento", "read_all")


def team(ask, facts):
    ids, keys = facts["team"], facts["keys"]
    for words in ("list --removed", "keys acme/ana", "quota acme", "audit acme"):
        ask("command", "team", *words.split())
    for name in ("ana", "ben", "eve"):
        call = partial(ask, "rest", keys[name])
        for state in STATES:
            for memory in call("recall", scope="all", state=state, limit=100)["memories"]:
                if name == "ana" or memory["scope"] != "team":
                    call("show", id=memory["id"])
        call("status")
        call("list_rooms")
        call("list_proposals", closed=True)
        call("vault_list")
    ana = partial(ask, "rest", keys["ana"])
    ana("recall", cursor=ana("recall", limit=2)["cursor"])
    ana("recall", query="banner", limit=1)
    ask("rest", keys["eve"], "recall", scope="room:launch")
    ask("rest", keys["ci"], "recall", limit=1)
    ask("rest", keys["access_token"], "recall", limit=1)
    recent = partial(ask, "http", keys["ana"], "POST /api/v1/memory/recent", limit=1)
    recent(cursor=recent()["body"]["next_cursor"])
    ana(
        "remember", text="Deploys freeze on Fridays", scope="team", pin=True, retry_key="first-save"
    )
    ask("refusal", keys["ci"], "remember", text="A reader cannot save")
    ask("refusal", keys["revoked"], "status")
    ask("refusal", keys["left"], "status")
    ask("refusal", keys["ana"], "show", id=ids["ben's"])
    ask("refusal", keys["ana"], "show", id=ids["foreign"])
    ask("refusal", keys["ben"], "show", id=ids["in room"])
    ask("refusal", keys["ana"], "recall", scope="room:closed")
    ask("rest", keys["ben"], "join_room", code=keys["invite"])
    ana("archive_room", room="closed", restore=True)
    ana("recall", scope="room:closed")


def login(ask, facts):
    call = partial(ask, "tool", "native")
    call("recall", limit=12, cursor=call("recall", limit=3)["cursor"])
    call("recall", scope="team")
    call("show", id=facts["team"]["freeze"])
    call("list_rooms")


def folder(ask, facts):
    """Of the memory folder alone, as a teammate who clones the repository has it."""
    for state in STATES:
        for memory in ask("tool", "native", "recall", scope="repo", state=state)["memories"]:
            ask("tool", "native", "show", id=memory["id"])


def replies(ask, facts):
    """Every tool and route of the dialects once, since few of them declare their replies."""
    ids, key = facts["personal"], facts["keys"]["ana"]
    _ai_memory(partial(ask, "tool", "ai-memory"), ids["parent"], ids["child"])
    for resource in ask("resources", "ai-memory"):
        ask("resource", "ai-memory", resource)

    call = partial(ask, "tool", "agent-memory")
    call("remember", content="Hotfixes skip the queue")
    call("recall", query="releases")
    call("recall_recent")
    call("remember_correction", correction_text="Mint is kept in a pot")
    call("update_memory_confidence", memory_id=ids["atom"], delta=-0.1)
    call("get_knowledge_graph", query="PostgreSQL")
    call("reflect")
    call("get_preferences")
    call("set_preference", key="style/tone", value="plain")
    call("remember_tool_outcome", tool_name="sed", task_summary="Edit", success=True, duration_ms=1)
    call("get_tool_recommendations", task="Find a symbol")

    call = partial(ask, "tool", "memento")
    call("read_all")
    call("search", query="Redis")
    call("write", type="task", title="Upgrade", body="Move to the next release.")
    call("update", entry_id="dec-001", status="superseded")
    call("log", body="Read the notes.")

    _corespeed(partial(ask, "remote_tool", key, "corespeed"), facts["team"])
    call = partial(ask, "remote_tool", facts["keys"]["ben"], "corespeed")
    call("memory__update_memory", id=facts["team"]["everywhere"], memory="Any", reason="Freer")
    call("memory__withdraw_proposal", id=facts["team"]["proposal"])
    _mnemoverse(ask, facts)


def _ai_memory(call, parent, child):
    within = {"user_context": "travel"}
    item = {"content": {"tram": 28}, "type": "fact", "source": "chat", "confidence": 1}
    pair = {"from_memory_id": parent, "to_memory_id": child}
    call("memory_store", **item)
    call("memory_batch", memories=[item | {"content": {"tram": 15}}, {}])
    call("memory_search", query="Lisbon", include_relations=True, **within)
    call("memory_list", **within)
    call("memory_update", id=child, updates={"tags": ["bed"]})
    call("memory_relate", relation_type="contains", **pair)
    call("memory_get_relations", memory_id=parent)
    call("memory_traverse", start_memory_id=parent, **within)
    call("memory_graph_search", query="Lisbon", **within)
    call("memory_graph_analysis", memory_id=parent, **within)
    call("memory_preserve", memory_id=parent)
    call("memory_decay_status", memory_id=parent)
    call("memory_consolidate", **within)
    call("memory_stats", **within)
    call("memory_unrelate", **pair)
    call("memory_delete", id=child)
    call("memory_batch_delete", ids=[parent])


def _corespeed(call, ids):
    id, pair = ids["private"], {"source_id": ids["private"], "target_id": ids["everywhere"]}
    call("manage__whoami")
    call("memory__remember", memory="My desk is by the window")
    for suffix in ("", "_memory"):
        call(f"memory__search{suffix}", query="review")
        call(f"memory__list{suffix}", limit=1)
        call(f"memory__get{suffix}", id=id)
        call(f"memory__update{suffix}", id=id, memory=f"My review is in April{suffix}")
    call("memory__link", **pair)
    call("memory__list_links", id=id)
    call("memory__unlink", **pair)
    call("memory__list_proposals", closed=True)
    call("memory__archive_memory", id=id)
    call("memory__restore_memory", id=id)
    call("memory__delete", id=id)
    call("memory__delete_memory", id=id, purge=True)
    call("memory__clear_all_memory", confirm=True)


def _mnemoverse(ask, facts):
    keys, atom = facts["keys"], facts["personal"]["atom"]
    call = partial(ask, "tool", "mnemoverse")
    call("memory_write", content="Thyme wants little", concepts=["plants"])
    call("memory_read", query="basil")
    call("memory_list_recent")
    call("memory_feedback", memory_ids=[atom], outcome=1)
    call("memory_stats")
    call("memory_graph", seeds=["plants"])
    call("vault_list")
    call("memory_delete", atom_id=atom)
    call("memory_delete_domain", domain="Garden", confirm=True)

    rooms = ask("rest", keys["ana"], "list_rooms")["rooms"]
    room = next(room["id"] for room in rooms if room["name"] == "launch")
    call = partial(ask, "remote_tool", keys["ana"], "mnemoverse")
    call("memory_create_room", name="garden")
    call("memory_invite_to_room", room_id=room)
    call("memory_list_rooms")

    def route(name, key=keys["ana"], /, **body):
        return ask("http", key, name.replace(" ", " /api/v1"), **body)

    id = facts["team"]["ben's"]
    route("GET /health")
    route("POST /memory/write", content="Sage likes chalk", concepts=["herbs", "soil"], domain="a")
    route("POST /memory/write-batch", items=[{"content": "Dill bolts"}])
    route("POST /memory/read", query="sage chalk")
    route("POST /memory/recent")
    route("POST /memory/feedback", keys["ben"], atom_ids=[id], outcome=1)
    route("GET /memory/stats")
    route("POST /memory/graph", seeds=["herbs"])
    route("POST /memory/rooms", name="kitchen")
    route("GET /memory/rooms")
    route(f"POST /memory/rooms/{room}/invites")
    route("POST /memory/rooms/join", keys["ben"], code=keys["invite"])
    route(f"GET /memory/atoms/{id}", keys["ben"])
    route(f"DELETE /memory/atoms/{id}", keys["ben"])
    route(f"GET /memory/atoms/{id}", keys["ben"])
    route("DELETE /memory/domain/a")
    route("GET /vault/secrets")
