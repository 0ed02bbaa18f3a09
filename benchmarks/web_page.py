"""Boxes a second through the page: Chromium's camera, the socket, the tracker and back.

Run as ``make speed-page``. Browser and server share the machine, as they do for a user.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from showtell.demo import scenes
from showtell.demo.things import MUG
from testbed.chromium import chromium
from testbed.web import serving, write_y4m

CAMERA_RATE = 30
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
    print(
        f"{condition:<14}{sum(answer['boxed'] for answer in answers) / seconds:5.1f} frames a "
        f"second with a box, of {len(answers) / seconds:.1f} answered; median round trip "
        f"{waits[len(waits) // 2]:.0f} ms; server {cpu / seconds:.2f} cores"
    )


def main() -> None:
    with TemporaryDirectory() as scratch, serving(Path(scratch, "memory.db")) as api:
        wave = list(scenes.wave(MUG, 4 * CAMERA_RATE))
        api.memory.teach(MUG.name, scenes.write_clip(Path(scratch, "lesson.mp4"), wave[::3]))
        long_clip = scenes.write_clip(Path(scratch, "long.mp4"), wave * 3)
        with chromium(write_y4m(Path(scratch, "camera.y4m"), wave, CAMERA_RATE)) as page:
            page.add_init_script(_LOG_ANSWERS)
            page.goto(api.link)
            page.locator("#camera-on").dispatch_event("click")
            page.locator("#live .box").first.wait_for()
            print(f"A waved mug, 640x480, {CAMERA_RATE} frames a second:")
            measure(page, "Alone")
            api.post("discoveries", json={"uploads": [api.upload(long_clip.read_bytes())]})
            measure(page, "Beside a job")


if __name__ == "__main__":
    main()
