import pytest

import byheart
from tests.importing import stored
from tests.support import cli, cli_json, every_byte, put, write_lines

# Made up, and put together here so that scanners do not take this file for a leak.
RANDOM = "q7Zk2" + "Lm9Xw4Rt8Vb1Nc6Hy3Jd5Fg0PsA7eK2uW"
BEGIN = "-----BEGIN " + "PRIVATE KEY-----"
SECRETS = [
    ("an AWS access key", "AKIA" + "Q7ZK2LM9XW4RT8VB", "{}"),
    ("a GitHub token", "ghp_" + RANDOM, "use {} for the API"),
    ("a GitLab token", "glpat-" + RANDOM, "{}"),
    ("a Slack token", "xoxb-" + "1234567890-" + RANDOM, "{}"),
    ("a Stripe key", "sk_" + "live_" + RANDOM, "{}"),
    ("a Google API key", "AIza" + RANDOM, "{}"),
    ("an API key", RANDOM, "sk-" + "ant-api03-{}"),
    ("an API key", RANDOM, "OPENAI_API_KEY=sk-" + "proj-{}"),
    ("an API token", "hf_" + RANDOM, "{}"),
    ("a JSON web token", "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + RANDOM, "{}"),
    ("a bearer token", RANDOM, "Authorization: Bearer {}"),
    ("a private key", RANDOM, "-----BEGIN RSA " + "PRIVATE KEY-----\n{}"),
    ("a password in a URL", "hunter2", "postgres://app:{}@db.internal/shop"),
    ("a key or token", RANDOM, 'aws_secret_access_key = "{}"'),
    ("a key or token", "9f86d081884c7d659a2feaa0c55ad015", "The API key is {}"),
    ("a password", "Tr0ub4dor&3", "The admin password is {}"),
    ("a password", "Tr0ub4dor&3", "**Password:** `{}`"),
    ("a password", "Sha256isMine!", "The password is {}"),
    ("a password in a URL", "Tr0ub4dor", "postgres://postgres:{}@localhost"),
    ("a password in a URL", "123456", "postgres://postgres:{}@db.shop.io"),
    ("a password in a URL", "postgres123", "postgres://postgres:{}@db.shop.io"),
    ("a password in a URL", RANDOM, "https://" + RANDOM + ":{}@shop.io"),
    ("a card number", "4716 0835 " + "9214 7733", "Pay with {}."),
    ("a card number", "3749" + "52018367409", "{}"),
]


@pytest.mark.parametrize(("kind", "value", "frame"), SECRETS)
def test_a_secret_is_refused_by_kind_and_never_echoed(memory, home, kind, value, frame):
    text = frame.format(value)
    id = memory.remember("Harmless").id
    for attempt in (
        lambda: memory.remember(text),
        lambda: memory.remember("Fine", title=text),
        lambda: memory.remember("Fine", tags=[text]),
        lambda: memory.remember("Fine", files=[text]),
        lambda: memory.remember("Fine", reason=text),
        lambda: memory.remember("Fine", metadata={"deep": [{"note": text}]}),
        lambda: memory.revise(id, text=text),
        lambda: memory.revise(id, status=text),
        lambda: memory.forget(id, reason=text),
    ):
        with pytest.raises(byheart.SecretRefused, match=kind) as refusal:
            attempt()
        assert value not in str(refusal.value)
    assert value.encode() not in every_byte(home)


@pytest.mark.parametrize("argument", ["at", "pin", "scope", "project", "replaces", "kind"])
def test_other_errors_do_not_echo_a_secret(memory, argument):
    with pytest.raises(byheart.ByheartError) as refusal:
        memory.remember("Fine", **{argument: "ghp_" + RANDOM})
    assert RANDOM.lower() not in str(refusal.value).lower()


def test_an_import_masks_secrets_and_keeps_the_rest(tmp_path, home):
    secret = "ghp_" + RANDOM
    history = [{"version": 1, "action": "saved", "at": "2026-01-01", "was": {"text": secret}}]
    lines = [
        {"text": f"Log in with {secret} first"},
        {"text": "A", "note": secret},
        {"text": "B", "history": history},
    ]
    pair = {"text": "Fine", "metadata": {"password": RANDOM, "user": "pat"}}
    done = cli("import", write_lines(tmp_path / "in.jsonl", [*lines, pair]))
    assert done.stderr.count("a GitHub token") == 3
    assert RANDOM not in done.stdout + done.stderr
    assert RANDOM.encode() not in every_byte(home)
    found = stored()
    assert list(found) == ["Log in with [a GitHub token] first", "A", "B", "Fine"]
    assert found["Fine"]["metadata"] == {"password": "[a password]", "user": "pat"}


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://postgres:postgres@localhost and amqp://guest:guest@localhost",
        "scheme://username:pw@host, mysql://root:root@127.0.0.1 or https://u:p@proxy.shop.io",
        "postgres://shop:shop_password@db:5432 and redis://:mypassword@cache.shop.io",
        "bolt://neo4j:neo4j@localhost, oracle://scott:tiger@db or mysql://app_1:app_1@127.0.0.1",
        "postgres://postgres:1234@localhost, x://user1:pass1@host1 or x://me:passphrase@shop.io",
        "https://oauth2:personal_access_token@gitlab.com, x://a:#{pw}@shop.io, 4000056655665556",
        "The password is Auth0-managed, the old password is PCI-DSS-4.0 compliant",
        "Pay with 4242 4242 4242 4242, 4111111111111111, 4000 0025 0000 3155 or 378282246310005",
        "AKIA" + "IOSFODNN7EXAMPLE with secret_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
        "Authorization: Basic dXNlcm5hbWU6cGFzc3dvcmQ= and OPENAI_API_KEY=sk-" + "x" * 24,
        "The password is AES-256 encrypted at rest. The passphrase is ChaCha20-Poly1305.",
        "The password is UTF-8-encoded, the admin password is 2FA-protected; pwd: PBKDF2/SHA-256",
        "The password is Twofish-256 encrypted, and the old password is min-12-chars",
        '"accessToken": "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9..."',
        "The password reset page needs a rate limit",
        "The password is hashed with argon2id; password: required",
        'token = os.environ["APP_TOKEN"]',
        "password = settings.db2.password",
        "Fixed in 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
        "The token bug was fixed in commit 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
        "Tenant 4111e567-e89b-12d3-a456-426614174000 is the demo",
        "Idempotency token: 123e4567-e89b-12d3-a456-426614174000",
        "Connect with postgres://app:${DB_PASSWORD}@db/shop or https://user:<password>@host",
        "Clone ssh://git@example.com:2222/shop and open http://localhost:3000/@me",
        "Send Authorization: Bearer $ACCESS_TOKEN; Bearer authentication-scheme is required",
        "api_key: YOUR_API_KEY_GOES_HERE and secret: payments-prod-db-credentials-v2",
        "Order 4111111111111112 shipped at 1767600000500000",
        "Use sk-learn-compatible-estimators-only in task-scheduler-configuration-v2",
        "The file starts with -----BEGIN PRIVATE KEY----- and must be PKCS8",
        f"{BEGIN}\nOrganisation: ours\n",
    ],
)
def test_talk_about_secrets_is_stored_unchanged(memory, text):
    assert memory.show(memory.remember(text).id).text == text


