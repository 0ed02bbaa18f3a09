"""Many full-HD cameras in one service: its CPU, its waits, and whether its memory stays flat.

python -m benchmarks.cameras ../shared [--cameras 8] [--minutes 3] [--trial things]

Every room has sensor noise and a light that slowly rises and falls, and every fourth a television.
In turn, each shows a taught thing, 32 to 64 pixels wide. Twice a minute a camera drops for a while.
It reads Linux's /proc.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

import showtell

SIZE, RATE = (1920, 1080), 5
WIDTHS = 32, 48, 36, 64, 40
LIGHTS = np.linspace(0.8, 1, 6)
LIGHT_STEP, STAY, OUTAGE, OUTAGE_EVERY = 4, 8, 6, 30
"""Seconds."""
START_UP = 5
"""Seconds for each camera, in which the first sweeps are made and nothing is measured."""
NOISE = 3
SCREEN = showtell.Box(300, 40, 940, 400)


def has_television(camera):
    return camera % 4 == 2


def cut_outs(memory, trial):
    """Each thing, from a photo that was no part of its lesson."""
    things = {}
    for path in sorted(trial.glob("test/*.jpg"))[::5]:
        photo = Image.open(path).convert("RGB")
        for found in memory.find(photo, threshold=0.9):
            thing = photo.copy()
            thing.putalpha(Image.fromarray(found.mask_in(photo.size)).convert("L"))
            things.setdefault(found.name, thing.crop(thing.getbbox()))
    return things


def encoded(pictures):
    """Raw H.264 that begins with a key frame, so that any may follow any other."""
    codec = av.CodecContext.create("libx264", "w")
    codec.width, codec.height, codec.pix_fmt, codec.framerate = *SIZE, "yuv420p", RATE
    codec.options = {"preset": "ultrafast", "tune": "zerolatency", "crf": "28"}
    frames = (av.VideoFrame.from_ndarray(picture) for picture in pictures)
    return [bytes(packet) for frame in frames for packet in codec.encode(frame)]


def seconds_of(room, thing, width, programme, random):
    """A second of film for each light, without the thing and with it."""
    thing = thing.resize((width, width * thing.height // thing.width), Image.LANCZOS)
    place = random.integers((0, SCREEN.y1), np.subtract(SIZE, thing.size)).tolist()
    noise = np.round(random.standard_normal((RATE, *SIZE[::-1], 1), np.float32) * NOISE)
    noise, shows = noise.astype(np.int8).repeat(3, axis=3), cycle(programme or [None])

    def picture(scene, light, grain):
        pixels = cv2.add(cv2.convertScaleAbs(scene, alpha=light), grain, dtype=cv2.CV_8U)
        if programme:
            pixels[SCREEN.y0 : SCREEN.y1, SCREEN.x0 : SCREEN.x1] = next(shows)
        return pixels

    bare = Image.open(room).convert("RGB").resize(SIZE, Image.BICUBIC)
    (shown := bare.copy()).paste(thing, place, thing)
    return [
        [encoded(picture(scene, light, grain) for grain in noise) for light in LIGHTS]
        for scene in map(np.asarray, (bare, shown))
    ]


class Home:
    """What each camera shows at each second since `start`."""

    def __init__(self, films):
        self.films, self.start = films, time.monotonic()
        self.begin = START_UP * len(films)

    def now(self):
        return time.monotonic() - self.start

    def stay_at(self, second):
        return int((second - self.begin) // STAY)

    def shows(self, camera, second):
        return second >= self.begin and self.stay_at(second) % len(self.films) == camera

    def is_down(self, camera, second):
        """The one that has just had its stay, so that it is back for the next."""
        began = second - second % OUTAGE_EVERY
        return second - began < OUTAGE and self.shows(camera, began - 2 * STAY)

    def frames(self, camera):
        for second in count(int(self.now()) + 1):
            if self.is_down(camera, second):
                return
            step = (second // LIGHT_STEP + camera) % (2 * len(LIGHTS) - 2)
            film = self.films[camera][self.shows(camera, second)]
            for number, frame in enumerate(film[abs(step - len(LIGHTS) + 1)]):
                time.sleep(max(second + number / RATE - self.now(), 0))
                yield frame


def broadcast(home):
    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            with suppress(OSError):
                for frame in home.frames(int(self.path.strip("/"))):
                    self.wfile.write(frame)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Camera)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def usage(process):
    """CPU seconds and resident megabytes."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return seconds, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def watch(home, names, memory, service, seconds):
    waits, samples = {}, []
    time.sleep(max(home.begin - home.now(), 0))
    while (now := home.now()) < home.begin + seconds:
        if service.poll() is not None:
            sys.exit("The service ended by itself.")
        stay = home.stay_at(now)
        camera = stay % len(names)
        if any(one.present and one.place == str(camera) for one in memory.where(names[camera])):
            waits.setdefault(stay, now - home.begin - STAY * stay)
        samples.append((now, *usage(service)))
        time.sleep(0.2)
    return [waits.get(stay) for stay in range(int(seconds // STAY))], np.array(samples)


def report(names, waits, samples, events):
    times, spent, megabytes = samples.T
    found, later = [wait for wait in waits if wait is not None], times > np.median(times)
    missed = {
        f"{names[camera]} at {WIDTHS[camera % len(WIDTHS)]}"
        for stay, wait in enumerate(waits)
        if wait is None
        for camera in [stay % len(names)]
    }
    false = [e for e in events if e.kind == "appeared" and e.name != names[int(e.place)]]
    shown = [e for e in false if has_television(int(e.place))]
    shown = [e for e in shown if SCREEN.holds(e.detection.box.centre)]
    print(f"cameras    {len(names)}")
    print(f"cores      {(spent[-1] - spent[0]) / (times[-1] - times[0]):.2f}")
    print(f"stays      {len(found)} of {len(waits)} found; missed {sorted(missed) or 'none'}")
    print(f"seconds    {np.median(found or [STAY]):.1f}, and {max(found or [STAY]):.1f} at most")
    print(f"false      {len(false) - len(shown)}, and {len(shown)} on a television")
    print(f"outages    {sum(event.kind == 'unavailable' for event in events)}")
    print(f"megabytes  {megabytes[0]:.0f} at first, {megabytes.max():.0f} at most")
    slope = np.polyfit(times[later], megabytes[later], 1)[0] * 60
    print(f"slope      {slope:+.2f} MB a minute, over the second half")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--cameras", type=int, default=8)
    parser.add_argument("--minutes", type=float, default=3)
    parser.add_argument("--trial", default="things", help="whose things are taught")
    asked = parser.parse_args()
    data, random = asked.shared / "data", np.random.default_rng(0)
    rooms = cycle(sorted(data.glob("drinks/test/absent_*.jpg")))
    clip = islice(showtell.read_frames(data / "wave/teach/lemming.mp4"), 0, 180, 3)
    programme = [cv2.resize(frame.pixels, (SCREEN.width, SCREEN.height)) for frame in clip]
    with tempfile.TemporaryDirectory() as scratch, showtell.Memory(f"{scratch}/m.db") as memory:
        memory.import_labels(data / asked.trial / "teach/boxes.json")
        things = cut_outs(memory, data / asked.trial)
        names = list(islice(cycle(things), asked.cameras))
        home = Home(
            [
                seconds_of(next(rooms), things[name], width, programme * has_television(n), random)
                for n, (name, width) in enumerate(zip(names, cycle(WIDTHS)))
            ]
        )
        address, config = broadcast(home), Path(scratch, "home.yaml")
        cameras = {str(camera): f"{address}/{camera}" for camera in range(asked.cameras)}
        config.write_text(json.dumps({"cameras": cameras, "log": True}))
        command = [sys.executable, "-m", "showtell", "serve", "--config", config, "--port", "0"]
        command += ["--no-browser", "--memory", memory.path]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, **quiet) as service:
            try:
                waits, samples = watch(home, names, memory, service, 60 * asked.minutes)
            finally:
                service.terminate()
        report(names, waits, samples, list(memory.history()))


if __name__ == "__main__":
    main()
