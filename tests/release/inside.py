"""The only imports of byheart's insides in this folder: no public call lists these two things."""

from contextlib import closing

from byheart import settings
from byheart.cli.main import cli
from byheart.memory.core import Core
from byheart.web import app


def command_group():
    return cli


def routes(home):
    with closing(Core(settings.load(home, "keyword"))) as core:
        return app.build(core).routes
