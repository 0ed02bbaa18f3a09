import os
import re
import shutil
import signal
import ssl
import subprocess
import tempfile
from pathlib import Path
from socket import create_connection

import httpx2
import pytest
from typer.testing import CliRunner
from websockets.exceptions import InvalidStatus

import showtell
from showtell.cli.app import app
from showtell.web import uploads
from showtell.web.access import Access
from testbed.web import PATIENCE, serving, until
from tests.cli.conftest import Program

PAGE = Path(showtell.__file__).parent / "web" / "page"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "stranger.invalid"},
        {"Host": "localhost.stranger.invalid"},
        {"Host": "stranger.invalid", "Origin": "http://stranger.invalid"},
        {"Origin": "http://stranger.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_other_sites_are_refused_on_every_kind_of_request(blank, headers):
    assert blank.get("objects", headers=headers).status_code == 403
    assert blank.post("uploads", content=b"a", headers=headers).status_code == 403
    assert blank.get("live", headers=headers | UPGRADE).status_code == 403


def test_own_page_is_let_in_and_nothing_is_cached_or_framed(blank):
    own = f"localhost:{blank.base_url.port}"
    headers = {"Host": own, "Origin": f"http://{own}"}
    assert blank.get("objects", headers=headers).headers["Cache-Control"] == "no-store"
    page = blank.get(blank.page, headers={"Sec-Fetch-Site": "cross-site"}).raise_for_status()
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "0.0.0.0", "::", "robot.invalid"])
def test_every_start_on_any_host_gets_a_token_of_its_own(host):
    first, second = (Access.listening_on(host, [], None).token for _ in range(2))
    assert len(first) >= 20 and first != second


@pytest.mark.parametrize("aliases", [[], ["Robot.invalid"]])
def test_token_is_needed_everywhere_and_the_printed_link_gives_it(tmp_path, aliases):
    with serving(tmp_path / "m.db", aliases=aliases) as api:
        page, bearer = api.page, {"Authorization": api.headers["Authorization"]}
        with pytest.raises(InvalidStatus, match="403"):
            api.socket(additional_headers={})
        with api.socket() as socket:
            assert socket.ping().wait(PATIENCE)
        del api.headers["Authorization"]
        for path in page, f"{page}?token=é", f"{page}scripts/main.js", "objects", "openapi.json":
            assert api.get(path).status_code == 401
        assert api.get("objects", headers={"Authorization": "Bearer x"}).status_code == 401
        assert api.delete("objects/unnamed").status_code == 401
        assert api.get("objects", params={"token": api.token}).json() == []
        by_alias = api.get("objects", headers=bearer | {"Host": "robot.invalid"})
        assert by_alias.status_code == (200 if aliases else 403)
        assert api.get("objects", headers=bearer | {"Host": "other.invalid"}).status_code == 403
        assert api.get(api.link, follow_redirects=True).url == page
        assert api.get("objects").json() == []


def test_link_given_to_the_browser_works_once_and_does_not_hold_the_token(blank):
    link = blank.server.single_use_link()
    assert blank.token not in link
    for status in 200, 401:
        with httpx2.Client(follow_redirects=True, trust_env=False) as browser:
            assert browser.get(link).status_code == status
            assert browser.get(f"{blank.page}api/objects").status_code == status


def test_no_request_opens_a_path(blank, wave_clip):
    for asked in {"uploads": [str(wave_clip)]}, {"uploads": ["0"]}:
        assert "no longer kept" in blank.post("searches", json=asked).json()["detail"]
    assert blank.post("searches", json={"source": str(wave_clip)}).status_code == 422
    assert blank.get(f"{blank.page}%2e%2e/access.py").status_code == 404


@pytest.mark.parametrize("name", ["a.mp4", "a.m3u8", "a.ffconcat", "a.db3", "a.png"])
def test_upload_is_read_only_as_a_picture_video_or_sound(blank, wave_clip, name):
    hls = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{wave_clip}\n#EXT-X-ENDLIST\n"
    for playlist in hls, f"ffconcat version 1.0\nfile {wave_clip}\n":
        upload = blank.upload(playlist, name)
        responses = [blank.get(f"uploads/{upload}/still")]
        if blank.get("status").json()["speech"]:  # `make quick` has no speech model.
            responses.append(blank.post(f"uploads/{upload}/listen"))
        for response in responses:
            assert re.search(f"{name}: it is damaged, or not a", response.json()["detail"])


