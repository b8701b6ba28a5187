import json
import socket

import httpx2
import pytest

from tests.support import cli, eventually, posix_only
from tests.web.process import serving

pytestmark = pytest.mark.both_databases


@posix_only
@pytest.mark.parametrize("workers", [1, 2])
def test_it_counts_logs_and_answers_what_is_under_way_before_it_ends(ana, tmp_path, workers):
    log, body = tmp_path / "log", b'{"text": "Saved while quill shut down"}'
    headers = {"Authorization": f"Bearer {ana.key}", "Connection": "close"}
    with (
        serving(log, "--workers", workers) as (process, url),
        httpx2.Client(base_url=url, headers=headers, trust_env=False, timeout=60) as http,
    ):
        for _ in range(6):
            http.post("/v1/recall?quill", json={"query": "quill"}).raise_for_status()
        counted = 'byheart_requests_total{route="/v1/recall",status="200"} 6.0'
        eventually(lambda: counted in http.get("/metrics").text, 20)
        with socket.create_connection(("127.0.0.1", http.base_url.port), 60) as slow:
            slow.sendall(
                f"POST /v1/remember HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"
                f"Authorization: Bearer {ana.key}\r\nContent-Length: {len(body)}\r\n\r\n".encode()
            )
            assert b"100 Continue" in slow.recv(1000)
            process.terminate()
            eventually(lambda: "Waiting for connections" in log.read_text(encoding="utf-8"))
            slow.sendall(body)
            assert b"200 OK" in slow.recv(1000)
        assert process.wait(60) == 0
    assert ana.recalled() == ["Saved while quill shut down"]
    text = log.read_text(encoding="utf-8")
    requests = [line for line in map(json.loads, text.splitlines()) if line["event"] == "request"]
    assert [line["member"] for line in requests] == ["acme/ana"] * 7
    assert "quill" not in text
    assert ana.key not in text


def test_it_embeds_the_backlog_in_the_background(team, ana, models, tmp_path):
    ana.call("remember", text="Saved with no model at hand")
    headers = {"Authorization": f"Bearer {ana.key}"}
    assert ana.call("status")["pending"] == 1
    with serving(tmp_path / "log") as (_, url):
        eventually(lambda: ana.call("status")["pending"] == 0)
        status = httpx2.post(f"{url}/v1/status", headers=headers, trust_env=False, timeout=60)
        assert status.json()["pending"] == 0


@pytest.mark.sqlite_only
def test_a_port_in_use_or_a_bad_url_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        for more, cause in (([], "cannot listen"), (["--public-url", "https://a/b"], "no path")):
            assert cause in cli("team", "serve", "--port", port, *more, code=1).stderr
