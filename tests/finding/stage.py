"""Rendered clips with known boxes, and a quick real engine that finds things by their hue."""

import threading
from concurrent.futures import Future

import cv2
import numpy as np

from showtell import Box, Detection, Frame
from showtell.engines.protocol import Focus
from showtell.finding.search import Answer
from testbed.colours import BLUE, GREEN, RED, ColourEngine

RATE, WIDTH, HEIGHT, SIDE = 20, 320, 240, 48
COLOURS = {"mug": RED, "ball": BLUE, "keys": GREEN}


def texture(width, height, seed, low, high):
    coarse = np.random.default_rng(seed).uniform(low, high, (height // 8, width // 8))
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)[..., None]


def room(seed=0, width=WIDTH):
    return (texture(width, HEIGHT, seed, 0.5, 1) * (200, 190, 170)).astype(np.uint8)


ROOM = room()
COAT = (texture(120, HEIGHT, 7, 0.6, 1) * (60, 60, 75)).astype(np.uint8)
SPRITES = {
    name: (texture(SIDE, SIDE, seed, 0.55, 1) * colour).clip(0, 255).astype(np.uint8)
    for seed, (name, colour) in enumerate(COLOURS.items())
}


def box_at(x, y):
    return Box(round(x), round(y), round(x) + SIDE, round(y) + SIDE)


def scene(*things, backdrop=ROOM, coat=None):
    """`things` are (name, left, top); `coat` is the left edge of someone in front of them."""
    pixels = backdrop.copy()
    layers = [(SPRITES[name], round(x), round(y)) for name, x, y in things]
    for sprite, x, y in layers + ([] if coat is None else [(COAT, round(coat), 0)]):
        shown = sprite[:, max(0, -x) : max(0, pixels.shape[1] - x)]
        pixels[y : y + len(sprite), max(0, x) : max(0, x) + shown.shape[1]] = shown
    return pixels


def infrared(pixels):
    """Grey, and with other levels than the eye would give."""
    return (255 * (pixels.max(axis=2, keepdims=True) / 255) ** 1.5).astype(np.uint8).repeat(3, 2)


def film(seconds, draw):
    """The frames that `draw(time)` gives."""
    for index in range(round(seconds * RATE)):
        yield Frame.of(draw(index / RATE), "stage", index, index / RATE)


class HueEngine(ColourEngine):
    """Notes the frames that it searches. `gate` holds it up, and `edit` spoils answers.

    If it `focuses`, it also notes each time and `Focus` that asks for less than a full search.
    """

    def __init__(self, focuses=False):
        super().__init__()
        self.focuses, self.asked, self.focused = focuses, [], []
        self.gate = threading.Event()
        self.gate.set()
        self.edit = lambda found, frame: found

    def detector(self, models, names):
        (model,) = models
        kind = FocusingHueDetector if self.focuses else HueDetector
        return kind(self, {names[int(row[0])]: row[1:].argmax() for row in model["rows"]})


class HueDetector:
    least_area = SIDE**2 / 2

    def __init__(self, engine, channels):
        self.engine, self.channels = engine, channels

    def find(self, frame):
        self.engine.asked.append(frame.time)
        return self._blobs(frame)

    def _blobs(self, frame):
        assert self.engine.gate.wait(60)
        planes, found = cv2.split(frame.pixels), []
        for name, channel in self.channels.items():
            others = np.maximum(planes[channel - 1], planes[channel - 2])
            is_hue = cv2.subtract(planes[channel], others) > 60
            for x, y, w, h, area in cv2.connectedComponentsWithStats(is_hue.view(np.uint8))[2][1:]:
                if area > self.least_area:
                    found.append(Detection(name, 0.9, Box(*map(float, (x, y, x + w, y + h)))))
        return self.engine.edit(found, frame)

    def name_box(self, frame, box):
        return Detection(next(iter(self.channels)), 0.0, box)


class FocusingHueDetector(HueDetector):
    def find_in(self, frame, focus):
        if focus == Focus(Box(0, 0, *frame.size), threshold=focus.threshold):
            return self.find(frame)
        self.engine.focused.append((frame.time, focus))
        return in_focus(self.find(frame) if focus.area else self._blobs(frame), focus, frame.size)


def answered(guesses, focuses):
    """As a tracker's `ask` gives it."""
    future = Future()
    future.set_result(Answer(1, guesses, focuses))
    return future


def in_focus(found, focus, size):
    """What an engine reports of all that is there, if it looks no further than it must."""
    areas = [*focus.close, *filter(None, [focus.area])]
    boxes = [one.box for one in (*focus.checked, *focus.trusted)] + areas
    assert all(box.area and box == box.clipped(*size) for box in boxes)

    def is_seen(one):
        if any(one.box.share_inside(near.box.grown(1.5)) > 0.3 for near in focus.checked):
            return True
        if any(t.name == one.name and one.box.share_inside(t.box) > 0.6 for t in focus.trusted):
            return False
        return any(one.box.intersection(area).area for area in areas)

    return list(filter(is_seen, found))
