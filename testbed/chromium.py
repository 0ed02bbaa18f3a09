"""The system's Chromium, with files for its camera and microphone."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from testbed.servers import require
from testbed.web import PATIENCE


@contextmanager
def chromium(camera=None, microphone=None, **context):
    """A page. No script may fail, in any tab. With no camera file, permission is refused."""
    program = require("chromium", "apt install chromium")
    flags = ["--use-fake-device-for-media-stream", "--disable-gpu"]
    flags.append("--use-fake-ui-for-media-stream" + ("" if camera else "=deny"))
    flags += [f"--use-file-for-fake-video-capture={camera}"] if camera else []
    flags += [f"--use-file-for-fake-audio-capture={microphone}"] if microphone else []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        tabs = browser.new_context(**context)
        tabs.set_default_timeout(PATIENCE * 1000)
        expect.set_options(PATIENCE * 1000)
        faults = []
        tabs.on("weberror", lambda fault: faults.append(fault.error))
        tabs.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield tabs.new_page()
        browser.close()
    assert not faults


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()
