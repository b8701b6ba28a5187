import json

import pytest

from tests.support import cli, every_byte
from tests.web.support import PASSWORD, error_of

pytestmark = pytest.mark.both_databases


def command(*args, code=0):
    done = cli("team", *args, "--json", code=code)
    return done.stdout + done.stderr if code else json.loads(done.stdout)


def is_signed_in(browser):
    return browser.get("/").status_code == 200


def sign_in(browser, name="acme/ana", password=PASSWORD, **fields):
    return browser.submit("/sign-in", name=name, password=password, **fields)


def test_keys_are_made_listed_and_revoked_at_once(team, ana):
    second = team.visitor(command("key", "acme/ana", "--read-only")["key"])
    listed = command("keys", "acme/ana")["keys"]
    assert [key["read_only"] for key in listed] == [False, True]
    assert second.recalled() == []
    team.member("acme/ben")
    assert "no such key" in command("revoke", "acme/ben", listed[1]["id"], code=1)
    command("revoke", "acme/ana", listed[1]["id"])
    assert error_of(second.post("/v1/recall")) == (401, "unauthenticated")
    assert ana.recalled() == []
    assert command("revoke", "acme/ana", ana.key) == {"revoked": listed[0]["id"]}
    assert ana.rpc("ping").status_code == 401
    assert "not a member" in command("key", "acme/nobody", code=1)


def test_a_link_sets_a_password_once(team, ana, home):
    link, browser = command("link", "acme/ana")["link"], team.visitor()
    assert browser.submit(link, password="short").status_code == 400
    assert not is_signed_in(browser)
    browser.submit(link, password=PASSWORD)
    assert is_signed_in(browser)
    assert team.visitor().get(link).status_code == 403
    for secret in (PASSWORD, link.partition("=")[2], browser.cookies["byheart_session"]):
        assert secret.encode() not in every_byte(home)


def test_links_and_sessions_end(team, ana, clock):
    first = team.browser("acme/ana")
    second = team.browser("acme/ana")  # by a new password
    assert (is_signed_in(first), is_signed_in(second)) == (False, True)
    replaced, late = team.link("acme/ana"), team.link("acme/ana")
    assert (first.get(replaced).status_code, first.get(late).status_code) == (403, 200)
    clock.advance(days=3)
    assert first.get(late).status_code == 403
    assert not is_signed_in(second)


def test_signing_in_and_out(start):
    team = start(public_url="https://memory.example.com")
    team.member("acme/ana")
    team.browser("acme/ana")
    browser = team.visitor()
    entered = sign_in(browser, " Acme/Ana", next="//other.example.net")
    assert entered.headers["location"] == "/"
    for part in ("__Host-", "HttpOnly", "Secure", "SameSite=lax"):
        assert part in entered.headers["set-cookie"]
    copy = team.visitor()
    copy.cookies.update(browser.cookies)
    assert is_signed_in(copy)
    browser.submit("/sign-out")
    assert not is_signed_in(copy)


def test_attempts_are_limited_across_replicas_and_for_unknown_names(start, team, ana, clock):
    team.browser("acme/ana")
    for name in ("acme/ana", "acme/no\0body"):
        for _ in range(5):
            wrong = sign_in(team.visitor(), name, "")
            assert wrong.status_code == 403
            assert "name or the password is wrong" in wrong.text
        locked = sign_in(start().visitor(), name)
        assert (locked.status_code, locked.headers["Retry-After"]) == (429, "900")
    clock.advance(hours=0.25)
    assert sign_in(team.visitor()).status_code == 303


def test_no_credential_stands_in_for_another(team, ana):
    browser = team.browser("acme/ana")
    assert not is_signed_in(ana)
    assert sign_in(ana, password=ana.key).status_code == 403
    assert ana.get(f"/password?token={ana.key}").status_code == 403
    ana.cookies["byheart_session"] = ana.key
    assert not is_signed_in(ana)
    assert browser.post("/v1/recall").status_code == 401
    for secret in (browser.cookies["byheart_session"], team.link("acme/ana").partition("=")[2]):
        assert team.visitor(secret).post("/v1/recall").status_code == 401


def test_a_form_from_elsewhere_is_refused(team, ana):
    team.browser("acme/ana")
    browser = team.visitor()
    assert sign_in(browser, csrf="guessed").status_code == 403
    assert not is_signed_in(browser)
