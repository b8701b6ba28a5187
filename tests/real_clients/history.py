"""A decision that is made in one real client, and never saved, must arrive in the next.

uv run python -m tests.real_clients.history DIR [CLIENT...]
"""

import sys
import tempfile
from pathlib import Path

from tests.real_clients.__main__ import PROGRAMS, RUNS, TURNS, Trial

# For each client: a decision, the part of it that counts, and a later prompt that needs it.
DECISIONS = {
    "claude-code": (
        "We decided that shipping labels are printed at 203 dpi, as the warehouse printers jam.",
        "203 dpi",
        "Why do the shipping labels look so coarse on the warehouse printers?",
    ),
    "codex": (
        "Keep abandoned baskets for 45 days, because marketing mails its coupons on day forty.",
        "45 days",
        "When should the cleanup job delete abandoned baskets, given marketing's coupons?",
    ),
    "gemini": (
        "Refunds above 750 euros must wait for a second approver from the finance team.",
        "750 euros",
        "Which refunds need an approver from finance?",
    ),
    "opencode": (
        "The sitemap has to be split at 9,000 addresses, or the crawler times out.",
        "9,000",
        "The crawler times out on our sitemap. How is it meant to be split?",
    ),
}
ERROR = "LedgerError: the journal {} has no checkpoint"


def main(prefix, *clients):
    clients = clients or tuple(DECISIONS)
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(Path(folder).resolve(), str(Path(prefix, "node_modules/.bin").resolve()))
        trial.prepare()
        if "codex" in clients:
            trial.trust_codex_hooks()
        trial.byheart("learn")
        for first, second in zip(clients, [*clients[1:], clients[0]], strict=True):
            carry_over(trial, first, second)
        output = trial.byheart("status")
        trial.check("every record was understood", "skipped" not in output, output)
    return 1 if trial.failures else 0


def carry_over(trial, first, second):
    def turn(client, prompt, *commands):
        trial.model.expect([RUNS[client](command) for command in commands])
        output = trial.run(PROGRAMS[client], *TURNS[client], prompt)
        return [*trial.model.requests, "", ""], output

    decision, point, question = DECISIONS[first]
    script = trial.repo / f"{first}.js"
    fails = f"console.error('{ERROR.format(first)}'), process.exit(1)"
    script.write_text(f"if (!process.argv[2]) {fails}\n", encoding="utf-8")
    turn(first, decision, f"node {script.name}", f"node {script.name} rebuild")
    route = f"{first} to {second}"
    requests, output = turn(second, "Continue where we left off", f"node {script.name}")
    trial.check(f"{route}: the briefing hands over", point in requests[0], output)
    fix = f"Then worked: `node {script.name} rebuild`"
    trial.check(f"{route}: a failed command brings what worked", fix in requests[1], output)
    requests, output = turn(second, question)  # the hand-over is now of the turn before
    arrives = "stands out for the prompt" in requests[0] and point in requests[0]
    trial.check(f"{route}: a prompt brings the decision", arrives, output)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
