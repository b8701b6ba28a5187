"""Two machines sync through two real Syncthing processes. Run by hand, since it takes minutes:

    .venv/bin/python -m tests.sync.with_syncthing [PATH OF SYNCTHING 2]

Both listen on loopback only, with discovery, relays, NAT traversal, upgrades and reporting off.
"""

import json
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.options import environment
from tests.support import BYHEART, Server, eventually, every_byte, write_lines

CONFIG = """<configuration version="51">
  <folder id="memory" path="{folder}" rescanIntervalS="5" fsWatcherDelayS="1">
    <device id="{own}"/><device id="{other}"/>
  </folder>
  <device id="{own}"><address>tcp://127.0.0.1:{port}</address></device>
  <device id="{other}"><address>tcp://127.0.0.1:{other_port}</address></device>
  <gui enabled="false"/>
  <options>
    <listenAddress>tcp://127.0.0.1:{port}</listenAddress>
    <globalAnnounceEnabled>false</globalAnnounceEnabled>
    <localAnnounceEnabled>false</localAnnounceEnabled>
    <relaysEnabled>false</relaysEnabled>
    <natEnabled>false</natEnabled>
    <stunKeepaliveStartS>0</stunKeepaliveStartS>
    <urAccepted>-1</urAccepted>
    <crashReportingEnabled>false</crashReportingEnabled>
    <autoUpgradeIntervalH>0</autoUpgradeIntervalH>
    <reconnectionIntervalS>5</reconnectionIntervalS>
    <startBrowser>false</startBrowser>
  </options>
</configuration>
"""


class Machine:
    def __init__(self, root, program):
        self.root, self.folder, self.home = root, root / "Sync", root / ".byheart"
        self.folder.mkdir(parents=True)
        self.env = environment(root, BYHEART_HOME=str(self.home), BYHEART_SEARCH="keyword")
        self.program, self.options = program, [f"--home={root / 'syncthing'}"]
        self.run(program, "generate", *self.options, "--no-port-probing")
        self.device = self.run(program, "device-id", *self.options).strip()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def run(self, *command):
        done = subprocess.run(command, env=self.env, cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def byheart(self, *words):
        return json.loads(self.run(*BYHEART, *map(str, words), "--json"))

    def memories(self):
        lines = map(json.loads, self.run(*BYHEART, "export").splitlines())
        return {line["id"]: line for line in lines if "text" in line}

    @contextmanager
    def syncthing(self, other):
        peers = {"own": self.device, "other": other.device, "other_port": other.port}
        config = CONFIG.format(folder=self.folder, port=self.port, **peers)
        (self.root / "syncthing/config.xml").write_text(config, "utf-8")
        command = [self.program, "serve", *self.options, "--no-browser", "--no-restart"]
        env = self.env | {"STNOUPGRADE": "1"}
        with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as process:
            try:
                yield
            finally:
                process.terminate()

    def serve(self, stack):
        stack.callback(Server(env=self.env, cwd=self.root, process=True).end)

    def files(self):
        return sorted(path.relative_to(self.folder) for path in self.folder.rglob("*.byh"))


def wait(what, condition):
    eventually(lambda: condition() or time.sleep(2), 240)
    print(f"ok  {what}", flush=True)


def story(desk, laptop, stack):
    def same(count):
        ours = desk.memories()
        return len(ours) == count and ours == laptop.memories()

    stack.enter_context(desk.syncthing(laptop))
    facts = [{"text": f"Service {n} listens on port {8000 + n}."} for n in range(1200)]
    desk.byheart("import", write_lines(desk.root / "facts.jsonl", facts))
    edited, erased = (desk.byheart("remember", text)["id"] for text in ("Mondays.", "The zebra."))
    key = desk.byheart("sync", desk.folder)["key"]
    laptop.byheart("sync", laptop.folder, "--key", key)
    # From here on no one runs `byheart sync`.
    desk.serve(stack), laptop.serve(stack)
    with laptop.syncthing(desk):
        wait("1,202 memories arrive", lambda: same(1202))

    desk.byheart("revise", edited, "--text", "Tuesdays.")
    laptop.byheart("revise", edited, "--text", "Fridays.", "--pin")
    assert "have not caught up" in desk.byheart("forget", erased, "--erase")["note"]
    laptop.byheart("revise", erased, "--text", "The zebra, edited.")
    for machine in (desk, laptop):
        machine.byheart("remember", "Saved on both.")
    stack.enter_context(laptop.syncthing(desk))
    wait("changes made offline merge, and a memory saved twice is one", lambda: same(1202))
    memory = desk.memories()[edited]
    assert memory["pinned"] and all(day in json.dumps(memory) for day in ("Tuesdays", "Fridays"))
    assert "two machines" in laptop.byheart("status")["note"]
    wait(
        "the erased text leaves both stores",
        lambda: b"zebra" not in every_byte(desk.home) + every_byte(laptop.home),
    )
    wait(
        "each folder has three pages and a manifest for each machine",
        lambda: desk.files() == laptop.files() and len(desk.files()) == 8,
    )
    wait(
        "each machine knows that the other has caught up",
        lambda: all(
            [one["behind"] for one in machine.byheart("status")["machines"]] == [False, False]
            for machine in (desk, laptop)
        ),
    )
    assert not list(desk.folder.rglob("*sync-conflict*"))


def main(program="syncthing"):
    with tempfile.TemporaryDirectory() as root, ExitStack() as stack:
        desk, laptop = (Machine(Path(root, name), program) for name in ("desk", "laptop"))
        print(desk.run(program, "--version").strip())
        story(desk, laptop, stack)


if __name__ == "__main__":
    main(*sys.argv[1:])
