import json
import shutil
import ssl
import subprocess
import sys

import httpx2
import pytest

from byheart.errors import InvalidInput
from tests.login.conftest import PROJECT, Relay, run
from tests.support import cli, every_byte, git, make_repo, posix_only, texts
from tests.test_hooks import context, prompt

pytestmark = pytest.mark.sqlite_only


def findings(code=1):
    found = json.loads(run("doctor", "--json", code=code))["findings"]
    return {f["check"]: f["problem"] for f in found if f["subject"] == "team server"}


def test_login_share_and_logout_as_processes(shop, home, ana, ben):
    said = cli("login", ana.url, input=ana.key + "\r\n")
    assert f"{ana.org}/ana" in said.stdout
    assert PROJECT in said.stdout
    assert ana.key not in said.stdout + said.stderr
    cli("remember", "Deploys freeze on Fridays", "--scope", "team")
    assert ben.texts() == ["Deploys freeze on Fridays"]
    assert [
        p.name for p in home.rglob("*") if p.is_file() and ana.key.encode() in p.read_bytes()
    ] == ["login.json"]
    run("logout")
    assert ana.key.encode() not in every_byte(home)
    assert "No memory" in run("recall")
    assert "byheart login" in run("remember", "x", "--scope", "team", code=1)
    assert "not logged in" in run("logout")


def test_other_projects_send_nothing(mine, shop, relay, ben, tmp_path, monkeypatch, open_memory):
    theirs = ben.share("Deploys freeze on Fridays", pin=True)
    namesake = make_repo(tmp_path / "other" / "shop", "git@example.com:me/shop.git")
    copy = shutil.copytree(shop, tmp_path / "copy")
    git(copy, "remote", "set-url", "origin", "git@example.com:me/fork.git")
    for place in (namesake, copy, tmp_path):
        monkeypatch.chdir(place)
        memory = open_memory()
        id = memory.remember("A private plan for deploys").id
        assert "Deploys freeze on Fridays" not in texts(memory.recall("deploys", scope="all"))
        assert memory.forget([id, theirs]).missing == [theirs]
        assert "not used here" in memory.status().note
        for words in (["list-rooms"], ["remember", "x", "--scope", "team", "--project", "*"]):
            assert "Nothing was sent" in run(*words, code=1)
        run("remember-many", '[{"text": "x", "scope": "team"}]', code=1)
        run("show", theirs, code=1)
        assert context("SessionStart") + prompt("deploys freeze") == ""
    assert texts(mine.recall("deploys", project=namesake)) == []
    assert relay.requests == []
    assert texts(open_memory().recall("deploys", project=shop)) == ["Deploys freeze on Fridays"]
    assert str(tmp_path) not in "".join(relay.requests)


def test_a_project_is_any_clone_and_survives_a_move(mine, relay, ben, tmp_path, open_memory):
    ben.share("For the shop")
    ben.share("For all", project="*")
    clone = make_repo(tmp_path / "second", "https://example.com/Acme/shop")
    assert texts(open_memory(project=clone).recall()) == ["For all", "For the shop"]
    plain = make_repo(tmp_path / "Đồ án")
    run("login", relay.url, "--project", plain)
    (tmp_path / "moved").mkdir()
    moved = open_memory(project=plain.rename(tmp_path / "moved" / plain.name))
    moved.remember("For the other", scope="team")
    assert ben.texts(project="đồ án") == ["For the other", "For all"]
    assert texts(open_memory(project=make_repo(plain)).recall()) == []
    run("logout", "--project", PROJECT)
    assert texts(mine.recall()) == []
    assert texts(moved.recall()) == ["For the other", "For all"]
    run("login", relay.url, "--project", "*")
    assert texts(mine.recall()) == ["For all", "For the shop"]
    assert "every project" in run("logout", "--project", clone, code=1)