TOKEN = "ghp_" + RANDOM


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["tidy", "--project", TOKEN], 1),
        ([TOKEN], 2),
        (["status", TOKEN], 2),
        (["recall", "a", f"--limit={TOKEN}"], 1),
        (["recall", f"--{TOKEN}"], 2),
        (["serve", f"--tools={TOKEN}"], 2),
        (["serve", "--dialect", TOKEN], 1),
        (["import", f"no/{TOKEN}.jsonl"], 1),
        (["status", "postgres://app:hunter2@db/shop"], 2),
        (["status", "the", "password", "is", "hunter2"], 2),
    ],
)
def test_no_command_echoes_a_secret_argument(words, code):
    done = cli(*words, code=code)
    said = (done.stdout + done.stderr).lower()
    assert "[a " in said and RANDOM[:12].lower() not in said and "hunter2" not in said


def test_a_secret_argument_does_not_mask_the_same_word_elsewhere(memory):
    memory.remember("We run postgres on localhost")
    found = cli_json("recall", "postgres://app:localhost@db")
    assert found["memories"][0]["text"] == "We run postgres on localhost"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("pwd=admin1 for admin1", "pwd=[a password] for admin1"),
        (f"token: {TOKEN}, {TOKEN}", "token: [a GitHub token], [a GitHub token]"),
        (
            f"{BEGIN}\nA: b\n\n{RANDOM}\n{RANDOM[::-1]}\nAb1=\n-----END",
            f"{BEGIN}\nA: b\n\n[a private key]\n-----END",
        ),
        (f"{BEGIN}\na: {BEGIN} {RANDOM}\n", f"{BEGIN}\na: {BEGIN} [a private key]\n"),
        (f"a: {BEGIN}\n" * 50 + RANDOM, f"a: {BEGIN}\n" * 50 + "[a private key]"),
        (f"a: {BEGIN}\n" * 50, f"a: {BEGIN}\n" * 50),
    ],
    ids=range(6),
)
def test_a_mask_covers_the_whole_secret_and_nothing_else(text, masked, serve, tmp_path):
    put(tmp_path / "notes/TASKS.md", f"Before\n{text}\nAfter")
    server = serve("--dialect", "memento", env={"MEMENTO_ROOT": tmp_path / "notes"})
    shown = server.result("read_all")["content"][0]["text"]
    assert shown.partition("Before\n")[2] == f"{masked}\nAfter"


def test_the_search_for_leftover_bytes_sees_what_is_stored(memory, home):
    memory.remember("The zebrafinch plan")
    assert b"The zebrafinch plan" in every_byte(home)
