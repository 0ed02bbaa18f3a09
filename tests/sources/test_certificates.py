"""HTTPS, against servers on loopback with certificates made here."""

import certifi
import pytest

from showtell.core.errors import InputError
from showtell.sources import certificates
from showtell.sources.opener import open_source
from testbed.clips import frames_of, is_card, noise, write_video
from testbed.servers import make_certificate
from tests.sources.conftest import serving

PLAYLIST = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:0.5,\n{}\n#EXT-X-ENDLIST\n"


@pytest.fixture
def trust(monkeypatch):
    return lambda path: monkeypatch.setenv("SHOWTELL_CERTIFICATES", str(path))


def watch(server):
    with open_source(f"https://me:hunter2@{server.host}/live") as source:
        assert is_card(next(iter(source)).pixels)


def test_unknown_certificate_is_refused_before_any_password_is_sent(tmp_path):
    with serving(tmp_path, make_certificate(tmp_path, "camera", ip="127.0.0.1")) as server:
        with pytest.raises(InputError, match=r"not trusted.*SHOWTELL_CERTIFICATES") as caught:
            watch(server)
        assert not server.requests
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("signed", [False, True], ids=["self-signed", "signed by its maker"])
@pytest.mark.usefixtures("either_ffmpeg")
def test_cameras_own_certificate_is_trusted_once_named_whatever_name_it_states(
    tmp_path, trust, signed
):
    signer = make_certificate(tmp_path, "maker") if signed else None
    own = make_certificate(tmp_path, "IP Camera", signer=signer)
    both = tmp_path / "both.pem"
    both.write_text(
        make_certificate(tmp_path, "other").read_text() + own.read_text(), newline="\r\n"
    )
    trust(both)
    write_video(tmp_path / "index-last.mp4", noise(40, 160, 120))
    with serving(tmp_path, own) as server:
        watch(server)
        assert len(frames_of(f"https://{server.host}/index-last.mp4")) == 40


def test_naming_one_certificate_does_not_admit_another_of_the_same_name(tmp_path, trust):
    (tmp_path / "mine").mkdir()
    trust(make_certificate(tmp_path / "mine", "camera"))
    with (
        serving(tmp_path, make_certificate(tmp_path, "camera")) as server,
        pytest.raises(InputError, match="not trusted"),
    ):
        watch(server)


@pytest.mark.parametrize("public", [False, True], ids=["own authority", "public authority"])
def test_authority_vouches_only_for_the_address_in_the_certificate(
    tmp_path, trust, monkeypatch, public
):
    authority = make_certificate(tmp_path, "authority")
    monkeypatch.setattr(certifi, "where", lambda: str(authority)) if public else trust(authority)
    with serving(tmp_path, make_certificate(tmp_path, "a", ip="127.0.0.1", signer=authority)) as a:
        watch(a)
    with serving(tmp_path, make_certificate(tmp_path, "b", ip="127.0.0.2", signer=authority)) as b:
        with pytest.raises(InputError, match="not trusted"):
            watch(b)
        # As if the server had shown a good certificate first, and this one to FFmpeg.
        monkeypatch.setattr(
            certificates, "trust_for", lambda *_: certificates.Trust(str(authority))
        )
        monkeypatch.setattr("showtell.sources.stream.trust_for", certificates.trust_for)
        with pytest.raises(InputError):
            watch(b)
        assert not b.requests


@pytest.mark.usefixtures("either_ffmpeg")
def test_server_that_changes_its_certificate_once_checked_is_sent_nothing(tmp_path, monkeypatch):
    checked = certificates.Trust(str(make_certificate(tmp_path, "mine", ip="127.0.0.1")))
    monkeypatch.setattr("showtell.sources.stream.trust_for", lambda *_: checked)
    with serving(tmp_path, make_certificate(tmp_path, "other", ip="127.0.0.1")) as server:
        with pytest.raises(InputError, match="Could not open"):
            watch(server)
        assert not server.requests


@pytest.mark.usefixtures("either_ffmpeg")
def test_redirects_and_playlist_segments_are_checked_too(tmp_path, trust):
    trust(known := make_certificate(tmp_path, "known"))
    write_video(tmp_path / "a.ts", noise(5))
    with (
        serving(tmp_path, known) as good,
        serving(tmp_path, make_certificate(tmp_path, "unknown")) as bad,
    ):
        (tmp_path / "good.m3u8").write_text(PLAYLIST.format("a.ts"))
        (tmp_path / "bad.m3u8").write_text(PLAYLIST.format(f"https://{bad.host}/a.ts"))
        (tmp_path / "local.m3u8").write_text(PLAYLIST.format((tmp_path / "a.ts").as_uri()))
        assert len(frames_of(f"https://{good.host}/good.m3u8")) == 5
        assert len(frames_of(f"https://{good.host}/to/https://{good.host}/good.m3u8")) == 5
        for name in "bad.m3u8", "local.m3u8", f"to/https://{bad.host}/a.ts":
            with pytest.raises(InputError):
                frames_of(f"https://{good.host}/{name}")
        assert not bad.requests


@pytest.mark.parametrize(("text", "problem"), [(None, "No such file"), ("hello", "no PEM")])
def test_unusable_certificate_file_is_named(tmp_path, trust, web, text, problem):
    trust(path := tmp_path / "camera.pem")
    if text:
        path.write_text(text)
    with pytest.raises(InputError, match=f"camera.pem.*{problem}"):
        open_source(f"https://{web.host}/live")