def test_a_new_key_names_no_project_and_a_new_server_inherits_nothing(
    mine, relay, new_relay, member, tmp_path, monkeypatch
):
    monkeypatch.chdir(make_repo(tmp_path / "diary"))
    assert "diary" not in run("login", relay.url, key=member("ana").key)
    other = new_relay()
    assert "No key" in run("login", other.url, code=1)
    assert other.requests == []
    assert PROJECT not in run("login", other.url, key=member("ana").key)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://memory.example.com", "https"),
        ("http://localhost.example.com", "https"),
        ("https://ana:hunter2@example.com", "no key in it"),
        ("https://example.com/path", "no path"),
        ("https://example.com:99999", "URL"),
        ("ftp://example.com", "URL"),
    ],
)
def test_a_bad_url_is_refused_before_any_request(url, cause, monkeypatch, relay):
    requests = []

    def hold_back(transport, request):
        requests.append(request)
        return httpx2.Response(401)

    monkeypatch.setattr(httpx2.HTTPTransport, "handle_request", hold_back)
    said = run("login", url, key="bhk_x", code=1)
    assert requests == []
    assert cause in said
    assert "hunter2" not in said
    run("login", relay.url, key="bhk_x", code=1)
    assert (len(requests), relay.requests) == (1, []), "login's requests pass the guard by"


def test_a_failed_login_keeps_nothing(relay, new_relay, ana, home):
    assert "rejected the key" in run("login", relay.url, key="bhk_wrong", code=1)
    assert "more than a key" in run("login", relay.url, key=f"Key: {ana.key}", code=1)
    relay.faults.append((200, b"<html>Welcome</html>"))
    assert "did not answer as byheart does" in run("login", relay.url, key=ana.key, code=1)
    elsewhere = new_relay()
    relay.faults.append((307, b"", [("Location", f"{elsewhere.url}/v1/opening")]))
    assert "redirect" in run("login", relay.url, key=ana.key, code=1)
    assert elsewhere.requests == []
    assert not (home / "login.json").exists()


def test_plain_http_never_passes_a_proxy(mine, new_relay, monkeypatch):
    proxy = new_relay()
    for name in ("http_proxy", "HTTP_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert mine.remember("Shared", scope="team").result == "saved"
    assert proxy.requests == []


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_a_certificate_must_be_trusted(server, shop, ana, ben, tmp_path, monkeypatch, request):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -addext subjectAltName=IP:127.0.0.1"
    command = [*make.split(), "-subj", "/CN=team", "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    request.addfinalizer((relay := Relay(server[0], tls)).stop)
    monkeypatch.setenv("no_proxy", "*")
    assert "SSL_CERT_FILE" in run("login", relay.url, key=ana.key, code=1)
    assert relay.requests == []
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    run("login", relay.url, key=ana.key)
    run("remember", "Sent over TLS", "--scope", "team")
    assert ben.texts() == ["Sent over TLS"]


def test_doctor_names_each_fault(mine, relay, member, home):
    assert findings() == {}
    reader = member("ci", read_only=True)
    assert "may only read" in run("login", relay.url, key=reader.key)
    assert list(findings()) == ["read-only"]
    assert "not read-only" in run("remember", "x", "--scope", "team", code=1)
    assert mine.remember("Private saves go on").result == "saved"
    reader.revoke()
    assert list(findings()) == ["rejected-key"]
    assert "rejected the key" in mine.recall().note
    relay.stop()
    assert relay.url in findings()["unreachable"]
    (home / "login.json").write_text("{", encoding="utf-8")
    assert list(findings()) == ["damaged-login"]
    reply = mine.recall()
    assert (texts(reply), "damaged" in reply.note) == (["Private saves go on"], True)
    with pytest.raises(InvalidInput, match="damaged"):
        mine.remember("x", scope="team")


@posix_only
def test_the_key_is_private_to_the_user(mine, home):
    assert (home / "login.json").stat().st_mode & 0o777 == 0o600
    (home / "login.json").chmod(0o644)
    assert list(findings()) == ["exposed-key"]


def test_without_a_login_nothing_of_it_is_loaded(repo, ana):
    def loaded(*arguments, input=""):
        command = [sys.executable, "-X", "importtime", "-m", "byheart", *arguments]
        done = subprocess.run(command, input=input, capture_output=True, encoding="utf-8")
        return {line.rpartition("| ")[2].strip() for line in done.stderr.splitlines()}

    def in_use():
        hook = loaded("hook", "--client", "codex", input='{"hook_event_name": "SessionStart"}')
        return [{"byheart.remote.client", "httpx2"} & names for names in (hook, loaded("status"))]

    assert in_use() == [set(), set()]
    run("login", ana.url, key=ana.key)
    assert all(in_use())
