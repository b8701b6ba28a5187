"""The Team page: members, keys, connected apps, rooms, invites, quota and the audit log."""

import re

from starlette.responses import Response

from byheart.access import audit, quota
from byheart.api import operations
from byheart.team import managing, members
from byheart.web.dashboard.editing import TOOLS
from byheart.web.dashboard.visit import Visit

_EVENTS = 25
# For each operation that a form may call: its fields, and what to say after it.
_ROOM_FORMS = {
    "create_room": (("name", "description"), "Created the room."),
    "join_room": (("code",), "Joined the room."),
    "leave_room": (("room",), "Left the room."),
    "archive_room": (("room", "restore"), "Changed the room."),
    "remove_from_room": (("room", "member"), "Removed them from the room."),
    "attach_room": (("room", "detach"), "Changed where the room is searched."),
}


def page(visit: Visit, secret: tuple[str, str] | None = None) -> Response:
    """`secret` is what was just made and can be shown only once, after a line about it."""
    core, caller = visit.core, visit.caller
    holder, before = visit.given("keys") or caller.member, visit.given("before")
    cursor = int(before) if re.fullmatch(r"[0-9]{1,18}", before) else None
    events = (
        audit.list_all(core.store, caller, limit=_EVENTS + 1, before=cursor) if caller.admin else []
    )
    memory_on = members.memory_is_on(core, caller.org)
    return visit.page(
        "team",
        secret=secret,
        members=managing.roster(core, caller),
        newcomers=managing.newcomers(core, caller),
        holder=holder,
        credentials=managing.credentials(core, caller, holder),
        memory_on=memory_on,
        rooms=visit.api.run(operations.LIST_ROOMS).rooms if memory_on else [],
        invites=managing.invites(core, caller),
        usage=quota.usage(core.store, caller) if caller.admin else None,
        events=events[:_EVENTS],
        older=len(events) > _EVENTS,
    )


def change_members(visit: Visit) -> Response:
    core, caller, member = visit.core, visit.caller, visit.given("member")
    actions = ("add", "link", "promote", "demote", "remove", "on", "off")
    match action := visit.one_of("action", actions):
        case "add":
            member, role = members.name_in(caller.org, member), visit.given("role")
            token = managing.invite(
                core, caller, member, admin=role == "admin", read_only=role == "read-only"
            )
            return _with_link(visit, member, token)
        case "link":
            return _with_link(visit, member, managing.renew_link(core, caller, member))
        case "remove":
            managing.remove(core, caller, member)
            # The page that was open may have shown their keys.
            return visit.done(
                f"Removed {member}. What they shared stays.", onward=visit.link("/team")
            )
        case "on" | "off":
            members.turn_memory(core, caller, action == "on")
            return visit.done(f"Memory is {action} for {caller.org}.")
    managing.set_admin(core, caller, member, action == "promote")
    return visit.done(f"{member} is {'an' if action == 'promote' else 'no longer an'} admin.")


def _with_link(visit: Visit, member: str, token: str) -> Response:
    about = (
        f"Send {member} this link. It sets their password, and works once. They then sign in as "
        f"{visit.caller.org}/{member}."
    )
    return page(visit, (about, f"{visit.request.base_url}password?token={token}"))


def change_keys(visit: Visit) -> Response:
    core, caller = visit.core, visit.caller
    if visit.one_of("action", ("create", "revoke")) == "create":
        read_only = bool(visit.given("read_only"))
        key = managing.create_key(core, caller, read_only=read_only, name=visit.given("name"))
        return page(visit, ("Copy your new key now. It is not shown again.", key))
    managing.revoke(core, caller, visit.given("member"), visit.given("id"))
    return visit.done("Revoked.")


def change_rooms(visit: Visit) -> Response:
    core, caller = visit.core, visit.caller
    action = visit.one_of("action", (*_ROOM_FORMS, "invite_to_room", "end_invites"))
    if action == "end_invites":
        managing.end_invites(core, caller, visit.given("room"))
        return visit.done("Its invites no longer work.")
    if action == "invite_to_room":
        given = {name: visit.given(name) for name in ("room", "role", "days", "uses")}
        invite = visit.api.run(operations.INVITE_TO_ROOM, given)
        return page(visit, (f"Copy this invite to {invite.name} now.", invite.code))
    names, message = _ROOM_FORMS[action]
    visit.api.run(TOOLS[action], {name: visit.given(name) for name in names})
    return visit.done(message)
