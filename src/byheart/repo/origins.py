"""An origin is `host/path`: one name for a repository, however a clone spells its remote."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from byheart import files

_HOST = r"\[[\w:]{2,45}\]|[^/:@]+"
_URL = rf"(?s)(?:[\w+]+://(?:.*@)?({_HOST})(?::\d*)?/|(?:[^/]*@)?({_HOST}):)([^?#]*).*"
_MOST_INCLUDES = 5

# Each rule starts with a cheap test, since every call comes here and a pattern is slow to compile.
_SPELLINGS = (
    # Azure DevOps, and its former name. A repository named like its project may leave that out.
    ("visualstudio", r"^vs-ssh\.visualstudio\.com/v3/", "ssh.dev.azure.com/v3/"),
    ("visualstudio", r"^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
    ("azure", r"^ssh\.dev\.azure\.com/v3/([^/]+/[^/]+)/", r"dev.azure.com/\1/_git/"),
    ("/_", r"/_(?:git|ssh)/(?:_optimized/|_full/)?", "/_git/"),
    ("azure", r"^(dev\.azure\.com/[^/]+)/_git/([^/]+)$", r"\1/\2/_git/\2"),
    ("/_git/", " ", "%20"),
    # A host's second name, as in ssh.github.com, altssh.gitlab.com and git-ssh.example.com.
    ("ssh", r"^(?:(?:alt)?ssh\.|([^./]+)-ssh(?=\.))(?=[^/.]*+\.[^/]*+/)", r"\1"),
    ("www.", r"^www\.(?=[^/.]*+\.[^/]*+/)", ""),
    ("hf.co/", r"^hf\.co/", "huggingface.co/"),
    ("drupal", r"^git\.drupal\.org/", "git.drupalcode.org/"),
    ("savannah", r"^(git\.savannah\.(?:non)?gnu\.org)/srv/git/", r"\1/git/"),
    ("kernel.org", r"^gitolite\.kernel\.org/", "git.kernel.org/"),
    ("heroku", r"^heroku\.com/", "git.heroku.com/"),
    # Bitbucket Server has `scm` before the project, over HTTP only.
    (
        "/scm/",
        r"^(?![^/]*git(?:lab|hub))([^/]+)/(?:(?:bitbucket|stash|git)/)?scm/(?=[^/]+/[^/]+$)",
        r"\1/",
    ),
    ("/scm/", r"^((?:bitbucket|stash)[^/]*/)[^/]+/scm/(?=[^/]+/[^/]+$)", r"\1"),
    # Gerrit has its own path before the project, and `a` for those who are signed in.
    ("googlesource", r"^([^./]+?)(?:-review)?(\.googlesource\.com/)(?:a/)?", r"\1\2"),
    ("gerrit", r"^(?=[^/]*gerrit)([^/]*+/)(?:(?:r|gerrit|a)/)+", r"\1"),
    ("review", r"^((?:code-?)?review\.[^/]*/)(?:(?:r|gerrit|a)/)+", r"\1"),
    # The helper git-remote-codecommit: `codecommit::REGION://PROFILE@NAME`.
    (
        "codecommit/:",
        r"^codecommit/:([\w-]+)://(?:[^@]*@)?",
        r"git-codecommit.\1.amazonaws.com/v1/repos/",
    ),
)


def as_written(url: str) -> str:
    """The URL's host and path, free of credentials. Nothing if it is no URL."""
    if not (address := re.fullmatch(_URL, url.strip())):
        return ""
    path = address[3].strip("/").lower().removesuffix(".git")
    return f"{(address[1] or address[2]).lower()}/{path}"


def canonical(origin: str) -> str:
    """The same for a host's SSH and HTTPS addresses. It needs nothing of this machine."""
    for sign, pattern, replacement in _SPELLINGS:
        if sign in origin:
            origin = re.sub(pattern, replacement, origin)
    return origin


def of_remote(url: str) -> str:
    """The origin of a remote on this machine, where its host may be an alias of SSH's."""
    over_ssh = "://" not in url or "ssh" in url.partition("://")[0]
    return canonical(unaliased(as_written(url)) if over_ssh else as_written(url))


def name(origin: str) -> str:
    """The repository's own name, without its host and owner."""
    return origin.rpartition("/")[2]


def unaliased(origin: str) -> str:
    """With the host that the user's SSH config gives for it."""
    alias, slash, path = origin.partition("/")
    folder = Path(os.path.expanduser("~/.ssh"))
    host = next(_host_names(folder, folder / "config", alias), alias) if alias else alias
    # A real name that is pinned to an address or a tunnel still says best what the host is.
    if "." in alias and (host == "localhost" or not host[-1:].isalpha()):
        return origin
    return host + slash + path


def _host_names(folder: Path, config: Path, alias: str, depth: int = 0) -> Iterator[str]:
    """`ssh -G` would tell too, but it is slow, and runs the config's `Match exec` commands."""
    applies = True
    for keyword, values in _ssh_lines(config):
        if keyword == "host":
            applies = _matches(alias, values)
        elif keyword == "match":
            by_host = len(values) == 2 and values[0].lower() in ("host", "originalhost")
            applies = _matches(alias, values[1].split(",")) if by_host else values == ["all"]
        elif applies and keyword == "hostname":
            yield values[0].replace("%h", alias).lower()
        elif applies and keyword == "include" and depth < _MOST_INCLUDES:
            from glob import glob

            for pattern in values:
                for path in sorted(glob(str(folder / os.path.expanduser(pattern)))):
                    yield from _host_names(folder, Path(path), alias, depth + 1)


def _ssh_lines(config: Path) -> Iterator[tuple[str, list[str]]]:
    with suppress(OSError):
        text = files.decode(config.read_bytes(), "replace")
        for keyword, rest in re.findall(
            r"(?im)^[ \t]*(host\w*|match|include)[ \t=]+([^#\n]*)", text
        ):
            if values := [word.strip('"') for word in re.findall(r'"[^"]*"|\S+', rest)]:
                yield keyword.lower(), values


def _matches(alias: str, patterns: list[str]) -> bool:
    found = [pattern for pattern in patterns if _fits(alias, pattern.lower().lstrip("!"))]
    return bool(found) and not any(pattern.startswith("!") for pattern in found)


def _fits(alias: str, pattern: str) -> bool:
    if "*" not in pattern and "?" not in pattern:  # a config may have hundreds
        return alias == pattern
    return fnmatchcase(alias, pattern)
