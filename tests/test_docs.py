import os
import re
import subprocess
import sys
import sysconfig

import pytest

from scripts import reference
from tests.support import ROOT, posix_only

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@posix_only
@pytest.mark.slow
@pages_with("sh")
def test_shell_examples_run(page, repo, models):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    script = "".join(blocks(page, "sh"))
    done = subprocess.run(
        ["sh", "-ex", "-c", script],
        env=os.environ | {"PATH": path},
        input="",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    for line in "".join(blocks(page, "output")).splitlines():
        pattern = ".*".join(map(re.escape, line.split("…")))
        assert re.search(f"(?m)^{pattern}$", done.stdout), f"{line}\nis not in:\n{done.stdout}"


@pytest.mark.slow
@pages_with("python")
def test_python_examples_run(page, repo, models):
    subprocess.run([sys.executable, "-c", "".join(blocks(page, "python"))], check=True)


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    linked = set()
    for page in PAGES:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
                slugs = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert anchor in slugs, f"{page.name} links to {path}#{anchor}"
            if page.name == "README.md":
                linked.add(target)
    assert linked >= {page.resolve() for page in PAGES[1:]}


def test_the_reference_is_current():
    assert (ROOT / "docs" / "reference.md").read_text("utf-8") == reference.page()
