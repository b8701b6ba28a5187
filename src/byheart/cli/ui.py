"""The dashboard."""

import threading

import click

from byheart import settings
from byheart.memory.core import Core
from byheart.model.caller import local_caller


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def ui(port: int, no_browser: bool) -> None:
    """Open the dashboard, to see what your agents remember and put it right.

    It listens on this machine only. The first line of output is the address that signs you in.
    """
    import webbrowser

    from byheart.web.dashboard.local import Dashboard

    core = Core(settings.load(), "background")
    click.get_current_context().call_on_close(core.close)
    dashboard = Dashboard(core, local_caller("dashboard"), port)
    click.echo(dashboard.url)
    click.secho("Press Ctrl+C to stop.", dim=True, err=True)
    if not no_browser:  # opening can last as long as the browser does
        threading.Thread(target=webbrowser.open, args=[dashboard.url], daemon=True).start()
    dashboard.work_in_background()
    dashboard.serve()


COMMANDS = (ui,)
