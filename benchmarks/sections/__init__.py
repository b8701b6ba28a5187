"""To add a section, write a `run(options)` that yields blocks of markdown, and list it here."""

from collections.abc import Callable, Iterator

from benchmarks.options import Options
from benchmarks.sections import (
    anchors,
    dashboard,
    dialects,
    durability,
    endurance,
    folder,
    history,
    hooks,
    learning,
    linear,
    million,
    quality,
    scale,
    secrets,
    silence,
    speed,
    startup,
    sync,
    team,
    tending,
    unasked,
    users,
)

SECTIONS: dict[str, Callable[[Options], Iterator[str]]] = {
    "quality": quality.run,
    "silence": silence.run,
    "speed": speed.run,
    "startup": startup.run,
    "scale": scale.run,
    "million": million.run,
    "tending": tending.run,
    "anchors": anchors.run,
    "endurance": endurance.run,
    "users": users.run,
    "folder": folder.run,
    "sync": sync.run,
    "durability": durability.run,
    "hooks": hooks.run,
    "unasked": unasked.run,
    "history": history.run,
    "learning": learning.run,
    "team": team.run,
    "dialects": dialects.run,
    "dashboard": dashboard.run,
    "secrets": secrets.run,
    "linear": linear.run,
}
