"""The tools for rooms."""

from byheart.dialects.mnemoverse import arguments
from byheart.dialects.mnemoverse.api import rooms as api
from byheart.dialects.mnemoverse.wording import FITTING, left_out, literal, picked, result
from byheart.errors import InvalidInput
from byheart.mcp.catalogue import Json
from byheart.memory import views
from byheart.memory.core import Core
from byheart.model.arguments import NoArguments
from byheart.model.caller import Caller


def create(core: Core, caller: Caller, args: arguments.CreateRoom) -> Json:
    room = api.create(core, caller, args)
    text = (
        f"Created shared room {literal(room['name'])}. Address: {room['address']}\n"
        f'{api.usage(room)}\nTo invite someone, pass room_id="{room["room_id"]}" to '
        "memory_invite_to_room."
    )
    return result(text, picked(room, "room_id address name"))


def invite(core: Core, caller: Caller, args: arguments.Invite) -> Json:
    made = api.invite(core, caller, args)
    return result(f"Invite ready. The message to forward:\n\n{made['share_message']}", made)


def join(core: Core, caller: Caller, args: arguments.Join) -> Json:
    room = api.join(core, caller, args)
    done = "You're already a member of" if room["already_member"] else "Joined"
    text = f"{done} {literal(room['name'])} ({room['scope']}).\n{room['next_steps']}"
    return result(text, picked(room, "room_id address next_steps name scope already_member"))


def rooms(core: Core, caller: Caller, args: NoArguments) -> Json:
    advice = "Make one with memory_create_room, or join one with memory_join_room."
    try:
        found = api.listed(core, caller, args)
    except InvalidInput as no_server:
        found, advice = [], str(no_server)
    if not found:
        return result(f"You have no shared rooms yet. {advice}", {"rooms": []})
    shown = found[: views.fitting(found, FITTING)]
    lines = [
        f"- {literal(room['name'])} ({room['role']}, {room['scope']})"
        + (f" [archived] — {room['address']}" if room["archived"] else f" — {api.usage(room)}")
        for room in shown
    ]
    lines = [f"Your shared rooms ({len(found)}):", *lines, *left_out(len(found) - len(shown))]
    return result("\n".join(lines), {"rooms": shown})
