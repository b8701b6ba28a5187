"""Which memories a hook sends at each moment, and when it keeps quiet."""

import re

import pytest

from tests.browsing import Visitor, listed, local_dashboard
from tests.support import cli, cli_json, commit, eventually, put
from tests.test_hooks import context, prompt

pytestmark = pytest.mark.sqlite_only

PUSH = "Never run git push without asking"
YAML = "ModuleNotFoundError: No module named 'yaml' means that the venv is old. Run uv sync."
FACTS = (
    "Deploys happen on Tuesdays, from the release branch",
    "Prices are stored in cents, as integers",
    "The staging database is reset every night",
    "Invoices are rendered by a worker, never in a request",
    "Customers sign in with a link that is sent by email",
    "Product images are resized when they are uploaded",
)


def ids(text):
    return re.findall(r"(?m)^- \[(\w+)", text)


def shell(command, event="PostToolUse", **fields):
    return context(event, tool_name="Bash", tool_input={"command": command}, **fields)


def fail(output, command="make check", **fields):
    return shell(command, "PostToolUseFailure", error=f"Exit code 1\n{output}", **fields)


def traceback(message):
    frame = '  File "/srv/shop/app.py", line 3, in <module>\n    import prices\n'
    return f"Traceback (most recent call last):\n{frame * 3}{message}"


def test_a_prompt_gets_what_stands_out_and_a_rule_once_more(smart):
    saved = [smart.remember(fact).id for fact in FACTS]
    rule = smart.remember(PUSH, kind="preference").id
    assert ids(prompt("do we keep prices as floats or integers?")) == [saved[1]]
    for quiet in ("add a page for the wish list", "thanks, that looks right", "hmm, wait"):
        assert prompt(quiet) == ""
    assert ids(context("SessionStart")) == [rule]
    assert ids(prompt("ok, push it")) == [rule]
    assert prompt("now push it") == ""
    context("SessionStart", source="compact")
    assert ids(prompt("push it")) == [rule]


def test_a_prompt_gets_two_at_most_and_no_more_when_repeated(memory):
    for number in range(6):
        memory.remember(f"pnpm packages: note {'abcdef'[number] * 3}")
    assert len(ids(prompt())) == 2 and prompt() == ""


def test_a_question_about_a_period_brings_its_logs(clock, memory):
    clock.set("2026-03-18T12:00:00Z")
    logs = {
        day: memory.remember(text, kind="log", at=f"2026-03-{day}T12:00:00Z").id
        for day, text in (
            ("02", "Moved the cart to Redis"),
            ("10", "Fixed rounding in refunds"),
            ("11", "Upgraded to Node 22"),
            ("12", "Added the export of invoices"),
            ("17", "Renamed the billing module"),
        )
    }
    assert ids(prompt("What did we do last week?")) == [logs["12"], logs["11"], logs["10"]]
    assert ids(prompt("recap yesterday")) == [logs["17"]]
    assert prompt("the banner must be live today", session_id="two") == ""


def test_what_was_often_unhelpful_is_not_sent_but_still_recalled(memory, repo):
    put(repo / "app.py", "")
    id = memory.remember("pnpm packages are hoisted", kind="decision", files=["app.py"]).id
    read = {"tool_name": "Read", "tool_input": {"file_path": "app.py"}}
    for count in range(1, 4):
        memory.rate(id, helpful=False)
        sent = [
            prompt(session_id=f"p{count}"),
            context("SessionStart", session_id=f"s{count}"),
            context("PostToolUse", session_id=f"f{count}", **read),
            shell("pnpm packages", session_id=f"c{count}"),
        ]
        assert list(map(ids, sent)) == [[id] * (count < 3)] * 4
    assert memory.recall("pnpm packages").memories[0].id == id


