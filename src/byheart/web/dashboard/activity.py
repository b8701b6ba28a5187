"""What clients did, what hooks injected, and the checks of `byheart doctor`."""

from functools import partial

from msgspec import Struct
from starlette.responses import Response

from byheart.api import operations
from byheart.clients import doctor
from byheart.features import health, inspect
from byheart.features.health import Finding
from byheart.features.hooks.conversation import Conversation, HookEvent
from byheart.memory import machines
from byheart.memory.core import Core
from byheart.model.caller import Caller
from byheart.web.dashboard.visit import Visit

_PERIODS = {"7": 7, "30": 30, "90": 90}
_COLOURS = 6
# The other checks speak of the server's files, and of every organisation on it.
_FOR_MEMBERS = ("never-called", "no-model")


class Plot(Struct):
    total: int
    top: int
    series: list[tuple[str, list[int]]]


def page(visit: Visit) -> Response:
    core, caller = visit.core, visit.caller
    used = visit.api.read(inspect.daily, _PERIODS.get(visit.given("days"), 30))
    checks = visit.router.checks.get(
        (caller.org, caller.member),
        partial(_team_checks if visit.router.team else _local_checks, core, caller),
    )
    start = HookEvent(conversation=Conversation(core.settings.home, None, 0), moment="start")
    return visit.page(
        "activity",
        used=used,
        periods=_PERIODS.values(),
        plots={measure: _plot(used, measure) for measure in ("saves", "recalls", "injected")},
        colours=_COLOURS,
        machines=visit.api.read(machines.listed),
        notice=visit.api.read(machines.notice),
        checks=checks,
        checking=checks.running,
        briefing=visit.api.run(operations.HOOK, start),
        empty=visit.api.read(inspect.is_empty),
    )


def _plot(used: inspect.Usage, measure: str) -> Plot:
    series = [(client, amounts[measure]) for client, amounts in used.amounts.items()]
    sums = [sum(day) for day in zip(*(amounts for _, amounts in series), strict=True)]
    highest = max([*sums, 2])
    step = max(10 ** (len(str(highest)) - 1), 2)
    return Plot(sum(sums), -(-highest // step) * step, series)


def _local_checks(core: Core, caller: Caller) -> list[Finding]:
    return [*health.examine(core, caller), *doctor.Doctor(core, caller).findings()]


def _team_checks(core: Core, caller: Caller) -> list[Finding]:
    return [finding for finding in health.examine(core, caller) if finding.check in _FOR_MEMBERS]
