"""What the dashboard's tests share: a form-filling HTTP client, and Chromium."""

import html
import json
import os
import re
import shutil
import threading
from contextlib import closing, contextmanager

import httpx2
import pytest

from byheart import settings
from byheart.memory.core import Core
from byheart.model.caller import local_caller
from byheart.web.dashboard import Dashboard

MARKUP = '"><img src=x onerror=alert(1)><script>alert(1)</script>'
_HIDDEN = re.compile(r'type="hidden" name="(\w+)" value="([^"]*)"')
_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@contextmanager
def local_dashboard():
    """Serves the test's store in a thread, and gives the address that signs in."""
    with closing(Core(settings.load())) as core:
        dashboard = Dashboard(core, local_caller("dashboard"), 0)
        thread = threading.Thread(target=dashboard.serve)
        thread.start()
        try:
            yield dashboard.url
        finally:
            dashboard.stop()
            thread.join()


class Visitor(httpx2.Client):
    """A browser without scripts."""

    def __init__(self, url):
        base = url.rpartition("/")[0]
        super().__init__(base_url=base, follow_redirects=True, timeout=120, trust_env=False)

    def read(self, path, **query):
        response = self.get(path, params=query or None)
        assert response.status_code == 200, response.text
        return response.text

    def submit(self, path, expect=200, files=None, **fields):
        fields = {"csrf": self.cookies["byheart_csrf"]} | fields
        response = self.post(path, data=fields, files=files)
        assert response.status_code == expect, response.text
        return response.text

    def undo(self, outcome, expect=200):
        [steps] = re.findall(r'name="undo" value="([^"]*)"', outcome)
        return self.submit("/undo", expect, undo=html.unescape(steps))


def listed(page):
    """The ids that a page's forms name, in their order."""
    return re.findall(r'name="id(?:@[^"]*)?" value="([^"]*)"', page)


def pages_from(read, start):
    """A list, and each page that follows it."""
    following = [start]
    while following:
        yield (page := read(html.unescape(following[0])))
        following = re.findall(r'href="([^"]*)">Next page', page)


def shown_and_exported(read, query):
    """The ids on all of a list's pages, and those in the export that its links lead to."""
    pages = list(pages_from(read, f"/?{query}"))
    [transfer] = re.findall(r'href="([^"]*)">Import and export', pages[0])
    form = read(html.unescape(transfer)).partition('action="/export"')[2]
    fields = {name: html.unescape(value) for name, value in _HIDDEN.findall(form)}
    lines = map(json.loads, read("/export", format="jsonl", **fields).splitlines())
    shown = sorted(id for page in pages for id in listed(page))
    return shown, sorted(line["id"] for line in lines if "text" in line)


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if not program:
        reason = "Chromium is not on the PATH"
        pytest.fail(reason) if os.environ.get("CI") == "true" else pytest.skip(reason)
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=program, args=_FLAGS)) as browser,
    ):
        yield browser


@contextmanager
def tab(browser, **options):
    """Fails if anything is logged as an error, a script throws, or a dialog opens."""
    with closing(browser.new_context(**options)) as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.problems = problems = []
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        yield page
        assert problems == []


def serious_findings(page):
    from axe_playwright_python.sync_playwright import Axe

    violations = Axe().run(page).response["violations"]
    return [
        (found["id"], [node["html"] for node in found["nodes"][:2]])
        for found in violations
        if found["impact"] in ("serious", "critical")
    ]