def test_uploads_stay_in_one_private_folder_that_is_erased(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with serving(tmp_path / "m.db") as api:
        kept = [api.upload(b"a", name) for name in ("../out.png", str(tmp_path / "out"), "é" * 999)]
        [folder] = tmp_path.iterdir()
        assert (len(list(folder.glob("*-*"))), folder.stat().st_mode & 0o077) == (3, 0)
        api.delete(f"uploads/{kept[0]}")
        assert len(list(folder.glob("*-*"))) == 2

        with create_connection(("127.0.0.1", api.base_url.port)) as broken:
            broken.sendall(b"POST /api/uploads HTTP/1.1\r\nHost: localhost\r\n")
            broken.sendall(f"Authorization: Bearer {api.token}\r\n".encode())
            broken.sendall(b"Content-Length: 99\r\n\r\nhalf")
            until(lambda: len(list(folder.glob("*-*"))) == 3)
        until(lambda: len(list(folder.glob("*-*"))) == 2)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("ending", ["SIGHUP", "SIGKILL"])
def test_uploads_are_erased_however_the_server_ends(tmp_path, ending):
    (scratch := tmp_path / "scratch").mkdir()
    how = {"env": {"TMPDIR": str(scratch)}, "start_new_session": True}
    with Program(tmp_path).start("serve", "--port", 0, **how) as process:
        try:
            address = process.stdout.readline().strip().replace("/?", "/api/uploads?")
            httpx2.post(address, content=b"my home", timeout=PATIENCE, trust_env=False)
            assert [file.read_bytes() for file in scratch.glob("*/*.sent")] == [b"my home"]
        finally:
            os.killpg(process.pid, getattr(signal, ending))
        assert "Traceback" not in process.communicate()[1]
    until(lambda: not list(scratch.iterdir()))


def test_uploads_left_by_a_power_cut_go_at_the_next_start_and_a_running_servers_stay(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with serving(tmp_path / "m.db") as running:
        running.upload(b"a")
        [folder] = tmp_path.iterdir()
        shutil.copytree(folder, f"{folder}-abandoned")
        with serving(tmp_path / "m.db") as api:
            api.get("status")
            assert [file.parent for file in tmp_path.glob("*/*.sent")] == [folder]


def test_too_much_is_refused_before_it_is_sent(blank, monkeypatch):
    with create_connection(("127.0.0.1", blank.base_url.port), PATIENCE) as socket:
        length = f"Authorization: Bearer {blank.token}\r\nContent-Length: {uploads.MOST_BYTES + 1}"
        socket.sendall(
            f"POST /api/uploads HTTP/1.1\r\nHost: localhost\r\n{length}\r\n\r\n".encode()
        )
        assert b" 413 " in socket.recv(100)
    assert blank.post("drafts", json={"uploads": ["a" * 200_000]}).status_code == 413
    monkeypatch.setattr(uploads, "_SPARE_BYTES", 10**18)
    assert blank.post("uploads", content=b"a").status_code == 507


def test_page_loads_nothing_from_elsewhere_and_parses_no_text_as_html():
    text = "".join(file.read_text("utf-8") for file in PAGE.rglob("*.*"))
    assert set(re.findall(r"\w+://[\w./]+", text)) == {"http://www.w3.org/2000/svg"}
    assert not re.search("innerHTML|outerHTML|AdjacentHTML|SpeechRecognition", text)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl, to make a certificate")
def test_manuals_recipe_serves_https_behind_its_token_and_stops_cleanly_in_mid_upload(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "web.md").read_text("utf-8")
    recipe = re.search("openssl req.*?(?=showtell serve)", manual, re.S)[0]
    making = ["sh", "-ec", recipe.replace("192.168.1.20", "127.0.0.1")]
    subprocess.run(making, cwd=tmp_path, check=True, capture_output=True)
    # iOS trusts only an authority, and then only a certificate that says that it is a server's.
    for file, demand in ("ca.crt", "CA:TRUE"), ("cert.pem", "TLS Web Server Authentication"):
        showing = ["openssl", "x509", "-text", "-in", file]
        assert demand in subprocess.check_output(showing, cwd=tmp_path, text=True)
    words = "serve", "--port", 0, "--cert", "cert.pem", "--key", "key.pem"
    with Program(tmp_path).start(*words, env={"SHOWTELL_TOKEN": "a" * 16}) as process:
        try:
            link = process.stdout.readline().strip()
            trust = ssl.create_default_context(cafile=tmp_path / "ca.crt")
            trust.verify_flags |= ssl.VERIFY_X509_STRICT
            with httpx2.Client(verify=trust, timeout=PATIENCE, trust_env=False) as client:
                assert client.get(link.split("?")[0]).status_code == 401
                assert "<title>showtell" in client.get(link, follow_redirects=True).text
            stalled = create_connection(("127.0.0.1", httpx2.URL(link).port))
            stalled = trust.wrap_socket(stalled, server_hostname="127.0.0.1")
            head = f"Authorization: Bearer {'a' * 16}\r\nContent-Length: 9\r\nExpect: 100-continue"
            stalled.sendall(
                f"POST /api/find HTTP/1.1\r\nHost: localhost\r\n{head}\r\n\r\n".encode()
            )
            assert b" 100 " in stalled.recv(100)
        finally:
            process.send_signal(signal.SIGINT)
        with stalled:
            assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 0


def test_server_that_cannot_start_says_why(blank):
    for words, says in (
        (["--port", str(blank.base_url.port)], "another --port"),
        (["--cert", __file__, "--key", __file__], "PEM"),
    ):
        with pytest.raises(showtell.InputError, match=says):
            CliRunner().invoke(app, ["serve", *words], catch_exceptions=False)
    assert CliRunner().invoke(app, ["serve", "clip.mp4"]).exit_code == 2
