"""The only imports of byheart's insides in this folder: no public call lists these two things."""

from byheart.cli.main import cli
from byheart.web import app
from tests.teams import open_core


def command_group():
    return cli


def routes(home):
    with open_core(home, "keyword") as core:
        return app.build(core).routes
