"""Boxes a second through the page: Chromium's camera, the socket, the tracker and back.

Run as ``python -m benchmarks.web_page SHARED``.
Browser and server share the machine, as they do for a user.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import expect

import showtell
from testbed.chromium import chromium, press
from testbed.servers import mjpeg_camera
from testbed.web import serving, write_y4m_of

SECONDS = 10

_LOG_ANSWERS = """
window.answers = [];
window.WebSocket = class extends WebSocket {
  constructor(address) {
    super(address);
    this.addEventListener("message", ({ data }) => answers.push({
      boxed: JSON.parse(data).detections?.length > 0, wait: performance.now() - this.sent,
    }));
  }
  send(data) {
    this.sent = performance.now();
    super.send(data);
  }
};
"""


def measure(page, condition: str) -> None:
    page.evaluate("answers.length = 0")
    start, cpu = time.monotonic(), time.process_time()
    page.wait_for_timeout(SECONDS * 1000)
    answers = page.evaluate("answers")
    seconds, cpu = time.monotonic() - start, time.process_time() - cpu
    waits = sorted(answer["wait"] for answer in answers)
    boxed = sum(answer["boxed"] for answer in answers) / len(answers)
    print(
        f"{condition:<14}{len(answers) / seconds:5.1f} answers a second, "
        f"{boxed:.0%} with a box; median round trip "
        f"{waits[len(waits) // 2]:.0f} ms; server {cpu / seconds:.2f} cores"
    )


def measure_lesson(page, camera: str, is_heard: bool = False) -> None:
    press(page, "Teach")
    page.locator("#hud").wait_for()
    page.wait_for_function("() => document.getElementById('recorded').value >= 1")
    start = time.monotonic()
    page.wait_for_function("() => document.querySelector('#cut-outs img')")
    seconds, views = time.monotonic() - start, page.locator("#cut-outs img").count()
    print(f"From the end of a lesson by {camera} to its {views} views: {seconds:.1f} s")
    if is_heard:  # Stopping the server now would cut short its listening for a name.
        expect(page.locator("#heard")).to_contain_text("heard", ignore_case=True)


def main(shared: Path) -> None:
    clip = shared / "data/wave/teach/tiger.mp4"
    with TemporaryDirectory() as scratch, serving(Path(scratch, "memory.db")) as api:
        api.memory.teach("tiger", clip)
        with chromium(write_y4m_of(clip, Path(scratch, "camera.y4m"))) as page:
            page.add_init_script(_LOG_ANSWERS)
            page.goto(api.link)
            page.locator("#live .box").first.wait_for()
            print("A waved tiger as the browser's camera:")
            measure(page, "Alone")
            long_clip = (shared / "data/tabletop/video.mp4").read_bytes()
            job = api.post("discoveries", json={"uploads": [api.upload(long_clip)]})
            measure(page, "Beside a job")
            api.post(f"jobs/{job.json()['id']}/cancel")
            api.finish(job)
            measure_lesson(page, "the browser's camera", showtell.can_listen())
    frames = [frame.pixels for frame in showtell.read_frames(clip)]
    with (
        TemporaryDirectory() as scratch,
        mjpeg_camera(frames + frames[-2:0:-1], rate=30) as stream,
        serving(Path(scratch, "memory.db"), source=stream) as api,
        chromium() as page,
    ):
        page.goto(api.link)
        measure_lesson(page, "the server's stream")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
