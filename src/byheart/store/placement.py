"""Finds a folder that other machines share. SQLite's locks and log work on one machine only."""

import os
import re
import subprocess
import sys
from pathlib import Path

_NETWORK = re.compile(
    r"nfs4?|cifs|smb(?:3|fs)|afpfs|webdav|davfs|9p|afs|ceph|lustre|gpfs|vboxsf"
    r"|fuse\.(?:sshfs|rclone|glusterfs|s3fs|gcsfuse|gvfsd-fuse)"
)
_SYNCED = re.compile(
    r"(?:Dropbox|OneDrive)(?: [-(].*)?|Google Drive|My Drive|iCloud ?Drive|Nextcloud|ownCloud"
)
_MARKERS = {".dropbox.cache": "Dropbox", ".stfolder": "Syncthing"}
_MOUNT = re.compile(r"(?m)^(?>.+? on (?=/))(/.*?) (?:type (\S+) \(|\((\w+)[,)])")
"""A line of `mount`, on Linux or on macOS."""


def hazard(folder: Path) -> str | None:
    """What is wrong with the place, if that can be told, as words to follow "is"."""
    folder = folder.resolve()
    if kind := _network(folder):
        return f"on a network drive ({kind})"
    for path in (folder, *folder.parents):
        if _SYNCED.fullmatch(path.name) or path.match("Library/CloudStorage/*"):
            return f"in a synced folder ({path.name})"
        if path.match("Library/Mobile Documents"):
            return "in a synced folder (iCloud)"
        for marker, service in _MARKERS.items():
            if os.path.exists(path / marker):
                return f"in a synced folder ({service})"
    return None


def _network(folder: Path) -> str | None:
    if sys.platform == "win32":  # resolving has turned a mapped drive into its share
        return folder.drive if folder.drive.startswith("\\\\") else None
    try:
        listing = subprocess.run(["mount"], capture_output=True, timeout=5).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    kinds = {Path(at): linux or mac for at, linux, mac in _MOUNT.findall(os.fsdecode(listing))}
    kind = next((kinds[path] for path in (folder, *folder.parents) if path in kinds), "")
    return kind if _NETWORK.fullmatch(kind) else None