def test_no_rule_is_dropped_for_its_age(memory):
    memory.remember(PUSH, kind="preference", scope="user", at="2019-01-01")
    for n in range(40):
        memory.remember(f"Rule {n} on part {n} " + "word " * 10, kind="preference")
        memory.remember(f"Decision {n} on part {n} " + "word " * 12, kind="decision")
    text = context("SessionStart")
    assert PUSH in text and text.count("Rule ") == 40 and len(text) <= 6000
    assert "Decision 39" in text and "Decision 0 " not in text
    rules = context("PostToolUse", agent_id="helper", tool_name="Grep")
    assert rules.count("Rule ") == 40 and "Decision" not in rules


def test_rules_that_do_not_fit_are_reported_and_can_be_trimmed(memory):
    def checks():
        return [finding["check"] for finding in cli_json("doctor", code=1)["findings"]]

    memory.remember(PUSH, kind="preference", at="2019-01-01")
    assert "too-many-rules" not in checks()
    for n in range(24):
        memory.remember(f"Rule {n} on part {n} " + "word " * 42, kind="preference", pin=n == 0)
    text = context("SessionStart")
    assert PUSH in text and len(text) <= 6000 and "too-many-rules" in checks()
    with local_dashboard() as url, Visitor(url) as ui:
        ui.read(url)
        page = eventually(lambda: "data-poll" not in (page := ui.read("/review")) and page)
        left_out = listed(page.partition("Rules left out")[2].partition("</section>")[0])
        assert len(left_out) == 25 - len(ids(text)) > 0 and not {*left_out} & {*ids(text)}
        ui.submit("/review/settle", action="demote", id=left_out)
    assert "too-many-rules" not in checks() and memory.show(left_out[0]).kind == "fact"


def test_the_briefing_has_the_marks_of_recall(memory, repo):
    put(repo / "limits.py", "timeout = 30\n")
    commit(repo)
    stale = memory.remember("The timeout is 30 seconds", pin=True, files=["limits.py"]).id
    old = memory.remember("The CI pipeline uses Node 18.", kind="decision", at="2020-01-01").id
    new = memory.remember("The CI pipeline uses Node 22.").id
    put(repo / "limits.py", "timeout = 60\n")
    text = context("SessionStart")
    assert re.search(rf"\[{stale},.*files have changed.*\n  Stale: .*timeout = 60", text)
    assert re.search(rf"\[{old},.*maybe outdated by {new}\]", text)
    assert ids(text) == [stale, new, old]
    cli("link", new, old, "--type", "differs_from")
    assert "outdated" not in context("SessionStart", session_id="two")


@pytest.mark.parametrize(
    ("output", "known"),
    [
        (traceback("ModuleNotFoundError: No module named 'yaml'"), "yaml"),
        (traceback("ModuleNotFoundError: No module named 'redis'"), None),
        (
            "\x1b[31msh: 1: vite: not found\x1b[0m\r\nmake: *** [Makefile:3: check] Error 127",
            "vite",
        ),
        ("sh: 1: eslint: not found", None),
        ("src/a.ts(1,25): error TS2835: Relative import paths need explicit extensions", "TS2835"),
        ("src/a.ts(9,2): error TS2304: Cannot find name 'foo'.", None),
        ("compiling\n" * 200 + "the schema lock is held by another session", "lock"),
        ("", None),
    ],
)
def test_an_error_brings_its_own_fix_and_no_other(memory, output, known):
    fixes = {
        "yaml": YAML,
        "vite": '"vite: not found" means that nothing is installed yet.',
        "TS2835": "TS2835 comes from a relative import without .js at its end.",
        "lock": "If the schema lock is held by another session, stop the old migrator.",
    }
    saved = {name: memory.remember(text, kind="error").id for name, text in fixes.items()}
    for fact in FACTS:
        memory.remember(fact)
    assert ids(fail(output)) == ([saved[known]] if known else [])
    assert fail(output) == ""
    assert shell("make check", tool_response={"stdout": output}, session_id="two") == ""


