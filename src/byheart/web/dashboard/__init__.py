"""The dashboard: the same pages for `byheart ui` and for the team server."""

from starlette.routing import BaseRoute

from byheart.memory.core import Core
from byheart.web import pages
from byheart.web.dashboard import activity, editing, graph, memories, review
from byheart.web.dashboard.visit import Identify, Site


def routes(core: Core, identify: Identify, *, team: bool) -> list[BaseRoute]:
    """`identify` gives the person who is signed in, or None. It may block."""
    site = Site(core, identify, team)
    return [
        *(_team_routes(site) if team else []),
        pages.STATIC,
        site.get("/", memories.listed),
        site.get("/memory", memories.one),
        site.get("/memory/edit", editing.form),
        site.post("/memory/save", editing.save),
        site.post("/change", editing.change),
        site.post("/undo", editing.undo),
        site.get("/review", review.inbox),
        site.post("/review/settle", review.settle),
        site.get("/graph", graph.page),
        site.get("/activity", activity.page),
        site.get("/transfer", memories.transfer),
        site.get("/export", memories.export),
        site.post("/import", memories.import_, memories.TEAM_BYTES if team else memories.BYTES),
    ]


def _team_routes(site: Site) -> list[BaseRoute]:
    from byheart.web.dashboard import team  # which needs the extra `team`

    return [
        site.post("/review/decide", review.decide),
        site.get("/team", team.page),
        site.post("/team/members", team.change_members),
        site.post("/team/keys", team.change_keys),
        site.post("/team/rooms", team.change_rooms),
    ]
