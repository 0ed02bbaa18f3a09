"""Advice for someone who is waving a thing, while there is still time to heed it."""

from __future__ import annotations

from collections import Counter, deque
from dataclasses import replace
from typing import Literal, TypeAlias

import cv2
import numpy as np

from showtell.core.arrays import Mask
from showtell.core.footage import NEIGHBOURS, Moment
from showtell.core.frame import Frame
from showtell.vision import interest
from showtell.vision.motion import WORKING_SIDE, motion_at
from showtell.vision.resize import resize, shrink

Advice: TypeAlias = Literal["too dark", "too fast", "move it", "closer", "turn it", "good"]

LOOK_EVERY = 0.25  # seconds: optical flow on every frame would slow the camera down
LOOKS_POLLED = 3  # one odd look, such as the pause at the end of a swing, changes nothing
DARK = 60  # grey level of the brightest parts, under which noise drowns colour
FAST = 1.0  # diagonals a second: at 1/30 s, a smear of two patches
SMALL = 0.035  # of the picture, hand and blurred edges included: about a dozen patches of thing
TURN_SECONDS = 1.0  # after this long, a thing that is being turned looks different
UNCHANGED = 0.93  # correlation with its earlier self
_SPREAD_TO_MIDDLE = 1.0  # the middle of a moving region, in standard deviations of its pixels


class Coach:
    """Is shown a camera's frames as they come, and says what would make a better lesson.

    It needs no model, and goes by `Frame.time`, so frames may be dropped.
    """

    def __init__(self) -> None:
        self._recent: deque[Frame] = deque(maxlen=2 * NEIGHBOURS - 1)
        self._looked = -np.inf
        self._verdicts: deque[Advice] = deque(maxlen=LOOKS_POLLED)
        self._samples: deque[Frame] = deque(maxlen=round(TURN_SECONDS / LOOK_EVERY))
        self._advice: Advice = "good"

    def advise(self, frame: Frame) -> Advice:
        """``good``, or else ``too dark``, ``too fast``, ``move it``, ``closer`` or ``turn it``."""
        small = shrink(frame, WORKING_SIDE)
        if self._recent and self._recent[-1].pixels.shape != small.pixels.shape:
            self._recent.clear()
            self._samples.clear()
        self._recent.append(small)
        if len(self._recent) >= 3 and frame.time - self._looked >= LOOK_EVERY:
            self._looked = frame.time
            recent, middle = tuple(self._recent), len(self._recent) // 2
            moment = Moment(recent[middle], recent[:middle], recent[middle + 1 :])
            self._verdicts.append(self._judge(moment))
            verdict, votes = Counter(self._verdicts).most_common(1)[0]
            if 2 * votes > LOOKS_POLLED:
                self._advice = verdict
        return self._advice

    def _judge(self, moment: Moment) -> Advice:
        frame = moment.frame
        if np.quantile(frame.pixels.max(axis=2), 0.95) < DARK:
            return "too dark"
        motion = motion_at(moment)
        speed = float(np.quantile(motion.own, 0.995))
        if max(speed, motion.camera) > FAST:
            return "too fast"
        if motion.camera > max(speed / 3, 3 * interest.STILL_SPEED):
            return "good"  # Walking round a thing turns it, and what moves is not the thing.
        if speed < 3 * interest.STILL_SPEED:
            return "move it"
        moving = resize(motion.own, *frame.pixels.shape[1::-1]) > speed / 4
        if moving.mean() < SMALL:
            return "closer"
        return "turn it" if self._looks_the_same(frame, moving) else "good"

    def _looks_the_same(self, frame: Frame, moving: Mask) -> bool:
        """Whether the middle of what moved a while ago is still to be seen, as it was."""
        same = False
        if self._samples and frame.time - self._samples[0].time > TURN_SECONDS - LOOK_EVERY:
            fit = cv2.matchTemplate(frame.pixels, self._samples[0].pixels, cv2.TM_CCOEFF_NORMED)
            same = bool(fit.max() > UNCHANGED)
        where = np.argwhere(moving)
        reach = _SPREAD_TO_MIDDLE * where.std(axis=0)
        top, left = np.maximum(where.mean(axis=0) - reach, 0).astype(int)
        bottom, right = (where.mean(axis=0) + reach + 1).astype(int)
        self._samples.append(replace(frame, pixels=frame.pixels[top:bottom, left:right]))
        return same
