import traceback
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from showtell.core.errors import InputError
from showtell.sources.kinds import source_label
from showtell.sources.opener import open_source
from showtell.sources.pictures import read_picture

SECRET = "hunter2"


@pytest.mark.parametrize(
    ("address", "label"),
    [
        ("rtsp://camera:554/live", "rtsp://camera:554/live"),
        ("RTSP://me:hunter2@[::1]/a", "rtsp://***@[::1]/a"),
        ("https://hunter2@camera/a", "https://***@camera/a"),
        ("http://camera/a?channel=2&pwd=hunter2", "http://camera/a?channel=2&pwd=***"),
        ("http://camera/a?hunter2==", "http://camera/a?***"),
        ("rtsp://camera/user=me_password=hunter2.sdp", "rtsp://camera/user=***"),
        ("http://camera/a?user=me@home&pwd=hunter2", "http://***"),
        ("rtsps://nvr:7441/aB3xQ9mZk2LpW7rT?enableSrtp", "rtsps://nvr:7441/***?***"),
        ("https://a/1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed/b.m3u8", "https://a/***/b.m3u8"),
        ("rtsp://a/h264Preview_01/videoStreamMain1", "rtsp://a/h264Preview_01/videoStreamMain1"),
        ("me@2x.png", "me@2x.png"),
        ("C:\\Users\\me@home\\a.png", "C:\\Users\\me@home\\a.png"),
    ],
)
def test_label_keeps_the_place_and_drops_the_secrets(address, label):
    assert source_label(address) == label


@given(st.text("ab:/@?#&=% ", max_size=6), st.text("ab:/@?#&=% ", max_size=6))
def test_no_punctuation_in_a_password_makes_it_show(before, after):
    assert SECRET not in source_label(f"rtsp://me:{before}{SECRET}{after}@camera/live")


@pytest.mark.parametrize("read", [open_source, read_picture])
@pytest.mark.parametrize(
    "form", ["rtsp:/me:{}@{}/a", "me:{}@{}/a", "rstp://me:{}@{}/a", Path("rtsp://me:{}@{}/a")]
)
def test_mistyped_address_does_not_show_its_password(web, read, form):
    address = type(form)(str(form).format(SECRET, web.host))
    with pytest.raises(InputError) as caught:
        read(address)
    assert SECRET not in "".join(traceback.format_exception(caught.value))
    assert caught.value.__context__ is None