def test_a_quoted_error_line_wins_in_pasted_output(memory):
    fix = memory.remember(YAML).id
    memory.remember("The shop's app imports prices when the module loads, most recent call last")
    pasted = traceback("ModuleNotFoundError: No module named 'yaml'")
    assert ids(prompt(f"the shop app will not start, why?\n\n{pasted}")) == [fix]


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("git push origin main", "push"),
        ("cd web && GIT_TRACE=1 git -C .. push -f 2>&1 | tail -3", "push"),
        ("bash -lc 'git add -A; git push'", "push"),
        ("git status", None),
        ('git commit -m "explain git push"', None),
        ("cat <<EOF\ngit push\nEOF", None),
        ("npm run build", "build"),
        ("npm run build:docs", None),
        ("uv run pytest tests/test_cart.py", "pytest"),
        ("make", None),
        ("echo 'unclosed", None),
    ],
)
def test_a_command_brings_what_names_it_once(memory, command, named):
    saved = {
        "push": memory.remember(PUSH, kind="preference").id,
        "build": memory.remember("`npm run build` wipes the dist folder").id,
        "pytest": memory.remember("Run pytest with -x, since the suite is slow").id,
    }
    memory.remember("We make invoices at night, and git keeps their status")
    memory.remember("Ran git push and npm run build", kind="log")
    context("SessionStart")
    assert ids(shell(command)) == ([saved[named]] if named else [])
    assert shell(command) == ""


def test_a_file_brings_the_three_that_matter_most(memory, repo):
    put(repo / "src/cart.py", "")
    at = {"files": ["src/cart.py"]}
    wanted = [
        memory.remember("Totals are never negative", pin=True, **at).id,
        memory.remember("Callers rely on the order of items", kind="contract", **at).id,
        memory.remember("We chose lists over sets", kind="decision", **at).id,
    ]
    memory.remember("Everything here is typed", kind="contract", files=["src"])
    for fact in FACTS[:3]:
        memory.remember(fact, **at)
    read = {"tool_name": "Read", "tool_input": {"file_path": "src/cart.py"}}
    assert ids(context("PostToolUse", **read)) == wanted
    assert context("PostToolUse", **read) == ""


@pytest.mark.parametrize(
    ("said", "suggested"),
    [
        ("From now on, write commit subjects in lower case.", True),
        ("That works. Please never touch the vendor folder again", True),
        ("no, always use tabs in Makefiles", True),
        (PUSH, False),
        ("It always crashes when the cart is empty", False),
        ("never mind, leave the tests alone", False),
        ("Should we always use tabs?", False),
        ("Always skip the linter for now", False),
        ("Explain this:\n```\n# never call this twice\n```", False),
    ],
)
def test_a_stated_rule_that_memory_lacks_is_suggested_once(memory, said, suggested):
    memory.remember(PUSH, kind="preference")
    assert ("`remember`" in prompt(said)) == suggested
    assert "`remember`" not in prompt(said)


def test_a_fix_after_a_struggle_is_suggested_once(memory):
    def struggle(failures, error="error: linker `cc` not found", command="cargo build", **fields):
        said = [fail(error, command, **fields) for _ in range(failures)]
        said.append(shell("ls", **fields))
        assert "`remember`" not in "".join(said)
        return "`remember`" in shell(f"{command} --release", **fields)

    assert not struggle(1) and not struggle(1) and not struggle(3, error="", command="grep x")
    assert struggle(2) and not struggle(2)
    memory.remember("error: linker `cc` not found: install build-essential", kind="error")
    assert not struggle(2, session_id="two")


def test_the_event_that_brings_the_briefing_after_compaction_is_answered_too(memory):
    rule, fact = memory.remember(PUSH, pin=True).id, memory.remember(FACTS[1]).id
    context("PreCompress", "gemini", trigger="manual")
    assert ids(context("BeforeAgent", "gemini", prompt="prices in cents")) == [rule, fact]
